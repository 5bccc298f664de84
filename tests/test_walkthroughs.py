"""docs/walkthroughs.md, followed as it is written, on synthetic datasets."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from anchorfit.detectors.table import built_detector, load_detector
from label_files import picture, write_coco
from model_texts import MODEL_CFG
from peer import yolov5_file
from support import ROOT, cloud, put, written
from trainers import BRIEFLY, printed_command, run_yolov5, save_checkpoint, write_pictures

pytestmark = pytest.mark.yolov5
PAGE = (ROOT / "docs/walkthroughs.md").read_text("utf-8")
YOLOV5_CASES = {
    "When YOLOv5's anchors will do": (cloud(120, centre=4.2, spread=0.7), "models/yolov5n.yaml"),
    "When YOLOv5 needs new anchors": (
        np.vstack([cloud(90, centre=4.6), cloud(30, centre=2.8, spread=0.05).clip(max=18) * [34, 1]]),
        "anchors/yolov5n.yaml",
    ),
    "When other levels suit the boxes": (cloud(120, centre=1.8, spread=0.1), "anchors/tailored.yaml"),
}
"""By heading: the boxes that lead there, and the model file that is then trained."""
DARKNET_CASES = {
    "When darknet's anchors will do": (cloud(120, centre=4).clip(max=300), "cfg/yolo-obj.cfg"),
    "When darknet needs new anchors": (
        cloud(120, centre=4.2, spread=0.1).clip(max=80) * [5, 1],
        "anchors/yolo-obj.cfg",
    ),
}
SQUARES, LINES = cloud(120, centre=3.7, spread=0.05).clip(32, 60), cloud(120, centre=3.7, spread=0.1) * [5, 0.4]
TORCHVISION_KEEP, TORCHVISION_REPLACE = "When torchvision's anchors will do", "When torchvision needs new anchors"
ONE_CALL, TRAINING = "The same in one call", "Training the torchvision model"


def block(heading, language):
    """The one block in that language directly under a heading, with the reader's folder taken to be this one."""
    section = re.search(rf"(?ms)^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", PAGE)[1]
    (text,) = re.findall(rf"(?s)```{language}\n(.*?)```", section)
    return re.sub(r"/home/you/\w+", Path.cwd().as_posix(), text)


def summary_of(cli, trainer, case):
    """Runs the trainer's command, whose summary must have the lines that the page shows for the case."""
    program, *words = shlex.split(block(trainer, "sh"))
    status, summary, errors = cli(*words)
    assert (program, status) == ("anchorfit", 0), errors
    printed = iter(summary.splitlines())
    for shown in block(case, "text").splitlines():
        pattern = ".+".join(map(re.escape, shown.split("...")))
        assert any(re.fullmatch(pattern, line) for line in printed), f"{shown}\nis not in its place in\n{summary}"
    return summary


def test_every_block_of_the_page_is_followed():
    sections = re.findall(r"(?ms)^#+ (.*?)\n(.*?)(?=^#+ |\Z)", PAGE)
    found = {(heading, language) for heading, text in sections for language in re.findall(r"```(\w+)", text)}
    followed = {
        "sh": ["YOLOv5", "darknet", "torchvision"],
        "text": [*YOLOV5_CASES, *DARKNET_CASES, TORCHVISION_KEEP, TORCHVISION_REPLACE],
        "python": ["torchvision", ONE_CALL, TRAINING],
    }
    assert found == {(heading, language) for language, headings in followed.items() for heading in headings}


@pytest.mark.parametrize("case", YOLOV5_CASES)
def test_yolov5_trains_with_the_advised_anchors(cli, case):
    import torch

    wh, model_file = YOLOV5_CASES[case]
    write_pictures("dataset", wh, side=640, count=2)
    save_checkpoint(put("models/yolov5n.yaml", yolov5_file("models/yolov5n.yaml").read_bytes()), "yolov5n.pt")
    summary_of(cli, "YOLOv5", case)
    run_yolov5(*printed_command(block(case, "text")), *BRIEFLY)
    head = torch.load("trained/exp/weights/last.pt", weights_only=False)["model"].float().model[-1]
    trained = (head.anchors * head.stride.view(-1, 1, 1)).flatten(1).numpy()
    assert trained == pytest.approx(np.array(yaml.safe_load(Path(model_file).read_text())["anchors"]), rel=2e-3)


@pytest.mark.parametrize("case", DARKNET_CASES)
def test_darknets_command_names_a_cfg_with_the_advised_anchors(cli, case):
    import cv2

    wh, model_file = DARKNET_CASES[case]
    write_pictures("drawn", wh, side=416, count=2)
    for kind in ("images", "labels"):
        shutil.copytree(f"drawn/{kind}/train", "data/obj", dirs_exist_ok=True)
    put("data/train.txt", "data/obj/0.png\ndata/obj/1.png\n")
    put("data/obj.names", "box\nother\n")
    put("data/obj.data", "classes = 2\ntrain = data/train.txt\nnames = data/obj.names\n")
    put("cfg/yolo-obj.cfg", MODEL_CFG)
    summary_of(cli, "darknet", case)
    *_, description, cfg = shlex.split(block(case, "text").splitlines()[-1])
    assert Path(description).samefile("data/obj.data")
    assert Path(cfg).samefile(model_file)

    # With all weights 0, each predicted box has exactly its anchor's size.
    put("zero.weights", np.array([0, 2, 0, 0, 0], np.int32).tobytes() + bytes(10**6))
    net = cv2.dnn.readNetFromDarknet(cfg, "zero.weights")
    net.setInput(np.zeros((1, 3, 320, 416), np.float32))
    outputs = sorted(net.forward(net.getUnconnectedOutLayersNames()), key=len, reverse=True)
    decoded = np.vstack([output[:3, 2:4] * [416, 320] for output in outputs])
    rows, metrics = written("anchors")
    advised = rows if metrics["verdict"] == "replace" else load_detector("cfg/yolo-obj.cfg").current.wh
    assert decoded == pytest.approx(np.reshape(advised, (6, 2)), rel=1e-4)


def write_strips(wh):
    """Two images that torchvision does not enlarge, so that a training step is quick."""
    size, rng, images = (1333, 64), np.random.default_rng(0), []
    for number, own in enumerate(np.array_split(wh, 2)):
        low = rng.random(own.shape) * (size - own)
        images.append((size, [("box", *corners) for corners in np.hstack([low, low + own]).tolist()]))
        picture(f"dataset/images/{number}.jpg", size)
    write_coco("dataset", images)


@pytest.fixture
def script(monkeypatch):
    """The names in the reader's script once it has built its model. An untrained backbone stands for the download."""
    from torchvision.models import WeightsEnum, resnet50

    monkeypatch.setattr(WeightsEnum, "get_state_dict", lambda *_, **__: resnet50(zero_init_residual=True).state_dict())
    names = {}
    exec(block("torchvision", "python"), names)
    return names


def assert_trains(script):
    import torch

    weight = script["model"].head.regression_head.bbox_reg.weight
    before = weight.detach().clone()
    exec(block(TRAINING, "python"), script)
    assert torch.isfinite(script["loss"])
    assert not torch.equal(weight, before)


def anchors_of(model):
    return built_detector(model)[0].current


def test_torchvision_keeps_anchors_that_will_do(cli, script):
    write_strips(SQUARES)
    summary_of(cli, "torchvision", TORCHVISION_KEEP)
    exec(block(ONE_CALL, "python"), script)
    assert anchors_of(script["model"]) == load_detector("torchvision-retinanet").current


@pytest.mark.parametrize("way", ["pasted", "one call"])
def test_torchvision_trains_with_the_fitted_anchors(cli, script, way):
    write_strips(LINES)
    summary_of(cli, "torchvision", TORCHVISION_REPLACE)
    exec(Path("anchors/exports/anchors.py").read_text() if way == "pasted" else block(ONE_CALL, "python"), script)
    fitted = yaml.safe_load(Path("anchors/anchors.yaml").read_text())
    assert anchors_of(script["model"]) == load_detector("torchvision-retinanet", anchors=fitted).current
    assert_trains(script)
