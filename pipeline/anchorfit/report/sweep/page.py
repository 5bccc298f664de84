"""sweep.html: the job to take, why, and all jobs."""

from anchorfit.report.html import render
from anchorfit.report.place import dataset_name
from anchorfit.report.sweep.answers import file_to_use, headline, reasons
from anchorfit.report.sweep.figure import key_figure
from anchorfit.report.sweep.jobs import Job
from anchorfit.report.sweep.ranking import EFFORT_KEYS, RANKED_KEYS, SIZE_KEYS, Choice
from anchorfit.report.sweep.table import overview

_MOST_JOBS, _MOST_CHOICES, _MOST_DRAWN = 2000, 50, 3
_DRAWN_KEYS = ("k", "thr", "objective", *SIZE_KEYS, *EFFORT_KEYS)


def sweep_page(jobs: list[Job], chosen: list[Choice], steps: dict[int, list[str]]) -> bytes:
    """`steps` is how to train, by the number of a recommended job."""
    header, rows = overview(jobs, _MOST_JOBS)
    return render(
        "sweep.html",
        datasets=list(dict.fromkeys(dataset_name(job.plan.settings.data, "") for job in jobs)),
        models=list(dict.fromkeys(job.plan.detector.name for job in jobs)),
        jobs=jobs,
        unranked=[key for key in jobs[0].varied if key not in RANKED_KEYS],
        chosen=chosen[:_MOST_CHOICES],
        more_chosen=len(chosen[_MOST_CHOICES:]),
        recommended={choice.best.number for choice in chosen if choice.best},
        figures=[(choice, _figures(choice)) for choice in chosen[:_MOST_DRAWN]],
        undrawn=len(chosen[_MOST_DRAWN:]),
        steps=steps,
        header=header,
        rows=rows,
        more_jobs=len(jobs[_MOST_JOBS:]),
        headline=headline,
        reasons=reasons,
        file_to_use=file_to_use,
    )


def _figures(choice: Choice) -> dict[str, str]:
    if choice.best is None:
        return {}
    along = {key: choice.along(key) for key in choice.best.varied if key in _DRAWN_KEYS}
    return {key: key_figure(key, jobs, choice.best) for key, jobs in along.items() if len(jobs) > 1}
