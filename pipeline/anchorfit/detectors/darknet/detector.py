"""darknet's rules: its matcher, its masks, its augmentation and its command."""

import math
import os
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from anchorfit.core.anchors import Anchors, pairs_text
from anchorfit.core.boxes import Data
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.text import command_line, counted, listed, plural
from anchorfit.detectors.darknet import cfg
from anchorfit.detectors.darknet.presets import PRESETS
from anchorfit.detectors.detector import Instructions, Training
from anchorfit.detectors.edits import check_read_back
from anchorfit.detectors.free_sizes import FreeSizes
from anchorfit.detectors.grid_cells import in_pixels
from anchorfit.matching.best_iou import BestIouMatcher

_UNMASKED_SIZE = 1
"""darknet drops boxes under 1 px, so an anchor of this size is the best for next to none."""
_RANDOM_SCALE = 1.4
"""What random=1 stands for."""


@dataclass(frozen=True, kw_only=True)
class Darknet(FreeSizes):
    suffixes = (".cfg",)
    presets = tuple(PRESETS)
    objective = "iou"
    closeness = "mean_iou"

    region: bool
    """A YOLOv2 head, whose anchors are written in grid cells."""
    rules: cfg.Rules = field(default_factory=cfg.Rules)

    @classmethod
    def preset(cls, name: str) -> "Darknet | None":
        return cls._of(PRESETS[name], name) if name in PRESETS else None

    @classmethod
    def read(cls, path: str, source: bytes, strides: list[int] | None) -> "Darknet":
        return cls._of(cfg.read(path, source, strides), os.path.abspath(path), source)

    @classmethod
    def _of(cls, found: cfg.Cfg, path: str, source: bytes | None = None) -> "Darknet":
        given = found.anchors
        if found.region:
            current, in_cells = Anchors.of(given.wh * given.strides[0], given.levels), False
        else:
            current, in_cells = in_pixels(given)
        return cls(
            name=os.path.basename(path),
            levels=current.levels,
            count=len(current),
            current=current,
            img_size=found.size,
            resize="letterbox" if found.letter_box else "stretch",
            decimals=2 if found.region else 0,
            classes=found.classes if source else None,
            in_cells=in_cells,
            path=path if source else "",
            source=source,
            region=found.region,
            rules=found.rules,
        )

    def matcher(self, thr: float) -> BestIouMatcher:
        thresholds = self.rules.iou_thresh or (1.0,)
        return BestIouMatcher(tuple(np.resize(thresholds, len(self.levels)).tolist()))

    @property
    def largest_scale(self) -> float:
        return 4.0 if self.rules.new_coords else math.inf

    @property
    def scales(self) -> tuple[float, float]:
        jitter = min(abs(self.rules.jitter), 0.9)
        return 1 - jitter, 1 + jitter

    def usable(self, k: int) -> int:
        return len(self._masked()) if k == self.count else k

    def arrange(self, sizes: Array, k: int) -> Anchors:
        """The masks stay. An anchor in none must win no box, so it repeats an earlier one, or else is tiny."""
        if k != self.count:
            return super().arrange(sizes, k)
        arranged = np.full((k, 2), _UNMASKED_SIZE, float)
        arranged[self._masked()] = sizes
        for index in sorted(set(range(1, k)) - set(self._masked())):
            arranged[index] = arranged[index - 1]
        return Anchors.of(arranged, self.levels)

    def _masked(self) -> list[int]:
        """The anchors that some mask names, from those of the finest levels to those of the coarsest."""
        strides: dict[int, list[int]] = {}
        for level in self.levels:
            for index in level.mask:
                strides.setdefault(index, []).append(level.stride)
        return sorted(strides, key=lambda index: (min(strides[index]), max(strides[index]), index))

    def augment(self, boxes: InputBoxes, rng: np.random.Generator) -> InputBoxes:
        """Each edge of the image moves by `jitter` and `resize`, and `random` rescales the whole input."""
        rules, images = self.rules, int(boxes.image.max()) + 1
        spread = max(rules.resize, 1 / max(rules.resize, 0.01))
        zoom = rng.uniform((1 - spread) / 2, (1 - 1 / spread) / 2 if rules.resize > 1 else 0, (2, images, 1))
        before, after = rng.uniform(-rules.jitter, rules.jitter, (2, images, 2)) + zoom
        most = _RANDOM_SCALE if rules.random == 1 else max(rules.random, 1)
        window = (rng.uniform(1, most, (images, 1)) ** rng.choice([-1, 1], (images, 1)) * boxes.canvas)[boxes.image]
        scale = window / boxes.canvas / np.maximum(1 - before - after, 0.05)[boxes.image]
        moved = boxes.moved(scale, -before[boxes.image] * boxes.canvas * scale, 0, window)
        return moved.take(np.flatnonzero((moved.wh >= 1).all(axis=1)))

    @property
    def unit(self) -> int:
        return self.strides[0] if self.region else 1

    def to_paste(self, anchors: Anchors) -> str:
        lines = [f"anchors = {pairs_text(anchors.wh / self.unit)}", f"num = {len(anchors)}"]
        if not self.region and len(anchors) != self.count:
            for level in anchors.levels:
                lines += [f"# in the head of stride {level.stride}:", f"mask = {','.join(map(str, level.mask))}"]
        return "".join(f"{line}\n" for line in lines)

    def patched(self, anchors: Anchors, training: Training) -> bytes:
        assert self.source is not None
        source = cfg.patch(self.name, self.source, Anchors.of(anchors.wh / self.unit, anchors.levels))
        check_read_back(self.name, self.read(self.name, source, list(self.strides)).current, anchors)
        return source

    def instructions(self, model: str, data: Data, training: Training, out: str) -> Instructions:
        remarks = ["use the same cfg for inference; to fine-tune, add the pretrained weights to the command"]
        description = data.description if data.description.lower().endswith(".data") else ""
        if not description:
            remarks.append("YOUR.data is darknet's description of the dataset, which it reads as YOLO labels only")
        if not model:
            remarks.append("give your cfg as model=YOUR.cfg, and anchorfit writes a copy of it with the anchors")
        elif training.img_size != self.img_size:
            width, height = training.img_size
            remarks.append(f"first set width={width} and height={height} in the cfg")
        words = ["darknet", "detector", "train", description or "YOUR.data", model or "YOUR.cfg"]
        return Instructions(command_line(words), remarks)

    def notes(self, data: Data, anchors: Anchors) -> list[str]:
        said = self._mask_notes(anchors)
        classes = data.declared_classes
        if self.classes is not None and classes is not None and classes != self.classes:
            filters = listed(list(dict.fromkeys(len(level.mask) * (classes + 5) for level in anchors.levels)))
            said.append(
                f"{self.name} has classes={self.classes}, and the data has {counted(classes, 'class')}: set "
                f"classes={classes} in each head, and filters={filters} in the layer before it"
            )
        return said

    def _mask_notes(self, anchors: Anchors) -> list[str]:
        uses = Counter(index for level in self.levels for index in level.mask)
        shared = sorted(index for index, count in uses.items() if count > 1)
        unmasked = [index for index in range(self.count) if index not in uses]
        if len(anchors) != self.count:
            return ["another k gives each level anchors of its own, in place of the cfg's masks"] if shared else []
        said = []
        if shared:
            said.append(
                f"the masks share {_numbered(shared)} between levels, and stay as they are: a box whose best "
                "anchor is shared is trained on each of those levels"
            )
        if unmasked:
            said.append(
                f"no mask names {_numbered(unmasked)}, and darknet does not train a box that fits such an anchor "
                "best, so among the fitted anchors it is one that wins no box; add it to a mask to use it"
            )
        return said


def _numbered(indexes: list[int]) -> str:
    return f"{plural(len(indexes), 'anchor')} {listed(indexes)}"
