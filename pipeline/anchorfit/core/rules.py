"""The kinds of value that a setting may take."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from anchorfit.core.errors import InputError
from anchorfit.core.geometry import MAX_SIDE, pair


@dataclass(frozen=True)
class Rule:
    accepts: Callable[[Any], object]
    advice: str
    """What to tell the user of a value that is not accepted."""
    tidy: Callable[[Any], Any] = lambda value: value
    """Turns another way of typing a value into the usual one."""
    textual: bool = False
    """Values are names, even those that look like numbers, dates or truth values."""


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_size(value: Any) -> bool:
    try:
        pair(value, "size")
    except InputError:
        return False
    return True


def _is_anchors(value: Any) -> bool:
    """A generator's arguments are checked by the model that takes them."""
    if isinstance(value, dict):
        return bool(value)
    if not isinstance(value, list | tuple):
        return False
    sides = np.array(value, dtype=object)  # rows of unequal length stay lists
    in_pairs = sides.ndim <= 3 and sides.size > 0 and sides.shape[-1] % 2 == 0
    return in_pairs and all(type(side) in (int, float) and 0 < side <= MAX_SIDE for side in sides.flat)


def _as_numbers(value: Any) -> Any:
    """`10,13, 16,30` without brackets, as a darknet cfg has it, is text to YAML."""
    words = value.replace(",", " ").split() if isinstance(value, str) else []
    return list(map(float, words)) if words and all(re.fullmatch(r"\d+(\.\d*)?", word) for word in words) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _as_switch(value: Any) -> Any:
    words = {"yes": True, "on": True, "no": False, "off": False}
    return words.get(value.lower(), value) if isinstance(value, str) else value


def whole(least: int) -> Rule:
    return Rule(lambda value: _is_whole(value) and value >= least, f"give a whole number of {least} or more")


def number(test: Callable[[float], bool], wanted: str) -> Rule:
    return Rule(
        lambda value: isinstance(value, Real) and not isinstance(value, bool) and test(float(value)),
        f"give a number {wanted}",
        tidy=lambda value: float(value) if type(value) is int else value,
    )


def choice(*names: str) -> Rule:
    return Rule(lambda value: value in names, f"choose from {', '.join(names)}")


def list_of(test: Callable[[Any], object], example: str, textual: bool = False) -> Rule:
    return Rule(
        lambda value: isinstance(value, list | tuple) and value and all(map(test, value)),
        f"give a list, such as {example}",
        tidy=_as_list,
        textual=textual,
    )


TEXT = Rule(
    lambda value: isinstance(value, str) and value,
    "give a name or a path",
    tidy=lambda value: str(value) if type(value) is int else value,
    textual=True,
)
PATH = Rule(TEXT.accepts, "give a path, or a name", tidy=TEXT.tidy, textual=True)
"""Text that needs no quotes on the command line, and that may name a file."""
NAMES = list_of(lambda value: isinstance(value, str) or _is_whole(value), "[cat,dog] or ['yes','1.5']", textual=True)
SIZE = Rule(_is_size, "give whole pixels, as 640 or [640,384]")
ANCHORS = Rule(
    _is_anchors,
    "give widths and heights above 0, as [10,13,16,30,...], or in a row of equal length for each level",
    tidy=_as_numbers,
)
SWITCH = Rule(lambda value: isinstance(value, bool), "give true or false", tidy=_as_switch)
SHARE = number(lambda value: 0 <= value <= 1, "from 0 to 1")
