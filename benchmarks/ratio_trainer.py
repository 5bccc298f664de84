"""Fine-tune a slim torchvision RetinaNet or Faster R-CNN once, from ImageNet weights for ResNet-18."""

import contextlib
import hashlib
import io
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torchvision.models import detection, resnet18
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.ops.feature_pyramid_network import LastLevelP6P7

import anchorfit
from anchorfit.core.anchors import Shapes

_CHANNELS, _BATCH, _MOST_BOXES = 64, 2, 200
_Sample = tuple[Any, dict[str, Any]]


@dataclass(frozen=True)
class Schedule:
    side: int
    """The long side of the input."""
    epochs: int
    frozen: bool
    """The ResNet stays as it is, so its features are worked out once. Otherwise only its first stage stays."""
    seed: int


class _Remembered(torch.nn.Module):  # type: ignore[misc]
    """A frozen network, which knows an image by some of its pixels."""

    def __init__(self, network: Any, memory: dict[bytes, Any]) -> None:
        super().__init__()
        self.network, self.memory = network.requires_grad_(False), memory

    def forward(self, image: Any) -> Any:
        if (key := hashlib.sha1(image[0, 0, ::3, ::3].numpy().tobytes()).digest()) not in self.memory:
            self.memory[key] = self.network(image)
        return self.memory[key]


def train(folder: Path, model_name: str, shapes: Shapes, schedule: Schedule) -> dict[str, float]:
    """AP@0.5:0.95 in points, per class of the validation split. Images pass one at a time, so none pads another."""
    torch.set_num_threads(1)
    torch.manual_seed(schedule.seed)
    rng, (samples, names) = np.random.default_rng(schedule.seed), _samples(folder, "train")
    model = _model(model_name, shapes, schedule.side, len(names) + 1).to(memory_format=torch.channels_last)
    if schedule.frozen:
        model.backbone.body = _Remembered(model.backbone.body, _memory(folder, model_name, schedule.side))
    model.backbone.body.eval()
    body = [weight for weight in model.backbone.body.parameters() if weight.requires_grad]
    new = [weight for name, weight in model.named_parameters() if not name.startswith("backbone.body")]
    optimizer = torch.optim.AdamW([{"params": body, "lr": 2e-4}, {"params": new, "lr": 2e-3}], fused=True)
    order = np.concatenate([rng.permutation(len(samples)) for _ in range(schedule.epochs)])
    batches = np.array_split(order, len(order) // _BATCH)
    rate = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / 50) * (1 - step / len(batches))
    )
    for rows in batches:
        optimizer.zero_grad()
        for row in rows:
            image, target = _mirrored(samples[row]) if rng.random() < 0.5 else samples[row]
            torch.autograd.backward(list(model([image / 255], [target]).values()))
        torch.nn.utils.clip_grad_norm_(body + new, 5.0)
        optimizer.step()
        rate.step()
    return _validate(model.eval(), *_samples(folder, "val"))


@lru_cache(maxsize=1)
def _memory(*case: object) -> dict[bytes, Any]:
    return {}


def _samples(folder: Path, split: str) -> tuple[list[_Sample], list[str]]:
    boxes, samples = anchorfit.read(folder, split), []
    corners = torch.tensor(np.hstack([boxes.xy - boxes.wh / 2, boxes.xy + boxes.wh / 2])).float()
    for number in np.unique(boxes.image):
        pixels = torch.from_numpy(np.array(Image.open(boxes.image_files[number]).convert("RGB"))).permute(2, 0, 1)
        own = boxes.image == number
        samples.append((pixels, {"boxes": corners[own], "labels": torch.tensor(boxes.cls[own] + 1).long()}))
    return samples, boxes.names


def _mirrored(sample: _Sample) -> _Sample:
    image, target = sample
    corners = target["boxes"].clone()
    corners[:, [0, 2]] = image.shape[-1] - corners[:, [2, 0]]
    return image.flip(-1), target | {"boxes": corners}


def _model(name: str, shapes: Shapes, side: int, classes: int) -> Any:
    """As torchvision builds its ResNet-50 models, but with narrow heads."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    resnet = resnet18()
    resnet.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    for frozen in (resnet.conv1, resnet.layer1):
        frozen.requires_grad_(False)
    generator = detection.anchor_utils.AnchorGenerator(shapes.sizes, shapes.ratios)
    stages = (2, 3, 4) if name == "retinanet" else (1, 2, 3, 4)
    layers, widths = {f"layer{stage}": str(i) for i, stage in enumerate(stages)}, [32 << stage for stage in stages]
    extra = LastLevelP6P7(_CHANNELS, _CHANNELS) if name == "retinanet" else None
    backbone = _in_bfloat16(BackboneWithFPN(resnet, layers, widths, _CHANNELS, extra))
    if name == "retinanet":
        head = detection.retinanet.RetinaNetHead(_CHANNELS, 9, classes, partial(torch.nn.GroupNorm, 8))
        for branch in (head.classification_head, head.regression_head):
            branch.conv = _in_bfloat16(branch.conv[:2])
        return detection.RetinaNet(
            backbone, classes, side, side, anchor_generator=generator, head=head, detections_per_img=_MOST_BOXES
        )
    return detection.FasterRCNN(
        backbone,
        min_size=side,
        max_size=side,
        rpn_anchor_generator=generator,
        rpn_pre_nms_top_n_train=600,
        rpn_post_nms_top_n_train=600,
        box_head=detection.faster_rcnn.TwoMLPHead(_CHANNELS * 7 * 7, 256),
        box_predictor=detection.faster_rcnn.FastRCNNPredictor(256, classes),
        box_batch_size_per_image=96,
        box_detections_per_img=_MOST_BOXES,
    )


def _in_bfloat16(module: Any) -> Any:
    """Its results are float32 again, since anchors take the type of the features, and boxes need the precision."""
    forward = module.forward

    def quickly(features: Any) -> Any:
        with torch.autocast("cpu", torch.bfloat16):
            out = forward(features.contiguous(memory_format=torch.channels_last))
        return {name: each.float() for name, each in out.items()} if isinstance(out, dict) else out.float()

    module.forward = quickly
    return module


def _validate(model: Any, samples: list[_Sample], names: list[str]) -> dict[str, float]:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    with torch.no_grad(), contextlib.redirect_stdout(io.StringIO()):
        found = [row for i, (image, _) in enumerate(samples) for row in _rows(i, model([image / 255])[0])]
        labels = [row for i, (_, target) in enumerate(samples) for row in _rows(i, target)]
        truth = COCO()
        truth.dataset = {
            "info": {},
            "images": [{"id": number} for number in range(len(samples))],
            "categories": [{"id": number} for number in range(1, len(names) + 1)],
            "annotations": [row | {"id": number, "iscrowd": 0, "area": 1} for number, row in enumerate(labels, 1)],
        }
        truth.createIndex()
        scoring = COCOeval(truth, truth.loadRes(found) if found else COCO(), "bbox")
        scoring.params.maxDets, scoring.params.areaRng = [_MOST_BOXES], [[0, 1e10]]
        scoring.evaluate()
        scoring.accumulate()
    precision = scoring.eval["precision"].mean(axis=(0, 1, 3, 4))
    return {name: 100 * float(value) for name, value in zip(names, precision, strict=True) if value >= 0}


def _rows(image: int, boxes: dict[str, Any]) -> list[dict[str, Any]]:
    scores = boxes.get("scores", boxes["labels"]).tolist()
    return [
        {"image_id": image, "category_id": label, "bbox": [x0, y0, x1 - x0, y1 - y0], "score": score}
        for (x0, y0, x1, y1), label, score in zip(
            boxes["boxes"].tolist(), boxes["labels"].tolist(), scores, strict=True
        )
    ]
