"""Keep the current anchors, or replace them?"""

from collections.abc import Sequence
from dataclasses import dataclass

from anchorfit.evaluate.assess import Assessment, ClassScores

_CLASS_BOXES = 10


@dataclass(frozen=True)
class Verdict:
    word: str
    reason: str


def decide(
    current: Assessment | None,
    fitted: Assessment,
    names: Sequence[str],
    min_bpr: float,
    min_gain: float | None,
    in_cells: bool = False,
) -> Verdict:
    if current is None:
        return Verdict("replace", "the model has no anchors of its own")
    if in_cells:
        return Verdict(
            "replace",
            "the model's anchors are in grid cells, which the trainer would take for pixels "
            "(they are scored here times their strides)",
        )
    if len(current.anchors) != len(fitted.anchors):
        return Verdict("replace", f"the model has {len(current.anchors)} anchors, and k={len(fitted.anchors)}")
    old, new = current.scores, fitted.scores
    if old.bpr <= min_bpr and new.bpr > old.bpr:
        return Verdict(
            "replace",
            f"the current anchors match only {old.bpr:.1%} of the boxes (min_bpr={min_bpr:g}); "
            f"the fitted ones match {new.bpr:.1%}",
        )
    gain = new.fitness - old.fitness
    if min_gain is not None and gain >= min_gain:
        return Verdict("replace", f"fitting raises fitness by {gain:.3f} (min_gain={min_gain:g})")
    if mended := _lost_class(current, fitted):
        before, after = mended
        return Verdict(
            "replace",
            f"the current anchors match only {before.scores.bpr:.0%} of the {before.boxes:,} boxes of "
            f"class {names[before.cls]!r}; the fitted ones match {after.scores.bpr:.0%}",
        )
    if min_gain is not None and current.starved and not fitted.starved and not _lost_class(fitted, current):
        level = current.starved[0]
        share = current.per_level[level] / sum(row.boxes for row in current.classes)
        return Verdict(
            "replace",
            f"the current anchors give level {level + 1} of {len(current.per_level)} only {share:.1%} of the boxes, "
            "which then outweigh the others in the loss; the fitted ones starve no level",
        )
    recall = f"the current anchors match {old.bpr:.1%} of the boxes"
    if old.bpr <= min_bpr:
        return Verdict("keep", f"{recall}, which is too few, but the fitted ones match no more")
    if min_gain is None:
        return Verdict("keep", f"{recall}, and min_gain=null")
    return Verdict("keep", f"{recall}, and a change in fitness of {gain:+.3f} is under min_gain={min_gain:g}")


def _lost_class(one: Assessment, other: Assessment) -> tuple[ClassScores, ClassScores] | None:
    """A class that `one` mostly misses and `other` mostly matches, with its scores under both."""
    pairs = zip(one.classes, other.classes, strict=True)
    return next(((a, b) for a, b in pairs if a.boxes >= _CLASS_BOXES and a.scores.bpr < 0.5 < b.scores.bpr), None)
