"""The real Detectron2 and MMDetection, from where `make test-frameworks` puts them, and images to match."""

import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder
from unittest.mock import MagicMock

import numpy as np
import pytest

from anchorfit.core.geometry import scale_to_input
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.detectors.detector import Training
from anchorfit.detectors.table import load_detector
from support import ROOT, rows_of

_HOME = ROOT / ".venv-frameworks"
_COMPILED = {"detectron2": "detectron2._C", "mmdet": "mmcv._ext"}
"""Their compiled operators, such as RoIAlign, which neither anchors nor matching use."""


def framework(name):
    for folder in (_HOME / "mmdetection", *_HOME.glob("detectron2/lib/python*/site-packages")):
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
    if name == "detectron2" and not PathFinder.find_spec(name):
        pytest.skip("Detectron2 is not installed: `make test-frameworks` needs micromamba to get it from conda-forge")
    sys.modules.setdefault(_COMPILED[name], MagicMock(__spec__=ModuleSpec(_COMPILED[name], None)))
    importlib.import_module("torch").set_num_threads(1)  # its threads only wait for each other on inputs this small
    return importlib.import_module(name)


def image_sizes(count):
    """(count, 2), from thumbnails to panoramas."""
    return np.exp(np.random.default_rng(0).uniform(3.5, 8.3, (count, 2))).astype(int)


def resized(detector, image_wh):
    return (image_wh * scale_to_input(image_wh, detector.img_size, detector.resize)).round().astype(int)


def scenes():
    """((width, height), corners) of input images: scattered boxes, a crowd, boxes on the edges, and repeated ones."""
    rng = np.random.default_rng(1)
    for size in ((417, 300), (320, 481), (256, 256), (590, 333)):
        wh = np.minimum(np.exp(rng.uniform(1, 5.8, (60, 1)) + rng.normal(0, 0.4, (60, 2))), size)
        scattered = rng.random((60, 2)) * (size - wh)
        crowd = np.clip(np.divide(size, 2) - wh / 2 + rng.normal(0, 6, (60, 2)), 0, size - wh)
        on_edges = rng.integers(0, 2, (60, 2)) * (size - wh)
        for first in (scattered, crowd, on_edges):
            yield size, np.hstack([first, first + wh]).astype(np.float32)
        whole = np.hstack([scattered, scattered + wh]).round().astype(np.float32)
        yield size, np.vstack([whole, whole[:10]])


def in_image(size, corners):
    first, last = corners[:, :2].astype(float), corners[:, 2:].astype(float)
    zeros, frame = np.zeros(len(corners), int), np.broadcast_to(np.array(size, float), first.shape)
    return InputBoxes(last - first, (first + last) / 2, frame, zeros, zeros, size, own_canvas=True)


def slots(grids, each):
    """(anchors, 4): level, column, row and place in the cell, in the frameworks' order. A grid is (rows, columns)."""
    return np.array(
        [(level, x, y, j) for level, grid in enumerate(grids) for y, x, j in np.ndindex(*map(int, grid), each)]
    )


def check_matches(detector, size, corners, *, slots, owners, best_ious):
    """`owners` gives each slot its box, or -1."""
    boxes, rule = in_image(size, corners), detector.rule
    expected = sorted((int(owners[at]), *slots[at].tolist()) for at in np.flatnonzero(owners >= 0))
    assert rows_of(rule.assign(boxes, detector.current)) == expected
    clear = abs(best_ious - rule.foreground) > 1e-5
    assert (rule.passes(boxes, detector.current).any(axis=0) == (best_ious >= rule.foreground))[clear].all()


def other_anchors(detector):
    """Some that the search could find."""
    form, strides = detector.form(), np.array(detector.strides, float)
    low, high = form.bounds(2 * strides, 9 * strides)
    return form.anchors(low + np.random.default_rng(2).uniform(0.3, 0.6, len(low)) * (high - low))


def overridden(path, img_size=None):
    """(the path of an override file with other anchors, those anchors, the input size)"""
    detector = load_detector(str(path))
    anchors = other_anchors(detector)
    size = detector.asked_size(img_size, detector.resize) if img_size else detector.img_size
    with open(detector.copy_name, "wb") as file:
        file.write(detector.patched(anchors, Training(size, detector.resize, 4)))
    return detector.copy_name, anchors, size


def plain(value):
    """Without the difference between lists and tuples, or the keys that MMEngine adds."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items() if key != "_scope_"}
    return [plain(part) for part in value] if isinstance(value, list | tuple) else value
