"""Every setting, its type and the values that it may take."""

import difflib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from anchorfit.core.errors import InputError
from anchorfit.core.geometry import RESIZES, Size, pair


@dataclass(frozen=True)
class Settings:
    """The keys of docs/settings.md. None means "from the model" where the model has a say."""

    data: str | None = None
    split: str = "train"
    format: str | None = None
    classes: list[str | int] | None = None
    source_size: Size | None = None
    keep_difficult: bool = False
    model: str = "yolov5"
    strides: list[int] | None = None
    k: int | None = None
    img_size: Size | None = None
    resize: str | None = None
    tile: Size | None = None
    objective: str | None = None
    thr: float = 4.0
    gen: int = 1000
    seed: int = 0
    cluster: str = "whiten"
    evolve: str = "memetic"
    min_bpr: float = 0.98
    min_gain: float | None = 0.25
    ceiling: bool = False
    backend: str = "numpy"
    out: str | None = None
    tracking: str = "mlflow"


KEYS = tuple(field.name for field in fields(Settings))
_OPTIONAL = {field.name for field in fields(Settings) if field.default is None} | {"min_gain"}
_Rule = tuple[Callable[[Any], object], str]


def _whole(least: int) -> _Rule:
    def test(value: Any) -> bool:
        return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least

    return test, f"give a whole number of {least} or more"


def _number(test: Callable[[float], bool], wanted: str) -> _Rule:
    def full(value: Any) -> bool:
        return isinstance(value, Real) and not isinstance(value, bool) and test(float(value))

    return full, f"give a number {wanted}"


def _choice(*names: str) -> _Rule:
    return lambda value: value in names, f"choose from {', '.join(names)}"


def _list_of(test: Callable[[Any], object], example: str) -> _Rule:
    def full(value: Any) -> object:
        return isinstance(value, list | tuple) and value and all(map(test, value))

    return full, f"give a list, such as {example}"


_TEXT: _Rule = (lambda value: isinstance(value, str) and value, "give a name or a path")
_SWITCH: _Rule = (lambda value: isinstance(value, bool), "give true or false")
_SHARE = _number(lambda value: 0 <= value <= 1, "from 0 to 1")
_SIZES = ("source_size", "img_size", "tile")
_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("data", "split", "format", "model", "out"), _TEXT),
    "classes": _list_of(lambda value: isinstance(value, str | Integral), "[cat,dog]"),
    "keep_difficult": _SWITCH,
    "strides": _list_of(_whole(1)[0], "[8,16,32]"),
    "k": _whole(1),
    "resize": _choice(*RESIZES),
    "objective": _choice("ratio", "iou", "levels"),
    "thr": _number(lambda value: 1 < value < math.inf, "above 1"),
    "gen": _whole(0),
    "seed": _whole(0),
    "cluster": _choice("whiten", "iou", "normalized"),
    "evolve": _choice("memetic", "classic"),
    "min_bpr": _SHARE,
    "min_gain": _SHARE,
    "ceiling": _SWITCH,
    "backend": _choice("numpy", "oneflow"),
    "tracking": _choice("mlflow", "none"),
}


def check(**values: Any) -> None:
    """Refuse the first unknown key or value out of range."""
    for key, value in values.items():
        if key not in KEYS:
            near = difflib.get_close_matches(key.lower(), KEYS, n=1)
            hint = f"did you mean {near[0]}?" if near else f"the keys are {', '.join(KEYS)}"
            raise InputError(f"unknown key {key}: {hint}")
        if value is None and key in _OPTIONAL:
            continue
        if key in _SIZES:
            pair(value, key)
        elif not _RULES[key][0](value):
            raise InputError(f"{key}={'null' if value is None else value}: {_RULES[key][1]}")


def settings_from(values: Mapping[str, Any]) -> Settings:
    """Settings from YAML or command-line values, in which `2017` is a number and `cat` no list."""
    typed = {str(key): value for key, value in values.items()}
    for key, value in typed.items():
        if _RULES.get(key) is _TEXT and type(value) is int:
            typed[key] = str(value)
        elif key in ("classes", "strides") and isinstance(value, str | int):
            typed[key] = [value]
        elif key == "thr" and type(value) is int:
            typed[key] = float(value)
    check(**typed)
    return Settings(**typed)
