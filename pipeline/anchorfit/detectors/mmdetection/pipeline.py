"""How an MMDetection config resizes and pads images, in the keys of 3.x and of 2.x."""

import math
from dataclasses import dataclass, field

from anchorfit.core.errors import FileError
from anchorfit.core.geometry import MAX_SIDE
from anchorfit.core.text import listed
from anchorfit.detectors.configured import LEAST, not_simulated
from anchorfit.detectors.inert_config.entry import Entry, KeyPath
from anchorfit.detectors.sizes_and_ratios import STOCK_SIZE

Sides = tuple[int, int]

_RESIZES = ("Resize", "RandomResize", "RandomChoiceResize")
_BRANCHES = {"RandomChoice": "transforms", "AutoAugment": "policies"}
_KEEP_SIZES = (
    *("Load", "Pack", "Collect", "DefaultFormatBundle", "ImageToTensor", "ToTensor", "FilterAnnotations"),
    *("Normalize", "PhotoMetricDistortion", "YOLOXHSVRandomAug", "RandomFlip", "SegRescale", "InstaBoost", "Pad"),
)
"""How the names of the steps begin that leave the sizes of boxes alone."""


@dataclass(frozen=True)
class SizeKey:
    """A key of a step that holds one size, or a list of them."""

    path: KeyPath
    sizes: tuple[Sides, ...]
    is_list: bool
    keeps_ratio: bool

    def scaled(self, old: Sides, new: Sides) -> Sides | list[Sides]:
        sizes = [(max(size), min(size)) if self.keeps_ratio else size for size in self.sizes]
        sizes = [(max(round(a * new[0] / old[0]), 1), max(round(b * new[1] / old[1]), 1)) for a, b in sizes]
        return sizes if self.is_list else sizes[0]


@dataclass(frozen=True)
class Pipeline:
    img_size: Sides = STOCK_SIZE
    resize: str = "short_side"
    shrink: float = 1.0
    grow: float = 1.0
    pad_to: int = 32
    size_keys: tuple[SizeKey, ...] = ()
    """Those that decide the input size, in training and in testing."""
    unread: tuple[str, ...] = ()
    """The splits, of val and test, whose size keys could not be told."""
    old_keys: bool = False
    """The config is for MMDetection 2.x."""
    size_note: str = ""
    oddities: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Resize:
    step: Entry
    key: SizeKey
    factors: tuple[float, ...]
    """The range from which a factor for its size is drawn."""


@dataclass
class _Walk:
    """Through a dataset's wrappers and steps. On each way through, the last resize decides the size."""

    pad_to: int = 1
    others: list[Entry] = field(default_factory=list)
    """The types of the steps that may change the sizes of boxes, and are not simulated."""
    has_steps: bool = False

    def datasets(self, entry: Entry) -> list[_Resize]:
        found = []
        for dataset in entry.one_or_more() if entry.given else []:
            inside = self.datasets(dataset["dataset"]) + self.datasets(dataset["datasets"])
            found += self._steps(dataset["pipeline"]) or inside
        return found

    def _steps(self, steps: Entry) -> list[_Resize]:
        found: list[_Resize] = []
        for step in steps.one_or_more() if steps.given and steps.value != [] else []:
            self.has_steps = True
            found = self._step(step) or found
        return found

    def _step(self, step: Entry) -> list[_Resize]:
        name = step["type"].class_name()
        if name in _RESIZES or name == "MultiScaleFlipAug":
            return _resize(step)
        if "Resize" in name:
            raise not_simulated(step["type"], name, listed(_RESIZES))
        if name in _BRANCHES and step[_BRANCHES[name]].given:
            return [resize for branch in step[_BRANCHES[name]].items() for resize in self._steps(branch)]
        if name == "Pad":
            self.pad_to = math.lcm(self.pad_to, step["size_divisor"].otherwise(1).whole(1, MAX_SIDE))
        if not name.startswith(_KEEP_SIZES):
            self.others.append(step["type"])
        return []


def read_pipeline(config: Entry, model: Entry) -> Pipeline:
    old_keys = not config["train_dataloader"].given and config["data"].given
    walk = _Walk(pad_to=_preprocessor_padding(config["model"], model))
    resizes = walk.datasets(config["data"]["train"] if old_keys else config["train_dataloader"]["dataset"])
    if not walk.has_steps:
        note = "the config has no training pipeline, so the stock size is taken: set img_size if yours is another"
        return Pipeline(pad_to=walk.pad_to, old_keys=old_keys, size_note=note)
    if not resizes and walk.others:
        raise not_simulated(walk.others[0], walk.others[0].class_name(), f"pipelines with {listed(_RESIZES)}")
    if not resizes:
        return Pipeline(resize="none", pad_to=walk.pad_to, old_keys=old_keys)
    keeps_ratio = resizes[0].key.keeps_ratio
    if other := next((resize for resize in resizes if resize.key.keeps_ratio != keeps_ratio), None):
        raise other.step.error(f"and {resizes[0].step.key} differ in keep_ratio: anchorfit simulates one of the two")
    img_size, shrink, grow = _range(resizes)
    testing, unread = _testing_keys(config, old_keys)
    oddities = []
    if names := list(dict.fromkeys(entry.class_name() for entry in walk.others)):
        oddities.append(f"the scores leave out what {listed(names)} may do to the boxes in training")
    return Pipeline(
        img_size=img_size,
        resize="short_side" if keeps_ratio else "stretch",
        shrink=shrink,
        grow=grow,
        pad_to=walk.pad_to,
        size_keys=(*(resize.key for resize in resizes), *testing),
        unread=tuple(unread),
        old_keys=old_keys,
        oddities=tuple(oddities),
    )


def _preprocessor_padding(outer: Entry, detector: Entry) -> int:
    keys = (detector if detector["data_preprocessor"].given else outer)["data_preprocessor"]
    augments = keys["batch_augments"]
    for step in augments.items() if augments.given and augments.value != [] else []:
        if (name := step["type"].class_name()) != "BatchFixedSizePad":
            raise not_simulated(step["type"], name, "resizing in the dataset's pipeline")
    return keys["pad_size_divisor"].otherwise(1).whole(1, MAX_SIDE)


def _resize(step: Entry) -> list[_Resize]:
    """Nothing, for a step that leaves images as they are."""
    if (inner := step["resize_type"].otherwise("Resize").class_name()) != "Resize":
        raise not_simulated(step["resize_type"], inner, "Resize")
    entry = next((step[key] for key in ("img_scale", "scales", "scale") if step[key].given), None)
    if entry is None:
        if {factor.number(LEAST, MAX_SIDE) for factor in step["scale_factor"].one_or_more()} != {1}:
            raise not_simulated(step["scale_factor"], str(step["scale_factor"].value), "resizing to a size")
        return []
    is_list = entry.is_list and entry.items()[0].is_list
    sizes = tuple(map(_sides, entry.items() if is_list else [entry]))
    keeps_ratio = step["keep_ratio"].otherwise(step["img_scale"].given).flag()  # the default changed with 3.0
    factors = step["ratio_range"].otherwise([1]).numbers(LEAST, MAX_SIDE)
    return [_Resize(step, SizeKey(entry.path, sizes, is_list, keeps_ratio), factors)]


def _sides(entry: Entry) -> Sides:
    sides = [int(min(side.whole(1, 2**63), MAX_SIDE)) for side in entry.one_or_more()]
    if len(sides) > 2:
        raise entry.wrong("a pair of sides")
    return sides[0], sides[-1]


def _range(resizes: list[_Resize]) -> tuple[Sides, float, float]:
    """The largest size that is named, and the least and the most that is drawn, as multiples of it."""
    keeps_ratio = resizes[0].key.keeps_ratio
    drawn = [(size, resize.factors) for resize in resizes for size in resize.key.sizes]
    largest = max((size for size, _ in drawn), key=lambda size: (min(size), max(size)))
    shares = [factor * min(size) / min(largest) for size, factors in drawn for factor in factors]
    low, high = min(shares), max(shares)
    # The size is one that is drawn, and a stretched input is never drawn larger than it.
    moved = min(max(1, low), high) if keeps_ratio else high
    a, b = (max(largest), min(largest)) if keeps_ratio else largest
    return (max(int(a * moved), 1), max(int(b * moved), 1)), low / moved, high / moved


def _testing_keys(config: Entry, old_keys: bool) -> tuple[list[SizeKey], list[str]]:
    """They matter only for another img_size, so the splits whose pipelines cannot be read are just named."""
    keys, unread = [], []
    for split in ("val", "test"):
        try:
            dataset = config["data"][split] if old_keys else config[f"{split}_dataloader"]["dataset"]
            keys += [resize.key for resize in _Walk().datasets(dataset)]
        except FileError:
            unread.append(split)
    return keys, unread
