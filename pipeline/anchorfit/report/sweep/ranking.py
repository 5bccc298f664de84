"""Which job to take. Only what has changed mAP in training counts, and fitness has not: see docs/sweeps.md."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from anchorfit.core.settings import DECLARED, USUAL_THR
from anchorfit.core.text import counted, listed, plural, strides_text
from anchorfit.report.sweep.jobs import Job, grouped

SIZE_KEYS = ("img_size", "tile")
EFFORT_KEYS = ("gen", "seed", "cluster", "evolve")
_TIE_KEYS = (*EFFORT_KEYS, "min_gain", "ceiling", "backend")
SEARCH_KEYS = ("k", "objective", *_TIE_KEYS)
"""These leave the current anchors' figures as they are."""
RANKED_KEYS = (*SEARCH_KEYS, *SIZE_KEYS, "thr")
"""Jobs that differ in any other key, such as the data or the model, answer different questions."""
_NAMED_CLASSES = 3


class _Rank(NamedTuple):
    """Lower is better, and an earlier field outweighs all later ones."""

    other_thr: float
    thin: float
    lost_classes: int
    missing_recall: float
    cost: float
    coarse_levels: int
    other_objective: bool
    other_k: int
    other_settings: int
    number: int


@dataclass(frozen=True)
class Choice:
    """Among jobs that can be ranked against each other."""

    context: str
    """The swept settings that they share; "" when the sweep has one such group."""
    jobs: list[Job]
    """Those that did not fail."""
    best: Job | None
    """None when the model takes none of their `k`."""

    def along(self, key: str) -> list[Job]:
        """The best job, and those that differ from it in `key` alone."""
        assert self.best is not None
        return grouped(self.jobs, [key])[self.best.label(without=[key])]


def choices(jobs: list[Job]) -> list[Choice]:
    groups = grouped([job for job in jobs if job.outcome], RANKED_KEYS)
    return [
        Choice(context, group, min(filter(is_taken, group), key=_rank, default=None))
        for context, group in groups.items()
    ]


def is_taken(job: Job) -> bool:
    return job.plan.detector.takes(job.plan.task.k)


def trainers_thr(job: Job) -> float:
    return job.plan.detector.thr or USUAL_THR


def _rank(job: Job) -> _Rank:
    found, task, detector = job.found, job.plan.task, job.plan.detector
    usual_pixels = math.prod(detector.img_size)
    return _Rank(
        other_thr=abs(math.log(task.thr / trainers_thr(job))),
        thin=(found.thin or 1 - found.sets["fitted"].recall) if found.too_thin else 0,
        lost_classes=len(found.advised.lost_classes),
        missing_recall=max(task.min_bpr - found.advised.reached, 0),
        cost=found.pixels if found.judges_sizes else abs(math.log(found.pixels / usual_pixels)),
        coarse_levels=len(found.coarse_levels),
        other_objective=task.objective != detector.objective,
        other_k=0 if task.k == (detector.k or detector.count) else task.k,
        other_settings=sum(
            getattr(job.plan.settings, key) != DECLARED[key].default for key in job.varied if key in _TIE_KEYS
        ),
        number=job.number,
    )


def faults(job: Job) -> list[str]:
    """What speaks against training as the job advises."""
    found, task, detector = job.found, job.plan.task, job.plan.detector
    if not is_taken(job):
        return [f"{counted(len(detector.levels), 'level')} cannot share k={task.k}"]
    said = []
    if found.too_thin:
        said.append("the input is too small")
    if found.coarse_levels:
        said.append(f"boxes go to the too coarse {strides_text(found.coarse_levels)}")
    if lost := found.advised.lost_classes:
        names = [*map(repr, lost[:_NAMED_CLASSES])]
        if len(lost) > _NAMED_CLASSES:
            names.append(f"{len(lost) - _NAMED_CLASSES} more")
        said.append(f"most of the {plural(len(lost), 'class')} {listed(names)} is lost")
    if found.advised.reached < task.min_bpr:
        said.append(f"{'the share within reach' if job.plan.on_grid else 'recall'} is under min_bpr={task.min_bpr:g}")
        if found.use == "current" and found.loses_boxes:
            said.append("the fitted anchors lose boxes that the current ones match")
    return said
