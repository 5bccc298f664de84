"""What anchorfit needs to know of a detector, whatever its family."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from anchorfit.core.anchors import Anchors, Level, even_levels
from anchorfit.core.boxes import Data
from anchorfit.core.errors import InputError
from anchorfit.core.forms import Form
from anchorfit.core.geometry import Array, Size, pair
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.matching.assignment import Matcher
from anchorfit.matching.reach import Reach

ANCHORS_YAML, TAILORED, CURRENT_EXPORTS = "anchors.yaml", "tailored.yaml", "exports/current"
NO_ANCHORS = "has no anchors: YOLOv5u, YOLOv8 and later are anchor-free, so there is nothing to fit"
LAYERS_NOT_EDITED = "anchorfit edits the layers of YOLOv5 and YOLOv7 model files only"


@dataclass(frozen=True)
class Training:
    """How the user's trainer is to see the data."""

    img_size: tuple[int, int]
    resize: str
    thr: float


@dataclass(frozen=True)
class Instructions:
    command: str
    remarks: list[str]


@dataclass(frozen=True)
class Cost:
    parameters: int
    gflops: float
    """Of the convolutions, for one image. A multiplication and an addition count as two."""


@dataclass(frozen=True)
class Tailored:
    """A model with other levels."""

    source: bytes
    cost: Cost | None
    """None when the model has blocks whose insides are not known."""
    cost_before: Cost | None
    cautions: list[str]
    """What must be adapted to run it."""


class CannotTailorError(Exception):
    """Why no model file with other levels can be written."""


@dataclass(frozen=True, kw_only=True)
class Detector(ABC):
    """A model, and the rules of its trainer. Fields are plain data, since DVC's stages pass it on in a file."""

    suffixes: ClassVar[tuple[str, ...]] = ()
    """Of the family's model files."""
    presets: ClassVar[tuple[str, ...]]
    objective: ClassVar[str]
    """The default of the setting."""
    objectives: ClassVar[tuple[str, ...]]
    units: ClassVar[str]
    """Of anchors.yaml."""
    closeness: ClassVar[str]
    """The score that says how well sizes suit this trainer's rule: "fitness", "mean_iou" or "recall"."""

    name: str
    levels: tuple[Level, ...]
    count: int
    """How many anchors the model has."""
    current: Anchors | None
    """None when the model has only placeholders."""
    img_size: tuple[int, int]
    resize: str
    decimals: int
    """To which the model's file takes anchors, in pixels."""
    classes: int | None = None
    in_cells: bool = False
    """The file gives grid cells where the trainer expects pixels; `current` is converted."""
    path: str = ""
    source: bytes | None = None
    """The model file, or the one that a checkpoint describes. None for a preset."""
    trained: bool = False
    """`path` holds weights, which have learned the model's anchors."""
    overridden: bool = False
    """`current` is from the setting `anchors`, and the model's own are others."""
    thr: float | None = None
    k: int | None = None
    """The defaults of these two settings, where the user's files state them."""
    size_note: str = ""
    """Why `img_size` may not be the size that the model trains at."""
    oddities: tuple[str, ...] = ()
    """What the user should know of how the model and its anchors were read."""

    @classmethod
    @abstractmethod
    def preset(cls, name: str) -> "Detector | None":
        """The stock model of this lower-case name, if it is of this family."""

    @classmethod
    def read(cls, path: str, source: bytes, strides: list[int] | None) -> "Detector":
        """The model in a file, for a family that has `suffixes`. `strides` is the setting."""
        raise NotImplementedError

    @classmethod
    def recognises(cls, source: bytes) -> bool:
        """Whether a file with one of the `suffixes` is plainly of this family. The first that says so reads it."""
        return True

    @classmethod
    def trained_readers(cls) -> "dict[str, Callable[[str], Detector]]":
        """By suffix, what reads a trained model from its path."""
        return {}

    def with_hyp(self, path: str) -> "Detector":
        """As it trains with this hyperparameter file."""
        raise InputError(f"hyp= is the hyperparameter file of YOLOv5 or YOLOv7, and {self.name} takes none")

    @abstractmethod
    def on_strides(self, strides: tuple[int, ...]) -> "Detector":
        """A preset with other strides."""

    @abstractmethod
    def with_anchors(self, given: Any) -> "Detector":
        """With the setting `anchors` as its current ones."""

    @abstractmethod
    def matcher(self, thr: float) -> Matcher: ...

    def reach(self, thr: float) -> Reach:
        return Reach(self.matcher(thr), self.largest_scale)

    def form(self) -> Form | None:
        """What the search may vary. None when each anchor's size is free."""
        return None

    @abstractmethod
    def augment(self, boxes: InputBoxes, rng: np.random.Generator) -> InputBoxes:
        """The boxes that one pass of the trainer's augmentation leaves. Images are numbered from 0."""

    def patched(self, anchors: Anchors, training: Training) -> bytes:
        """The file `copy_name`, for a model that has a `source`: it trains that model with these anchors."""
        raise NotImplementedError

    def instructions(self, model: str, data: Data, training: Training, out: str) -> Instructions:
        """How to train the model file at the path `model`; "" stands for the user's own file of a preset.

        `out` is the folder that holds the `data_files`. A model that has a `usage` needs none.
        """
        raise NotImplementedError

    @abstractmethod
    def notes(self, data: Data, anchors: Anchors) -> list[str]:
        """What else the user should know of this trainer, with this data and these fitted anchors."""

    @property
    @abstractmethod
    def largest_scale(self) -> float:
        """How many times its anchor a predicted side can be."""

    @property
    @abstractmethod
    def scales(self) -> tuple[float, float]:
        """The range in which its augmentation scales boxes."""

    def asked_size(self, img_size: Size, resize: str) -> tuple[int, int]:
        """What the setting `img_size` stands for."""
        return pair(img_size, "img_size")

    @property
    def fixed_input(self) -> bool:
        """Neither the input size nor the levels can be chosen."""
        return False

    def usage(self, anchors: Anchors, training: Training) -> Instructions | None:
        """The lines that put anchors into a model which has no file, where those are all that training takes."""
        return None

    def input_size(self, img_size: tuple[int, int], resize: str) -> tuple[int, int]:
        """The size that the trainer works at when it is asked for `img_size`."""
        return img_size

    def data_files(self, data: Data) -> dict[str, bytes]:
        """Files, by name, that the trainer needs to find the dataset."""
        return {}

    def trainer_files(self, training: Training) -> dict[str, bytes]:
        """Files, by name, that make the trainer see the data as `training` says."""
        return {}

    def tailor(self, anchors: Anchors, training: Training, classes: int) -> Tailored:
        """The model with the levels of `anchors`."""
        raise CannotTailorError(LAYERS_NOT_EDITED)

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(level.stride for level in self.levels)

    @property
    def copy_name(self) -> str:
        """What the patched copy is called."""
        return self.name

    def current_model(self, out: str) -> str:
        """The path of a model that has the current anchors, once the files are in `out`; "" when there is none."""
        if self.overridden:
            return os.path.join(out, CURRENT_EXPORTS, self.copy_name) if self.source else ""
        return self.path if self.source or self.trained else ""

    @abstractmethod
    def takes(self, k: int) -> bool:
        """Whether the head can have `k` anchors."""

    def total(self, k: int) -> int:
        """The number of anchors that the setting `k` asks for."""
        return k

    def in_equal_rows(self, k: int) -> bool:
        """Whether `k` anchors give each level equally many of its own."""
        if k != self.count:
            return self.takes(k)
        masks = [level.mask for level in self.levels]
        return len(set(map(len, masks))) == 1 and sorted(sum(masks, ())) == list(range(k))

    def usable(self, k: int) -> int:
        """How many of `k` anchors get boxes."""
        return k

    def arrange(self, sizes: Array, k: int) -> Anchors:
        """`usable(k)` sizes, ascending, on this head's levels. A `k` that it cannot take makes one level."""
        return Anchors.of(sizes, even_levels(k, self.strides if self.takes(k) else self.strides[:1]))

    @property
    def unit(self) -> int:
        """The input pixels that 1 stands for in the anchors of the model's file."""
        return 1

    def to_paste(self, anchors: Anchors) -> str:
        """The anchors as the model's file spells them, in its `unit`."""
        return self.anchors_yaml(anchors)

    @abstractmethod
    def rows_text(self, anchors: Anchors) -> list[str]:
        """Each level's anchors, to be read."""

    @abstractmethod
    def anchors_yaml(self, anchors: Anchors) -> str: ...
