import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import yaml

from anchorfit import InputError
from anchorfit.core.geometry import by_area
from anchorfit.detectors.model_files import load_head, patched
from support import (
    DEFAULTS,
    MODEL_CFG,
    MODEL_YAML,
    REGION_CFG,
    SHARED,
    cloud,
    images_of,
    needs_shared,
    put,
    write_coco,
    written,
)

ROWS = re.compile(r"(?s)anchors:.*?(?=backbone)")


def fresh(k, decimals=2):
    return by_area(cloud(k, seed=5).round(decimals))


def with_anchors(text):
    return str(put("m.yaml", ROWS.sub(f"anchors: {text}\n", MODEL_YAML)))


def without_numbers(source):
    return re.sub(rb"[\d.]+", b"", source)


def test_yaml_head():
    head = load_head(str(put("m.yaml", MODEL_YAML)))
    assert (head.strides, head.count, head.img_size, head.resize) == ((8, 16, 32), 9, (640, 640), "letterbox")
    assert (np.array(head.anchors) == DEFAULTS).all()


@pytest.mark.parametrize(
    "source",
    [
        MODEL_YAML.encode(),
        b"\xef\xbb\xbf" + MODEL_YAML.replace("\n", "\r\n").encode(),
        MODEL_YAML.encode("gbk"),
        yaml.safe_dump(yaml.safe_load(MODEL_YAML)).encode(),
    ],
    ids=["plain", "bom and crlf", "gbk", "block style"],
)
@pytest.mark.parametrize("k", [6, 9, 12])
def test_a_patch_changes_only_the_anchors(source, k):
    result = patched(load_head(str(put("m.yaml", source))), fresh(k), None)
    before, after = (yaml.safe_load(text.decode(errors="replace")) for text in (source, result))
    assert after == before | {"anchors": fresh(k).reshape(3, -1).tolist()}
    assert re.findall(rb"#.*\n", result) == re.findall(rb"#.*\n", source)
    assert k != 9 or without_numbers(result) == without_numbers(source)


def test_placeholders():
    head = load_head(with_anchors("4  # evolve"))
    assert (head.anchors, head.count) == (None, 12)
    assert yaml.safe_load(patched(head, fresh(12), None))["anchors"] == fresh(12).reshape(3, -1).tolist()


def test_a_head_that_lists_its_coarse_level_first():
    head = load_head(str(put("m.yaml", MODEL_YAML.replace("[2, -1, 5]", "[5, -1, 2]"))))
    assert (np.array(head.anchors) == DEFAULTS).all()
    assert yaml.safe_load(patched(head, fresh(9), None))["anchors"] == fresh(9).reshape(3, -1)[::-1].tolist()


def test_yolov7s_auxiliary_head():
    text = MODEL_YAML.replace("[2, -1, 5], 1, Detect", "[2, -1, 5, 2, 3, 4], 1, IAuxDetect")
    assert load_head(str(put("m.yaml", text))).strides == (8, 16, 32)


def test_order_is_judged_in_pixels():
    rows = [[25, 97, 95, 33, 35, 95], [45, 90, 86, 52, 58, 82], [73, 68, 52, 135, 106, 81]]
    assert np.reshape(load_head(with_anchors(rows)).anchors, (3, 6)).tolist() == rows


def test_grid_cells_are_recognised(cli):
    cells = (DEFAULTS.reshape(3, 6) / [[8], [16], [32]]).tolist()
    assert (np.array(load_head(with_anchors(cells)).anchors) == DEFAULTS).all()
    status, out, _ = cli("check", "model=m.yaml")
    assert status == 1
    assert "grid cells" in out
    assert not load_head(with_anchors([[2.5, 3.11], [4, 5], [7.25, 9]])).in_cells


def test_unknown_strides_are_asked_for():
    path = str(put("m.yaml", MODEL_YAML.replace("MP", "MyBlock")))
    with pytest.raises(InputError, match=r"layer 2 \(MyBlock\).*strides=\[8,16,32\]"):
        load_head(path)
    assert load_head(path, [4, 8, 16]).strides == (4, 8, 16)
    path = str(put("m.cfg", MODEL_CFG.replace("[upsample]", "[mystery]")))
    with pytest.raises(InputError, match=r"mystery.*strides="):
        load_head(path)
    assert load_head(path, [16, 32]).masks == ((0, 1, 2), (3, 4, 5))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.yaml", ROWS.sub("", MODEL_YAML), "anchor-free"),
        ("m.yaml", MODEL_YAML.replace(", 33,23", ""), "line 4: anchors must be"),
        ("m.yaml", MODEL_YAML.replace("[2, -1, 5]", "[2, 5]"), "3 rows of anchors for the 2 strides"),
        ("m.yaml", "train: images", "not a model file"),
        ("m.cfg", MODEL_CFG.replace("num=6", "num=9"), r"line \d+: num=9 needs 18"),
        ("m.cfg", MODEL_CFG.replace("344", "300", 1), "make them equal"),
        ("m.cfg", MODEL_CFG.replace("3,4,5", "3,4,9"), "mask names an anchor outside"),
        ("m.pt", "", "weights are never opened"),
    ],
)
def test_bad_model_files(name, text, message):
    with pytest.raises(InputError, match=message):
        load_head(str(put(name, text)))


def test_darknet_cfg():
    source = MODEL_CFG.replace("\n", "\r\n").encode()
    head = load_head(str(put("m.cfg", source)))
    assert (head.strides, head.img_size, head.resize, head.objective) == ((16, 32), (416, 320), "stretch", "iou")
    assert without_numbers(patched(head, fresh(6, 0), None)) == without_numbers(source)
    changed = set(patched(head, fresh(8, 0), None).split(b"\r\n")) - set(source.split(b"\r\n"))
    anchors = ", ".join(f"{w:.0f},{h:.0f}" for w, h in fresh(8, 0))
    assert changed == {b"mask = 4,5,6,7", b"mask = 0,1,2,3", b"num=8", b"filters=28", f"anchors = {anchors}".encode()}
    assert load_head(str(put("m.cfg", MODEL_CFG.replace("[net]", "[net]\nletter_box=1")))).resize == "letterbox"


def test_region_anchors_are_in_cells():
    head = load_head(str(put("m.cfg", REGION_CFG)))
    assert head.anchors == ((48, 64), (128, 168))
    result = patched(head, np.array([[16, 8], [32, 40], [64.01, 96]]), None).decode()
    assert "filters=21" in result
    assert "anchors = 0.5,0.25, 1,1.25, 2.0003125,3\n" in result


@needs_shared
@pytest.mark.parametrize("name", ["yolov2-voc", "yolov3", "yolov3-tiny", "yolov4", "yolov4-tiny"])
def test_stock_cfgs_agree_with_the_presets(name):
    head, stock = load_head(str(SHARED / f"labels/darknet_cfgs/cfg/{name}.cfg")), load_head(name)
    assert (head.strides, head.img_size, head.family) == (stock.strides, stock.img_size, stock.family)
    assert np.array(head.anchors) == pytest.approx(np.array(stock.anchors))
    assert without_numbers(patched(head, fresh(head.count, 0), None)) == without_numbers(head.source)


def test_every_export_reads_back(cli):
    put("m.yaml", MODEL_YAML)
    cli("fit", "model=m.yaml", "out=out")
    rows, _ = written()
    levels = np.reshape(rows, (3, 3, 2))
    assert yaml.safe_load(Path("out/m.yaml").read_text())["anchors"] == rows
    assert Path("m.yaml").read_text() == MODEL_YAML
    mmyolo = runpy.run_path("out/exports/mmyolo.py")["model"]["bbox_head"]["prior_generator"]
    assert (np.array(mmyolo["base_sizes"]).tolist(), mmyolo["strides"]) == (levels.tolist(), [8, 16, 32])
    mmdet = runpy.run_path("out/exports/mmdetection.py")["model"]["bbox_head"]["anchor_generator"]
    assert (np.array(mmdet["base_sizes"]).tolist(), mmdet["strides"]) == (levels[::-1].tolist(), [32, 16, 8])
    paddle = yaml.safe_load(Path("out/exports/paddledetection.yml").read_text())
    for block in ("YOLOv3Head", "Gt2YoloTarget"):
        assert np.array(paddle[block]["anchors"]) == pytest.approx(levels.reshape(9, 2), abs=1)
        assert paddle[block]["anchor_masks"] == [[6, 7, 8], [3, 4, 5], [0, 1, 2]]
    assert np.loadtxt("out/exports/keras_yolo3.txt", delimiter=",").tolist() == levels.ravel().tolist()


def test_a_k_that_the_model_cannot_take_leaves_no_stale_copy(cli):
    put("m.yaml", MODEL_YAML)
    cli("fit", "model=m.yaml", "out=out")
    status, out, _ = cli("fit", "model=m.yaml", "out=out", "k=5")
    assert (status, [len(row) for row in written()[0]]) == (0, [10])
    assert "takes k=3, 6, 9" in out
    assert not Path("out/m.yaml").exists()
    assert not list(Path("out/exports").iterdir())


def test_an_anchor_that_no_mask_names_is_not_fitted(cli):
    put("m.cfg", MODEL_CFG.replace("0,1,2", "1,2,3"))
    write_coco("d", images_of(cloud(400, centre=4.2, spread=0.6)))
    _, out, _ = cli("fit", "d", "model=m.cfg", "out=out")
    assert written()[0][0][:2] == [2, 2]
    assert int(re.search(r"it takes (\d+) box", out)[1]) < 4  # of 400; a fitted anchor would take dozens
    assert load_head("out/m.cfg").masks == ((1, 2, 3), (3, 4, 5))
