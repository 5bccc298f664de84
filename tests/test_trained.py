"""Starting from a checkpoint or an ONNX export."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from anchorfit import InputError
from anchorfit.core.settings import Settings
from anchorfit.detectors.table import load_detector
from anchorfit.dvc_project.workspace import load, save
from anchorfit.plan import load_plan
from fitting import HYP, SUITED, THIN, command_in, decoder, fit, flag
from model_texts import PAN_YAML
from support import DEFAULTS, SHARED, cloud, needs_shared, put, written
from trained_models import LEARNED, STRIDES, Module, checkpoint, graph, model, options, records_of, zipped


def onnx_file(*args, **keywords):
    return str(put("best.onnx", graph(*args, **keywords).SerializeToString()))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("protocol", [2, 4])
def test_the_head_counts_and_not_the_stale_yaml(dtype, protocol):
    detector = load_detector(zipped(records_of({"model": model(dtype=dtype)}, protocol)))
    assert (detector.strides, np.array(detector.current.rows).tolist()) == ((8, 16, 32), LEARNED.tolist())
    assert yaml.safe_load(detector.source) == yaml.safe_load(PAN_YAML) | {"anchors": LEARNED.reshape(3, 6).tolist()}


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: {"model": Module({"module": m})}], ids=["bare", "parallel"])
def test_a_model_may_be_saved_bare_or_wrapped(wrap):
    assert np.array_equal(load_detector(zipped(records_of(wrap(model())))).current.rows, LEARNED)


def test_anchors_are_taken_as_they_were_learned():
    """In a model file, the first would be turned round and the second taken for grid cells."""
    for pixels in (LEARNED[::-1], LEARNED / 16):
        detector = load_detector(checkpoint(model=model(pixels)))
        assert (np.array_equal(detector.current.rows, pixels), detector.in_cells) == (True, False)


def test_a_head_whose_inputs_start_with_the_coarsest(cli):
    config = yaml.safe_load(PAN_YAML.replace("[17, 20, 23]", "[23, 20, 17]"))
    checkpoint(model=model(LEARNED[::-1], STRIDES[::-1], yaml=config))
    fit(cli, THIN, "model=best.pt")
    assert np.array_equal(decoder("out/exports/current")[0], LEARNED)
    assert yaml.safe_load(Path("out/best.yaml").read_text())["anchors"] == written()[0][::-1]


def test_the_ema_comes_first_and_disagreements_are_said():
    detector = load_detector(checkpoint(model=model(LEARNED * 2), ema=model(grid=LEARNED[::-1])))
    assert np.array_equal(detector.current.rows, LEARNED)
    assert ["EMA" in detector.oddities[0], "anchor_grid" in detector.oddities[1]] == [True, True]
    assert load_detector(checkpoint(ema=model(grid=LEARNED))).oddities == ()


@needs_shared
def test_the_released_yolov5n_needs_no_torch():
    detector = load_detector(str(SHARED / "weights/yolov5n.pt"))
    assert (detector.current.wh.tolist(), detector.classes, detector.thr) == (DEFAULTS.tolist(), 80, 4)
    assert yaml.safe_load(detector.source)["width_multiple"] == 0.25


@pytest.mark.parametrize("opt", [{"imgsz": 300}, options(imgsz=320)])
def test_the_size_and_the_threshold_apply_unless_they_are_set(opt):
    checkpoint(model=model(hyp={"anchor_t": 3.0, "scale": 0.9}), opt=opt)
    put("hyp.yaml", HYP)
    plan = load_plan(Settings(model="best.pt"))
    assert (plan.settings.img_size, plan.settings.thr, plan.task.thr, plan.notes) == (320, 3, 3, ())
    assert load_plan(Settings(model="best.pt", hyp="hyp.yaml")).task.thr == 2.91
    plan = load_plan(Settings(model="best.pt", thr=4.0, img_size=640))
    assert (plan.training.img_size, plan.training.thr) == ((640, 640), 4)
    assert "anchor_t of 3 in best.pt is not used; thr=null" in plan.notes[0]


def test_what_is_not_stored_has_the_usual_value():
    plan = load_plan(Settings(model=checkpoint()))
    assert (plan.settings.img_size, plan.task.thr, "does not store its training size" in plan.notes[0]) == (
        640,
        4,
        True,
    )
    with pytest.raises(InputError, match="drop that key"):
        load_plan(Settings(model="best.pt", strides=[4, 8, 16]))


def test_fit_writes_the_model_and_fine_tunes_from_the_weights(cli):
    checkpoint("runs/best.pt")
    out = fit(cli, THIN, "model=runs/best.pt")
    rows, metrics = written()
    assert (metrics["verdict"], yaml.safe_load(Path("out/best.yaml").read_text())["anchors"]) == ("replace", rows)
    words = command_in(out)
    assert (flag(words, "--cfg"), flag(words, "--weights")) == (
        f"{Path.cwd()}/out/best.yaml",
        f"{Path.cwd()}/runs/best.pt",
    )
    assert "new anchors mean training again" in out
    (current, whose), (fitted, for_whom) = decoder("out/exports/current"), decoder("out/exports")
    assert (current.tolist(), fitted.reshape(3, 6).tolist()) == (LEARNED.tolist(), rows)
    assert "that best.pt was trained with" in whose
    assert "not those of its present weights" in for_whom


def test_on_keep_the_checkpoints_own_anchors_are_trained_on(cli):
    checkpoint()
    words = command_in(fit(cli, SUITED, "model=best.pt"))
    assert (written()[1]["verdict"], flag(words, "--cfg"), words[-1]) == ("keep", None, "--noautoanchor")


def test_a_checkpoint_is_tailored(cli):
    checkpoint()
    out = fit(cli, cloud(600, centre=1.8, spread=0.3), "model=best.pt")
    assert load_detector("out/tailored.yaml").strides[0] == 4
    assert f"--cfg {Path.cwd()}/out/tailored.yaml --weights {Path.cwd()}/best.pt" in out


@pytest.mark.parametrize(("v7", "stripped"), [(True, False), (True, True), (False, False)])
def test_only_yolov7_needs_its_checkpoint_stripped_first(cli, v7, stripped):
    own = model(traced=False) if v7 else model()
    checkpoint("last.pt", model=own, **({} if stripped else {"ema": own, "epoch": 7, "optimizer": {}}))
    words = command_in(fit(cli, THIN, "model=last.pt"))
    strips = v7 and not stripped
    assert ("&&" in words, "--img-size" in words) == (strips, v7)
    assert flag(words, "--weights") == f"{Path.cwd()}/{'out/last-stripped.pt' if strips else 'last.pt'}"


def test_a_detector_stays_small_plain_data():
    put("hyp.yaml", HYP)
    detector = load_detector(checkpoint(), hyp="hyp.yaml", anchors=DEFAULTS.tolist())
    save("model", detector)
    assert {load("model", type(detector))} == {detector}
    assert Path(".anchorfit/work/model").stat().st_size < 4000


@pytest.mark.parametrize("form", ["v5", "dynamic", "v7"])
def test_onnx(form):
    size = ("batch", 3, "height", "width") if form == "dynamic" else (1, 3, 64, 96)
    detector = load_detector(onnx_file(form, size=size))
    assert (detector.strides, np.array(detector.current.rows).tolist()) == ((8, 16, 32), LEARNED.tolist())
    assert (detector.img_size, detector.trainer.v7) == ((640, 640) if form == "dynamic" else (96, 64), form == "v7")


def test_fit_with_a_graph_asks_for_the_checkpoint(cli):
    out = fit(cli, THIN, f"model={onnx_file()}", "img_size=640")
    assert np.array_equal(decoder("out/exports/current")[0], LEARNED)
    assert (flag(command_in(out), "--cfg"), "cannot be trained" in out) == ("YOUR_MODEL.yaml", True)


def test_a_graph_without_anchors_says_where_they_are():
    with pytest.raises(InputError, match=r"holds no anchors.*in the checkpoint.*anchors=\["):
        load_detector(onnx_file("raw"))
    for junk in (b"", b"nc: 2\n", Path(onnx_file()).read_bytes()[:2000]):
        with pytest.raises(InputError, match="not an ONNX model"):
            load_detector(str(put("best.onnx", junk)))


def test_external_data_is_never_opened():
    import onnx

    onnx.save(graph("v7"), "weights.onnx", save_as_external_data=True, location="a.data")
    Path("a.data").unlink()
    assert np.array_equal(load_detector("weights.onnx").current.rows, LEARNED)
    onnx.save(graph("v5"), "anchors.onnx", save_as_external_data=True, location="b.data")
    with pytest.raises(InputError, match="separate file, which is never opened"):
        load_detector("anchors.onnx")


def test_without_the_extra_a_graph_asks_for_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(InputError, match=r"pip install '.\[onnx\]'"):
        load_detector(str(put("best.onnx", "")))


def test_a_checkpoint_imports_neither_onnx_nor_torch():
    code = "import sys; from anchorfit.detectors.table import load_detector as d; d('best.pt'); print(*sys.modules)"
    checkpoint()
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"onnx", "torch"} & set(loaded)
