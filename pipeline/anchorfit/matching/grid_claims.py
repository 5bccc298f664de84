"""Which box gets which anchor, by IoU on the grid, without looking at the anchors that lie too far from a box.

A box claims the slots that pass the foreground IoU, and its best ones. Then each slot goes to one of its claimants.
IoU is worked out from float32 corners, as the trainers do it, since that decides which anchors are equally good.
"""

from typing import NamedTuple

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.core.jit import kernel
from anchorfit.matching.grid_border import inside
from anchorfit.matching.grid_geometry import Single, axis, nearest, shifted_iou

_BOX, _LEVEL, _COLUMN, _ROW, _ANCHOR, _SLOT = range(6)
_COLUMNS, _ROWS, _ACROSS, _DOWN, _FIRST = range(5)
_SLACK = 0.999
"""Cells are looked at from a slightly lower IoU, so that rounding hides none."""
_CLAIMS_PER_BOX = 64


class Head(NamedTuple):
    halves: Array
    """(anchors.placed, 2): half of each side."""
    ends: Array
    """Where each level's anchors start in `halves`, and where the last one's end."""
    grids: Array
    """(levels, 2): stride and offset."""
    spacing: int
    border: float


class Rule(NamedTuple):
    foreground: Single
    rescue_from: Single
    ties: bool
    takes: bool


class _Slots(NamedTuple):
    """For each slot of one image. Boxes are numbered from 1, and all is 0 between images."""

    iou: Array
    leader: Array
    rescuer: Array


def claims(corners: Array, images: tuple[Array, ...], head: Head, rule: Rule, slots: int) -> tuple[Array, Array]:
    """(5, claims): box, level, column, row and anchor; and whether each claim won its slot.

    `images` gives each box its image's number, padded size and size. No image has more than `slots` slots.
    """
    room = _CLAIMS_PER_BOX * len(corners)
    while True:
        rows, ious, won = np.empty((6, room), np.int32), np.empty(room, np.float32), np.empty(room, bool)
        state = _Slots(np.zeros(slots, np.float32), np.zeros(slots, np.int32), np.zeros(slots, np.int32))
        count = _all_images(corners, images, head, rule, state, rows, ious, won)
        if count >= 0:
            return rows[:_SLOT, :count], won[:count]
        room *= 4


@kernel
def _all_images(
    corners: Array,
    images: tuple[Array, ...],
    head: Head,
    rule: Rule,
    slots: _Slots,
    rows: Array,
    ious: Array,
    won: Array,
) -> int:
    """The number of claims, or -1 when there is no room for them."""
    image, padded, sides = images
    used = np.empty((len(head.halves), 2, 2))
    layout, least = np.empty((len(head.grids), 5)), np.empty(len(head.halves), np.float32)
    start, count = 0, 0
    while start < len(image):
        end, first = start + 1, count
        while end < len(image) and image[end] == image[start]:
            end += 1
        _lay_out(padded[start, 0], padded[start, 1], head, layout)
        _mark_used(sides[start, 0], sides[start, 1], head, layout, used)
        for box in range(start, end):
            least[:] = min(rule.foreground, _best_iou(corners, box, head, layout, used))
            last = _look_around(corners, box, head, layout, used, least, rows, ious, count)
            if last < 0:
                return -1
            count = _claim(rule, slots, rows, ious, count, last)
        least[:] = 2
        for at in range(first, count):
            if ious[at] < rule.foreground and not rule.takes:
                anchor = head.ends[rows[_LEVEL, at]] + rows[_ANCHOR, at]
                least[anchor] = min(least[anchor], ious[at])
        for box in range(start, end if least.min() < 2 else start):
            last = _look_around(corners, box, head, layout, used, least, rows, ious, count)
            if last < 0:
                return -1
            count = _outbid(slots, rows, ious, count, last)
        _settle(rule, slots, rows, won, first, count)
        start = end
    return count


@kernel
def _lay_out(width: float, height: float, head: Head, layout: Array) -> None:
    """Per level: its columns and rows, their distances, and the number of its first slot."""
    first = 0.0
    for level in range(len(layout)):
        layout[level, _COLUMNS], layout[level, _ACROSS] = axis(width, head.grids[level, 0], head.spacing)
        layout[level, _ROWS], layout[level, _DOWN] = axis(height, head.grids[level, 0], head.spacing)
        layout[level, _FIRST] = first
        first += layout[level, _COLUMNS] * layout[level, _ROWS] * (head.ends[level + 1] - head.ends[level])


@kernel
def _mark_used(width: float, height: float, head: Head, layout: Array, used: Array) -> None:
    """Per anchor, across and down: the first and the last cell in which it is used."""
    for level in range(len(layout)):
        offset, across, down = head.grids[level, 1], layout[level, _ACROSS], layout[level, _DOWN]
        for j in range(head.ends[level], head.ends[level + 1]):
            used[j, 0, 0], column = inside(head.halves[j, 0], width, head.border, across, offset)
            used[j, 1, 0], row = inside(head.halves[j, 1], height, head.border, down, offset)
            used[j, 0, 1], used[j, 1, 1] = min(column, layout[level, _COLUMNS] - 1), min(row, layout[level, _ROWS] - 1)


@kernel
def _best_iou(corners: Array, box: int, head: Head, layout: Array, used: Array) -> float:
    w, h = corners[box, 2] - corners[box, 0], corners[box, 3] - corners[box, 1]
    x, y, best = corners[box, 0] + w / 2, corners[box, 1] + h / 2, 0.0
    for level in range(len(layout)):
        offset, across, down = head.grids[level, 1], layout[level, _ACROSS], layout[level, _DOWN]
        column = nearest(x, layout[level, _COLUMNS], across, offset)
        row = nearest(y, layout[level, _ROWS], down, offset)
        for j in range(head.ends[level], head.ends[level + 1]):
            if used[j, 0, 0] > used[j, 0, 1] or used[j, 1, 0] > used[j, 1, 1]:
                continue
            dx = abs((min(max(column, used[j, 0, 0]), used[j, 0, 1]) + offset) * across - x)
            dy = abs((min(max(row, used[j, 1, 0]), used[j, 1, 1]) + offset) * down - y)
            best = max(best, shifted_iou(w, h, dx, dy, 2 * head.halves[j, 0], 2 * head.halves[j, 1]))
    return best


@kernel
def _span(centre: float, reach: float, used: tuple[float, float], step: float, offset: float) -> tuple[int, int]:
    """The range of the used cells whose anchors are within `reach` of a box's centre."""
    first, last = np.ceil((centre - reach) / step - offset), np.floor((centre + reach) / step - offset)
    return int(max(first, used[0])), int(min(last, used[1]) + 1)


@kernel
def _look_around(
    corners: Array, box: int, head: Head, layout: Array, used: Array, least: Array, rows: Array, ious: Array, count: int
) -> int:
    """Write the slots at which a box has about `least` IoU or more, per anchor, from `count` on. Returns their end."""
    left, top, right, bottom = corners[box, 0], corners[box, 1], corners[box, 2], corners[box, 3]
    w, h, zero = right - left, bottom - top, np.float32(0)
    for level in range(len(layout)):
        offset, across, down = head.grids[level, 1], layout[level, _ACROSS], layout[level, _DOWN]
        columns, each = int(layout[level, _COLUMNS]), head.ends[level + 1] - head.ends[level]
        for anchor in range(each):
            j = head.ends[level] + anchor
            a, b, low = head.halves[j, 0], head.halves[j, 1], _SLACK * least[j]
            needed = (w * h + 4 * a * b) * low / (1 + low)
            if not 0 < needed <= min(w, 2 * a) * min(h, 2 * b):
                continue
            x0, x1 = _span(
                left + w / 2, w / 2 + a - needed / min(h, 2 * b), (used[j, 0, 0], used[j, 0, 1]), across, offset
            )
            y0, y1 = _span(
                top + h / 2, h / 2 + b - needed / min(w, 2 * a), (used[j, 1, 0], used[j, 1, 1]), down, offset
            )
            if count + max(x1 - x0, 0) * max(y1 - y0, 0) > len(ious):
                return -1
            for row in range(y0, y1):
                y = np.float32((row + offset) * down)
                tall, shared = (y + b) - (y - b), max(min(bottom, y + b) - max(top, y - b), zero)
                for column in range(x0, x1):
                    x = np.float32((column + offset) * across)
                    overlap = max(min(right, x + a) - max(left, x - a), zero) * shared
                    ious[count] = overlap / (w * h + ((x + a) - (x - a)) * tall - overlap)
                    rows[_BOX, count], rows[_LEVEL, count], rows[_ANCHOR, count] = box, level, anchor
                    rows[_COLUMN, count], rows[_ROW, count] = column, row
                    rows[_SLOT, count] = int(layout[level, _FIRST]) + (row * columns + column) * each + anchor
                    count += ious[count] >= low
    return count


@kernel
def _claim(rule: Rule, slots: _Slots, rows: Array, ious: Array, count: int, last: int) -> int:
    """Of one box's slots from `count` to `last`, keep those that it claims. Returns their end."""
    best, first_best = np.float32(0), 0
    for at in range(count, last):
        if ious[at] > best or (ious[at] == best and rows[_SLOT, at] < first_best):
            best, first_best = ious[at], rows[_SLOT, at]
    for at in range(count, last):
        slot, iou = rows[_SLOT, at], ious[at]
        rescued = iou == best and best >= rule.rescue_from and (rule.ties or slot == first_best)
        if rescued:
            slots.rescuer[slot] = rows[_BOX, at] + 1
        if rescued or iou >= rule.foreground:
            if iou > slots.iou[slot]:
                slots.iou[slot], slots.leader[slot] = iou, rows[_BOX, at] + 1
            for field in range(len(rows)):
                rows[field, count] = rows[field, at]
            ious[count] = iou
            count += 1
    return count


@kernel
def _outbid(slots: _Slots, rows: Array, ious: Array, count: int, last: int) -> int:
    """Keep the slots that were rescued for another box, and that overlap this one more. Of equals, the first wins."""
    for at in range(count, last):
        slot, number = rows[_SLOT, at], rows[_BOX, at] + 1
        if slots.rescuer[slot] and (ious[at], -number) > (slots.iou[slot], -slots.leader[slot]):
            slots.iou[slot], slots.leader[slot] = ious[at], number
            for field in range(len(rows)):
                rows[field, count] = rows[field, at]
            count += 1
    return count


@kernel
def _settle(rule: Rule, slots: _Slots, rows: Array, won: Array, first: int, count: int) -> None:
    for at in range(first, count):
        slot = rows[_SLOT, at]
        owner = slots.rescuer[slot] if rule.takes and slots.rescuer[slot] else slots.leader[slot]
        won[at] = owner == rows[_BOX, at] + 1
    for at in range(first, count):
        slot = rows[_SLOT, at]
        slots.iou[slot], slots.leader[slot], slots.rescuer[slot] = 0, 0, 0
