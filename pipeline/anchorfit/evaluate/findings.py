"""All that validation found out, and the flat figures that go to metrics.json and MLflow."""

from dataclasses import asdict, dataclass

from anchorfit.evaluate.assess import SCALES, Assessment
from anchorfit.evaluate.verdict import Verdict


@dataclass(frozen=True)
class Findings:
    verdict: Verdict
    fitted: Assessment
    current: Assessment | None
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
        values: dict[str, float | str] = {"verdict": self.verdict.word, **_figures(self.fitted), "boxes": boxes}
        values["generations"] = self.generations
        if self.ceiling is not None:
            values["ceiling"] = self.ceiling
        if self.current:
            values |= {f"current_{name}": value for name, value in _figures(self.current).items()}
        return values


def _figures(found: Assessment) -> dict[str, float]:
    return {
        **asdict(found.scores),
        "fitness_thr4": found.at_thr4.fitness,
        "bpr_thr4": found.at_thr4.bpr,
        "worst_class_bpr": min(row.scores.bpr for row in found.classes),
        **{f"bpr_scale_{round(100 * s)}": bpr for s, bpr in zip(SCALES, found.scaled_bpr, strict=True)},
        "unmatched": found.unmatched,
        "unreachable": found.unreachable,
        "unused_anchors": len(found.unused),
        **{f"val_{name}": value for name, value in (asdict(found.held_out) if found.held_out else {}).items()},
    }
