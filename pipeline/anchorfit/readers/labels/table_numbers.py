"""Numbers as spreadsheets write them."""

import math
import re

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.readers.labels.numbers import numbers

_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


class AmbiguousNumberError(Exception):
    """A number such as 1,250, in a file that does not show what its comma means."""


class NumberStyle:
    """A file's own numbers tell its decimal mark from its thousands mark."""

    def __init__(self, coordinates: set[str], image_sides: set[str]) -> None:
        texts = [text for text in coordinates | image_sides if not _GROUPED.fullmatch(text)]
        self._marks = {found[1] for text in texts if (found := re.search(r"\d([.,])\d+$", text))}
        if not self._marks:  # an image's size is whole, so a mark in it sets off thousands
            grouped = [text for text in image_sides if _GROUPED.fullmatch(text) and float(text[:-4]) < 20]
            self._marks = {"," if text[-4] == "." else "." for text in grouped}
        self.has_decimal_point = self._marks != {","}

    def column(self, texts: list[str]) -> Array:
        return numbers(texts, self._parse) if self.has_decimal_point else np.array(list(map(self._parse, texts)))

    def _parse(self, text: str) -> float:
        if not text:
            return math.nan
        if "," not in text and self.has_decimal_point:
            try:
                return float(text)
            except ValueError:
                pass
        written, text = text, re.sub(r"[\s'’]|px", "", text).replace("\u2212", "-")
        if _GROUPED.fullmatch(text):
            if len(self._marks) != 1 and text[-4] == ",":
                raise AmbiguousNumberError(written)
            if len(self._marks) == 1 and text[-4] not in self._marks:
                text = text[:-4] + text[-3:]
        elif "," in text and "." in text:
            text = text.replace("," if text.rfind(",") < text.rfind(".") else ".", "")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return math.nan
