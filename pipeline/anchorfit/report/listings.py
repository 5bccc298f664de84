"""The boxes that are rejected, unmatched or contested, each with the way to its image."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from anchorfit.core.anchors import numeral
from anchorfit.core.boxes import Boxes, Data, Rejected, where_text
from anchorfit.core.geometry import resize
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.tables import Rows, all_sets

if TYPE_CHECKING:  # the summary is printed without Pillow
    from anchorfit.report.crops import Cropper

REJECTED_HEADER = ("file", "line_or_id", "class", "reason", "split", "image")
BOX_HEADER = ("file", "line_or_id", "class", "input_width", "input_height", "split", "image")
_SHOWN, _CROPS = 8, 4
"""Per split."""


class BoxRow(NamedTuple):
    """Under BOX_HEADER."""

    file: str
    place: str
    cls: str
    width: str
    height: str
    split: str
    image: str

    @property
    def where(self) -> str:
        return where_text(self.file, self.place)


@dataclass(frozen=True)
class Entry:
    """One box on the page."""

    where: str
    about: str
    image: str
    link: str | None
    crop: str | None = None


@dataclass(frozen=True)
class Shown:
    """A listing on the page. It holds no boxes, since Jinja2 keeps what it is given until cycles are collected."""

    anchors: str
    kind: str
    file: str
    total: int
    counts: list[tuple[str, int]]
    """Of each split."""
    entries: list[Entry]


@dataclass(frozen=True)
class Listing:
    """The boxes that have one kind of trouble with one set of anchors."""

    anchors: str
    kind: str
    splits: list[tuple[Boxes, int, list[int]]]
    """Each with the number of such boxes, and the indexes of the worst."""

    @property
    def total(self) -> int:
        return sum(count for _, count, _ in self.splits)

    @property
    def file(self) -> str:
        return f"boxes/{self.anchors}_{self.kind}.csv"

    def table(self, plan: Plan) -> Rows:
        return [BOX_HEADER, *chain.from_iterable(box_rows(boxes, worst, plan) for boxes, _, worst in self.splits)]

    def shown(self, plan: Plan, cropper: "Cropper | None") -> Shown:
        return Shown(
            anchors=self.anchors,
            kind=self.kind,
            file=self.file,
            total=self.total,
            counts=[(boxes.split, count) for boxes, count, _ in self.splits],
            entries=list(self._entries(plan, cropper)),
        )

    def _entries(self, plan: Plan, cropper: "Cropper | None") -> Iterator[Entry]:
        for boxes, _, worst in self.splits:
            shown = worst[:_SHOWN]
            for rank, (index, row) in enumerate(zip(shown, box_rows(boxes, shown, plan), strict=True)):
                link = _link(row.image)
                picture = cropper.crop(boxes, index, row.image) if link and cropper and rank < _CROPS else None
                yield Entry(row.where, f"{row.cls}, {row.width} × {row.height} px", _name(row.image), link, picture)


def scored_splits(data: Data) -> list[Boxes]:
    return [data.boxes, data.held_out] if data.held_out else [data.boxes]


def listings(data: Data, findings: Findings) -> list[Listing]:
    found = []
    for kind in ("unmatched", "contested"):
        for name, assessment in all_sets(findings).items():
            splits = zip(scored_splits(data), (each[kind] for each in assessment.listed), strict=True)
            found.append(Listing(name, kind, [(boxes, listed.count, listed.worst) for boxes, listed in splits]))
    return found


def box_rows(boxes: Boxes, indexes: list[int], plan: Plan) -> list[BoxRow]:
    if not indexes:
        return []
    training = plan.training
    sizes = resize(boxes.wh[indexes], boxes.image_wh[indexes], training.img_size, training.resize, plan.settings.tile)
    return [
        BoxRow(*boxes.origin(index), numeral(width), numeral(height), boxes.split, boxes.image_files[image])
        for index, (width, height), image in zip(
            indexes, sizes.round(2).tolist(), boxes.image[indexes].tolist(), strict=True
        )
    ]


def rejected_table(data: Data) -> Rows:
    rows: Rows = [REJECTED_HEADER]
    for boxes in scored_splits(data):
        rows += [(*row, boxes.split, image) for row, image in _rejected(boxes)]
    return rows


def rejected_entries(data: Data) -> Iterator[Entry]:
    for boxes in scored_splits(data):
        for row, image in islice(_rejected(boxes), _SHOWN):
            about = f"{row.cls}: {row.reason}" if row.cls else row.reason
            yield Entry(row.where, about, _name(image), _link(image))


def _rejected(boxes: Boxes) -> Iterator[tuple[Rejected, str]]:
    return zip(boxes.rejected, boxes.rejected_images, strict=True)


def _name(image: str) -> str:
    return os.path.basename(image) if os.path.isabs(image) else image


def _link(image: str) -> str | None:
    return Path(image).as_uri() if os.path.isabs(image) and os.path.isfile(image) else None
