"""MMDetection's RPNHead and RetinaHead: its generator, its override file and its command."""

import os
from dataclasses import dataclass, replace

import numpy as np

from anchorfit.core.anchors import Anchors, Shapes
from anchorfit.core.boxes import Data
from anchorfit.core.errors import InputError
from anchorfit.core.files import as_text
from anchorfit.core.geometry import Array
from anchorfit.core.text import command_line, listed
from anchorfit.detectors.configured import Configured
from anchorfit.detectors.detector import Detector, Instructions, Training
from anchorfit.detectors.inert_config.entry import Entry, KeyPath, dotted
from anchorfit.detectors.inert_config.limits import Budget, Place
from anchorfit.detectors.mmdetection.config_file import in_import_style, load
from anchorfit.detectors.mmdetection.head import Generator, Head, detector_keys, octave, read_head
from anchorfit.detectors.mmdetection.pipeline import Pipeline, read_pipeline
from anchorfit.detectors.sizes_and_ratios import list_text, stock_pyramid
from anchorfit.matching.grid_iou import GridIouMatcher

_PROPORTION_TOLERANCE = 2e-3


@dataclass(frozen=True, kw_only=True)
class Mmdetection(Configured):
    suffixes = (".py",)
    presets = ("mmdetection-retinanet", "mmdetection-fasterrcnn", "mmdetection-maskrcnn", "mmdetection-rpn")

    decimals: int = 3
    """A base size has one, and a scale two."""
    head: Head
    pipeline: Pipeline
    import_style: bool = False
    """The config is in the style of `with read_base():`."""

    @classmethod
    def preset(cls, name: str) -> Detector | None:
        if name not in cls.presets:
            return None
        _, strides, foreground = stock_pyramid(name)
        rule = GridIouMatcher(foreground=foreground, rescue_takes=True)
        if name.endswith("retinanet"):
            key, scales = "bbox_head", octave(4, 3)
        else:
            key, scales, rule = "rpn_head", octave(8, 1), replace(rule, rescue_from=0.3)
        head = Head(("model", key, "anchor_generator"), Generator(strides, strides, scales), rule)
        return cls._of(head, Pipeline(), name)

    @classmethod
    def read(cls, path: str, source: bytes, strides: list[int] | None) -> Detector:
        config = Entry(load(path, Budget(Place(path))), Place(path))
        head, pipeline = read_head(config, strides), read_pipeline(config, detector_keys(config))
        import_style = in_import_style(path, as_text(path, source))
        return replace(cls._of(head, pipeline, os.path.abspath(path), source), import_style=import_style)

    @classmethod
    def _of(cls, head: Head, pipeline: Pipeline, path: str, source: bytes | None = None) -> "Mmdetection":
        bare = cls(
            name=os.path.basename(path),
            path=path if source else "",
            source=source,
            img_size=pipeline.img_size,
            resize=pipeline.resize,
            shrink=pipeline.shrink,
            grow=pipeline.grow,
            size_note=pipeline.size_note,
            oddities=pipeline.oddities,
            rule=replace(head.rule, pad_to=pipeline.pad_to),
            head=head,
            pipeline=pipeline,
        )
        return bare.with_shapes(_shapes(head.generator), head.generator.strides, head.generator.offset)

    def _generator(self, shapes: Shapes) -> Generator:
        """With the arguments that give these shapes."""
        if shapes == _shapes(self.head.generator):
            return replace(self.head.generator, strides=self.strides)
        base_sizes = tuple(row[0] for row in shapes.sizes)
        scales = tuple(round(size / base_sizes[-1], 7) for size in shapes.sizes[-1])
        same_scales = all(
            len(row) == len(scales) and np.allclose(row, np.multiply(row[0], scales), rtol=_PROPORTION_TOLERANCE)
            for row in shapes.sizes
        )
        if not same_scales or len(set(shapes.ratios)) > 1:
            raise InputError(
                "MMDetection has one list of scales and one of ratios: give each level the same aspect_ratios, "
                "and sizes in the same proportions"
            )
        own = self.head.generator
        return replace(own, strides=self.strides, base_sizes=base_sizes, scales=scales, ratios=shapes.ratios[0])

    def generated(self, shapes: Shapes) -> list[Array]:
        generator = self._generator(shapes)
        tall, scales = np.sqrt(np.array(generator.ratios, np.float32)), np.array(generator.scales, np.float32)
        rows = []
        for size in np.array(generator.base_sizes, np.float32):
            factors = [(factor, scales) if generator.scale_major else (scales, factor) for factor in (1 / tall, tall)]
            rows.append(np.stack([np.outer(size * first, second).ravel() for first, second in factors], axis=1))
        return rows

    def _arguments(self, anchors: Anchors) -> str:
        """Of the generator, a line each, for merging into those that it has."""
        assert anchors.shapes is not None
        generator = self._generator(anchors.shapes)
        keys = ("strides", "base_sizes", "scales", "ratios")
        arguments = [f"{key}={list_text(getattr(generator, key))}" for key in keys]
        arguments += ["octave_base_scale=None", "scales_per_octave=None"]
        if generator.offset:  # center_offset would move with the base sizes
            centres = [[generator.offset * stride] * 2 for stride in generator.strides]
            arguments += ["center_offset=0", f"centers={list_text(centres)}"]
        return "".join(f"    {argument},\n" for argument in arguments)

    def _input_keys(self, training: Training) -> dict[KeyPath, object]:
        if not self.is_resized(training):
            return {}
        return {key.path: key.scaled(self.img_size, training.img_size) for key in self.pipeline.size_keys}

    def _size_options(self, training: Training) -> list[str]:
        options = [f"{dotted(path)}={size}".replace(" ", "") for path, size in self._input_keys(training).items()]
        return ["--cfg-options", *options] if options else []

    def to_paste(self, anchors: Anchors) -> str:
        top, *inner = self.head.path
        opening = "".join(f"{key}=dict(" for key in inner)
        return f"{top} = dict({opening}\n{self._arguments(anchors)}{')' * len(self.head.path)}\n"

    def override(self, anchors: Anchors, training: Training) -> str:
        sizes = self._input_keys(training).items()
        if self.import_style:
            assert self.source is not None
            text = f"{as_text(self.path, self.source)}\n{self.heading}"
            text += f"{_subscripts(self.head.path)}.update(\n{self._arguments(anchors)})\n"
            return text + "".join(f"{_subscripts(path)} = {size}\n" for path, size in sizes)
        text = f"{self.heading}_base_ = {self.path!a}\n{self.to_paste(anchors)}"
        if not self.pipeline.old_keys:
            return text + "".join(f"_base_.{_subscripts(path)} = {size}\n" for path, size in sizes)
        if sizes:
            text += f"# The anchors are for another input size: add {command_line(self._size_options(training))}\n"
        return text

    def usage(self, anchors: Anchors, training: Training) -> Instructions | None:
        if self.source:
            return None
        remarks = [
            "save this as a new config beside yours, and train with `python tools/train.py NEW.py`",
            "or give your config as model=YOUR.py, to get that file and the command",
        ]
        lines = f"_base_ = 'YOUR.py'\n{self.to_paste(anchors)}".rstrip()
        return Instructions(lines, remarks + self.resize_remarks(training))

    def resize_remarks(self, training: Training) -> list[str]:
        splits = self.pipeline.unread if self.pipeline.size_keys else ("train", "val", "test")
        if self.is_resized(training) and splits:
            return [f"first set scale={training.img_size} where images are resized for {listed(splits)}"]
        return super().resize_remarks(training)

    def instructions(self, model: str, data: Data, training: Training, out: str) -> Instructions:
        remarks = ["run it in MMDetection's folder", *self.resize_remarks(training)]
        options = self._size_options(training) if model == self.path or self.pipeline.old_keys else []
        if self.import_style and model != self.path:
            remarks.insert(0, f"first copy {model} into the folder of {self.name}, from where its imports start")
            model = os.path.join(os.path.dirname(self.path), self.copy_name)
        return Instructions(command_line(["python", "tools/train.py", model or "YOUR.py", *options]), remarks)


def _shapes(generator: Generator) -> Shapes:
    return Shapes.of(np.outer(generator.base_sizes, generator.scales), [generator.ratios] * len(generator.strides))


def _subscripts(path: KeyPath) -> str:
    """model['rpn_head']['anchor_generator']"""
    return str(path[0]) + "".join(f"[{key!r}]" for key in path[1:])
