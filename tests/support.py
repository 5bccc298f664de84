"""Boxes, findings and output files, as several test files need them."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from anchorfit.core.anchors import Anchors
from anchorfit.core.input_boxes import InputBoxes, Splits
from anchorfit.core.settings import Settings
from anchorfit.detectors.table import load_detector
from anchorfit.plan import make_plan
from anchorfit.stages.baseline import Baseline
from anchorfit.stages.examine import examine_from

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public datasets are not beside the checkout")
DEFAULTS = np.reshape([10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326], (9, 2))


def cloud(count=2000, seed=0, centre=3.5, spread=0.8):
    rng = np.random.default_rng(seed)
    size, shape = rng.normal(centre, spread, count), rng.normal(0, 0.25, count)
    return np.exp(np.stack([size + shape, size - shape], axis=1)).clip(2, 600)


def sizes(boxes):
    return sorted(boxes.wh.round(3).tolist())


def reasons(boxes):
    return [row.reason for row in boxes.rejected]


def put(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def written(out="out"):
    """The rows of anchors.yaml, and metrics.json."""
    rows = yaml.safe_load(Path(out, "anchors.yaml").read_text())["anchors"]
    return rows, json.loads(Path(out, "metrics.json").read_text())


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def contents(folder="out"):
    """The bytes of the files below a folder, by path, without the ledgers."""
    paths = [path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".anchorfit-files"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def splits_of(wh, cls=None, per_image=10, val=None, seed=0):
    """Boxes at random places in a 640x640 input. `val` is the same two arguments for a validation split."""

    def placed(wh, cls=None):
        wh = np.array(wh, float)
        xy = np.random.default_rng(seed).random(wh.shape) * 640
        cls = np.zeros(len(wh), int) if cls is None else np.array(cls, int)
        return InputBoxes(wh, xy, np.full(wh.shape, 640.0), np.arange(len(wh)) // per_image, cls, (640, 640))

    return Splits(placed(wh, cls), val and placed(*val), [], [f"c{i}" for i in range(10)])


def rows_of(assignment):
    """Sorted (box, level, column, row, anchor)."""
    columns = (assignment.box, assignment.level, *assignment.cell.T, assignment.anchor)
    return sorted(zip(*(column.tolist() for column in columns), strict=True))


def findings_for(splits, current=None, **settings):
    """What `check` finds. `current` is the model's anchors, or just their sizes, in place of its own."""
    detector = load_detector(settings.get("model", "yolov5"))
    if current is not None:
        anchors = current if isinstance(current, Anchors) else Anchors.of(current, detector.levels)
        detector = replace(detector, current=anchors, levels=anchors.levels, count=len(anchors))
    plan = make_plan(Settings(**settings), detector)
    return examine_from(Baseline(splits, plan), plan)
