"""The rules of YOLOv5, one-yolov5 and YOLOv7."""

import os
from dataclasses import dataclass

import numpy as np

from anchorfit.core.anchors import Anchors, even_levels
from anchorfit.core.boxes import Data
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.text import counted
from anchorfit.detectors.detector import CannotTailorError, Detector, Instructions, Tailored, Training
from anchorfit.detectors.edits import check_read_back
from anchorfit.detectors.yolov5 import model_file, tailor
from anchorfit.detectors.yolov5.augmentation import augmented
from anchorfit.detectors.yolov5.cost import cost_of
from anchorfit.detectors.yolov5.presets import PRESETS, preset_named
from anchorfit.detectors.yolov5.trainer import DATA_YAML, Trainer, data_yaml, instructions, trainer_of
from anchorfit.matching.ratio import RatioMatcher


@dataclass(frozen=True, kw_only=True)
class Yolov5(Detector):
    suffixes = (".yaml", ".yml")
    presets = tuple(PRESETS)
    objective = "levels"
    closeness = "fitness"

    resize: str = "letterbox"
    decimals: int = 2
    trainer: Trainer
    row_strides: tuple[int, ...] = ()
    """The strides in the order of the file's rows of anchors."""

    @classmethod
    def preset(cls, name: str) -> "Yolov5 | None":
        if not (stock := preset_named(name)):
            return None
        count = 3 * len(stock.strides)
        return cls(
            name=name,
            levels=even_levels(count, stock.strides),
            count=count,
            current=Anchors.in_rows(stock.anchors, stock.strides) if stock.anchors else None,
            img_size=_usual_size(stock.strides),
            path=stock.file,
            trainer=Trainer(v7=name.startswith("yolov7"), weights=stock.weights),
        )

    @classmethod
    def read(cls, path: str, source: bytes, strides: list[int] | None) -> "Yolov5":
        found, name = model_file.read(path, source, strides), os.path.basename(path)
        classes = found.config.get("nc")
        return cls(
            name=name,
            levels=found.levels,
            count=sum(len(level.mask) for level in found.levels),
            current=found.anchors,
            img_size=_usual_size(found.strides),
            classes=classes if type(classes) is int else None,
            in_cells=found.in_cells,
            path=os.path.abspath(path),
            source=source,
            trainer=trainer_of(name, found.config),
            row_strides=found.strides,
        )

    def matcher(self, thr: float) -> RatioMatcher:
        return RatioMatcher(thr)

    @property
    def largest_scale(self) -> float:
        return 4.0

    @property
    def scales(self) -> tuple[float, float]:
        """With the hyperparameters that each trainer has by default."""
        return (0.1, 2.0) if self.trainer.v7 else (0.5, 1.5)

    def input_size(self, img_size: tuple[int, int], resize: str) -> tuple[int, int]:
        """It trains on squares, with each image's long side at --img, whatever the input's shape at inference."""
        return (max(img_size), max(img_size)) if resize == "letterbox" else img_size

    def augment(self, boxes: InputBoxes, rng: np.random.Generator) -> InputBoxes:
        return augmented(boxes, self.scales, rng)

    def patched(self, anchors: Anchors) -> bytes:
        assert self.source is not None
        source = model_file.patch(self.name, self.source, anchors, self.row_strides)
        check_read_back(self.name, model_file.read(self.name, source, list(self.row_strides)).anchors, anchors)
        return source

    def tailor(self, anchors: Anchors, training: Training, classes: int) -> Tailored:
        if self.source is None:
            raise CannotTailorError("a preset has no layers to edit: give your model file as model=")
        before = model_file.read(self.name, self.source, list(self.row_strides)).config
        after = tailor.tailored(before, anchors)
        source = tailor.as_text(after, anchors).encode()
        check_read_back(self.name, model_file.read(self.name, source, list(anchors.strides)).anchors, anchors)
        cost, cost_before = (cost_of(config, classes, training.img_size) for config in (after, before))
        cautions = []
        if len(anchors.levels) != len(self.levels):
            outputs = counted(len(anchors.levels), "output")
            cautions.append(f"it has {outputs}, so exporters and decoders that expect {len(self.levels)} need adapting")
        if self.trainer.v7 and anchors.strides[-1] < tailor.INPUT_MULTIPLE:
            cautions.append(f"its inputs must be multiples of {tailor.INPUT_MULTIPLE}: set `stride` so in detect.py")
        return Tailored(source=source, cost=cost, cost_before=cost_before, cautions=cautions)

    def data_files(self, data: Data) -> dict[str, bytes]:
        return {DATA_YAML: content} if (content := data_yaml(data)) else {}

    def instructions(self, model: str, data: Data, training: Training, out: str) -> Instructions:
        description = data.description if data.description.lower().endswith(self.suffixes) else ""
        if self.data_files(data):
            description = os.path.join(out, DATA_YAML)
        return instructions(self.trainer, model or self.path, description, training)

    def notes(self, data: Data, anchors: Anchors) -> list[str]:
        said = []
        if faulty := data.boxes.faulty_images:
            said.append(
                f"the trainer will drop {counted(faulty, 'image')} whose boxes count here: it refuses a label file "
                "with a value outside 0 to 1, or with other columns than a box's or a polygon's"
            )
        classes = data.declared_classes or len(data.boxes.names)
        if self.classes not in (None, classes):
            said.append(
                f"{self.name} has nc: {self.classes}, and the data has {counted(classes, 'class')}; "
                "the training script goes by the data"
            )
        return said


def _usual_size(strides: tuple[int, ...]) -> tuple[int, int]:
    return (1280, 1280) if max(strides) >= 64 else (640, 640)
