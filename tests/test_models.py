import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from anchorfit import InputError
from anchorfit.core.geometry import by_area
from anchorfit.detectors.table import load_detector
from model_texts import MODEL_CFG, MODEL_YAML, PAN_YAML, REGION_CFG
from support import DEFAULTS, SHARED, cloud, needs_shared, put, written

ROWS = re.compile(r"(?s)anchors:.*?(?=backbone)")


def fresh(k, decimals=2):
    return by_area(cloud(k, seed=5).round(decimals))


def patched(detector, sizes):
    return detector.patched(detector.arrange(sizes[: detector.usable(len(sizes))], len(sizes)), None)


def masks(detector):
    return [level.mask for level in detector.levels]


def with_anchors(text):
    return str(put("m.yaml", ROWS.sub(f"anchors: {text}\n", MODEL_YAML)))


def without_numbers(source):
    return re.sub(rb"[\d.]+", b"", source)


def test_yaml_head():
    head = load_detector(str(put("m.yaml", MODEL_YAML)))
    assert (head.strides, head.count, head.img_size, head.resize) == ((8, 16, 32), 9, (640, 640), "letterbox")
    assert (head.current.wh == DEFAULTS).all()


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
    result = patched(load_detector(str(put("m.yaml", source))), fresh(k))
    before, after = (yaml.safe_load(text.decode(errors="replace")) for text in (source, result))
    assert after == before | {"anchors": fresh(k).reshape(3, -1).tolist()}
    assert re.findall(rb"#.*\n", result) == re.findall(rb"#.*\n", source)
    assert k != 9 or without_numbers(result) == without_numbers(source)


def test_placeholders():
    head = load_detector(with_anchors("4  # evolve"))
    assert (head.current, head.count) == (None, 12)
    assert yaml.safe_load(patched(head, fresh(12)))["anchors"] == fresh(12).reshape(3, -1).tolist()


def test_a_head_that_lists_its_coarse_level_first():
    head = load_detector(str(put("m.yaml", MODEL_YAML.replace("[2, -1, 5]", "[5, -1, 2]"))))
    assert (head.current.wh == DEFAULTS).all()
    assert yaml.safe_load(patched(head, fresh(9)))["anchors"] == fresh(9).reshape(3, -1)[::-1].tolist()


def test_yolov7s_auxiliary_head():
    text = MODEL_YAML.replace("[2, -1, 5], 1, Detect", "[2, -1, 5, 2, 3, 4], 1, IAuxDetect")
    assert load_detector(str(put("m.yaml", text))).strides == (8, 16, 32)


def test_order_is_judged_in_pixels():
    rows = [[25, 97, 95, 33, 35, 95], [45, 90, 86, 52, 58, 82], [73, 68, 52, 135, 106, 81]]
    assert load_detector(with_anchors(rows)).current.wh.reshape(3, 6).tolist() == rows


def test_grid_cells_are_recognised(cli):
    cells = (DEFAULTS.reshape(3, 6) / [[8], [16], [32]]).tolist()
    assert (load_detector(with_anchors(cells)).current.wh == DEFAULTS).all()
    status, out, _ = cli("check", "model=m.yaml")
    assert status == 1
    assert "grid cells" in out
    assert not load_detector(with_anchors([[2.5, 3.11], [4, 5], [7.25, 9]])).in_cells


def test_unknown_strides_are_asked_for():
    path = str(put("m.yaml", MODEL_YAML.replace("MP", "MyBlock")))
    with pytest.raises(InputError, match=r"layer 2 \(MyBlock\).*strides=\[8,16,32\]"):
        load_detector(path)
    assert load_detector(path, [4, 8, 16]).strides == (4, 8, 16)
    path = str(put("m.cfg", MODEL_CFG.replace("[upsample]", "[mystery]")))
    with pytest.raises(InputError, match=r"mystery.*strides="):
        load_detector(path)
    assert masks(load_detector(path, [16, 32])) == [(0, 1, 2), (3, 4, 5)]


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
        ("m.weights", "", "give its config"),
    ],
)
def test_bad_model_files(name, text, message):
    with pytest.raises(InputError, match=message):
        load_detector(str(put(name, text)))


def test_darknet_cfg():
    source = MODEL_CFG.replace("\n", "\r\n").encode()
    head = load_detector(str(put("m.cfg", source)))
    assert (head.strides, head.img_size, head.resize, head.objective) == ((16, 32), (416, 320), "stretch", "iou")
    assert without_numbers(patched(head, fresh(6, 0))) == without_numbers(source)
    changed = set(patched(head, fresh(8, 0)).split(b"\r\n")) - set(source.split(b"\r\n"))
    anchors = ", ".join(f"{w:.0f},{h:.0f}" for w, h in fresh(8, 0))
    assert changed == {b"mask = 4,5,6,7", b"mask = 0,1,2,3", b"num=8", b"filters=28", f"anchors = {anchors}".encode()}
    assert load_detector(str(put("m.cfg", MODEL_CFG.replace("[net]", "[net]\nletter_box=1")))).resize == "letterbox"


def test_region_anchors_are_in_cells():
    head = load_detector(str(put("m.cfg", REGION_CFG)))
    assert head.current.sizes == ((48, 64), (128, 168))
    result = patched(head, np.array([[16, 8], [32, 40], [64.01, 96]])).decode()
    assert "filters=21" in result
    assert "anchors = 0.5,0.25, 1,1.25, 2.0003125,3\n" in result


@needs_shared
@pytest.mark.parametrize("name", ["yolov2-voc", "yolov3", "yolov3-tiny", "yolov4", "yolov4-tiny"])
def test_stock_cfgs_agree_with_the_presets(name):
    head, stock = load_detector(str(SHARED / f"labels/darknet_cfgs/cfg/{name}.cfg")), load_detector(name)
    assert (head.levels, head.img_size, head.region) == (stock.levels, stock.img_size, stock.region)
    assert (head.matcher(4), replace(head.rules, iou_thresh=())) == (
        stock.matcher(4),
        replace(stock.rules, iou_thresh=()),
    )
    assert head.current.wh == pytest.approx(stock.current.wh)
    assert without_numbers(patched(head, fresh(head.count, 0))) == without_numbers(head.source)


def test_a_k_that_the_model_cannot_take_leaves_no_stale_copy(cli):
    put("m.yaml", MODEL_YAML)
    cli("fit", "model=m.yaml", "out=out")
    status, out, _ = cli("fit", "model=m.yaml", "out=out", "k=5")
    assert (status, [len(row) for row in written()[0]]) == (0, [10])
    assert "takes k=3, 6, 9" in out
    assert not Path("out/m.yaml").exists()
    assert [path.name for path in Path("out/exports").iterdir()] == ["current"]


@pytest.mark.parametrize("sides", [np.arange(4.5, 31, 1.5), np.arange(18) / 4 + 2], ids=["halves", "quarters"])
def test_small_fitted_anchors_are_not_taken_for_cells(sides):
    assert not load_detector(with_anchors(sides.reshape(3, 6).tolist())).in_cells


def test_cells_without_a_side_under_2_are_recognised():
    p6 = np.reshape([19, 27, 44, 40, 38, 94, 96, 68, 86, 152, 180, 137, 140, 301, 303, 264, 238, 542], (3, 6))
    assert load_detector(with_anchors((p6 / [[8], [16], [32]]).tolist())).in_cells


@pytest.mark.parametrize(
    "blocks",
    [
        {"C3": "MyCSP"},
        {"nn.Upsample": "MyUpsampler"},
        {"SPPF": "MyPool", "C3": "MyCSP"},
        {"Conv, [512, 3, 2]": "MyDown, [512, 2]", "Conv, [1024, 3, 2]": "MyDown, [1024, 2]"},
        {"Conv, [64, 6, 2, 2]": "StemBlock, [64, 3, 2]", "Conv, [128, 3, 2]": "Conv, [128, 3, 1]"},
        {"Conv, [64, 6, 2, 2]": "Stem, [64]", "Conv, [128, 3, 2]": "Conv, [128, 3, 1]"},
    ],
)
def test_concats_settle_the_strides_of_a_fork(blocks):
    text = PAN_YAML
    for stock, own in blocks.items():
        text = text.replace(stock, own)
    assert load_detector(str(put("m.yaml", text))).strides == (8, 16, 32)


def test_as_many_strides_are_suggested_and_accepted_as_the_head_has_inputs():
    text = re.sub(r"(?s)anchors:.*?backbone", "anchors: 3\nbackbone", PAN_YAML).replace("Conv, [64, 6, 2, 2]", "My, []")
    text = text.replace("  - [[17, 20, 23]", "  - [-1, 1, Conv, [1024, 3, 2]]\n  - [[17, 20, 23, 24]")
    path = str(put("m.yaml", text))
    for strides in (None, [8, 16, 32], [8, 16, 32, 128], [64, 32, 16, 8]):
        with pytest.raises(InputError, match=r"4 inputs.*strides=\[8,16,32,64\]"):
            load_detector(path, strides)
    assert load_detector(path, [4, 8, 16, 32]).count == 12
