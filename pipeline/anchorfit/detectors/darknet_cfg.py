"""darknet's .cfg, with [yolo] or [region] heads."""

import os
import re
from dataclasses import dataclass, field

import numpy as np

from anchorfit.core.errors import FileError
from anchorfit.core.geometry import MAX_SIDE, Array
from anchorfit.detectors.edits import Edit, edited, text_of
from anchorfit.detectors.head import Head, as_anchors, in_pixels, numeral, pairs_text

_HEADS = ("yolo", "gaussian_yolo", "region")
_STRIDED = ("convolutional", "conv", "maxpool", "max", "local_avgpool", "reorg", "reorg3d")
_KEEPS = ("shortcut", "sam", "dropout", "batchnorm", "activation", *_HEADS)
_LINE = re.compile(r"[\s\ufeff]*(?:\[\s*(\w+)\s*\]|(\w+)\s*=[ \t]*([^#;\r\n]*?)\s*(?:[#;].*)?$)")
_NUMBER = re.compile(r"[^\s,]+")


@dataclass
class _Section:
    path: str
    kind: str
    line: int
    values: dict[str, tuple[str, int, int]] = field(default_factory=dict)
    """Per key: its text, where that starts in the file, and its line."""

    def numbers(self, key: str) -> list[float]:
        text, _, line = self.values.get(key, ("", 0, 0))
        try:
            numbers = [float(word) for word in _NUMBER.findall(text)]
        except ValueError:
            numbers = [np.nan]
        if not all(abs(value) <= MAX_SIDE for value in numbers):
            raise FileError(self.path, f"{key}={text} is not a list of numbers", line)
        return numbers

    def whole(self, key: str, default: int) -> int:
        return int([*self.numbers(key), default][0])

    def edit(self, key: str, new: str) -> list[Edit]:
        text, start, _ = self.values.get(key, ("", 0, 0))
        return [(start, start + len(text), new)] if text else []


def _sections(path: str, source: bytes) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in enumerate(re.finditer(r"(?m)^.*$", text_of(path, source)), 1):
        found = _LINE.match(line[0])
        if found and found[1]:
            sections.append(_Section(path, found[1].lower(), number))
        elif found and sections:  # darknet takes a key's first value
            sections[-1].values.setdefault(found[2], (found[3], line.start() + found.start(3), number))
    return sections


def read(path: str, source: bytes, given: list[int] | None) -> Head:
    sections = _sections(path, source)
    levels = _levels(path, sections, given)
    net, first = sections[0], sections[levels[0][1]]
    values = first.numbers("anchors")
    count = first.whole("num", len(values) // 2)
    for _, index in levels:
        section = sections[index]
        line = section.values.get("anchors", ("", 0, section.line))[2]
        if section.numbers("anchors") != values or section.whole("num", count) != count:
            raise FileError(path, f"anchors or num differ from those under line {first.line}: make them equal", line)
        if not values or len(values) != 2 * count or min(values) <= 0:
            raise FileError(path, f"num={count} needs {2 * count} anchors= values above 0, not {len(values)}", line)
        if not all(0 <= i < count for i in section.numbers("mask")):
            raise FileError(path, f"mask names an anchor outside 0 to {count - 1}", section.values["mask"][2])
    strides = tuple(stride for stride, _ in levels)
    masks = tuple(_mask(sections[index], count) for _, index in levels)
    sides = np.reshape(values, (-1, 2))
    region = first.kind == "region"
    anchors, cells = (as_anchors(sides * strides[0]), False) if region else in_pixels(sides, masks, strides)
    size = net.whole("width", 0), net.whole("height", 0)
    if min(size) < 1:
        raise FileError(path, "[net] needs a width and a height", net.line)
    resize = "letterbox" if net.whole("letter_box", 0) else "stretch"
    family = "region" if region else "darknet"
    return Head(os.path.basename(path), family, strides, masks, count, anchors, size, resize, cells, source)


def _mask(section: _Section, count: int) -> tuple[int, ...]:
    return tuple(map(int, section.numbers("mask"))) or tuple(range(count))


def _levels(path: str, sections: list[_Section], given: list[int] | None) -> list[tuple[int, int]]:
    """(stride, index of the section) for each head, finest first."""
    heads = [index for index, section in enumerate(sections) if index and section.kind in _HEADS]
    if not heads:
        raise FileError(path, "has no [yolo] or [region] section after [net], so it has no anchors")
    strides: list[float] = []
    for section in sections[1 : heads[-1] + 1]:
        strides.append(_stride_after(section, strides))
    found = [strides[index - 1] for index in heads]
    if all(stride >= 1 and stride % 1 == 0 for stride in found):
        if given and sorted(given) != sorted(found):
            raise FileError(path, f"its layers give other strides than strides={given}: drop that key")
        return sorted(zip(map(int, found), heads, strict=True))
    if not given or len(given) != len(heads):
        culprit = next((s for s, value in zip(sections[1:], strides, strict=False) if np.isnan(value)), sections[0])
        hint = f"give all {len(heads)}, as strides=[8,16,32]"
        raise FileError(path, f"the strides cannot be worked out past [{culprit.kind}]: {hint}", culprit.line)
    heads.sort(key=lambda index: sections[index].numbers("mask"))
    return list(zip(sorted(given), heads, strict=True))


def _stride_after(section: _Section, strides: list[float]) -> float:
    """NaN when it is not known."""
    before = strides[-1] if strides else 1
    if section.kind in _KEEPS:
        return before
    if section.kind in ("route", "scale_channels"):
        source = section.whole("layers" if section.kind == "route" else "from", -1)
        return strides[source] if -len(strides) <= source < len(strides) else np.nan
    grows = section.kind == "upsample" or section.whole("reverse", 0)
    step = section.whole("stride", 2 if section.kind == "upsample" else 1)
    if step < 1 or section.values.keys() & {"stride_x", "stride_y"}:
        return np.nan
    return before / step if grows else before * step if section.kind in _STRIDED else np.nan


def patch(head: Head, anchors: Array, given: list[int] | None) -> bytes:
    assert head.source is not None
    sections = _sections(head.name, head.source)
    values = anchors / head.strides[0] if head.family == "region" else anchors
    edits: list[Edit] = []
    for (_, index), mask in zip(_levels(head.name, sections, given), head.masks_for(len(anchors)) or (), strict=True):
        section = sections[index]
        if len(anchors) == head.count:
            text, start, _ = section.values["anchors"]
            words = zip(_NUMBER.finditer(text), values.ravel(), strict=True)
            edits += [(start + word.start(), start + word.end(), numeral(value)) for word, value in words]
            continue
        outputs = section.whole("classes", 20) + section.whole("coords", 4) + 1
        outputs += 4 * (section.kind == "gaussian_yolo")
        edits += section.edit("anchors", pairs_text(values))
        edits += section.edit("num", str(len(anchors)))
        edits += section.edit("mask", ",".join(map(str, mask)))
        if not (filters := sections[index - 1].edit("filters", str(outputs * len(mask)))):
            raise FileError(head.name, f"no filters= stands before this head: keep k={head.count}", section.line)
        edits += filters
    return edited(head.source, edits)
