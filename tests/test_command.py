import sys
from dataclasses import asdict
from pathlib import Path

import lxml.html
import numpy as np
import pytest

import anchorfit
from label_files import images_of, write_coco, write_yolo
from model_texts import MODEL_CFG, MODEL_YAML
from processes import shell
from support import SHARED, cloud, needs_shared, put, table, written


def test_the_sample(cli):
    status, out, err = cli("fit", "ceiling=true")
    [folder] = Path("runs").iterdir()
    rows, metrics = written(folder)
    assert (status, err, np.shape(rows), metrics["verdict"]) == (0, "", (3, 6), "replace")
    assert metrics["current_bpr"] < 0.98 < metrics["bpr"]
    assert metrics["ceiling"] >= metrics["fitness"]
    for text in ("synthetic sample", "fitted, on val", "--noautoanchor", "best possible", str(folder)):
        assert text in out


@pytest.mark.parametrize("model", ["yolov5", "yolov3"])
def test_metrics_are_those_of_the_anchors_as_written_on_all_valid_boxes(cli, model):
    write_coco("d", images_of(np.vstack([cloud(300), np.full((9, 2), 1.0)])))
    cli("fit", "d", "out=out", f"model={model}", "img_size=320", "thr=3")
    rows, metrics = written()
    expected = anchorfit.score(anchorfit.read("d").resized(320), np.reshape(rows, (9, 2)), 3)
    assert {key: metrics[key] for key in asdict(expected)} == pytest.approx(asdict(expected))
    assert metrics["boxes"] == 309
    assert len(table("out/unmatched.csv")) == metrics["unmatched"] == round(309 * (1 - metrics["recall"]))
    assert (metrics["unmatched"] >= 9) == (model == "yolov5")  # darknet gives every box to its best anchor
    assert all(type(value) is int for row in rows for value in row) == (model == "yolov3")


def test_the_api_and_the_command_agree(cli):
    write_coco("d", images_of(cloud(300)))
    cli("fit", "d", "out=out", "objective=ratio", "seed=3")
    assert anchorfit.fit(anchorfit.read("d").resized(), seed=3).anchors.reshape(3, 6).tolist() == written()[0]


def test_check(cli):
    write_coco("good", images_of(cloud(300, centre=4)))
    write_coco("bad", images_of(cloud(300, centre=2) * [9, 0.5]))
    assert cli("check", "good")[0] == 0
    status, out, _ = cli("check", "bad")
    assert status == 1
    assert "labels.json, id " in out
    assert sorted(path.name for path in Path().iterdir()) == ["bad", "good"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit gne=5", "unknown key gne: did you mean gen?"),
        ("fit +extra=5", "unknown key extra"),
        ("fit k=0", "k=0"),
        ("fit k=2.5", "whole number"),
        ("fit thr=1", "above 1"),
        ("fit thr=nan", "above 1"),
        ("fit gen=null", "gen=null"),
        ("fit img_size=640x480", "[640,384]"),
        ("fit k=6,9", "add -m"),
        ("fit -m k=0,6", "k=0"),
        ("fit k=[6", "cannot read k=[6"),
        ("fit k=${nothing}", "nothing"),
        ("fit --img 640", "key=value"),
        ("fit nowhere", "nowhere does not exist"),
        ("fit a b", "cannot both be DATA"),
        ("fit model=yolov8n", "anchor-free"),
        ("fit model=v5", "the presets are"),
        ("fit -m sweep=gird", "gird"),
        ("fit -m k=6,9 hydra/launcher=slurm", "slurm"),
        ("fit img_size=1", "reaches 2 px"),
        ("check -m k=6,9", "one verdict"),
        ("fti", "not a command"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(cli, words, message):
    status, out, err = cli(*words.split())
    assert (status, out, err.count("\n"), list(Path().iterdir())) == (2, "", 1, [])
    assert message in err


@pytest.mark.parametrize("name", ["数据/a", "my data (1)", "k=3", "a${b}", "it's, ok", "2017"])
def test_any_path_serves(cli, name):
    write_coco(name, images_of(cloud(40)))
    put(f"{name}/m.cfg", MODEL_CFG)
    assert cli("fit", name, f"model={name}/m.cfg", f"out={name} out")[0] == 0
    assert written(f"{name} out")[1]["boxes"] == 40
    assert cli("fit", "-m", name, "gen=0,1")[0] == 0
    assert cli("fit", f"data={name}")[0] == 0


def test_outputs_in_a_dataset_are_not_read_as_labels(cli):
    write_yolo("d", images_of(cloud(60)))
    for out in ("d/anchors", "d/again"):
        assert cli("fit", "d", f"out={out}")[0] == 0
    assert written("d/anchors") == written("d/again")


def test_a_mostly_rejected_dataset_is_said_first(cli):
    write_coco("d", images_of(np.vstack([cloud(20), np.zeros((30, 2))])))
    assert cli("fit", "d")[1].startswith("Warning: most of the dataset was rejected (30 of 50)")


def test_names_stay_text(cli):
    names = ["<script>alert(1)</script>", "=HYPERLINK(1)", "a\x1b[2J\nanchors: 3"]
    images = [image for name in names for image in images_of([[300, 3]] * 40 + [[0, 0]], name)]
    write_coco("d", images + images_of(cloud(3000)))
    _, out, _ = cli("fit", "d", "out=out")
    page = lxml.html.parse("out/report.html")
    assert not page.xpath("//script | //@src | //a[contains(@href, ':')]")
    assert names[0] in page.xpath("//td/text()")
    assert ("Replace the anchors" in page.xpath("string(//header)"), len(page.xpath("//svg"))) == (True, 5)
    for file in ("rejected.csv", "classes.csv"):
        assert "'=HYPERLINK(1)" in [row["class"] for row in table(f"out/{file}")]
    assert "\x1b" not in out
    assert len(written()[0]) == 3


def test_new_anchors_pass_the_check(cli):
    write_coco("d", images_of(cloud(600, centre=2.7, spread=0.3)))
    Path("m.yaml").write_text(MODEL_YAML)
    assert "too coarse" in cli("fit", "d", "model=m.yaml", "min_gain=1", "out=out")[1]
    assert "out of reach on purpose" in Path("out/anchors.yaml").read_text()
    assert cli("check", "d", "model=out/m.yaml")[0] == 0


@pytest.mark.parametrize(
    ("code", "unloaded"),
    [
        ("from anchorfit.cli.main import main; sys.argv[1:] = ['--help']; main()", "numba mlflow numpy hydra"),
        (
            "from anchorfit.cli.main import main; sys.argv[1:] = ['check', 'model=yolov5', 'k=9']; assert main() == 1",
            "matplotlib jinja2 hydra PIL lxml ruamel anchorfit.detectors.torchvision",
        ),
        ("import anchorfit.autoanchor", "hydra mlflow dvc yaml lxml PIL msgspec torch"),
        ("from anchorfit import *", "hydra mlflow dvc numba"),
    ],
)
def test_imports_stay_light(code, unloaded):
    # Numba itself looks for yaml, so what counts is that the import works without these.
    blocked = f"import sys; sys.modules.update(dict.fromkeys({unloaded.split()}))"
    assert shell(sys.executable, "-c", f"{blocked}; {code}; print('done')").endswith("done\n")


@pytest.mark.parametrize("model", ["yolov5", "yolov4", "torchvision-retinanet"])
def test_cached_kernels_run_without_numbas_compiler(model):
    words = ["fit", f"model={model}", "gen=5", f"ceiling={str(model == 'yolov5').lower()}", "tracking=none"]
    shell("anchorfit", *words, "out=first")
    code = "from anchorfit.cli.main import main; assert main() == 0; assert 'numba.np.polynomial' not in sys.modules"
    shell(sys.executable, "-c", f"import sys; {code}", *words, "out=second")
    assert Path("first/metrics.json").read_bytes() == Path("second/metrics.json").read_bytes()


def test_oneflow_without_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "oneflow", None)
    status, _, err = cli("fit", "backend=oneflow")
    assert (status, "'.[oneflow]'" in err) == (2, True)


@needs_shared
@pytest.mark.parametrize(
    ("name", "boxes"), [("voc_bccd", 2804), ("coco_roboflow_chess", 2107), ("yolo_roboflow_colony", 1040)]
)
def test_real_datasets(cli, name, boxes):
    assert cli("fit", SHARED / "labels" / name, "out=out")[0] == 0
    metrics = written()[1]
    assert metrics["boxes"] == boxes
    assert min(metrics["bpr"], metrics["val_bpr"]) > 0.98
