"""darknet's .cfg, with [yolo] or [region] heads."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from anchorfit.core.anchors import Anchors, Level, numeral, pairs_text
from anchorfit.core.errors import FileError
from anchorfit.core.geometry import MAX_SIDE
from anchorfit.detectors.edits import Edit, edited, text_of
from anchorfit.detectors.usual_strides import likely_strides

_HEADS = ("yolo", "gaussian_yolo", "region")
_STRIDED = ("convolutional", "conv", "maxpool", "max", "local_avgpool", "reorg", "reorg3d")
_KEEPS = ("shortcut", "sam", "dropout", "batchnorm", "activation", *_HEADS)
_LINE = re.compile(
    r"[\s\ufeff]*(?:\[\s*(?P<kind>\w+)\s*\]|(?P<key>\w+)\s*=[ \t]*(?P<value>[^#;\r\n]*?)\s*(?:[#;].*)?$)"
)
_NUMBER = re.compile(r"[^\s,]+")


class _Value(NamedTuple):
    text: str
    start: int
    """Where the text starts in the file."""
    line: int


@dataclass
class _Section:
    path: str
    kind: str
    line: int
    values: dict[str, _Value] = field(default_factory=dict)

    def value(self, key: str) -> _Value:
        return self.values.get(key, _Value("", 0, self.line))

    def numbers(self, key: str) -> list[float]:
        value = self.value(key)
        try:
            numbers = [float(word) for word in _NUMBER.findall(value.text)]
        except ValueError:
            numbers = [np.nan]
        if not all(abs(number) <= MAX_SIDE for number in numbers):
            raise FileError(self.path, f"{key}={value.text} is not a list of numbers", value.line)
        return numbers

    def number(self, key: str, default: float) -> float:
        return next(iter(self.numbers(key)), default)

    def whole(self, key: str, default: int) -> int:
        return int(self.number(key, default))

    def edit(self, key: str, new: str) -> list[Edit]:
        value = self.value(key)
        return [(value.start, value.start + len(value.text), new)] if value.text else []


@dataclass(frozen=True)
class Rules:
    """What a cfg says of training, with darknet's defaults."""

    iou_thresh: tuple[float, ...] = ()
    """Per level; none means 1 on all."""
    new_coords: bool = False
    jitter: float = 0.2
    resize: float = 1.0
    random: float = 0.0


@dataclass(frozen=True)
class Cfg:
    anchors: Anchors
    """As they stand in the file: a [region] has them in grid cells."""
    region: bool
    size: tuple[int, int]
    letter_box: bool
    classes: int
    rules: Rules


def _sections(path: str, source: bytes) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in enumerate(re.finditer(r"(?m)^.*$", text_of(path, source)), 1):
        found = _LINE.match(line[0])
        if found and found["kind"]:
            sections.append(_Section(path, found["kind"].lower(), number))
        elif found and sections:  # darknet takes a key's first value
            value = _Value(found["value"], line.start() + found.start("value"), number)
            sections[-1].values.setdefault(found["key"], value)
    return sections


def read(path: str, source: bytes, given: list[int] | None) -> Cfg:
    sections = _sections(path, source)
    heads = [(stride, sections[index]) for stride, index in _levels(path, sections, given)]
    net, (_, first) = sections[0], heads[0]
    values = first.numbers("anchors")
    count = first.whole("num", len(values) // 2)
    for _, section in heads:
        line = section.value("anchors").line
        if section.numbers("anchors") != values or section.whole("num", count) != count:
            raise FileError(path, f"anchors or num differ from those under line {first.line}: make them equal", line)
        if not values or len(values) != 2 * count or min(values) <= 0:
            raise FileError(path, f"num={count} needs {2 * count} anchors= values above 0, not {len(values)}", line)
        if not all(0 <= i < count for i in section.numbers("mask")):
            raise FileError(path, f"mask names an anchor outside 0 to {count - 1}", section.value("mask").line)
    size = net.whole("width", 0), net.whole("height", 0)
    if min(size) < 1:
        raise FileError(path, "[net] needs a width and a height", net.line)
    last = max((section for _, section in heads), key=lambda section: section.line)  # its augmentation counts
    rules = Rules(
        iou_thresh=tuple(section.number("iou_thresh", 1) for _, section in heads),
        new_coords=any(section.whole("new_coords", 0) for _, section in heads),
        jitter=last.number("jitter", Rules.jitter),
        resize=last.number("resize", Rules.resize),
        random=last.number("random", Rules.random),
    )
    levels = [Level(stride, tuple(map(int, head.numbers("mask") or range(count)))) for stride, head in heads]
    return Cfg(
        anchors=Anchors.of(values, levels),
        region=first.kind == "region",
        size=size,
        letter_box=bool(net.whole("letter_box", 0)),
        classes=first.whole("classes", 20),
        rules=rules,
    )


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
        hint = f"give one for each of the {len(heads)} heads, such as {likely_strides(len(heads))}"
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


def patch(path: str, source: bytes, anchors: Anchors) -> bytes:
    """`anchors` are in the file's own unit. Another number of them changes num, mask and filters too."""
    sections = _sections(path, source)
    edits: list[Edit] = []
    for (_, index), level in zip(_levels(path, sections, list(anchors.strides)), anchors.levels, strict=True):
        section = sections[index]
        old = section.value("anchors")
        words = list(_NUMBER.finditer(old.text))
        if len(words) == 2 * len(anchors):
            numbers = zip(words, anchors.wh.ravel(), strict=True)
            edits += [(old.start + word.start(), old.start + word.end(), numeral(value)) for word, value in numbers]
            continue
        outputs = section.whole("classes", 20) + section.whole("coords", 4) + 1
        if section.kind == "gaussian_yolo":
            outputs += 4
        edits += section.edit("anchors", pairs_text(anchors.wh))
        edits += section.edit("num", str(len(anchors)))
        edits += section.edit("mask", ",".join(map(str, level.mask)))
        if not (filters := sections[index - 1].edit("filters", str(outputs * len(level.mask)))):
            raise FileError(path, f"no filters= stands before this head: keep k={len(words) // 2}", section.line)
        edits += filters
    return edited(source, edits)
