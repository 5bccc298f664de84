"""Keep the current anchors, or replace them?

Each reason to replace is a fault of the current anchors that the search mends where it can, by a margin that
chance does not give. So the anchors that anchorfit writes are kept, whatever the seed of the next run.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from anchorfit.core.text import counted, strides_text
from anchorfit.evaluate.assess import Assessment, Figures
from anchorfit.evaluate.levels import ENOUGH_BOXES
from anchorfit.matching.reach import WITHIN_REACH
from anchorfit.search.constrained import CLASS_BOXES, is_left_out

_CLEAR_SHARE = 0.01
"""A smaller gain in recall counts only if it halves the misses: two searches can differ by nearly as much."""
_CLEAR_SHARE_ON_GRID = 0.2
"""Those trainers rescue the boxes that they miss, so a smaller gain, or one for a single class, has not paid."""
_FED_SHARE = 0.005
"""A level that gets fewer of the boxes is as good as off."""
_TITLES = {"fitness": "fitness", "mean_iou": "mean IoU", "recall": "recall"}


@dataclass(frozen=True)
class Verdict:
    word: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Comparison:
    current: Assessment | None
    fitted: Assessment
    names: list[str]
    min_bpr: float
    min_gain: float | None
    closeness: str
    """The score that `min_gain` is about."""
    on_grid: bool = False
    """Boxes are within reach at a lower IoU than `recall` takes."""
    in_cells: bool = False
    needless: tuple[int, ...] = ()
    """The strides that the fitted anchors switch off, and do without so easily that any search would."""
    breached: int = 0
    """The boxes that the fitted anchors lose in groups that lose too many."""

    @property
    def verb(self) -> str:
        return "reach" if self.on_grid else "match"

    @property
    def boxes(self) -> str:
        return f"the boxes with an IoU of {WITHIN_REACH:g} or more" if self.on_grid else "the boxes"


@dataclass(frozen=True)
class _Gain:
    claim: str
    supported: bool
    """Whether enough boxes stand behind it."""
    measure: Callable[[Figures], float] | None = None
    """What must not fall on the validation split, beyond the limits on what is lost."""


def decide(case: Comparison) -> Verdict:
    current, fitted = case.current, case.fitted
    if current is None:
        return Verdict("replace", "the model has no anchors of its own")
    if case.in_cells:
        return Verdict(
            "replace",
            "the model's anchors are in grid cells, which the trainer would take for pixels "
            "(they are scored here times their strides)",
        )
    if case.breached:
        return Verdict("keep", f"the fitted anchors lose {counted(case.breached, 'box')} that the current ones match")
    doubts = []
    for gain in _gains(current, case):
        before, after = current.held_out, fitted.held_out
        if not gain.supported:
            doubts.append(f"{gain.claim}, but {counted(current.overall.boxes, 'box')} are too few to rely on that")
        elif gain.measure and before and after and gain.measure(after) < gain.measure(before):
            doubts.append(f"{gain.claim}, but the fitted anchors do worse on the validation split")
        else:
            return Verdict("replace", gain.claim)
    return Verdict("keep", doubts[0] if doubts else _nothing_to_gain(current, case))


def _gains(current: Assessment, case: Comparison) -> Iterator[_Gain]:
    old, new = current.overall, case.fitted.overall
    enough, more = old.boxes >= ENOUGH_BOXES, new.reached - old.reached
    clear = more > 0 and more >= min(_CLEAR_SHARE * old.boxes, (old.boxes - old.reached) / 2)
    if case.on_grid:
        clear = more >= _CLEAR_SHARE_ON_GRID * old.boxes
    if old.within_reach <= case.min_bpr and clear:
        claim = (
            f"the current anchors {case.verb} only {old.within_reach:.1%} of {case.boxes} "
            f"(min_bpr={case.min_bpr:g}); "
            f"the fitted ones {case.verb} {new.within_reach:.1%}"
        )
        yield _Gain(claim, more >= CLASS_BOXES, lambda figures: figures.within_reach)
    for cls, before in current.classes.items():
        after = case.fitted.classes[cls]
        if (
            not case.on_grid
            and is_left_out(before.boxes, before.reached)
            and after.within_reach > 0.5
            and after.reached >= 1.5 * before.reached
        ):
            claim = (
                f"the current anchors {case.verb} only {before.within_reach:.0%} of the {before.boxes:,} boxes of "
                f"class {case.names[cls]!r}; the fitted ones {case.verb} {after.within_reach:.0%}"
            )
            yield _Gain(claim, supported=True)
    if case.min_gain is None:
        return

    def closeness(figures: Figures) -> float:
        return figures.score(case.closeness)

    if (gain := closeness(new) - closeness(old)) >= case.min_gain and gain > 0:
        claim = (
            f"fitting raises {_TITLES[case.closeness]} by {gain:.3f}, to {closeness(new):.3f} "
            f"(min_gain={case.min_gain:g})"
        )
        yield _Gain(claim, enough, closeness)
    levels = zip(current.anchors.strides, current.levels, strict=True)
    if fed := [stride for stride, level in levels if stride in case.needless and level.boxes >= _FED_SHARE * old.boxes]:
        claim = (
            f"the current anchors also train {strides_text(fed)}, too coarse for these boxes; "
            "the fitted ones switch off what the boxes do not need"
        )
        yield _Gain(claim, enough)


def _nothing_to_gain(current: Assessment, case: Comparison) -> str:
    recall = f"the current anchors {case.verb} {current.overall.within_reach:.1%} of {case.boxes}"
    if current.overall.within_reach <= case.min_bpr and not case.on_grid:
        return f"{recall}, which is too few, but the fitted ones match hardly more"
    if case.min_gain is None:
        return f"{recall}, and min_gain=null"
    gain = case.fitted.overall.score(case.closeness) - current.overall.score(case.closeness)
    return f"{recall}, and a change in {_TITLES[case.closeness]} of {gain:+.3f} is under min_gain={case.min_gain:g}"
