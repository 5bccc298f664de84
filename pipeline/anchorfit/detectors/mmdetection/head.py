"""What an MMDetection config says of its anchors and its assigner."""

import math
from dataclasses import dataclass

from anchorfit.core.geometry import MAX_SIDE
from anchorfit.core.text import counted
from anchorfit.detectors.configured import LEAST, checked_strides, no_anchors, not_simulated
from anchorfit.detectors.inert_config.entry import Entry, KeyPath
from anchorfit.matching.grid_border import NO_BORDER
from anchorfit.matching.grid_iou import GridIouMatcher

_SIMULATED = ("RPNHead", "RetinaHead", "RetinaSepBNHead", "PISARetinaHead", "AnchorHead")
_WITHOUT_ANCHORS = (
    *("ATSS", "AutoAssign", "BoxInst", "CenterNet", "Centripetal", "CondInst", "Corner", "DDOD", "DETR", "DINO"),
    *("EmbeddingRPN", "FCOS", "Fovea", "FSAF", "GFL", "LDHead", "RepPoints", "RTMDet", "TOOD", "VFNet", "YOLOX"),
)
"""Parts of the names of heads that have no anchors, or one per cell whose size hardly decides what it is given."""
_MOST_SCALES = 64


@dataclass(frozen=True)
class Generator:
    """The arguments of an AnchorGenerator. A level's sizes are its base size times each of the scales."""

    strides: tuple[int, ...]
    base_sizes: tuple[float, ...]
    scales: tuple[float, ...]
    ratios: tuple[float, ...] = (0.5, 1, 2)
    offset: float = 0
    """Of the centres, as a share of the stride."""
    scale_major: bool = True


@dataclass(frozen=True)
class Head:
    path: KeyPath
    """Of the generator's dictionary in the config."""
    generator: Generator
    rule: GridIouMatcher


def detector_keys(config: Entry) -> Entry:
    """A tracker, or a model that trains with a teacher, has the detector inside."""
    model = config["model"]
    if not model.given:
        raise config.place.error("is not an MMDetection config: neither it nor its bases define `model`")
    return model["detector"] if model["detector"].given else model


def _simulated_head(model: Entry) -> Entry:
    """The head that has the anchors. Any that is not simulated is refused."""
    head = model["rpn_head"] if model["rpn_head"].given else model["bbox_head"]
    if not head.given:
        raise model.error("has neither an rpn_head nor a bbox_head, so it has no anchors to fit")
    name = head["type"].class_name()
    if name in _SIMULATED:
        return head
    if any(part in name for part in _WITHOUT_ANCHORS):
        raise no_anchors(head["type"], name)
    raise not_simulated(head["type"], name, "RPNHead and RetinaHead")


def read_head(config: Entry, given_strides: list[int] | None) -> Head:
    """The rule's padding is left to the pipeline."""
    model = detector_keys(config)
    generator = _simulated_head(model)["anchor_generator"]
    training = model["train_cfg"] if model["train_cfg"].given else config["train_cfg"]  # where early 2.x has it
    if training["rpn"].given:
        training = training["rpn"]
    return Head(generator.path, _generator(generator, given_strides), _rule(training))


def _require(kind: Entry, name: str) -> None:
    if kind.class_name() != name:
        raise not_simulated(kind, kind.class_name(), name)


def _generator(keys: Entry, given_strides: list[int] | None) -> Generator:
    _require(keys["type"], "AnchorGenerator")
    strides = checked_strides(keys["strides"], list(map(_stride, keys["strides"].items())), given_strides)
    base_sizes = keys["base_sizes"].otherwise(strides).numbers(LEAST, MAX_SIDE)
    if len(base_sizes) != len(strides):
        raise keys["base_sizes"].wrong(f"{counted(len(strides), 'number')}, one for each stride")
    return Generator(
        strides=strides,
        base_sizes=base_sizes,
        scales=_scales(keys),
        ratios=keys["ratios"].numbers(LEAST, MAX_SIDE),
        offset=_offset(keys, strides, base_sizes),
        scale_major=keys["scale_major"].otherwise(True).flag(),
    )


def _stride(entry: Entry) -> int:
    sides = {side.whole(1, MAX_SIDE) for side in entry.one_or_more()}
    if len(sides) > 1:
        raise not_simulated(entry, str(entry.value), "cells that are square")
    return sides.pop()


def _scales(keys: Entry) -> tuple[float, ...]:
    first, count = keys["octave_base_scale"], keys["scales_per_octave"]
    if keys["scales"].given and first.given and count.given:
        raise keys["scales"].error("cannot stand beside octave_base_scale and scales_per_octave: set those to None")
    if keys["scales"].given or not first.given:
        return keys["scales"].numbers(LEAST, MAX_SIDE)
    return octave(first.number(LEAST, MAX_SIDE), count.whole(1, _MOST_SCALES))


def octave(first: float, count: int) -> tuple[float, ...]:
    return tuple(2 ** (step / count) * first for step in range(count))


def _offset(keys: Entry, strides: tuple[int, ...], base_sizes: tuple[float, ...]) -> float:
    """`center_offset` is a share of the base size, and `centers` are pixels."""
    if keys["centers"].given:
        entry = keys["centers"]
        centres = [centre.numbers(0, MAX_SIDE) for centre in entry.items()]
        if len(centres) != len(strides):
            raise entry.wrong(f"{counted(len(strides), 'pair')}, one for each stride")
    else:
        entry = keys["center_offset"].otherwise(0)
        centres = [(entry.number(0, 1) * size,) for size in base_sizes]
    shares = [side / stride for centre, stride in zip(centres, strides, strict=True) for side in centre]
    if shares[0] > 1 or not all(math.isclose(share, shares[0], abs_tol=1e-6) for share in shares):
        raise not_simulated(entry, str(entry.value), "centres that lie at the same place inside every level's cells")
    return shares[0]


def _rule(training: Entry) -> GridIouMatcher:
    keys = training["assigner"]
    _require(keys["type"], "MaxIoUAssigner")
    _require(keys["iou_calculator"]["type"].otherwise("BboxOverlaps2D"), "BboxOverlaps2D")
    if keys["perm_repeat_gt_cfg"].given:
        raise not_simulated(keys["perm_repeat_gt_cfg"], "set", "boxes as they are labelled")
    border = training["allowed_border"].otherwise(-1).number(-MAX_SIDE, MAX_SIDE)
    rescues = keys["match_low_quality"].otherwise(True).flag()
    return GridIouMatcher(
        foreground=keys["pos_iou_thr"].number(LEAST, 1),
        rescue_from=keys["min_pos_iou"].otherwise(0).number(0, 1) if rescues else None,
        rescue_ties=keys["gt_max_assign_all"].otherwise(True).flag(),
        rescue_takes=True,
        border=border if border >= 0 else NO_BORDER,
    )
