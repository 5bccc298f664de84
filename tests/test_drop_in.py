"""The same checks on torch and OneFlow tensors, and on arrays that stand in for them."""

import importlib
import random
import shlex
from dataclasses import astuple
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import anchorfit
from anchorfit.autoanchor import check_anchor_order, check_anchors, kmean_anchors
from label_files import images_of, write_yolo
from model_texts import PAN_YAML
from support import DEFAULTS, cloud, put, written

STRIDES = np.array([8.0, 16, 32]).reshape(3, 1, 1)
THIN = cloud(600, centre=2, spread=0.4) * [9, 0.5]


class Tensor(np.ndarray):
    """An array with the few methods of a tensor that the drop-in uses."""

    data = property(lambda self: self)
    numpy = np.ndarray.__array__
    to = np.ndarray.astype

    def new_tensor(self, values):
        return np.array(values, self.dtype)

    def copy_(self, values):
        self[...] = values


class Module(SimpleNamespace):
    register_buffer = SimpleNamespace.__setattr__


ARRAYS = SimpleNamespace(
    nn=SimpleNamespace(Module=Module, Identity=Module, Sequential=lambda *layers: layers),
    tensor=lambda values: np.array(values).view(Tensor),
    float16=np.float16,
    float32=np.float32,
)
FRAMEWORKS = [pytest.param("torch", marks=pytest.mark.yolov5), pytest.param("oneflow", marks=pytest.mark.oneflow)]


@pytest.fixture(params=["arrays", *FRAMEWORKS])
def framework(request):
    return ARRAYS if request.param == "arrays" else importlib.import_module(request.param)


def dataset(wh):
    rows = np.hstack([np.zeros((len(wh), 3)), wh / [640, 320]]).astype(np.float32)
    return SimpleNamespace(shapes=np.tile([1280, 640], (31, 1)), labels=[*np.array_split(rows, 30), np.zeros((0, 5))])


def detector(framework, anchors=DEFAULTS, half=False, v7=False):
    head, levels = framework.nn.Module(), np.reshape(anchors, (3, 3, 2))
    dtype = framework.float16 if half else framework.float32
    head.stride = framework.tensor(STRIDES.ravel().tolist())
    head.register_buffer("anchors", framework.tensor((levels / STRIDES).tolist()).to(dtype))
    if v7:
        head.register_buffer("anchor_grid", framework.tensor(levels.reshape(3, 1, 3, 1, 1, 2).tolist()).to(dtype))
    model = framework.nn.Module()
    model.model = framework.nn.Sequential(framework.nn.Identity(), head)
    return model, head


def pixels(head):
    return (head.anchors.numpy() * STRIDES).reshape(9, 2)


@pytest.mark.parametrize("half", [False, True])
def test_bad_anchors_are_mended(framework, half):
    model, head = detector(framework, half=half, v7=True)
    dtype = head.anchors.dtype
    check_anchors(dataset(THIN), SimpleNamespace(module=model), thr=4.0, imgsz=640)
    assert anchorfit.score(THIN, DEFAULTS).bpr < 0.9
    assert anchorfit.score(THIN, pixels(head)).bpr > 0.98
    assert head.anchors.dtype == dtype
    assert head.anchor_grid.numpy().reshape(9, 2) == pytest.approx(pixels(head), rel=2e-3)


@pytest.mark.parametrize("wh", [cloud(600, centre=4, spread=0.6), cloud(3)], ids=["good anchors", "too few boxes"])
def test_otherwise_they_stay(framework, wh):
    model, head = detector(framework)
    check_anchors(dataset(wh), model)
    assert (pixels(head) == DEFAULTS).all()


@pytest.mark.parametrize("centre", np.arange(1.4, 4, 0.2))
def test_the_drop_in_and_the_command_agree(cli, capsys, centre):
    wh = cloud(400, centre=centre, spread=0.4).round()
    write_yolo("d", images_of(wh))
    cli("fit", "d", "out=out")
    rows, metrics = written()
    model, head = detector(ARRAYS)
    check_anchors(dataset(wh), model)
    assert capsys.readouterr().out.startswith(f"anchorfit: {metrics['verdict']}")
    expected = np.reshape(rows, (9, 2)) if metrics["verdict"] == "replace" else DEFAULTS
    assert anchorfit.score(wh, pixels(head)).fitness == pytest.approx(anchorfit.score(wh, expected).fitness, abs=0.01)


@pytest.mark.parametrize(("preset", "verdict"), [("yolov5", "replace"), ("yolov7-tiny", "keep")])
def test_a_model_is_judged_under_its_own_trainers_augmentation(cli, capsys, preset, verdict):
    """These two have the same anchors, but YOLOv7 enlarges boxes more."""
    wh = cloud(600, centre=3.1, spread=0.2).round()
    write_yolo("d", images_of(wh))
    assert f"Verdict   {verdict}" in cli("check", "d", f"model={preset}")[1]
    model, _ = detector(ARRAYS)
    if preset.startswith("yolov7"):
        model.traced = False
    check_anchors(dataset(wh), model)
    assert capsys.readouterr().out.startswith(f"anchorfit: {verdict}")


def test_placeholders_are_replaced(framework):
    model, head = detector(framework, np.tile(np.arange(6), 3))
    check_anchors(dataset(THIN), model)
    assert anchorfit.score(THIN, pixels(head)).bpr > 0.98


@pytest.mark.parametrize("wh", [THIN, cloud(600, centre=4, spread=0.6), cloud(3)], ids=["replace", "keep", "too few"])
def test_the_models_yaml_tells_the_truth_afterwards(framework, wh):
    model, head = detector(framework)
    model.yaml = {"nc": 1, "anchors": [[1, 2] * 3] * 3}
    check_anchors(dataset(wh), model, gen=20)
    assert np.reshape(model.yaml["anchors"], (9, 2)) == pytest.approx(pixels(head), abs=1e-4)
    assert {type(value) for row in model.yaml["anchors"] for value in row} == {float}


def test_the_settings_of_fit_are_keywords(cli):
    wh = THIN.round().clip(2)
    write_yolo("d", images_of(wh) + images_of(cloud(300), "other"))
    cli("fit", "d", "objective=ratio", "gen=5", "seed=3", "classes=[thing]", "out=out")
    model, head = detector(ARRAYS)
    check_anchors("d/data.yaml", model, objective="ratio", gen=5, seed=3, classes=["thing"], k=9)
    assert pixels(head) == pytest.approx(np.reshape(written()[0], (9, 2)))
    model, head = detector(ARRAYS)
    check_anchors(dataset(cloud(600, centre=4, spread=0.6)), model, min_gain=0.001, gen=20)
    assert (pixels(head) != DEFAULTS).any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gens": 5}, "did you mean gen"),
        ({"objective": "best"}, "choose from"),
        ({"k": 12}, "the head is built"),
        ({"out": "out"}, "writes and logs nothing"),
        ({"classes": ["cat"]}, "needs the path"),
    ],
)
def test_a_wrong_keyword_is_an_error(settings, message):
    with pytest.raises(anchorfit.InputError, match=message):
        check_anchors(dataset(THIN), detector(ARRAYS)[0], **settings)


@pytest.mark.parametrize("from_train_py", [True, False])
def test_the_printed_command_writes_the_tailored_model(cli, capsys, from_train_py):
    wh = cloud(600, centre=1.8, spread=0.3)
    write_yolo("my data", images_of(wh))
    put("my model.yaml", PAN_YAML)
    loaded, (model, _) = dataset(wh), detector(ARRAYS)
    if from_train_py:
        opt = SimpleNamespace(data="my data/data.yaml", cfg="my model.yaml", weights="")  # noqa: F841
    else:
        loaded.path, model.yaml_file = "my data/images/train", "my model.yaml"
    check_anchors(loaded, model, gen=20, min_gain=None, tile=[640, 640])
    name, *words = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert (name, cli(*words, "out=out")[0], Path("out/tailored.yaml").is_file()) == ("anchorfit", 0, True)


def test_order_is_judged_in_pixels(framework):
    close = np.reshape([25, 97, 95, 33, 35, 95, 45, 90, 86, 52, 58, 82, 73, 68, 52, 135, 106, 81], (9, 2))
    for given, expected in ((close, close), (DEFAULTS.reshape(3, 6)[::-1], DEFAULTS)):
        _, head = detector(framework, given)
        check_anchor_order(head)
        assert (pixels(head) == expected).all()


def test_the_global_random_state_is_left_alone(framework):
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    check_anchors(dataset(THIN), detector(framework)[0])
    assert (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]) == before


def test_kmean_anchors_takes_a_path_or_a_dataset(capsys):
    wh = cloud(300).clip(max=300).round()
    write_yolo("d", images_of(wh))
    from_path = kmean_anchors("d/data.yaml", n=6, verbose=False)
    assert (from_path.shape, from_path.dtype, capsys.readouterr().out) == ((6, 2), np.float32, "")
    assert kmean_anchors(dataset(wh), 6) == pytest.approx(from_path, rel=0.02)
    assert "fitness" in capsys.readouterr().out


@pytest.mark.oneflow
def test_the_oneflow_backend_agrees_with_numpy(cli):
    wh = cloud(300_000)
    on_oneflow = anchorfit.score(wh, DEFAULTS, backend="oneflow")
    assert astuple(on_oneflow) == pytest.approx(astuple(anchorfit.score(wh, DEFAULTS)), abs=1e-5)
    for backend in ("numpy", "oneflow"):
        assert cli("fit", f"backend={backend}", f"out={backend}")[0] == 0
    assert written("oneflow")[1] == pytest.approx(written("numpy")[1], abs=1e-5)
