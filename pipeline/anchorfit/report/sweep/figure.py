"""What one swept key changes, with all others as in the recommended job."""

from functools import partial

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from anchorfit.report.drawing import COLOURS, FAINT, GREY, add_key, as_svg, plot_area
from anchorfit.report.sweep.jobs import Job
from anchorfit.report.sweep.ranking import EFFORT_KEYS, SIZE_KEYS, is_taken

_MOST_TICKS = 7


def key_figure(key: str, jobs: list[Job], best: Job) -> str:
    return as_svg(f"What {key} changes", partial(_draw, key, jobs, best))


def _draw(key: str, jobs: list[Job], best: Job, figure: Figure) -> None:
    by_fitness, by_size = key in EFFORT_KEYS and not best.plan.on_grid, key in SIZE_KEYS
    up = "fitness (1 is a perfect fit)" if by_fitness else "% of the boxes (lower is better)"
    axes = plot_area(figure, 3.6, f"{key}, and its cost" if by_size else key, up, key_rows=1 if by_fitness else 3)
    chosen = [job.number for job in jobs].index(best.number)
    axes.axvspan(chosen - 0.25, chosen + 0.25, color=FAINT, linewidth=0, label="recommended", zorder=0)
    for name, marker in (("current", "s"), ("fitted", "o")):
        if name not in best.found.sets:
            continue
        sets = [job.found.sets[name] for job in jobs]
        line = partial(axes.plot, color=COLOURS[name], marker=marker, ms=4, clip_on=False)
        if by_fitness:
            line([of.fitness for of in sets], label=name)
            continue
        contested = [100 * of.contested if is_taken(job) else float("nan") for job, of in zip(jobs, sets, strict=True)]
        line([100 * (1 - of.recall) for of in sets], label=f"unmatched, {name}")
        line(contested, linestyle="dashed", fillstyle="none", label=f"contested, {name}")
    labels = [job.varied[key] for job in jobs]
    if by_size:
        thin = [float("nan") if job.found.thin is None else 100 * job.found.thin for job in jobs]
        if not best.plan.on_grid:
            axes.plot(thin, color=GREY, marker="^", ms=4, label="too thin")
        least = min(job.found.pixels for job in jobs)
        labels = [f"{label}\n{job.found.pixels / least:.1f}x" for label, job in zip(labels, jobs, strict=True)]
        box = axes.get_position()
        axes.set_position((box.x0, box.y0 + 0.04, box.width, box.height - 0.04))
    step = 1 + (len(jobs) - 1) // _MOST_TICKS
    axes.set_xticks(range(0, len(jobs), step), labels[::step])
    axes.set(xlim=(-0.5, len(jobs) - 0.5), ylim=(0, 1 if by_fitness else max(axes.get_ylim()[1], 1)))
    axes.yaxis.set_major_locator(MaxNLocator(5))
    add_key(figure, columns=3 if by_fitness else 2)
