"""What a Detectron2 config says of its anchors and its matcher. A key that is missing has Detectron2's default."""

import re
from dataclasses import dataclass

from anchorfit.core.anchors import Shapes
from anchorfit.core.geometry import MAX_SIDE
from anchorfit.core.text import counted
from anchorfit.detectors.configured import LEAST, checked_strides, no_anchors, not_simulated
from anchorfit.detectors.inert_config.entry import Entry
from anchorfit.matching.grid_iou import GridIouMatcher

_WITH_RPN = ("GeneralizedRCNN", "PanopticFPN", "ProposalNetwork")
_WITHOUT_ANCHORS = (
    *("ATSS", "CenterNet", "CenterNetDetector", "CondInst", "Detr", "DiffusionDet", "FCOS", "MaskFormer"),
    *("OneStageDetector", "PanopticDeepLab", "PrecomputedProposals", "SemanticSegmentor", "SOLOv2", "SparseRCNN"),
)
"""Architectures and proposal generators, of Detectron2 and of projects that are built on it."""
_FEATURE = re.compile(r"(?:p|res)(1?\d)")
_FPN_PADDING = 32


@dataclass(frozen=True)
class Head:
    shapes: Shapes
    strides: tuple[int, ...]
    offset: float
    rule: GridIouMatcher


def read_head(model: Entry, given_strides: list[int] | None) -> Head:
    generator = model["ANCHOR_GENERATOR"]
    if _has_rpn(model):
        keys, features, thresholds = model["RPN"], ["res4"], [0.3, 0.7]
        if (border := keys["BOUNDARY_THRESH"].otherwise(-1)).number(-MAX_SIDE, MAX_SIDE) >= 0:
            raise not_simulated(border, f"{border.value}", "-1, with which anchors may cross the image's edge")
    else:
        keys, features, thresholds = model["RETINANET"], ["p3", "p4", "p5", "p6", "p7"], [0.4, 0.5]
    if (name := generator["NAME"].otherwise("DefaultAnchorGenerator").text()) != "DefaultAnchorGenerator":
        raise not_simulated(generator["NAME"], name, "DefaultAnchorGenerator")
    inputs = keys["IN_FEATURES"].otherwise(features)
    strides = _strides(model, inputs, given_strides)
    shapes = Shapes.of(
        _per_level(generator["SIZES"].otherwise([32, 64, 128, 256, 512]), len(strides)),
        _per_level(generator["ASPECT_RATIOS"].otherwise([0.5, 1, 2]), len(strides)),
    )
    foreground = _foreground(keys["IOU_THRESHOLDS"].otherwise(thresholds), keys["IOU_LABELS"].otherwise([0, -1, 1]))
    rule = GridIouMatcher(foreground=foreground, pad_to=_padding(model, inputs))
    return Head(shapes, strides, generator["OFFSET"].otherwise(0).number(0, 1), rule)


def _has_rpn(model: Entry) -> bool:
    """Or else it is a RetinaNet. Any other model is refused."""
    architecture = model["META_ARCHITECTURE"].otherwise("GeneralizedRCNN")
    if architecture.text() == "RetinaNet":
        return False
    proposals = model["PROPOSAL_GENERATOR"]["NAME"].otherwise("RPN")
    for entry, simulated in ((architecture, _WITH_RPN), (proposals, ("RPN",))):
        if entry.text() in _WITHOUT_ANCHORS:
            raise no_anchors(entry, entry.text())
        if entry.text() not in simulated:
            raise not_simulated(entry, entry.text(), "RetinaNet, and models with an RPN of upright anchors")
    return True


def _stride(model: Entry, feature: str) -> int | None:
    if feature == "res5":
        return 32 // model["RESNETS"]["RES5_DILATION"].otherwise(1).whole(1, 2)
    level = _FEATURE.fullmatch(feature)
    return 2 ** int(level[1]) if level else None


def _strides(model: Entry, inputs: Entry, given: list[int] | None) -> tuple[int, ...]:
    strides = {item.text(): _stride(model, item.text()) for item in inputs.items()}
    found = [stride for stride in strides.values() if stride]
    if len(found) == len(inputs.items()):
        return checked_strides(inputs, found, given)
    if not given or len(given) != len(inputs.items()):
        raise inputs.error(
            f"names features whose strides anchorfit cannot tell: give {counted(len(inputs.items()), 'stride')} "
            "as strides=[...], in their order"
        )
    return checked_strides(inputs, list(given), given)


def _padding(model: Entry, inputs: Entry) -> int:
    """An FPN pads to the stride of the last feature that it takes. A plain backbone does not pad."""
    if not inputs.items()[0].text().startswith("p"):
        return 1
    taken = model["FPN"]["IN_FEATURES"]
    if not taken.given or taken.value == []:
        return _FPN_PADDING
    return _stride(model, taken.items()[-1].text()) or _FPN_PADDING


def _per_level(entry: Entry, levels: int) -> list[tuple[float, ...]]:
    """A flat list, or one inner list, stands for every level."""
    rows = entry.items() if entry.items()[0].is_list else [entry]
    if len(rows) not in (1, levels):
        raise entry.error(f"has {len(rows)} lists for {counted(levels, 'level')}: give one for each, or one for all")
    numbers = [row.numbers(LEAST, MAX_SIDE) for row in rows]
    if len(set(map(len, numbers))) > 1:
        raise entry.error("must have equally many numbers for each level")
    return numbers * (levels // len(rows))


def _foreground(thresholds: Entry, labels: Entry) -> float:
    """The thresholds cut IoU into ranges. Each has a label, and 1 is foreground."""
    cuts, marks = thresholds.numbers(LEAST, 1), labels.numbers(-1, 1)
    if list(cuts) != sorted(cuts):
        raise thresholds.wrong("ascending")
    if len(marks) != len(cuts) + 1:
        raise thresholds.error(f"makes {len(cuts) + 1} ranges, and {labels.key} has {counted(len(marks), 'label')}")
    first = marks.index(1) if 1 in marks else 0
    if first == 0 or set(marks[first:]) != {1}:
        raise not_simulated(labels, str(labels.value), "labels that end in 1, with no 1 before a 0 or -1")
    return cuts[first - 1]
