"""darknet's models are judged by darknet's rule."""

from pathlib import Path

import numpy as np
import pytest

from anchorfit.detectors.table import load_detector
from label_files import images_of, write_coco
from model_texts import MODEL_CFG
from support import SHARED, cloud, needs_shared, put, written

TINY_CFG = MODEL_CFG.replace("0,1,2", "1,2,3")


@pytest.mark.parametrize("model", ["m.cfg", "yolov4-tiny"])
def test_boxes_of_an_anchor_in_no_mask_are_not_trained(cli, model):
    put("m.cfg", TINY_CFG)
    write_coco("d", images_of(np.vstack([cloud(240, centre=2.8, spread=0.1), cloud(160, centre=4.6, spread=0.3)])))
    _, out, _ = cli("fit", "d", f"model={model}", "out=out")
    rows, metrics = written()
    assert (metrics["verdict"], metrics["current_bpr"], metrics["recall"]) == ("replace", 1, 1)
    assert metrics["current_recall"] == pytest.approx(0.4, abs=0.02)
    assert (rows[0][4:], "no mask names anchor 0" in out) == (rows[1][:2], True)
    assert np.loadtxt("out/exports/decoder.txt", delimiter=",").tolist() == rows[0] + rows[1]
    for row in rows:
        assert ", ".join(f"{w},{h}" for w, h in np.reshape(row, (3, 2))) in out


def test_an_unmasked_anchor_after_the_others_wins_no_box(cli):
    put("m.cfg", MODEL_CFG.replace("3,4,5", "3,4"))
    write_coco("d", images_of(np.vstack([cloud(400, centre=4.5, spread=0.3), [[2, 2]] * 3])))
    cli("fit", "d", "model=m.cfg", "out=out")
    assert written()[1]["recall"] == 1
    assert load_detector("out/m.cfg").levels == load_detector("m.cfg").levels


def test_the_smallest_anchors_go_to_the_finest_level_whatever_the_masks(cli):
    put("m.cfg", MODEL_CFG.replace("3,4,5", "x").replace("0,1,2", "3,4,5").replace("mask = x", "mask = 0,1,2"))
    cli("fit", "model=m.cfg", "out=out")
    assert not load_detector("out/m.cfg").current.run_backwards


def test_shared_anchors_are_pointed_out(cli):
    put("m.cfg", MODEL_CFG.replace("0,1,2", "0,1,2,3,4"))
    assert "the masks share anchors 3 and 4" in cli("fit", "model=m.cfg", "out=out")[1]
    assert [len(row) for row in written()[0]] == [10, 6]


def test_there_is_no_ratio_test(cli):
    write_coco("d", images_of(np.vstack([cloud(360, centre=4.5), [[3, 3]] * 40])))
    cli("fit", "d", "model=yolov2-voc", "out=out")
    metrics = written()[1]
    assert metrics["current_bpr"] < 0.9
    assert (metrics["verdict"], metrics["current_recall"], metrics["current_positives"]) == ("keep", 1, 1)


def test_iou_thresh_gives_more_slots(cli):
    put("m.cfg", MODEL_CFG.replace("num=6", "num=6\niou_thresh=0.213"))
    write_coco("d", images_of([[30, 40]] * 10))
    cli("fit", "d", "model=m.cfg", "resize=none", "out=out")
    assert written()[1]["current_positives"] == 2  # IoU 0.52 with 23x27 and 0.56 with 37x58, and 0.18 with 81x82


@pytest.mark.parametrize(("line", "unreachable", "verdict"), [("new_coords=1", 20, "replace"), ("", 0, "keep")])
def test_new_coords_caps_a_side_at_four_anchors(cli, line, unreachable, verdict):
    put("m.cfg", MODEL_CFG.replace("num=6", f"num=6\n{line}"))
    write_coco("d", images_of(np.vstack([cloud(380, centre=4, spread=0.5), [[500, 6]] * 20])))
    cli("fit", "d", "model=m.cfg", "resize=none", "out=out")
    metrics = written()[1]
    assert (metrics["current_unreachable"], metrics["unreachable"], metrics["verdict"]) == (unreachable, 0, verdict)


@needs_shared
def test_cocos_own_anchors_suit_coco(cli):
    labels = SHARED / "labels"
    assert cli("check", labels / "coco_val2014_100", f"model={labels}/darknet_cfgs/cfg/yolov2.cfg")[0] == 0


@needs_shared
def test_the_command_names_the_data_and_the_copy(cli):
    folder = SHARED / "wild/made/shared-masks"
    _, out, _ = cli("fit", folder / "obj.data", f"model={folder}/net.cfg", "out=out")
    assert "share anchors 1, 2" in out
    model = Path("out").absolute() if written()[1]["verdict"] == "replace" else folder
    assert f"darknet detector train {folder}/obj.data {model}/net.cfg" in out
