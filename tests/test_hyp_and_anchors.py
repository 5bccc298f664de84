"""Starting from a hyperparameter file, or from anchors given outright."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from anchorfit import InputError
from anchorfit.core.settings import Settings
from anchorfit.detectors.table import load_detector
from anchorfit.plan import load_plan
from anchorfit.runner.config import project_settings
from fitting import HYP, SUITED, THIN, command_in, decoder, fit, flag
from label_files import images_of, write_yolo
from model_texts import MODEL_CFG, PAN_YAML
from support import put, written
from trained_models import LEARNED, STRIDES, checkpoint


@pytest.mark.parametrize(("name", "scales"), [("yolov5", (0.75, 1.25)), ("yolov7", (0.75, 1.35))])
def test_hyp_gives_the_threshold_and_the_scale(name, scales):
    put("hyp.yaml", f"{HYP}anchors: 0\n")
    plan = load_plan(Settings(model=name, hyp="hyp.yaml"))
    assert (plan.task.thr, plan.task.k, plan.detector.scales) == (2.91, 9, pytest.approx(scales))
    assert plan.detector.current == load_detector(name).current


def test_a_hyp_file_that_suits_is_trained_with_as_it_is(cli):
    put("hyp.yaml", HYP)
    assert flag(command_in(fit(cli, THIN, "hyp=hyp.yaml")), "--hyp") == f"{Path.cwd()}/hyp.yaml"
    assert not Path("out/train-hyp.yaml").exists()


@pytest.mark.parametrize("name", ["m.yaml", "best.pt"])
def test_anchors_in_hyp_would_override_the_patched_model(cli, name):
    put("m.yaml", PAN_YAML)
    put("hyp.yaml", f"{HYP}anchors: 3.7\n")
    checkpoint()
    out = fit(cli, THIN, f"model={name}", "hyp=hyp.yaml", "thr=3")
    rows, metrics = written()
    assert ([len(row) for row in rows], "current_recall" in metrics) == ([8, 8, 8], name == "best.pt")
    assert "`anchors` in hyp.yaml overrides the model's anchors" in out
    trained_with = yaml.safe_load(Path(flag(command_in(out), "--hyp")).read_text())
    assert trained_with == {"lr0": 0.01, "anchor_t": 3, "scale": 0.25}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scale: 0.5\nanchor_t: 1\n", "line 2: anchor_t must be"),
        ("scale: lots\n", "line 1: scale must be"),
        ("anchors: [[10, 13]]\n", "number of anchors on a level"),
        ("train: images\n", "not a hyperparameter file"),
        (PAN_YAML, "not a hyperparameter file"),
    ],
)
def test_bad_hyp_files(text, message):
    with pytest.raises(InputError, match=message):
        load_detector("yolov5", hyp=str(put("hyp.yaml", text)))


def test_darknet_has_no_hyp_file():
    with pytest.raises(InputError, match="yolov3 takes none"):
        load_detector("yolov3", hyp=str(put("hyp.yaml", HYP)))


@pytest.mark.parametrize(
    "typed",
    [
        *(LEARNED.reshape(shape).tolist() for shape in (18, (9, 2), (3, 6), (3, 3, 2), (1, 18))),
        LEARNED[::-1].tolist(),
        (LEARNED / STRIDES[:, None, None]).tolist(),
        ",  ".join(f"{w},{h}" for w, h in LEARNED.reshape(9, 2)),
    ],
)
def test_anchors_may_be_typed_in_any_usual_way(typed):
    put("params.yaml", f"anchors: {typed}\n")
    assert np.array_equal(load_plan(project_settings()).detector.current.rows, LEARNED)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("[10,13,16]", "widths and heights"),
        ("[10,0]", "widths and heights"),
        ("[[10,13],[16,30,33,23]]", "equal length"),
        ("3", "widths and heights"),
        ("[10,13,16,30]", "has 2 pairs, and yolov5 has the strides 8, 16 and 32"),
        (str(np.arange(1, 25).reshape(4, 6).tolist()), "has 4 rows"),
    ],
)
def test_bad_anchors(cli, typed, message):
    status, _, err = cli("check", f"anchors={typed}")
    assert (status, message in err) == (2, True)


def test_anchors_that_are_kept_are_those_that_the_command_trains_with(cli):
    put("m.yaml", PAN_YAML)
    words = command_in(fit(cli, SUITED, "model=m.yaml", f"anchors={LEARNED.ravel().tolist()}"))
    assert written()[1]["verdict"] == "keep"
    assert np.array_equal(load_detector(flag(words, "--cfg")).current.rows, LEARNED)
    assert "as anchors= gave them" in decoder("out/exports/current")[1]


def test_anchors_given_in_cells_are_no_reason_to_replace(cli):
    write_yolo("d", images_of(SUITED))
    status, out, _ = cli("check", "d", f"anchors={(LEARNED / STRIDES[:, None, None]).tolist()}", "gen=0")
    assert (status, "anchors= is in grid cells" in out) == (0, True)


def test_given_anchors_keep_darknets_masks():
    detector = load_detector("yolov4-tiny", anchors=list(range(10, 130, 10)))
    assert [row[0].tolist() for row in detector.current.rows] == [[30, 40], [70, 80]]
    detector = load_detector(str(put("m.cfg", MODEL_CFG)), anchors=list(range(10, 170, 10)))
    assert load_detector(str(put("m.cfg", detector.patched(detector.current, None)))).current == detector.current
