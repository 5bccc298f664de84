"""Import the real `yolov5` package, offline and quiet. Needs `make .venv-yolov5`."""

import importlib
import logging
import os
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anchorfit.core.anchors import Anchors
from anchorfit.core.input_boxes import InputBoxes


def yolov5(module: str) -> ModuleType:
    """`yolov5("utils.autoanchor")` is that submodule."""
    os.environ.update(YOLO_OFFLINE="true", YOLOv5_VERBOSE="false", YOLOv5_AUTOINSTALL="false")
    vars(np).setdefault("trapz", np.trapezoid)  # its validation predates NumPy 2
    imported = importlib.import_module(f"yolov5.{module}")
    logging.getLogger("yolov5").setLevel(logging.ERROR)
    return imported


def yolov5_file(name: str) -> Path:
    """A file that ships with the package, such as `models/yolov5n.yaml`."""
    return Path(str(yolov5("val").__file__)).parent / name


def peer_anchors(wh: NDArray[np.float64], img_size: int, seed: int, count: int = 9) -> NDArray[np.float32]:
    """YOLOv5's own fit of sizes in input pixels, handed over as one square image."""
    np.random.seed(seed)
    random.seed(seed)
    labels = np.hstack([np.zeros((len(wh), 3)), wh / img_size])
    dataset = SimpleNamespace(shapes=np.full((1, 2), float(img_size)), labels=[labels])
    return yolov5("utils.autoanchor").kmean_anchors(dataset, count, img_size=img_size, verbose=False)


def build_targets(boxes: InputBoxes, anchors: Anchors, thr: float) -> Callable[[], Any]:
    """YOLOv5's own assignment, ready to be called. Each box's class is its number, so that its rows can be told."""
    import torch

    canvas, strides = np.array(boxes.canvas), np.array(anchors.strides)
    loss = SimpleNamespace(
        na=len(anchors.rows[0]),
        nl=len(strides),
        anchors=torch.tensor(np.array(anchors.rows) / strides[:, None, None]).float(),
        hyp={"anchor_t": thr},
        device="cpu",
    )
    outputs = [torch.empty(0, 0, *(canvas[::-1] // stride), 0) for stride in strides]
    targets = np.column_stack([boxes.image, np.arange(len(boxes)), boxes.xy / canvas, boxes.wh / canvas])
    return partial(yolov5("utils.loss").ComputeLoss.build_targets, loss, outputs, torch.tensor(targets).float())
