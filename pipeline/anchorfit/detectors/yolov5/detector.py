"""The rules of YOLOv5, one-yolov5 and YOLOv7."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from anchorfit.core.anchors import Anchors, even_levels
from anchorfit.core.boxes import Data
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.text import counted
from anchorfit.detectors.detector import (
    ANCHORS_YAML,
    CURRENT_EXPORTS,
    TAILORED,
    CannotTailorError,
    Detector,
    Instructions,
    Tailored,
    Training,
)
from anchorfit.detectors.edits import check_read_back
from anchorfit.detectors.free_sizes import FreeSizes
from anchorfit.detectors.yolov5 import checkpoint, hyp_file, model_file, onnx_graph, tailor
from anchorfit.detectors.yolov5.augmentation import augmented
from anchorfit.detectors.yolov5.built_head import BuiltHead
from anchorfit.detectors.yolov5.cost import cost_of
from anchorfit.detectors.yolov5.presets import PRESETS, preset_named
from anchorfit.detectors.yolov5.trainer import (
    DATA_YAML,
    HYP_COPY,
    Trainer,
    data_yaml,
    fine_tuning,
    instructions,
    trainer_of,
)
from anchorfit.matching.ratio import RatioMatcher

_KEY = re.compile(rb"(?m)^(anchors|head)\s*:")


@dataclass(frozen=True, kw_only=True)
class Yolov5(FreeSizes):
    suffixes = (".yaml", ".yml")
    presets = tuple(PRESETS)
    objective = "levels"
    closeness = "fitness"

    resize: str = "letterbox"
    decimals: int = 2
    trainer: Trainer
    row_strides: tuple[int, ...] = ()
    """The strides in the order of the file's rows of anchors."""
    hyp: hyp_file.Hyp | None = None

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
    def recognises(cls, source: bytes) -> bool:
        return bool(_KEY.search(source))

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

    @classmethod
    def trained_readers(cls) -> dict[str, Callable[[str], Detector]]:
        return {".pt": cls._from_checkpoint, ".onnx": cls._from_graph}

    @classmethod
    def _from_checkpoint(cls, path: str) -> "Yolov5":
        found = checkpoint.read(path)
        bare, source, oddities = cls._from_head(path, found.head), found.model_file(), found.notes
        trainer = trainer_of(bare.name, found.config)
        if source is None:
            oddities += (f"no model YAML is written, since {bare.name} holds none that describes its head",)
        return replace(
            bare,
            img_size=(found.side, found.side) if found.side else bare.img_size,
            size_note="" if found.side else bare.size_note,
            thr=found.anchor_t,
            classes=found.classes,
            source=source,
            trainer=replace(trainer, v7=trainer.v7 or found.v7, weights=bare.path, stripped=found.stripped),
            oddities=oddities,
        )

    @classmethod
    def _from_graph(cls, path: str) -> "Yolov5":
        found = onnx_graph.read(path)
        bare = replace(cls._from_head(path, found.head), trainer=Trainer(v7=found.v7))
        if found.size is None:
            return bare
        note = f"img_size is the size that {bare.name} was exported for: give the training size if that is another"
        return replace(bare, img_size=found.size, size_note=note)

    @classmethod
    def _from_head(cls, path: str, head: BuiltHead) -> "Yolov5":
        name, size = os.path.basename(path), _usual_size(head.strides)
        return cls(
            name=name,
            levels=head.anchors.levels,
            count=len(head.anchors),
            current=head.anchors,
            img_size=size,
            size_note=f"{name} does not store its training size: give img_size if that is not {size[0]}",
            path=os.path.abspath(path),
            trained=True,
            trainer=Trainer(v7=False),
            row_strides=head.strides,
        )

    def with_hyp(self, path: str) -> "Yolov5":
        """Its `anchors` makes the trainer drop the model's own, though weights that exist have still learned them."""
        hyp = hyp_file.read(path)
        changed = replace(self, hyp=hyp, thr=hyp.anchor_t or self.thr)
        if hyp.per_level is None:
            return changed
        return replace(changed, k=hyp.per_level * len(self.levels), current=self.current if self.trained else None)

    def matcher(self, thr: float) -> RatioMatcher:
        return RatioMatcher(thr)

    @property
    def largest_scale(self) -> float:
        return 4.0

    @property
    def scales(self) -> tuple[float, float]:
        """Without a hyperparameter file, by each trainer's default one."""
        scale = self.hyp.scale if self.hyp else None
        if scale is None:
            return (0.1, 2.0) if self.trainer.v7 else (0.5, 1.5)
        return 1 - scale, scale + (1.1 if self.trainer.v7 else 1)

    def input_size(self, img_size: tuple[int, int], resize: str) -> tuple[int, int]:
        """It trains on squares, with each image's long side at --img, whatever the input's shape at inference."""
        return (max(img_size), max(img_size)) if resize == "letterbox" else img_size

    def augment(self, boxes: InputBoxes, rng: np.random.Generator) -> InputBoxes:
        return augmented(boxes, self.scales, rng)

    @property
    def copy_name(self) -> str:
        name = f"{os.path.splitext(self.name)[0]}.yaml" if self.trained else self.name
        return f"model-{name}" if name.lower() in (ANCHORS_YAML, TAILORED, DATA_YAML, HYP_COPY) else name

    def patched(self, anchors: Anchors, training: Training) -> bytes:
        assert self.source is not None
        source = model_file.patch(self.name, self.source, anchors, self.row_strides)
        check_read_back(self.name, model_file.read(self.name, source, list(self.row_strides)).anchors, anchors)
        return source

    def tailor(self, anchors: Anchors, training: Training, classes: int) -> Tailored:
        if self.source is None:
            layerless = self.name if self.trained else "a preset"
            raise CannotTailorError(f"{layerless} has no list of layers to edit: give your model file as model=")
        before = model_file.read(self.name, self.source, list(self.row_strides)).config
        cost_before = cost_of(before, classes, training.img_size)
        made = [tailor.tailored(before, anchors, width) for width in tailor.WIDTHS]
        costed = [(config, cost_of(config, classes, training.img_size)) for config in made]
        cheap = (each for each in costed if each[1] and cost_before and each[1].gflops <= cost_before.gflops)
        after, cost = next(cheap, costed[0])
        source = tailor.as_text(after, anchors, anchors.strides).encode()
        check_read_back(self.name, model_file.read(self.name, source, list(anchors.strides)).anchors, anchors)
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
        hyp = ""
        if self.hyp:
            hyp = self.hyp.path if self.hyp.suits(training.thr) else os.path.join(out, HYP_COPY)
        if not self.trained:
            return instructions(self.trainer, model or self.path, description, training, hyp)
        cfg = "" if model == self.path else model or "YOUR_MODEL.yaml"  # without --cfg, the weights' anchors stay
        return fine_tuning(self.trainer, cfg, description, training, hyp, out)

    def trainer_files(self, training: Training) -> dict[str, bytes]:
        return {HYP_COPY: self.hyp.mended(training.thr)} if self.hyp and not self.hyp.suits(training.thr) else {}

    def notes(self, data: Data, anchors: Anchors) -> list[str]:
        said = self._on_training_again()
        if self.hyp and self.hyp.per_level:
            said.append(
                f"`anchors` in {os.path.basename(self.hyp.path)} overrides the model's anchors, a patched model's "
                f"too, with {self.hyp.per_level} placeholders on each level: drop that key, as the {HYP_COPY} that "
                "`fit` writes does"
            )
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

    def _on_training_again(self) -> list[str]:
        if not self.trained:
            return []
        said = [
            f"{self.name} is trained, so new anchors mean training again: pasted into its weights or its decoder, "
            "they would give wrong boxes"
        ]
        if self.overridden:
            return [*said, f"the current anchors are those of anchors=, and {self.name} was trained with others"]
        return [*said, f"the anchors that it was trained with are those that `fit` writes to {CURRENT_EXPORTS}/"]


def _usual_size(strides: tuple[int, ...]) -> tuple[int, int]:
    return (1280, 1280) if max(strides) >= 64 else (640, 640)
