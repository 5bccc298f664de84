"""A sweep's jobs side by side, and the choice that they point to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from anchorfit.report.chart import COLOURS, Axis, Chart, legend
from anchorfit.report.markup import page, table, tag
from anchorfit.report.sentences import GLOSSARY
from anchorfit.report.tables import Rows, as_lines

_COMPARABLE = {
    "k",
    "gen",
    "seed",
    "cluster",
    "evolve",
    "objective",
    "min_gain",
    "ceiling",
    "backend",
    "out",
    "tracking",
}
"""Jobs that differ in any other key were measured with different rulers."""
_MEASURES = ("fitness", "bpr", "aat", "mean_iou", "fitness_thr4", "bpr_thr4", "verdict")
_MOST_PANELS, _MOST_PRINTED = 12, 60


@dataclass(frozen=True)
class Job:
    number: int
    varied: dict[str, str]
    """The swept keys, with this job's values."""
    params: dict[str, Any]
    metrics: dict[str, Any]
    """Empty when the job failed."""

    def label(self, keys: Iterable[str] | None = None) -> str:
        return " ".join(f"{key}={value}" for key, value in self.varied.items() if keys is None or key in keys)


def knee(points: list[tuple[float, float]]) -> float | None:
    """The x at which a rising curve lies furthest above the chord between its ends."""
    if len(points) < 3:
        return None
    (x0, y0), (x1, y1) = points[0], points[-1]
    height, x = max((y - y0 - (y1 - y0) * (x - x0) / (x1 - x0), x) for x, y in points[1:-1])
    return x if height > 1e-9 else None


def job_table(jobs: list[Job]) -> Rows:
    measures = [name for name in _MEASURES if "thr" in jobs[0].varied or "thr4" not in name]
    return [("job", *jobs[0].varied, *measures)] + [
        (job.number, *job.varied.values(), *((job.metrics or {"verdict": "FAILED"}).get(m) for m in measures))
        for job in jobs
    ]


def decisions(jobs: list[Job]) -> list[str]:
    lines = []
    for context, group in _contexts(jobs).items():
        passing = [job for job in group if job.metrics["bpr"] >= job.params["min_bpr"]]
        if passing:
            best = min(passing, key=lambda job: (job.params["k"], -job.metrics["fitness"]))
            line = f"the smallest k that passes min_bpr is {best.params['k']} (job {best.number})"
        else:
            line = f"no k passes min_bpr; the highest bpr is {max(job.metrics['bpr'] for job in group):.4f}"
        if bend := knee(_best(group, "k", "fitness")):
            line += f"; the knee of fitness is at k={bend:g}"
        lines.append(f"{context}: {line}" if context else line)
    return lines


def sweep_summary(jobs: list[Job]) -> list[str]:
    lines = as_lines(job_table(jobs[:_MOST_PRINTED]), left=())
    if len(jobs) > _MOST_PRINTED:
        lines.append(f"... and {len(jobs) - _MOST_PRINTED} more in sweep.csv")
    return [*lines, "", *decisions(jobs)[:_MOST_PRINTED]]


def sweep_page(jobs: list[Job]) -> bytes:
    done = [job for job in jobs if job.metrics]
    contexts = list(_contexts(jobs).items())[:_MOST_PANELS]
    others = set(jobs[0].varied) - _COMPARABLE - {"thr"}
    charts = {
        "Fitness against k": [_chart(name, group, "k", "fitness", "gen") for name, group in contexts],
        "bpr against thr": [
            _chart(name, group, "thr", "bpr", "k") for name, group in [*_grouped(done, others).items()][:_MOST_PANELS]
        ],
        "Fitness against gen": [_chart(name, group, "gen", "fitness", "k") for name, group in contexts],
    }
    body = [
        tag("header", tag("h1", f"A sweep of {len(jobs)} jobs"), *(tag("p", line) for line in decisions(jobs))),
        tag(
            "p",
            tag(
                "small",
                f"{GLOSSARY} Figures at another thr or input size are not comparable, so each has its own panel.",
            ),
        ),
    ]
    for title, panels in charts.items():
        if drawn := [panel for panel in panels if panel is not None]:
            body += [tag("h2", title), tag("div", *drawn)]
    return page("anchorfit: sweep", *body, tag("h2", "Jobs"), table(job_table(jobs)))


def _grouped(jobs: list[Job], keys: set[str]) -> dict[str, list[Job]]:
    groups: dict[str, list[Job]] = {}
    for job in jobs:
        groups.setdefault(job.label(keys), []).append(job)
    return groups


def _contexts(jobs: list[Job]) -> dict[str, list[Job]]:
    return _grouped([job for job in jobs if job.metrics], set(jobs[0].varied) - _COMPARABLE)


def _best(jobs: list[Job], key: str, measure: str) -> list[tuple[float, float]]:
    """Per value of `key`, the `measure` of its fittest job."""
    ranked = sorted(jobs, key=lambda job: job.metrics["fitness"])
    return sorted({job.params[key]: job.metrics[measure] for job in ranked}.items())


def _chart(context: str, jobs: list[Job], key: str, measure: str, by: str) -> Element | None:
    if len({job.params[key] for job in jobs}) < 2:
        return None
    lines = {name: _best(group, key, measure) for name, group in _grouped(jobs, {by}).items()}
    lines = dict(list(lines.items())[-len(COLOURS) :])
    xs, ys = zip(*(point for line in lines.values() for point in line), strict=True)
    gate = [jobs[0].params["min_bpr"]] if measure == "bpr" else []
    chart = Chart(context or measure, Axis.around(key, xs, 0, marked=True), Axis.around(measure, [*ys, *gate], 0.004))
    for line, colour in zip(lines.values(), COLOURS, strict=False):
        chart.line(line, colour)
        chart.dots(line, colour)
    for value in gate:
        chart.line([(min(xs), value), (max(xs), value)], "#7d8792", dashed=True)
        chart.add("text", "min_bpr", x=chart.x(max(xs)), y=chart.y(value) - 5, text_anchor="end")
    best = _best(jobs, key, measure)
    if key == "k" and (bend := knee(best)):
        x, y = chart.x(bend), chart.y(dict(best)[bend])
        chart.add("circle", cx=x, cy=y, r=9, fill="none", stroke="black")
        chart.add("text", "knee", x=x - 12, y=y - 8, text_anchor="end")
    legend(chart.svg, [(name, colour) for name, colour in zip(lines, COLOURS, strict=False) if name])
    return chart.svg
