"""Anchors as other frameworks spell them. A target is one function, and one line in `_TARGETS`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from anchorfit.core.anchors import Anchors, numeral, pairs_text
from anchorfit.core.geometry import SHORT_SIDE, Array
from anchorfit.core.outputs import Files
from anchorfit.core.text import printable
from anchorfit.detectors.detector import CURRENT_EXPORTS, Detector, Training
from anchorfit.matching.best_iou import BestIouMatcher
from anchorfit.matching.ratio import RatioMatcher

_RULES: dict[type, str] = {RatioMatcher: "by the ratio of the sides", BestIouMatcher: "by the best IoU"}
_RESIZES = {
    "letterbox": "keeps the aspect ratio (resize=letterbox)",
    "stretch": "stretches images (resize=stretch)",
    "none": "does not resize images (resize=none)",
    **{mode: f"scales the short side (resize={mode})" for mode in SHORT_SIDE},
}
_KERAS_MASKS = ([(0, 1, 2), (3, 4, 5), (6, 7, 8)], [(1, 2, 3), (3, 4, 5)])


class _CannotTakeError(Exception):
    """What the target asks of anchors, and these are not."""


@dataclass(frozen=True)
class _Target:
    title: str
    spell: Callable[[Anchors, Training], str]
    matcher: type | None = None
    resize: str | None = None
    """None for a target that does not train."""


def fitted_exports(detector: Detector, anchors: Anchors, training: Training) -> Files:
    whose = f"the anchors fitted for {detector.name}"
    if detector.trained:
        whose += f" to be trained again with, and not those of its present weights (see {CURRENT_EXPORTS}/)"
    return _exports("exports", detector, anchors, training, whose)


def current_exports(detector: Detector, training: Training) -> Files:
    """The anchors that the model has now, for the decoder of weights that exist."""
    if detector.current is None:
        return {}
    if detector.overridden:
        whose = f"the current anchors of {detector.name}, as anchors= gave them"
    elif detector.trained:
        whose = f"the anchors that {detector.name} was trained with"
    else:
        whose = f"the anchors of {detector.name} before the fit (weights that AutoAnchor has touched have others)"
    if detector.in_cells:
        whose += ", times their strides"
    files = _exports(CURRENT_EXPORTS, detector, detector.current, training, whose)
    if detector.overridden and detector.source:
        files[f"{CURRENT_EXPORTS}/{detector.copy_name}"] = detector.patched(detector.current, training)
    return files


def _exports(folder: str, detector: Detector, anchors: Anchors, training: Training, whose: str) -> Files:
    """A file for each target, and one that says why any is left out. `whose` says what the anchors are."""
    if anchors.shapes:
        usage = detector.usage(anchors, training)
        return {f"{folder}/anchors.py": f"# {printable(whose)}\n{usage.command}\n".encode()} if usage else {}
    files, left_out = {}, []
    width, height = training.img_size
    heading = (
        f"{printable(whose)}, in the pixels of a {width}x{height} input. The detector {_RESIZES[training.resize]}."
    )
    matcher = detector.matcher(training.thr)
    for name, target in _TARGETS.items():
        try:
            if target.matcher and not isinstance(matcher, target.matcher):
                raise _CannotTakeError(f"gives boxes to anchors {_RULES[target.matcher]}, and {detector.name} does not")
            if target.resize and target.resize != training.resize:
                raise _CannotTakeError(f"{_RESIZES[target.resize]}, and these are for resize={training.resize}")
            files[name] = f"{target.spell(anchors, training)}# For {target.title}: {heading}\n"
        except _CannotTakeError as reason:
            left_out.append(f"{name}: {target.title} {reason}")
    if left_out:
        files["left-out.txt"] = "".join(f"{printable(reason)}\n" for reason in left_out)
    return {f"{folder}/{name}": text.encode() for name, text in files.items()}


def _base_sizes(rows: list[Array]) -> str:
    if len({len(row) for row in rows}) > 1:
        raise _CannotTakeError("needs equally many anchors on each level")
    lines = (", ".join(f"({numeral(w)}, {numeral(h)})" for w, h in row) for row in rows)
    return "[\n" + "".join(f"    [{line}],\n" for line in lines) + "]"


def _mmyolo(anchors: Anchors, training: Training) -> str:
    if anchors.strides not in ((8, 16, 32), (8, 16, 32, 64)):
        raise _CannotTakeError("has necks for the strides 8 to 32 and 8 to 64 only")
    return (
        "# Paste into a config that inherits from a YOLOv5 config with these strides. The finest level comes first.\n"
        f"anchors = {_base_sizes(anchors.rows)}\n"
        f"strides = {list(anchors.strides)}\n"
        "model = dict(\n"
        "    bbox_head=dict(\n"
        f"        head_module=dict(num_base_priors={len(anchors.rows[0])}, featmap_strides=strides),\n"
        "        prior_generator=dict(base_sizes=anchors, strides=strides),\n"
        f"        prior_match_thr={training.thr},\n"
        "    )\n"
        ")\n"
    )


def _mmdetection(anchors: Anchors, training: Training) -> str:
    if anchors.strides != (8, 16, 32):
        raise _CannotTakeError("has a neck for the strides 8 to 32")
    return (
        "# Paste into a config that inherits from a YOLOv3 config. The coarsest level comes first.\n"
        f"anchors = {_base_sizes(anchors.rows[::-1])}\n"
        f"strides = {list(anchors.strides[::-1])}\n"
        "model = dict(\n"
        "    bbox_head=dict(anchor_generator=dict(base_sizes=anchors, strides=strides), featmap_strides=strides)\n"
        ")\n"
    )


def _paddledetection(anchors: Anchors, training: Training) -> str:
    if (anchors.wh % 1).any():
        raise _CannotTakeError("takes whole pixels only")
    whole = anchors.wh.astype(int).tolist()
    masks = [list(level.mask) for level in reversed(anchors.levels)]
    return (
        "# The first block goes into the model's config, and the second into the reader's batch_transforms.\n"
        f"YOLOv3Head:\n  anchors: {whole}\n  anchor_masks: {masks}\n"
        f"Gt2YoloTarget:\n  anchors: {whole}\n  anchor_masks: {masks}\n"
        f"  downsample_ratios: {list(anchors.strides[::-1])}\n"
    )


def _keras_yolo3(anchors: Anchors, training: Training) -> str:
    """It reads the first line only."""
    masks = [level.mask for level in anchors.levels]
    if masks not in _KERAS_MASKS or len(anchors) != masks[-1][-1] + 1 or anchors.strides != (8, 16, 32)[-len(masks) :]:
        raise _CannotTakeError("takes nine anchors on the strides 8 to 32, or six with the masks 1,2,3 and 3,4,5")
    return pairs_text(anchors.wh) + "\n"


def _decoder(anchors: Anchors, training: Training) -> str:
    counts = ", ".join(f"{len(level.mask)} for stride {level.stride}" for level in anchors.levels)
    return f"{pairs_text(np.concatenate(anchors.rows))}\n# Width and height of each anchor: {counts}.\n"


_TARGETS = {
    "mmyolo.py": _Target("MMYOLO", _mmyolo, RatioMatcher, "letterbox"),
    "mmdetection.py": _Target("MMDetection's YOLOv3", _mmdetection, BestIouMatcher, "letterbox"),
    "paddledetection.yml": _Target("PaddleDetection", _paddledetection, BestIouMatcher, "stretch"),
    "keras_yolo3.txt": _Target("keras-yolo3", _keras_yolo3, BestIouMatcher, "letterbox"),
    "decoder.txt": _Target("the TensorRT or RKNN decoder of a model that was trained with them", _decoder),
}
