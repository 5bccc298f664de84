"""Fine-tune the real YOLOv5 once, with its own loader, augmentation, loss and validation."""

import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import yaml

from peer import yolov5, yolov5_file

BATCH = {"adamw": 8, "sgd": 16}
_NOMINAL_BATCH = 64


@dataclass(frozen=True)
class Schedule:
    img_size: int
    epochs: int
    recipe: str
    """"adamw" learns in a few epochs; "sgd" is YOLOv5's stock recipe."""
    seed: int


def train(folder: Path, config: dict[str, Any], weights: Path, schedule: Schedule) -> dict[str, float]:
    """AP@0.5:0.95 in points, per class of `folder/images/val`, after training the model `config` on its train."""
    torch.set_num_threads(1)
    yolov5("val")  # before seeding, since importing it draws random numbers
    for reseed in (random.seed, np.random.seed, torch.manual_seed):
        reseed(schedule.seed)
    names = yaml.safe_load((folder / "data.yaml").read_text())["names"]
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = _model(config, weights, names, schedule.img_size).to(device, memory_format=torch.channels_last)
    batches, _ = _loader(folder / "images/train", schedule, hyp=model.hyp, augment=True, shuffle=True)
    run = _with_sgd if schedule.recipe == "sgd" else _with_adamw
    trained = run(model, _losses(model, batches, schedule.epochs), len(batches), schedule.epochs)
    return _validate(trained, folder, schedule)


def _loader(images: Path, schedule: Schedule, **options: Any) -> Any:
    load = yolov5("utils.dataloaders").create_dataloader
    batch = BATCH[schedule.recipe]
    return load(str(images), schedule.img_size, batch, 32, workers=0, cache="ram", seed=schedule.seed, **options)


def _model(config: dict[str, Any], weights: Path, names: list[str], img_size: int) -> Any:
    """Built and given its weights and loss gains as `train.py --cfg` does it."""
    model = yolov5("models.yolo").Model(config, nc=len(names))
    pretrained = torch.load(weights, weights_only=False)["model"].float().state_dict()
    fitting = yolov5("utils.general").intersect_dicts(pretrained, model.state_dict(), exclude=["anchor"])
    model.load_state_dict(fitting, strict=False)
    for module in model.modules():
        if isinstance(module, torch.nn.SiLU):
            module.inplace = False  # the same numbers, without the copy that autograd would make
    hyp = yaml.safe_load(yolov5_file("data/hyps/hyp.scratch-low.yaml").read_text())
    per_level = 3 / model.model[-1].nl
    hyp["box"] *= per_level
    hyp["cls"] *= per_level * len(names) / 80
    hyp["obj"] *= per_level * (img_size / 640) ** 2
    model.hyp, model.nc, model.names = hyp, len(names), dict(enumerate(names))
    return model


def _losses(model: Any, batches: Any, epochs: int) -> Iterator[Any]:
    loss_of = yolov5("utils.loss").ComputeLoss(model)
    device = next(model.parameters()).device
    for _ in range(epochs):
        for images, targets, *_ in batches:
            with torch.autocast(device.type, torch.bfloat16):
                outputs = model(images.to(device, memory_format=torch.channels_last) / 255)
            yield loss_of([output.float() for output in outputs], targets.to(device))[0]


def _with_adamw(model: Any, losses: Iterator[Any], per_epoch: int, epochs: int) -> Any:
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=5e-4, fused=True)
    for step, loss in enumerate(losses):
        optimizer.param_groups[0]["lr"] = 0.002 * min(1, (step + 1) / 60) * (1 - 0.99 * step / (per_epoch * epochs))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model


def _with_sgd(model: Any, losses: Iterator[Any], per_epoch: int, epochs: int) -> Any:
    """Warm-up, linear decay, gradients gathered over 64 images and clipped, and a moving average of the weights."""
    tools, hyp = yolov5("utils.torch_utils"), model.hyp
    optimizer = tools.smart_optimizer(model, "SGD", hyp["lr0"], hyp["momentum"], hyp["weight_decay"])
    average = tools.ModelEMA(model)
    warm_up, gathered = max(hyp["warmup_epochs"] * per_epoch, 100), 0
    for step, loss in enumerate(losses):
        warm = min(1.0, step / warm_up)
        rate = hyp["lr0"] * (1 - (1 - hyp["lrf"]) * (step // per_epoch) / epochs)
        for group, first_rate in zip(optimizer.param_groups, (hyp["warmup_bias_lr"], 0, 0), strict=True):
            group["lr"] = first_rate + warm * (rate - first_rate)
            group["momentum"] = hyp["warmup_momentum"] + warm * (hyp["momentum"] - hyp["warmup_momentum"])
        loss.backward()
        gathered += 1
        if gathered >= round(1 + warm * (_NOMINAL_BATCH / BATCH["sgd"] - 1)):
            torch.nn.utils.clip_grad_norm_(model.parameters(), 10.0)
            optimizer.step()
            optimizer.zero_grad()
            average.update(model)
            gathered = 0
    return average.ema


def _validate(model: Any, folder: Path, schedule: Schedule) -> dict[str, float]:
    batches, dataset = _loader(folder / "images/val", schedule, rect=True, pad=0.5)
    # YOLOv5's NMS drops the rest of a batch after a second, which would make mAP depend on the load.
    stopped_clock = patch.object(yolov5("utils.general"), "time", SimpleNamespace(time=lambda: 0.0))
    with stopped_clock, tempfile.TemporaryDirectory() as scratch:
        _, per_class, *_ = yolov5("val").run(
            {"nc": model.nc, "names": model.names},
            imgsz=schedule.img_size,
            model=model,
            dataloader=batches,
            save_dir=Path(scratch),
            half=False,
            plots=False,
        )
    present = np.unique(np.concatenate(dataset.labels)[:, 0]).astype(int)
    return {model.names[index]: 100 * float(per_class[index]) for index in present}
