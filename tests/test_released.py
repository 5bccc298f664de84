"""What the manual of 0.1.0 promised, and every later release must keep."""

import csv
import inspect
from dataclasses import fields
from pathlib import Path

import pytest
import yaml

import anchorfit
from anchorfit import autoanchor
from label_files import images_of, write_coco
from model_texts import MODEL_YAML
from support import cloud, put, written

SCORES = {"fitness", "bpr", "aat", "mean_iou"}
FIGURES = SCORES | {f"val_{name}" for name in SCORES} | {"fitness_thr4", "bpr_thr4", "worst_class_bpr"}
FIGURES |= {"bpr_scale_50", "bpr_scale_150", "unmatched", "unreachable", "unused_anchors"}
KEYS = {"data", "split", "format", "classes", "source_size", "keep_difficult", "model", "strides", "k", "img_size"}
KEYS |= {"resize", "tile", "objective", "thr", "gen", "seed", "cluster", "evolve", "min_bpr", "min_gain", "ceiling"}
KEYS |= {"backend", "out", "tracking"}


@pytest.mark.parametrize(
    ("function", "names"),
    [
        (anchorfit.read, "path split format classes source_size keep_difficult"),
        (anchorfit.fit, "wh k thr gen seed objective cluster evolve min_bpr strides img_size"),
        (anchorfit.score, "wh anchors thr backend"),
        (anchorfit.ceiling, "wh k thr"),
        (anchorfit.Boxes.resized, "self img_size mode tile"),
        (autoanchor.check_anchors, "dataset model thr imgsz"),
        (autoanchor.kmean_anchors, "dataset n img_size thr gen verbose"),
        (autoanchor.check_anchor_order, "m"),
    ],
)
def test_parameters(function, names):
    assert list(inspect.signature(function).parameters)[: len(names.split())] == names.split()


def test_fields():
    write_coco("d", images_of([[20, 30], [0, 0]]))
    boxes = anchorfit.read("d")
    for name in ("wh", "image_wh", "cls", "names", "image", "images", "format", "split", "notes"):
        assert hasattr(boxes, name)
    assert boxes.rejected == [("labels.json", "id 1", "thing", "a side <= 0")]
    assert {field.name for field in fields(anchorfit.Fit)} >= {"anchors", "generations", "curve", "notes"}
    assert [field.name for field in fields(anchorfit.Scores)] == ["fitness", "bpr", "aat", "mean_iou"]


def test_keys(cli):
    assert yaml.safe_load(cli("fit", "--cfg", "job")[1]).keys() >= KEYS


def test_outputs(cli):
    put("m.yaml", MODEL_YAML)
    assert cli("fit", "model=m.yaml", "ceiling=true", "out=out")[0] == 0
    rows, metrics = written()
    assert [len(row) for row in rows] == [6, 6, 6]
    assert metrics.keys() >= {"verdict", "boxes", "generations", "ceiling", *FIGURES}
    assert metrics.keys() >= {f"current_{name}" for name in FIGURES}
    for name in ("m.yaml", "report.html", "exports/mmyolo.py", "plots/density.svg", "plots/curve.csv"):
        assert Path("out", name).is_file()
    headers = {
        "rejected.csv": ["file", "line_or_id", "class", "reason"],
        "unmatched.csv": ["file", "line_or_id", "class", "input_width", "input_height"],
        "classes.csv": ["class", "boxes", "current_bpr", "fitted_bpr", "current_fitness", "fitted_fitness"],
    }
    for name, header in headers.items():
        assert next(csv.reader(Path("out", name).read_text().splitlines()))[: len(header)] == header


@pytest.mark.parametrize(
    ("objective", "measure", "released"), [("ratio", "fitness", 0.762), ("iou", "mean_iou", 0.6967)]
)
def test_the_fit_is_as_good(objective, measure, released):
    wh = cloud(5000)
    scores = anchorfit.score(wh, anchorfit.fit(wh, objective=objective).anchors)
    assert getattr(scores, measure) >= released - 1e-4
