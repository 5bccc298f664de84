"""All that validation found out, and the flat figures that go to metrics.json and MLflow."""

from dataclasses import asdict, dataclass

from anchorfit.core.anchors import Anchors
from anchorfit.detectors.detector import Tailored
from anchorfit.evaluate.advice import Advice, Limit
from anchorfit.evaluate.assess import SCALES, Assessment, Figures
from anchorfit.evaluate.verdict import Verdict

NOTHING_SAFE = "no other anchors were found that lose nothing, so the fitted anchors are the current ones"


@dataclass(frozen=True)
class Proposal:
    """What the search hands to validation."""

    anchors: Anchors
    off: tuple[int, ...]
    """The strides that they switch off."""
    with_ease: bool
    """Whether the other levels reach all that they should without a pinned anchor."""
    generations: int
    curve: list[tuple[int, float]]
    notes: list[str]
    advice: Advice | None = None
    tailored: Anchors | None = None
    """The anchors for the levels of `advice`, when those are not the model's."""
    limit: Limit | None = None


@dataclass(frozen=True)
class TailoredHead:
    """The levels that suit the boxes, when they are not the model's own."""

    assessment: Assessment | None
    """Of their anchors, when some were found."""
    model: Tailored | None
    why_no_file: str


@dataclass(frozen=True)
class Findings:
    verdict: Verdict
    fitted: Assessment
    current: Assessment | None
    off: tuple[int, ...]
    """The strides that the fitted anchors switch off."""
    lost: int
    """The boxes, of all splits, that the current anchors match and the fitted ones do not."""
    advice: Advice | None
    tailored: TailoredHead | None
    limit: Limit | None
    on_grid: bool
    """Boxes are matched by IoU on the grid, so many that miss `recall` are within reach all the same."""
    ceiling: float | None
    tiny: int
    """Boxes with a side under 3 px."""
    unfitted: int
    """Boxes with both sides under 2 px, which are scored but not fitted on."""
    generations: int
    curve: list[tuple[int, float]]
    notes: list[str]

    @property
    def sets(self) -> dict[str, Assessment]:
        return {"current": self.current, "fitted": self.fitted} if self.current else {"fitted": self.fitted}

    def metrics(self, boxes: int) -> dict[str, float | str]:
        values: dict[str, float | str] = {"verdict": self.verdict.word, **_figures(self.fitted)}
        values |= {"boxes": boxes, "lost": self.lost, "generations": self.generations}
        if self.ceiling is not None:
            values["ceiling"] = self.ceiling
        if self.current:
            values |= _prefixed("current", _figures(self.current))
        return values


def _prefixed(prefix: str, values: dict[str, float]) -> dict[str, float]:
    return {f"{prefix}_{name}": value for name, value in values.items()}


def _scores(figures: Figures) -> dict[str, float]:
    return asdict(figures.scores) | asdict(figures.slots)


def _figures(found: Assessment) -> dict[str, float]:
    return {
        **_scores(found.overall),
        "within_reach": found.overall.within_reach,
        "fitness_thr4": found.fitness_thr4,
        "bpr_thr4": found.bpr_thr4,
        "worst_class_bpr": min(figures.scores.bpr for figures in found.classes.values()),
        "worst_class_recall": min(figures.slots.recall for figures in found.classes.values()),
        **{f"bpr_scale_{round(100 * s)}": bpr for s, bpr in zip(SCALES, found.scaled_bpr, strict=True)},
        **_prefixed("augmented", asdict(found.augmented) if found.augmented else {}),
        "unmatched": found.unmatched,
        "unreachable": found.unreachable,
        "unused_anchors": len(found.unused),
        **_prefixed("val", _scores(found.held_out) if found.held_out else {}),
    }
