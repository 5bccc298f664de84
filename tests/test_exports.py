"""What is handed to trainers: exports, and the command to train with."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import yaml

from anchorfit.detectors.table import load_detector
from label_files import images_of, write_coco, write_yolo
from model_texts import MODEL_CFG, MODEL_YAML, PAN_YAML
from support import cloud, put, written


def exported():
    return {path.name for path in Path("out/exports").iterdir()} - {"left-out.txt", "decoder.txt", "current"}


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("model=yolov5", {"mmyolo.py"}),
        ("model=yolov5-p2", set()),
        ("model=yolov5 resize=stretch", set()),
        ("model=yolov3", {"paddledetection.yml"}),
        ("model=yolov3 resize=letterbox", {"mmdetection.py", "keras_yolo3.txt"}),
        ("model=yolov3 resize=letterbox k=12", {"mmdetection.py"}),
        ("model=yolov3-tiny resize=letterbox", set()),
        ("model=yolov4-tiny resize=letterbox", {"keras_yolo3.txt"}),
        ("model=yolov2-voc", set()),
    ],
)
def test_an_export_is_written_only_where_its_target_trains_alike(cli, words, names):
    cli("fit", *words.split(), "img_size=512", "out=out")
    assert exported() == names
    left_out = {line.partition(":")[0] for line in Path("out/exports/left-out.txt").read_text().splitlines()}
    assert left_out == {"mmyolo.py", "mmdetection.py", "paddledetection.yml", "keras_yolo3.txt"} - names
    for name in (*names, "decoder.txt"):
        text = Path("out/exports", name).read_text()
        assert "512x512" in text
        assert "resize=" in text


@pytest.mark.parametrize(
    ("model", "names"),
    [("yolov5", {"mmyolo.py"}), ("yolov4-tiny", {"paddledetection.yml"}), ("yolov2-voc", set()), ("yolov5-p2", None)],
)
def test_the_current_anchors_are_exported_too_and_each_file_says_whose_they_are(cli, model, names):
    cli("fit", f"model={model}", "k=7", "gen=0", "out=out")
    found = {path.name: path.read_text() for path in Path("out/exports/current").glob("*")}
    if names is None:
        assert not found
        return
    assert found.keys() == names | {"left-out.txt", "decoder.txt"}
    assert all(f"the anchors of {model} before the fit" in found[name] for name in (*names, "decoder.txt"))
    listed = list(map(float, found["decoder.txt"].splitlines()[0].split(",")))
    assert listed == pytest.approx(np.ravel(load_detector(model).current.rows))


def test_mmyolo(cli):
    put("m.yaml", MODEL_YAML)
    cli("fit", "model=m.yaml", "k=12", "thr=3", "out=out")
    rows, _ = written()
    assert yaml.safe_load(Path("out/m.yaml").read_text())["anchors"] == rows
    head = runpy.run_path("out/exports/mmyolo.py")["model"]["bbox_head"]
    assert np.reshape(head["prior_generator"]["base_sizes"], (3, 8)).tolist() == rows
    assert (head["head_module"], head["prior_match_thr"]) == ({"num_base_priors": 4, "featmap_strides": [8, 16, 32]}, 3)


def test_mmdetection_and_keras(cli):
    cli("fit", "model=yolov3", "resize=letterbox", "out=out")
    rows, _ = written()
    head = runpy.run_path("out/exports/mmdetection.py")["model"]["bbox_head"]
    assert np.reshape(head["anchor_generator"]["base_sizes"], (3, 6)).tolist() == rows[::-1]
    assert head["anchor_generator"]["strides"] == head["featmap_strides"] == [32, 16, 8]
    first_line = Path("out/exports/keras_yolo3.txt").read_text().splitlines()[0]
    assert list(map(float, first_line.split(","))) == np.ravel(rows).tolist()


def test_paddledetection_keeps_the_masks(cli):
    cli("fit", "model=yolov4-tiny", "out=out")
    for block in yaml.safe_load(Path("out/exports/paddledetection.yml").read_text()).values():
        assert block["anchor_masks"] == [[3, 4, 5], [1, 2, 3]]
        assert np.array(block["anchors"])[block["anchor_masks"]].reshape(2, 6).tolist() == written()[0][::-1]


@pytest.mark.parametrize(
    ("head", "command"),
    [
        ("[17, 20, 23], 1, Detect, [nc, anchors]", "train.py --data {} --weights yolov5n.pt --img 640"),
        ("[17, 20, 23], 1, Segment, [nc, anchors, 32, 256]", "segment/train.py --data {} --weights yolov5n-seg.pt"),
        ("[17, 20, 23], 1, IDetect, [nc, anchors]", "train.py --data {} --weights '' --img-size 640 640"),
        ("[17, 20, 23, 17, 13, 9], 1, IAuxDetect, [nc, anchors]", "train_aux.py --data {} --weights ''"),
    ],
)
def test_the_command_suits_the_head(cli, head, command):
    put("m.yaml", PAN_YAML.replace("[17, 20, 23], 1, Detect, [nc, anchors]", head))
    _, out, _ = cli("fit", "model=m.yaml", "out=out")
    assert f"python {command.format(f'YOUR_DATA.yaml --cfg {Path.cwd()}/out/m.yaml')}" in out


def test_yolov5_trains_with_the_long_side_at_img(cli):
    write_coco("d", [((1080, 1920), [("a", 0, i, 96, 96 + i) for i in range(20)])])
    _, out, _ = cli("fit", "d", "img_size=[640,384]", "objective=ratio", "out=out")
    assert (written()[0][0][:2], "works at 640x640" in out) == ([32, 32], True)


def test_images_that_the_trainer_drops_and_another_class_count_are_said(cli):
    write_yolo("d", images_of(cloud(100)))
    put("d/labels/train/0.txt", "0 0.5 0.5 0.1 0.1 0.9\n")
    put("m.yaml", MODEL_YAML)
    put("m.cfg", MODEL_CFG)
    out = cli("check", "d", "model=m.yaml")[1]
    assert "will drop 1 image" in out
    assert "nc: 2, and the data has 1 class" in out
    assert "set classes=1 in each head, and filters=18" in cli("check", "d", "model=m.cfg")[1]
