"""Prints the seconds that the API and the drop-in take for MODEL on DATA, or nan where the model has none.

The API is timed with anchorfit's imports and the reading. The drop-in is the call alone, on labels that are loaded.
"""

import contextlib
import io
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace

import numpy as np

import anchorfit


def drop_in(model: str, boxes: "anchorfit.Boxes") -> Callable[[], object] | None:
    if model == "torchvision-retinanet":
        from torchvision.models.detection import retinanet_resnet50_fpn

        return partial(anchorfit.check_torchvision, retinanet_resnet50_fpn(weights_backbone=None), boxes)
    if model != "yolov5":
        return None
    import torch

    from anchorfit.autoanchor import check_anchors
    from anchorfit.detectors.table import load_detector

    stock = load_detector(model).current
    assert stock is not None
    stride = torch.tensor(stock.strides).float()
    head = SimpleNamespace(stride=stride, anchors=torch.tensor(np.array(stock.rows)).float() / stride.view(-1, 1, 1))
    rows = np.column_stack([boxes.cls, boxes.xy / boxes.image_wh, boxes.wh / boxes.image_wh])
    firsts = np.flatnonzero(np.diff(boxes.image, prepend=-1))
    dataset = SimpleNamespace(labels=np.split(rows, firsts[1:]), shapes=boxes.image_wh[firsts])
    return partial(check_anchors, dataset, SimpleNamespace(model=[head]))


def main(model: str, data: str) -> None:
    api_seconds = drop_in_seconds = math.nan
    start = time.perf_counter()
    boxes = anchorfit.read(data)
    if model.startswith("yolo"):
        anchorfit.fit(boxes.resized(), objective="levels" if model == "yolov5" else "iou")
        api_seconds = time.perf_counter() - start
    if call := drop_in(model, boxes):
        start = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            call()
        drop_in_seconds = time.perf_counter() - start
    print(api_seconds, drop_in_seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
