"""Detectron2's RPN and RetinaNet: its generator, its override file and its command."""

import math
import os
import re
from dataclasses import dataclass

import numpy as np
import yaml

from anchorfit.core.anchors import Anchors, Shapes
from anchorfit.core.boxes import Data
from anchorfit.core.errors import FileError
from anchorfit.core.geometry import Array
from anchorfit.core.text import command_line
from anchorfit.detectors.configured import Configured
from anchorfit.detectors.detector import Detector, Instructions, Training
from anchorfit.detectors.detectron2.config_file import load
from anchorfit.detectors.detectron2.head import Head, read_head
from anchorfit.detectors.detectron2.input_size import InputSize
from anchorfit.detectors.inert_config.entry import Entry
from anchorfit.detectors.inert_config.limits import Budget, Place
from anchorfit.detectors.sizes_and_ratios import list_text, stock_pyramid
from anchorfit.matching.grid_iou import GridIouMatcher

_KEY = re.compile(rb"""^(\xef\xbb\xbf)?[{ ]*["']?(_BASE_|MODEL)["']?\s*:""", re.MULTILINE)
_LAZY_CONFIG = re.compile(rb"^(from|import) detectron2\b|^from \.|_target_: detectron2\.", re.MULTILINE)
_SHORT_SIDES = (640, 672, 704, 736, 768, 800)


@dataclass(frozen=True, kw_only=True)
class Detectron2(Configured):
    suffixes = (".yaml", ".yml", ".py")
    presets = ("detectron2-retinanet", "detectron2-fasterrcnn", "detectron2-maskrcnn", "detectron2-rpn")

    decimals: int = 1
    input: InputSize

    @classmethod
    def preset(cls, name: str) -> Detector | None:
        if name not in cls.presets:
            return None
        shapes, strides, foreground = stock_pyramid(name)
        head = Head(shapes, strides, 0, GridIouMatcher(foreground=foreground))
        return cls._of(head, InputSize(_SHORT_SIDES), name)

    @classmethod
    def recognises(cls, source: bytes) -> bool:
        return bool(_KEY.search(source) or _LAZY_CONFIG.search(source))

    @classmethod
    def read(cls, path: str, source: bytes, strides: list[int] | None) -> Detector:
        if _LAZY_CONFIG.search(source) or path.lower().endswith(".py"):
            raise FileError(
                path,
                "is Detectron2 code or a LazyConfig, which only running it would tell: give a YAML config with MODEL "
                "or _BASE_, or model=detectron2-fasterrcnn or detectron2-retinanet with your anchors= and img_size=",
            )
        config = Entry(load(path, Budget(Place(path))), Place(path))
        if config["VERSION"].otherwise(2).whole(1, 2) == 1 or config["MODEL"]["WEIGHT"].given:
            raise FileError(path, "is a config of version 1, whose keys differ: give the one that Detectron2 saves")
        oddities = []
        if config["INPUT"]["CROP"]["ENABLED"].otherwise(False).flag():
            oddities.append("INPUT.CROP is on, which enlarges boxes in training; the scores are for whole images")
        head, size = read_head(config["MODEL"], strides), InputSize.read(config["INPUT"])
        return cls._of(head, size, os.path.abspath(path), source=source, oddities=tuple(oddities))

    @classmethod
    def _of(
        cls, head: Head, size: InputSize, path: str, *, source: bytes | None = None, oddities: tuple[str, ...] = ()
    ) -> Detector:
        bare = cls(
            name=os.path.basename(path),
            path=path if source else "",
            source=source,
            img_size=size.img_size,
            resize="short_side" if size.resizes else "none",
            shrink=size.shrink,
            input=size,
            rule=head.rule,
            oddities=oddities,
        )
        return bare.with_shapes(head.shapes, head.strides, head.offset)

    def generated(self, shapes: Shapes) -> list[Array]:
        rows = []
        for sizes, ratios in zip(shapes.sizes, shapes.ratios, strict=True):
            widths = np.sqrt(np.square(sizes)[:, None] / ratios)
            rows.append(np.stack([widths, widths * ratios], axis=-1).reshape(-1, 2))
        return rows

    def _input_keys(self, training: Training) -> dict[str, int | tuple[int, ...]]:
        return self.input.keys_for(training.img_size) if self.is_resized(training) else {}

    def to_paste(self, anchors: Anchors) -> str:
        keys = "".join(f"    {key}: {value}\n" for key, value in _anchor_keys(anchors).items())
        return f"MODEL:\n  ANCHOR_GENERATOR:\n{keys}"

    def override(self, anchors: Anchors, training: Training) -> str:
        text = self.heading + yaml.safe_dump({"_BASE_": self.path}, width=math.inf) + self.to_paste(anchors)
        if keys := self._input_keys(training):
            text += "INPUT:\n" + "".join(f"  {key}: {value}\n" for key, value in keys.items())
        return text

    def usage(self, anchors: Anchors, training: Training) -> Instructions | None:
        if self.source:
            return None
        lines = [f"cfg.MODEL.ANCHOR_GENERATOR.{key} = {value}" for key, value in _anchor_keys(anchors).items()]
        lines += [f"cfg.INPUT.{key} = {value}" for key, value in self._input_keys(training).items()]
        remarks = [
            "put this after cfg.merge_from_file(...), also for inference: checkpoints hold no anchors",
            "or give your config as model=YOUR.yaml, to get one that inherits from it and the command that trains it",
        ]
        return Instructions("\n".join(lines), remarks + self.resize_remarks(training))

    def instructions(self, model: str, data: Data, training: Training, out: str) -> Instructions:
        words: list[object] = ["python", "tools/train_net.py", "--config-file", model or "YOUR.yaml"]
        if model == self.path:  # an override file has the input size already
            for key, value in self._input_keys(training).items():
                words += [f"INPUT.{key}", value]
        remarks = ["run it in Detectron2's folder, or give the config to the script that registers your dataset"]
        return Instructions(command_line(words), remarks + self.resize_remarks(training))


def _anchor_keys(anchors: Anchors) -> dict[str, str]:
    assert anchors.shapes is not None
    return {"SIZES": list_text(anchors.shapes.sizes), "ASPECT_RATIOS": list_text(anchors.shapes.ratios)}
