"""Which levels the boxes need. docs/training.md has the evidence for each constant.

A box's thickness is its short side, in cells of a level. Shares of boxes are taken under the trainer's scale
augmentation, since that is what the levels learn from.
"""

from dataclasses import dataclass

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes, Splits

STRIDES = (4, 8, 16, 32, 64, 128)
"""Stride 2 did no better than strides 4 and 8 on boxes of 4 px, and far worse on larger ones."""
THIN_CELLS, THIN_SHARE = 1.5, 1 / 3
"""A level is too coarse when this share of the boxes is thinner: from there on, a finer one trained better."""
THICK_CELLS, THICK_SHARE = 2, 0.1
"""A level has work when this share is as thick. The loss weighs all levels alike, so a few boxes would steer it."""
CLASS_SHARE = 0.5
"""A class needs a level when this share of it is as large by area: on a finer one it would be outnumbered."""
CLOSE_UP_SHARE = 0.05
"""So does this share of a split's images, if all their boxes are. It is the share of a class that may be lost."""
ENOUGH_BOXES = 100
"""Fewer can miss a kind of object that is 3% of all, and leave about ten boxes to an anchor."""
SMALL_OBJECTS = 8
"""Dropping levels paid only where no coarser stride than this had work. The level of this stride always stays."""
_FOR_CLASSES = 16
"""Thin boxes of several classes keep this stride, and use all that stay: wide features tell rare classes apart."""
_THIN_CELLS_FOR_CLASSES = 1
"""A new level must also learn to tell the classes apart, which paid only for boxes as thin as this."""
IMAGES_FOR_CLASSES = 1000
"""Learning the classes takes it so many images too, at the few steps that YOLOv5's own recipe makes for each."""
_FULL_NECK = 32
"""A finer branch costs about as much as the neck's way up to this stride, so it is paid for by dropping that."""
_BINS_PER_OCTAVE, _OCTAVES = 32, (-4, 14)
_FOLDS, _DRAWS, _STEADY = 30, 40, 0.97


@dataclass(frozen=True)
class Needs:
    finest: int
    """The coarsest stride that is fine enough for the boxes, or the finest there is."""
    busy: tuple[int, int]
    """The finest and the coarsest stride that have work."""
    coarsest: int
    """The coarsest stride that the bulk of the boxes, a class or the close-ups depend on."""
    dependent: str
    """What needs `coarsest`, when the bulk of the boxes does not."""
    for_classes: bool = False
    """The coarse levels have work only because thin boxes are of several classes."""
    too_few_images: bool = False
    """The boxes would have a finer level, if there were the images to teach it their classes."""

    @property
    def small_objects(self) -> bool:
        return self.busy[1] <= SMALL_OBJECTS

    def strides_for(self, model: tuple[int, ...]) -> tuple[int, ...]:
        """The levels that a model with the strides `model` should have. Its finest, which is pretrained, stays."""
        finer = tuple(stride for stride in STRIDES if self.finest <= stride < model[0])
        own = tuple(stride for stride in model if stride <= max(self.coarsest, model[0], SMALL_OBJECTS))
        coarser = tuple(stride for stride in STRIDES if model[-1] < stride <= min(self.coarsest, _FULL_NECK))
        if own == model and (*own, *coarser)[-1] >= _FULL_NECK:
            finer = ()
        return (*finer, *own, *coarser) if finer or coarser or self.small_objects else model


class Thickness:
    """Counts of boxes by their short side, in folds of the images, from which the needs of any subset follow."""

    def __init__(self, splits: Splits, scales: tuple[float, float]) -> None:
        self._names, self._scales = splits.names, scales
        low, high = _OCTAVES
        self._sides = 2 ** (low + (np.arange((high - low) * _BINS_PER_OCTAVE) + 0.5) / _BINS_PER_OCTAVE)
        self._classes = np.zeros((_FOLDS, len(splits.names), len(STRIDES) + 1), np.int64)
        self._images = np.zeros((_FOLDS, len(splits.all), len(STRIDES) + 1), np.int64)
        for number, boxes in enumerate(splits.all):
            fold = (boxes.image % _FOLDS).astype(np.intp)
            side, large = np.sqrt(boxes.wh[:, 0] * boxes.wh[:, 1]), np.zeros(len(boxes), np.int8)
            for stride in STRIDES:
                large += side >= THICK_CELLS * stride
            self._classes += _counts((fold, boxes.cls, large), self._classes.shape)
            self._images[:, number] = _by_smallest_box(boxes, large)
            if boxes is splits.fitted:
                short = np.minimum(boxes.wh[:, 0], boxes.wh[:, 1])
                bins = ((np.log2(short) - low) * _BINS_PER_OCTAVE).clip(0, len(self._sides) - 1).astype(np.intp)
                self._boxes = _counts((fold, bins), (_FOLDS, len(self._sides)))
                is_thin = (short < THIN_CELLS * SMALL_OBJECTS).astype(np.intp)
                self._thin_by_class = _counts((fold, boxes.cls, is_thin), (_FOLDS, len(splits.names), 2))
        cells = (THIN_CELLS, _THIN_CELLS_FOR_CLASSES, THICK_CELLS)
        self._under = np.array([self._thinner(count * np.array(STRIDES)) for count in cells])

    def thinner_than(self, pixels: Array | float) -> Array:
        """The share of the augmented boxes that are thinner than each of `pixels`."""
        return self._boxes.sum(axis=0) @ self._thinner(np.atleast_1d(pixels)) / self._boxes.sum()

    def needs(self, folds: Array | slice = slice(None)) -> Needs:
        counts, classes = self._boxes[folds].sum(axis=0), self._classes[folds].sum(axis=0)
        thin, very_thin, not_thick = counts @ self._under / max(counts.sum(), 1)
        finest = _last(thin < THIN_SHARE)
        first_busy, last_busy = _last(not_thick < THICK_SHARE), _last(not_thick <= 1 - THICK_SHARE)
        needed, dependent = self._most_demanding(classes, self._images[folds].sum(axis=0))
        if needed <= max(last_busy, SMALL_OBJECTS):
            needed, dependent = last_busy, ""
        if finest >= SMALL_OBJECTS or np.count_nonzero(classes.sum(axis=1) > 1) < 2:
            return Needs(finest, (first_busy, last_busy), needed, dependent)
        finest = _last(very_thin < THIN_SHARE)
        untaught = finest < SMALL_OBJECTS and self._too_few_images(folds)
        finest = SMALL_OBJECTS if untaught else finest
        if for_classes := not dependent or finest >= SMALL_OBJECTS:
            needed, last_busy = max(needed, _FOR_CLASSES), max(last_busy, _FULL_NECK)
        return Needs(finest, (first_busy, last_busy), needed, dependent, for_classes, untaught)

    def _too_few_images(self, folds: Array | slice) -> bool:
        """Whether a new level would have to tell several classes apart, and has too little to learn that from."""
        thin_classes = _depending(self._thin_by_class[folds].sum(axis=0), CLASS_SHARE)
        return bool(np.count_nonzero(thin_classes) > 1 and self._images[folds, 0].sum() < IMAGES_FOR_CLASSES)

    def _most_demanding(self, classes: Array, images: Array) -> tuple[int, str]:
        """The coarsest stride that a class or the close-ups depend on, and which of them that is."""
        depends = _depending(classes, CLASS_SHARE)
        by_class, by_images = _last(depends.any(axis=0)), _last(_depending(images, CLOSE_UP_SHARE).any(axis=0))
        if by_images > by_class:
            return by_images, "the set of images with only large objects"
        return by_class, f"the class {self._names[int(depends[:, STRIDES.index(by_class)].argmax())]!r}"

    def rival(self, model: tuple[int, ...]) -> tuple[int, ...] | None:
        """Other levels that random two-thirds of the images get often enough to make this a borderline case."""
        rng, chosen = np.random.default_rng(0), self.needs().strides_for(model)
        drawn = [self.needs(rng.permutation(_FOLDS)[: 2 * _FOLDS // 3]).strides_for(model) for _ in range(_DRAWS)]
        others = [strides for strides in drawn if strides != chosen]
        return max(others, key=others.count) if len(others) > (1 - _STEADY) * _DRAWS else None

    def _thinner(self, pixels: Array) -> Array:
        """(bins, pixels): the chance that a scale drawn by the augmentation leaves a box thinner."""
        low, high = self._scales
        return ((pixels / self._sides[:, None] - low) / max(high - low, 1e-9)).clip(0, 1)


def _counts(indexes: tuple[Array, ...], shape: tuple[int, ...]) -> Array:
    return np.bincount(np.ravel_multi_index(indexes, shape), minlength=int(np.prod(shape))).reshape(shape)


def _by_smallest_box(boxes: InputBoxes, large: Array) -> Array:
    """(folds, strides + 1): the images, by how many of the strides even their smallest box is large for."""
    smallest = np.full(boxes.image.max() + 1, len(STRIDES) + 1, large.dtype)
    np.minimum.at(smallest, boxes.image, large)
    images = np.flatnonzero(smallest <= len(STRIDES))
    return _counts((images % _FOLDS, smallest[images]), (_FOLDS, len(STRIDES) + 1))


def _depending(counts: Array, share: float) -> Array:
    """(groups, strides): whether that share of a group is large for a stride. One alone may be a wrong label."""
    at_least = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    return at_least[:, 1:] >= np.maximum(share * at_least[:, :1], 2)


def _last(holds: Array | np.bool_) -> int:
    """The coarsest stride for which something holds, or the finest."""
    return STRIDES[max(int(np.count_nonzero(holds)) - 1, 0)]
