"""Starting from a checkpoint, an ONNX export, a hyperparameter file, or anchors given outright."""

import shlex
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
from anchorfit.runner.config import project_settings
from label_files import images_of, write_yolo
from model_texts import MODEL_CFG, PAN_YAML
from support import DEFAULTS, SHARED, cloud, needs_shared, put, written
from trained_models import LEARNED, STRIDES, Module, checkpoint, graph, model, options, records_of, zipped

THIN = cloud(400, centre=2.6, spread=0.3) * [9, 0.8]
SUITED = cloud(400, centre=4, spread=0.7)
HYP = "lr0: 0.01\nanchor_t: 2.91\nscale: 0.25\n"


def fit(cli, wh, *words):
    write_yolo("d", images_of(wh))
    status, out, err = cli("fit", "d", *words, "gen=20", "out=out")
    assert status == 0, err
    return out


def command_in(out):
    """The last that trains: the one for the model's own levels."""
    return shlex.split([line for line in out.splitlines() if "train.py" in line and "python" in line][-1])


def flag(words, name):
    return words[words.index(name) + 1] if name in words else None


def decoder(folder):
    numbers, *comments = Path(folder, "decoder.txt").read_text().splitlines()
    return np.array(numbers.split(","), float).reshape(3, -1, 2), " ".join(comments)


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
