"""What a sweep keeps of each job."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from anchorfit.core.boxes import Data
from anchorfit.core.geometry import pair
from anchorfit.core.text import assignments
from anchorfit.evaluate.advice import Advice
from anchorfit.evaluate.assess import Assessment
from anchorfit.evaluate.findings import Findings
from anchorfit.evaluate.levels import ENOUGH_BOXES, THIN_SHARE
from anchorfit.plan import Plan
from anchorfit.report.advice import advised_set
from anchorfit.report.tables import all_sets
from anchorfit.search.constrained import is_left_out


@dataclass(frozen=True)
class Standing:
    """Of one set of anchors."""

    levels: tuple[int, ...]
    """The strides that get boxes."""
    recall: float
    contested: float
    fitness: float
    positives: float
    reached: float
    """The share of the boxes that are within reach."""
    lost_classes: tuple[str, ...]
    """Those that are mostly out of reach."""


@dataclass(frozen=True)
class Outcome:
    metrics: dict[str, float | str]
    sets: dict[str, Standing]
    use: str
    """The set that the job advises to train with."""
    advice: Advice | None
    thin: float | None
    """The share of boxes that are too thin for the finest level of the advised model. None for too few boxes."""
    held_back: float
    """The recall that a larger input would add to a head of sizes and ratios, when that is much."""
    pixels: float
    """What the detector looks at per image, on the mean. Its arithmetic grows in step."""

    @property
    def advised(self) -> Standing:
        return self.sets[self.use]

    @property
    def coarse_levels(self) -> list[int]:
        """The strides that the advised anchors train, although they are too coarse for the boxes."""
        return [stride for stride in self.advised.levels if self.advice and stride > self.advice.strides[-1]]

    @property
    def loses_boxes(self) -> bool:
        """Whether the fitted anchors are turned down, and lose boxes that the current ones match."""
        return self.metrics["verdict"] == "keep" and self.metrics["lost"] != 0

    @property
    def too_thin(self) -> bool:
        return self.held_back > 0 or (self.thin is not None and self.thin >= THIN_SHARE)

    @property
    def judges_sizes(self) -> bool:
        return int(self.metrics["boxes"]) >= ENOUGH_BOXES


@dataclass(frozen=True)
class Job:
    number: int
    varied: dict[str, str]
    """The swept keys, with this job's values."""
    plan: Plan
    folder: str
    outcome: Outcome | None
    error: str = ""
    """Why there is no outcome."""

    @property
    def found(self) -> Outcome:
        assert self.outcome is not None
        return self.outcome

    def label(self, without: Container[str] = ()) -> str:
        return assignments({key: value for key, value in self.varied.items() if key not in without})


def grouped(jobs: list[Job], varying: Container[str]) -> dict[str, list[Job]]:
    """The jobs that differ in the keys `varying` alone, by the values of the others."""
    groups: dict[str, list[Job]] = {}
    for job in jobs:
        groups.setdefault(job.label(without=varying), []).append(job)
    return groups


def outcome_of(data: Data, findings: Findings, plan: Plan) -> Outcome:
    return Outcome(
        metrics=findings.metrics(len(data.boxes)),
        sets={name: _standing(found, data.boxes.names) for name, found in all_sets(findings).items()},
        use=advised_set(findings),
        advice=findings.advice,
        thin=_thin(findings),
        held_back=findings.limit.larger - findings.fitted.overall.slots.recall if findings.limit else 0,
        pixels=_pixels(data, plan),
    )


def _standing(found: Assessment, names: list[str]) -> Standing:
    overall = found.overall
    return Standing(
        levels=found.strides_in_use,
        recall=overall.slots.recall,
        contested=overall.slots.contested,
        fitness=overall.scores.fitness,
        positives=overall.slots.positives,
        reached=overall.within_reach,
        lost_classes=tuple(names[cls] for cls, of in found.classes.items() if is_left_out(of.boxes, of.reached)),
    )


def _thin(findings: Findings) -> float | None:
    if (advice := findings.advice) is None:
        return None
    return advice.still_thin if advised_set(findings) == "tailored" else advice.thin


def _pixels(data: Data, plan: Plan) -> float:
    """Tiles are counted without overlap."""
    width, height = plan.training.img_size
    tile, is_resized = plan.settings.tile, plan.training.resize != "none"
    if tile is None and is_resized:
        return width * height
    image_wh = data.boxes.image_wh[np.unique(data.boxes.image, return_index=True)[1]]
    if tile is None:
        return float(image_wh.prod(axis=1).mean())
    tile_wh = np.array(pair(tile, "tile"))
    return float(np.ceil(image_wh / tile_wh).prod(axis=1).mean() * (width * height if is_resized else tile_wh.prod()))
