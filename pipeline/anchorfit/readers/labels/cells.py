"""Lines of text to columns, for every format that has a box on each line."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.readers.labels.numbers import numbers


@dataclass(frozen=True)
class Cells:
    """Some columns of N lines. A cell that a line lacks is NaN or ""."""

    count: Array
    """(N,) how many cells each line has, without empty ones at its end."""
    values: Array
    """(N, K) the numeric columns."""
    words: list[Array]
    """An (N,) array of strings for each text column."""


def loose_cells(line: str) -> list[str]:
    """Split at spaces; or at commas or semicolons, where the commas are not decimal marks. `#` starts a comment."""
    line = line.partition("#")[0].replace('"', "").replace("\ufeff", "")
    if ";" in line or len(line.split()) >= 5:
        return [cell.strip(",") for cell in re.split(r"[;\s]+", line) if cell.strip(",")]
    return line.replace(",", " ").split()


def regular_table(lines: list[str], dtype: Any, separator: str | None = None) -> Array | None:
    """The lines as NumPy parses them in one go, or None unless each is one row of `dtype`."""
    if not lines[0].strip():  # NumPy would warn if all were blank
        return None
    options: dict[str, Any] = {"delimiter": separator, "quotechar": '"' if separator else None, "comments": None}
    try:
        table = np.loadtxt(lines, dtype, encoding="utf-8", ndmin=1 if np.dtype(dtype).names else 2, **options)
    except ValueError:
        return None
    return table if len(table) == len(lines) else None


def regular_cells(
    lines: list[str], width: int, numeric: Sequence[int], textual: Sequence[int], separator: str | None = None
) -> Cells | None:
    """The quick way, which needs every line to have `width` cells, with plain numbers in the numeric ones."""
    if width <= max(*numeric, *textual, 0):
        return None
    kinds = [(str(i), "f8" if i in numeric else "O" if i in textual else "U1") for i in range(width)]
    if (table := regular_table(lines, kinds, separator)) is None:
        return None
    values = np.array([table[str(i)] for i in numeric]).reshape(len(numeric), len(lines)).T
    return Cells(np.full(len(lines), width), values, [table[str(i)] for i in textual])


def any_cells(
    rows: list[list[str]], numeric: Sequence[int], textual: Sequence[int], parse: Callable[[list[str]], Array] = numbers
) -> Cells:
    """The slower way, from lines that the format has split by itself."""

    def column(index: int) -> list[str]:
        return [row[index] if index < len(row) else "" for row in rows]

    for row in rows:
        while row and not row[-1].strip():
            row.pop()
    return Cells(
        count=np.fromiter(map(len, rows), int, len(rows)),
        values=np.array([parse(column(i)) for i in numeric]).reshape(len(numeric), len(rows)).T,
        words=[np.array(column(i), object) for i in textual],
    )
