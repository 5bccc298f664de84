"""The fit of sizes and ratios, its verdict and its advice, through each front."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from label_files import images_of, write_coco
from processes import mlflow_runs, repro, set_params, shell
from support import cloud, findings_for, splits_of, table

RETINANET, RPN = "torchvision-retinanet", "torchvision-fasterrcnn"
MODELS = (RETINANET, RPN, "torchvision-ssd300", "torchvision-ssdlite320")


def lines(count=400, scale=1):
    """Like lines of text, which the stock anchors miss."""
    return cloud(count, centre=3.2, spread=0.3) * [2.5 * scale, 0.4 * scale]


def fitted(out="out"):
    return yaml.safe_load(Path(out, "anchors.yaml").read_text()), json.loads(Path(out, "metrics.json").read_text())


@pytest.mark.parametrize("model", MODELS)
def test_the_written_anchors_are_scored_and_then_kept(cli, model):
    write_coco("d", images_of(lines(scale=2)))
    status, out, _ = cli("fit", "d", f"model={model}", "out=out")
    arguments, metrics = fitted()
    assert (status, metrics["verdict"], metrics["lost"] <= 1) == (0, "replace", True)
    assert metrics["recall"] > metrics["current_recall"] + 0.2
    assert "anchor_generator = " in out
    assert "anchor_generator = " in Path("out/report.html").read_text()
    again = ("d", f"model={model}", f"anchors={json.dumps(arguments).replace(chr(34), '')}", "seed=3")
    assert cli("check", *again)[0] == 0
    cli("fit", *again, "out=again")
    assert [fitted("again")[1][f"current_{key}"] for key in ("recall", "positives")] == [
        metrics["recall"],
        metrics["positives"],
    ]


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from(MODELS), st.sampled_from(["balanced", "recall", "iou"]), st.floats(2.5, 5))
def test_the_count_stays_and_nothing_within_reach_is_lost(seed, model, objective, centre):
    rare = cloud(30, seed, 8.5 - centre, 0.1).clip(max=280)
    splits = splits_of(np.vstack([cloud(1500, seed, centre, 0.2).clip(max=280), rare]), np.arange(1530) >= 1500)
    found = findings_for(splits, model=model, objective=objective, seed=seed, gen=60)
    assert found.fitted.anchors.levels == found.current.anchors.levels
    assert found.lost <= 1
    assert not found.notes


def test_a_few_validation_boxes_keep_their_anchors():
    found = findings_for(splits_of(cloud(900, centre=3, spread=0.1), val=([[500, 480]] * 3,)), model=RPN)
    assert found.fitted.held_out.within_reach == 1


def test_the_default_objective_floods_no_fine_level():
    splits = splits_of(cloud(1000, centre=5.2, spread=0.1))
    default, by_iou = (findings_for(splits, model=RETINANET, objective=name).fitted for name in (None, "iou"))
    assert default.overall.slots.recall == 1
    assert 2 * default.overall.slots.positives < by_iou.overall.slots.positives


def test_a_seed_gives_the_same_anchors_and_generations_improve_on_the_clustering():
    splits = splits_of(lines())
    first, second, start = (findings_for(splits, model=RETINANET, gen=gen) for gen in (1000, 1000, 0))
    assert first.fitted.anchors == second.fitted.anchors
    assert start.generations == 0
    assert start.fitted.overall.slots.recall < first.fitted.overall.slots.recall


@pytest.mark.parametrize("count", [1, 3, 40])
def test_a_few_boxes_are_fitted(count):
    assert findings_for(splits_of(cloud(count, centre=4.5, spread=0.1)), model=RETINANET).verdict.word == "keep"


def test_the_recall_that_is_promised_for_a_finer_grid_is_reached(cli):
    write_coco("d", images_of(cloud(1500, centre=2, spread=0.3)))
    out = cli("fit", "d", f"model={RETINANET}", "out=out")[1]
    larger = re.search(r"with (img_size=\S+), fitted anchors would reach about (\d+)%", out)
    finer = re.search(r"strides 4, 8, 16, 32 and 64\), they would reach about (\d+)%", out)
    for setting, promised in (larger.groups(), ("strides=[4,8,16,32,64]", finer[1])):
        cli("fit", "d", f"model={RETINANET}", setting, "out=other")
        assert fitted("other")[1]["recall"] == pytest.approx(int(promised) / 100, abs=0.03)
        assert fitted("other")[1]["recall"] > fitted()[1]["recall"] + 0.05


def test_boxes_that_twice_the_input_would_not_help_get_a_larger_one():
    found = findings_for(splits_of([[2.2, 0.8]] * 300), model=RETINANET)
    assert found.limit.growth > 2
    assert found.limit.larger > found.fitted.overall.slots.recall + 0.05


def test_large_boxes_get_no_word_on_the_grid():
    assert findings_for(splits_of(cloud(500, centre=4.8, spread=0.5)), model=RPN).limit is None


@pytest.mark.parametrize(
    ("size", "line"),
    [("512", "(512,), 1333"), ("1600", "(1600,), 2666"), ("[600,1000]", "(600,), 1000"), ("[512,512]", "(512,), 512")],
)
def test_img_size_is_the_short_side_and_the_limit_of_the_long_one(cli, size, line):
    write_coco("d", images_of(lines()))
    assert (
        f"model.transform.max_size = {line}" in cli("fit", "d", f"model={RETINANET}", f"img_size={size}", "gen=20")[1]
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((f"model={RETINANET}", "k=12"), "keeps its 45 anchors"),
        ((f"model={RETINANET}", "objective=ratio"), "choose from balanced, recall, iou"),
        ((f"model={RETINANET}", "ceiling=true"), "does not matter"),
        ((f"model={RETINANET}", "anchors=[10,13]"), "the keys of an anchors.yaml"),
        ((f"model={RETINANET}", "anchors={sizes:3}"), "not of the form"),
        ((f"model={RETINANET}", "anchors={sizes:[[3]],aspect_ratios:[[1]]}"), "each of 5 levels"),
        (("model=torchvision-ssd300", "resize=letterbox"), "stretches"),
        (("model=torchvision-ssd300", "strides=[4,8]"), "are fixed"),
        (("model=torchvision-fcos",), "does not depend on anchors"),
        (("objective=balanced",), "choose from ratio, levels, iou"),
        (("anchors={sizes:[[3]]}",), "widths and heights"),
    ],
)
def test_what_does_not_suit_the_model_is_refused(cli, words, message):
    status, _, error = cli("fit", *words)
    assert (status, message in error) == (2, True)


def test_a_sweep_takes_the_cheapest_input_that_is_no_limit(cli):
    write_coco("d", images_of(cloud(600, centre=2.8, spread=0.2)))
    assert cli("fit", "d", f"model={RETINANET}", "-m", "img_size=320,960,1280", "gen=30,1000", "out=out")[0] == 0
    assert [row["img_size"] for row in table("out/sweep.csv") if row["recommended"] == "1"] == ["960"]
    assert "anchor_generator = " in Path("out/sweep.html").read_text()


def test_dvc_gives_what_the_command_gives_and_logs_it(cli):
    write_coco("d", images_of(lines()))
    shell("anchorfit", "init")
    set_params(
        data="d",
        model=RPN,
        anchors="{sizes: [[40], [80], [160], [320], [640]], aspect_ratios: [[1], [1], [1], [1], [1]]}",
    )
    repro()
    cli("fit", "out=direct")
    assert fitted() == fitted("direct")
    assert [len(row) for row in fitted()[0]["aspect_ratios"]] == [1] * 5
    assert mlflow_runs()[0][0].data.metrics["recall"] == fitted()[1]["recall"]
