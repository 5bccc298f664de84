"""Train the real YOLOv5n once, from scratch, with its own loader, augmentation and loss."""

import random
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import yaml

from peer import yolov5, yolov5_file

BATCH = 8
LEARNING_RATE = 0.003
WARM_UP_STEPS = 60


def train(folder: Path, anchors: list[list[float]], img_size: int, epochs: int, seed: int) -> float:
    """mAP@0.5:0.95, in points, on `folder/images/val` after training on `folder/images/train`."""
    torch.set_num_threads(1)
    for reseed in (random.seed, np.random.seed, torch.manual_seed):
        reseed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    names = yaml.safe_load((folder / "data.yaml").read_text())["names"]
    model = _model(anchors, names, img_size).to(device, memory_format=torch.channels_last)
    common = {"imgsz": img_size, "batch_size": BATCH, "stride": 32, "workers": 0, "cache": "ram"}
    load = yolov5("utils.dataloaders").create_dataloader
    batches, _ = load(str(folder / "images/train"), hyp=model.hyp, augment=True, shuffle=True, seed=seed, **common)
    loss_of = yolov5("utils.loss").ComputeLoss(model)
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=5e-4, fused=True)
    steps = epochs * len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / WARM_UP_STEPS) * (1 - 0.99 * step / steps)
    )
    for _ in range(epochs):
        for images, targets, *_ in batches:
            images = images.to(device, memory_format=torch.channels_last) / 255
            with torch.autocast(device.type, torch.bfloat16):
                outputs = model(images)
            loss, _ = loss_of([output.float() for output in outputs], targets.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    held_out, _ = load(str(folder / "images/val"), **common)
    # YOLOv5's NMS drops the rest of a batch after a second, which would make mAP depend on the load.
    stopped_clock = patch.object(yolov5("utils.general"), "time", SimpleNamespace(time=lambda: 0.0))
    with stopped_clock, tempfile.TemporaryDirectory() as scratch:
        results, *_ = yolov5("val").run(
            {"nc": len(names), "names": model.names},
            batch_size=BATCH,
            imgsz=img_size,
            model=model,
            dataloader=held_out,
            save_dir=Path(scratch),
            half=False,
            plots=False,
        )
    return 100 * float(results[3])


def _model(anchors: list[list[float]], names: list[str], img_size: int) -> Any:
    config = yaml.safe_load(yolov5_file("models/yolov5n.yaml").read_text())
    model = yolov5("models.yolo").Model({**config, "anchors": anchors}, nc=len(names))
    head = model.model[-1]
    # The constructor may flip the levels; the benchmark must train the order that it was given.
    head.anchors[:] = torch.tensor(anchors).view_as(head.anchors) / head.stride.view(-1, 1, 1)
    hyp = yaml.safe_load(yolov5_file("data/hyps/hyp.scratch-low.yaml").read_text())
    hyp["cls"] *= len(names) / 80
    hyp["obj"] *= (img_size / 640) ** 2
    model.hyp, model.nc, model.names = hyp, len(names), dict(enumerate(names))
    return model
