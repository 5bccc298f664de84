"""`check_torchvision`: the verdict on a built model's anchors, and new ones in their place."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from anchorfit.core.boxes import Boxes, Data, loaded_boxes
from anchorfit.core.errors import InputError
from anchorfit.core.progress import progress, step
from anchorfit.core.settings import settings_from
from anchorfit.detectors.table import built_detector
from anchorfit.plan import make_plan
from anchorfit.report.advice import on_limits
from anchorfit.stages.examine import examine
from anchorfit.stages.extract import READING_KEYS, read_data

_SEARCH_KEYS = ("tile", "objective", "gen", "seed", "cluster", "evolve", "min_bpr", "min_gain")


def check_torchvision(model: Any, data: Any, **settings: Any) -> dict[str, float | str]:
    """Print the verdict on a torchvision detector's anchors, and on `replace` give it fitted ones.

    Call it before training. The number of anchors on a cell stays, so the head's weights still fit.

    Parameters
    ----------
    model : RetinaNet, FasterRCNN, MaskRCNN, KeypointRCNN or SSD
        Its input size, strides, thresholds and anchors are read from it.
    data : path, Boxes or dataset
        DATA as for `anchorfit fit`; the result of `anchorfit.read`; or a dataset of (image, target), whose targets
        have "boxes" as corners in pixels, and "labels". Every image of a dataset is loaded once.
    **settings
        Those of `anchorfit fit` on the search and the verdict; with a path, also those on reading labels.

    Returns
    -------
    The figures of metrics.json, "verdict" among them.
    """
    while hasattr(model, "module"):
        model = model.module
    is_path = isinstance(data, str | os.PathLike)
    given = settings_from(settings)
    for key in settings:
        if key not in _SEARCH_KEYS and not (is_path and key in READING_KEYS and key != "data"):
            raise InputError(f"check_torchvision takes no {key}=: the model and the data that it is given decide that")
    detector, write = built_detector(model)
    plan = make_plan(given, detector)
    read = read_data(replace(given, data=os.fspath(data))) if is_path else _loaded(data)
    findings = examine(read, plan)
    lines = [f"{findings.verdict.word}: {findings.verdict.reason}", *on_limits(findings, plan)]
    if findings.verdict.word == "replace":
        write(findings.fitted.anchors)
        lines.append(
            "the model now has the fitted anchors, and needs training. Checkpoints hold no anchors, so wherever you "
            f"load its weights, add:\n{detector.to_paste(findings.fitted.anchors).rstrip()}"
        )
    print("\n".join(f"anchorfit: {line}" for line in lines))
    return findings.metrics(len(read.boxes))


def _loaded(data: Any) -> Data:
    if isinstance(data, Boxes):
        return Data(data, held_out=None, fingerprint="")
    with step("reading the dataset"):
        tables = [_rows(number, *data[number][:2]) for number in progress(range(len(data)), len(data), "images")]
    image, cls, image_wh, low, high = np.split(np.concatenate([np.empty((0, 8)), *tables]), [1, 2, 4, 6], axis=1)
    low, high = low.clip(0, image_wh), high.clip(0, image_wh)
    if not (valid := (high > low).all(axis=1)).any():
        raise InputError(f"the dataset's {len(tables)} images have no valid boxes")
    labels, index = np.unique(cls[valid].ravel().astype(int), return_inverse=True)
    boxes = loaded_boxes(
        wh=(high - low)[valid],
        xy=(high + low)[valid] / 2,
        image_wh=image_wh[valid],
        cls=index,
        image=image[valid].ravel().astype(int),
        names=list(map(str, labels)),
    )
    return Data(boxes, held_out=None, fingerprint="")


def _rows(number: int, image: Any, target: Any) -> Any:
    """(boxes, 8): the image's number, the label, the image's size, and the corners."""
    if not (isinstance(target, dict) and {"boxes", "labels"} <= target.keys()):
        raise InputError(f'target {number} of the dataset has no "boxes" and "labels": give the path of its labels')
    if getattr(getattr(target["boxes"], "format", None), "name", "XYXY") != "XYXY":
        raise InputError(f"the boxes of target {number} are {target['boxes'].format.name}, and the model takes XYXY")
    corners = np.reshape(target["boxes"].tolist(), (-1, 4))
    size = image.shape[:-3:-1] if hasattr(image, "shape") else image.size
    labels = np.reshape(target["labels"].tolist(), (-1, 1))
    return np.hstack([np.full_like(labels, number), labels, np.tile(size, (len(labels), 1)), corners])
