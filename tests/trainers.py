"""Running the real YOLOv5's scripts in this process, offline."""

import os
import runpy
import shlex
import socket
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import yaml
from PIL import Image

from peer import yolov5, yolov5_file
from support import put

BRIEFLY = ("--epochs", 1, "--batch-size", 4, "--workers", 0, "--noplots", "--device", "cpu", "--project", "trained")
"""With these flags a training script takes a few steps, and leaves trained/exp/weights/last.pt."""


def run_yolov5(script, *words):
    """`python SCRIPT WORDS`. Only its look-ups on the network are taken away, and torch behaves as in its day."""
    import torch

    def refuse(*wanted, **_):
        raise OSError(f"tests contact no host: {wanted}")

    changes = (
        patch.object(sys, "argv", [script, *map(str, words)]),
        patch.object(socket, "getaddrinfo", refuse),
        patch.object(socket.socket, "connect", refuse),
        patch.dict(os.environ, TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1"),
        patch.object(torch.onnx, "export", partial(torch.onnx.export, dynamo=False)),
        patch.object(yolov5("utils.general"), "check_font"),
        patch.object(yolov5("utils.general"), "check_git_status"),
        patch.object(yolov5("utils.general"), "check_requirements"),
        patch.object(yolov5("utils.downloads"), "safe_download", refuse),
        patch.object(yolov5("utils.downloads"), "attempt_download_from_hub", return_value=None),
    )
    with ExitStack() as stack:
        for change in changes:
            stack.enter_context(change)
        stack.callback(torch.use_deterministic_algorithms, False)
        stack.callback(torch.set_grad_enabled, True)
        runpy.run_path(str(yolov5_file(script)), run_name="__main__")


def printed_command(summary):
    """The script and the words of the first training command in a summary."""
    return shlex.split(next(line for line in summary.splitlines() if line.lstrip().startswith("python ")))[1:]


def save_checkpoint(model_file, path):
    """An untrained checkpoint, where a user would have the pretrained one. Returns its model."""
    import torch

    model = yolov5("models.yolo").Model(str(model_file))
    torch.save({"model": model, "epoch": -1, "optimizer": None}, path)
    return model


def write_pictures(folder, wh, side=64, polygons=False, count=8):
    """White boxes on black, for training and validation, with a data.yaml whose paths are relative."""
    rng = np.random.default_rng(0)
    for split in ("train", "val"):
        for number, own in enumerate(np.array_split(wh, count)):
            pixels, rows = np.zeros((side, side), np.uint8), []
            for (left, top), (w, h) in zip(rng.random(own.shape) * (side - own), own, strict=True):
                pixels[int(top) : int(top + h), int(left) : int(left + w)] = 255
                outline = [left, top, left + w, top, left + w, top + h, left, top + h]
                values = np.array(outline if polygons else [left + w / 2, top + h / 2, w, h]) / side
                rows.append(f"0 {' '.join(map(str, values))}\n")
            put(f"{folder}/labels/{split}/{number}.txt", "".join(rows))
            Path(folder, "images", split).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(f"{folder}/images/{split}/{number}.png")
    put(f"{folder}/data.yaml", yaml.safe_dump({"train": "images/train", "val": "images/val", "names": ["box"]}))
