"""What Detectron2 and MMDetection share: a model is a config, and another config can inherit from it."""

import os
from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from anchorfit.core.anchors import Anchors, Level, Shapes
from anchorfit.core.errors import FileError
from anchorfit.core.text import printable
from anchorfit.detectors.detector import Training
from anchorfit.detectors.inert_config.entry import Entry
from anchorfit.detectors.sizes_and_ratios import SizesAndRatios

LEAST = 1e-3
"""Of a size, a ratio or a scale in a config."""


@dataclass(frozen=True, kw_only=True)
class Configured(SizesAndRatios):
    levels: tuple[Level, ...] = ()
    count: int = 0
    current: Anchors | None = None

    @abstractmethod
    def override(self, anchors: Anchors, training: Training) -> str:
        """A config that is the user's in all but the anchors and the input size."""

    @property
    def copy_name(self) -> str:
        """Not the config's own name, after which MMDetection names the folder of its checkpoints."""
        stem, suffix = os.path.splitext(self.name)
        return f"{stem}-fitted{suffix.lower()}"

    def rows_text(self, anchors: Anchors) -> list[str]:
        """The stock sizes are powers of two with endless decimals."""
        assert anchors.shapes is not None
        sizes = [np.round(row, self.decimals) for row in anchors.shapes.sizes]
        return super().rows_text(replace(anchors, shapes=Shapes.of(sizes, anchors.shapes.ratios)))

    def patched(self, anchors: Anchors, training: Training) -> bytes:
        return self.override(anchors, training).encode(errors="surrogateescape")

    @property
    def heading(self) -> str:
        return f"# {printable(self.name)} with other anchors. Use it for inference too: checkpoints hold no anchors.\n"

    def is_resized(self, training: Training) -> bool:
        """Whether the config's rule of resizing is to work with other numbers."""
        return training.resize == self.resize != "none" and training.img_size != self.img_size

    def resize_remarks(self, training: Training) -> list[str]:
        if training.resize == self.resize:
            return []
        return [f"first make the trainer resize images as resize={training.resize} does: the config has {self.resize}"]


def no_anchors(entry: Entry, name: str) -> FileError:
    return entry.error(f"is {name}, which does not depend on anchors, so there is nothing to fit")


def not_simulated(entry: Entry, name: str, instead: str) -> FileError:
    return entry.error(f"is {name}, which anchorfit does not simulate: it knows {instead}")


def checked_strides(entry: Entry, strides: list[int], given: list[int] | None) -> tuple[int, ...]:
    """`given` is the setting."""
    if strides != sorted(strides):
        raise entry.error(f"must run from the finest level to the coarsest, and has the strides {strides}")
    if given and sorted(given) != strides:
        raise entry.error(f"gives the strides {strides}, not strides={given}: drop that key")
    return tuple(strides)
