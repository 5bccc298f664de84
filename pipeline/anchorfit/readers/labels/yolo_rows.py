"""YOLO label files: rows of boxes, polygons, poses or oriented boxes, as shares of the image."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.core.text import counted
from anchorfit.readers.collector import Collector, Lines
from anchorfit.readers.dataset import Item
from anchorfit.readers.labels.cells import loose_cells, regular_table
from anchorfit.readers.labels.numbers import corners_of, envelopes, numbers
from anchorfit.readers.labels.text_files import line_blocks
from anchorfit.readers.labels.yolo_layout import Votes, are_confidences, are_landmarks, has_visibility_flags, vote

PIXELS = "pixel values, where YOLO labels hold shares of the image from 0 to 1"
_ANGLE = "a sixth value that is no confidence, such as an angle or a track id; write a turned box as its four corners"
_MOST_CLASSES = 100_000
_NOT_PLAIN = re.compile(r"[^0-9eE+\-. \t]")


@dataclass(frozen=True)
class _Group:
    """Rows with the same number of values after the class."""

    where: Lines
    index: Array
    """The class as a number, or NaN."""
    words: Array | None
    """The class as it is written, unless all are numbers."""

    def written(self, which: Array) -> list[str]:
        return [f"{index:g}" for index in self.index[which]] if self.words is None else self.words[which].tolist()


@dataclass(frozen=True)
class _Undecided:
    """What each reading of a group needs, which is far less than a polygon's points."""

    group: _Group
    length: int
    start: Array
    """The first five values, or four."""
    envelope: Array | None
    is_pose: Array
    votes: Votes


def read(items: list[Item], into: Collector) -> None:
    into.spelled("centre+size", shares=True)
    undecided = []
    for lines, where in line_blocks(items, into):
        for group, values in _groups(lines, where, into):
            into.reserve_numbered_classes(int(group.index[_is_index(group.index)].max(initial=-1)) + 1)
            length = values.shape[1]
            if length == 4 and group.words is None:
                _add_boxes(group, np.ones(len(values), bool), values, into)
            else:  # classes that are words wait too, until every numbered class has its index
                undecided.append(_summary(group, values, into.dataset.pose_values))
    _decide(undecided, into)


def _groups(lines: list[str], where: Lines, into: Collector) -> Iterator[tuple[_Group, Array]]:
    if (table := regular_table(lines, float)) is not None:
        yield _Group(where, table[:, 0], None), table[:, 1:]
        return
    by_length: dict[int, list[int]] = defaultdict(list)
    rows = []
    for at, line in enumerate(lines):
        unusual = _NOT_PLAIN.search(line)
        rows.append(loose_cells(line) if unusual else line.split())
        by_length[len(rows[-1])].append(at)
        if unusual or not rows[-1]:
            into.faulty_images.add(int(where.image[at]))
    for length, members in by_length.items():
        if length:
            table = numbers([cell for at in members for cell in rows[at]]).reshape(-1, length)
            words = np.array([rows[at][0] for at in members], object) if np.isnan(table[:, 0]).any() else None
            yield _Group(where.at(np.array(members)), table[:, 0].copy(), words), table[:, 1:]


def _summary(group: _Group, values: Array, pose_values: int | None) -> _Undecided:
    length = values.shape[1]
    is_pose = has_visibility_flags(values) | (length - 4 == pose_values)
    return _Undecided(
        group=_Group(group.where, group.index.copy(), group.words),
        length=length,
        start=values[:, :5].copy(),
        envelope=envelopes(values) if length >= 6 and length % 2 == 0 else None,
        is_pose=is_pose,
        votes=vote(values[~is_pose]) if length >= 6 else Votes(),
    )


def _decide(parts: list[_Undecided], into: Collector) -> None:
    landmarks = are_landmarks([part.votes for part in parts])
    confidences = are_confidences(np.concatenate([[], *(part.start[:, 4] for part in parts if part.length == 5)]))
    counts: dict[str, int] = defaultdict(int)
    outlines = []
    for part in parts:
        group, length = part.group, part.length
        box_first = part.is_pose | (length == 4) | (length == 5 and confidences) | (length >= 6 and landmarks)
        if length != 4:
            into.faulty_images.update(group.where.image[box_first | (part.envelope is None)].tolist())
        if length >= 4:
            _add_boxes(group, box_first, part.start[:, :4], into)
        if length > 4:
            counts["a box and a confidence" if length == 5 else "a box and its keypoints"] += int(box_first.sum())
        if part.envelope is not None:
            outlines.append((group, ~box_first, part.envelope))
        else:
            _reject_misfits(part, ~box_first, into)
    # YOLOv5 takes every row of a file for a polygon once one is.
    with_boxes = set(into.rows().image.tolist()) if outlines else set()
    into.spelled("corners", shares=True)
    for group, which, corners in outlines:
        into.faulty_images.update(with_boxes.intersection(group.where.image[which].tolist()))
        centre, size = (corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]
        _add(group, which, corners, np.hstack([centre, size]), into)
        counts["the envelope of a polygon or an oriented box"] += int(which.sum())
    into.notes += [f"Read {counted(count, 'row')} as {what}." for what, count in counts.items() if count]


def _reject_misfits(part: _Undecided, which: Array, into: Collector) -> None:
    reason = f"{counted(part.length + 1, 'value')}, where a box has 5 and a polygon an odd number from 7"
    in_pixels = (part.start[:, :4] > 2).any(axis=1) & (part.length > 4)
    for rows, why in ((which & in_pixels, PIXELS), (which & ~in_pixels, _ANGLE if part.length == 5 else reason)):
        into.reject_all(part.group.where.at(rows), part.group.written(rows), why, misfit=True)


def _add_boxes(group: _Group, which: Array, values: Array, into: Collector) -> None:
    _add(group, which, corners_of(values, "centre+size"), values, into)


def _add(group: _Group, which: Array, corners: Array, centre_and_size: Array, into: Collector) -> None:
    """Hand over the rows `which`, or reject them."""
    numbered = _is_index(group.index)
    if which.all() and numbered.all() and centre_and_size.min() >= 0 and centre_and_size.max() <= 1:
        into.boxes(group.where, group.index, corners)  # as nearly all rows are
        return
    seen = centre_and_size.astype(np.float32)
    accepted = ((seen >= 0) & (seen <= 1)).all(axis=1) & (group.index >= 0)
    into.faulty_images.update(group.where.image[which & ~accepted].tolist())
    cls = np.where(numbered, group.index, -1).astype(int)
    if group.words is not None:
        is_word = np.array([word[0].isalpha() and word.lower() not in ("nan", "inf") for word in group.words])
        named = which & is_word & ~np.isnan(corners).any(axis=1)
        cls[named] = into.classes(group.words[named].tolist())
    bad = which & (cls < 0)
    reason = f"the class is not a whole number from 0 to {_MOST_CLASSES - 1:,}"
    into.reject_all(group.where.at(bad), group.written(bad), reason, misfit=True)
    pixels = which & ~bad & np.isfinite(corners).all(axis=1) & ((corners > 2) | (corners < -1)).any(axis=1)
    into.reject_all(group.where.at(pixels), (into.names[index] for index in cls[pixels]), PIXELS, misfit=True)
    keep = which & ~bad & ~pixels
    into.boxes(group.where.at(keep), cls[keep], corners[keep])


def _is_index(values: Array) -> Array:
    return (values >= 0) & (values < _MOST_CLASSES) & (values == np.floor(values))
