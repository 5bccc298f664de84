"""The hyperparameter file of YOLOv5 and YOLOv7, as far as it bears on anchors."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from anchorfit.core.errors import FileError
from anchorfit.core.files import SMALL_FILE, parse_yaml, read_text


@dataclass(frozen=True)
class Hyp:
    path: str
    text: str
    anchor_t: float | None
    scale: float | None
    per_level: int | None
    """From `anchors`. The trainer then drops the model's anchors for so many placeholders on each level."""

    def suits(self, thr: float) -> bool:
        """Whether training with the file as it is uses the model's anchors, at this threshold."""
        return self.per_level is None and self.anchor_t == thr

    def mended(self, thr: float) -> bytes:
        values = parse_yaml(self.path, self.text) | {"anchor_t": thr}
        values.pop("anchors", None)
        title = "# Your hyperparameters, with the anchor_t that the anchors were judged by, and without `anchors`.\n"
        return (title + yaml.safe_dump(values, sort_keys=False)).encode()


def read(path: str) -> Hyp:
    text = read_text(path, SMALL_FILE)
    values = parse_yaml(path, text)
    if not isinstance(values, dict) or not values.keys() & {"anchor_t", "scale", "anchors"} or "head" in values:
        raise FileError(path, "is not a hyperparameter file, which has keys such as anchor_t and scale")

    def number(key: str, fits: Callable[[float], bool], wanted: str) -> float | None:
        value = values.get(key)
        if value is None:
            return None
        if type(value) in (int, float) and fits(value):
            return float(value)
        root: Any = yaml.compose(text, yaml.SafeLoader)
        lines = [name.start_mark.line + 1 for name, _ in root.value if name.value == key]
        raise FileError(path, f"{key} must be {wanted}", max(lines, default=None))

    count = number("anchors", lambda value: value == 0 or 0.5 < value < 100, "the number of anchors on a level, or 0")
    return Hyp(
        path=os.path.abspath(path),
        text=text,
        anchor_t=number("anchor_t", lambda value: 1 < value < 1e6, "a number above 1"),
        scale=number("scale", lambda value: 0 <= value <= 1, "a number from 0 to 1"),
        per_level=round(count) if count else None,
    )
