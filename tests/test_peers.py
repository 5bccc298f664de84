"""Against the real YOLOv5 and OpenCV."""

import inspect
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import anchorfit
from anchorfit import autoanchor
from anchorfit.core.anchors import Anchors
from anchorfit.core.input_boxes import in_input
from anchorfit.detectors.table import load_detector
from anchorfit.evaluate.slots import slots_of
from anchorfit.matching.ratio import RatioMatcher
from label_files import images_of, write_yolo
from model_texts import MODEL_CFG, REGION_CFG
from peer import build_targets, peer_anchors, yolov5, yolov5_file
from support import cloud, put, rows_of, splits_of, written

pytestmark = pytest.mark.yolov5
THIN = cloud(160, centre=2.2, spread=0.5).clip(max=60) * [9, 0.5]


def build(path):
    model = yolov5("models.yolo").Model(str(path))
    model.hyp = yaml.safe_load(yolov5_file("data/hyps/hyp.scratch-low.yaml").read_text())
    return model, model.model[-1]


def pixels(head):
    return (head.anchors * head.stride.view(-1, 1, 1)).view(-1, 2).numpy()


@pytest.mark.parametrize(
    "name", ["yolov5n", "hub/yolov5n6", "hub/yolov5-p2", "hub/yolov5-p34", "hub/yolov3-tiny", "hub/yolov5s-ghost"]
)
@pytest.mark.parametrize("objective", ["ratio", "levels"])
def test_yolov5_builds_the_patched_model_with_our_anchors(cli, name, objective):
    source = yolov5_file(f"models/{name}.yaml")
    assert cli("fit", f"model={source}", f"objective={objective}", "out=out")[0] == 0
    _, head = build(Path("out", source.name))
    assert head.stride.tolist() == list(load_detector(str(source)).strides)
    assert pixels(head) == pytest.approx(np.reshape(written()[0], (-1, 2)), rel=1e-6)


@given(
    st.integers(0, 10_000),
    st.sampled_from([(8, 16, 32), (4,), (8, 16, 32, 64)]),
    st.integers(1, 4),
    st.sampled_from([2.5, 4.0]),
    st.booleans(),
)
def test_the_ratio_matcher_gives_the_rows_of_build_targets(seed, strides, each, thr, whole_pixels):
    """Sixteenths of a pixel in a 512 px input are exact in float32, so ties fall alike on both sides."""
    step = 1 if whole_pixels else 1 / 16
    boxes = splits_of((cloud(300, seed) / step).round() * step, seed=seed).fitted
    boxes = replace(boxes, xy=(boxes.xy * 0.8 / step).round() * step, canvas=(512, 512))
    anchors = Anchors.in_rows(cloud(each * len(strides), seed + 1).round() + 1 / 64, strides)
    owners, _, places, _ = build_targets(boxes, anchors, thr)()
    theirs = {
        (box, level, column, row, anchor)
        for level, (own, (_, *place)) in enumerate(zip(owners, places, strict=True))
        for box, anchor, row, column in zip(own.tolist(), *(values.tolist() for values in place), strict=True)
    }
    assert rows_of(RatioMatcher(thr).assign(boxes, anchors)) == sorted(theirs)


def test_augmented_scores_are_those_of_the_real_loader():
    import random

    rng, detector = np.random.default_rng(0), load_detector("yolov5")
    wh = cloud(600, centre=2.6, spread=1).clip(max=150)
    corners = rng.random(wh.shape) * ([320, 200] - wh)
    images = np.hstack([corners, corners + wh]).reshape(30, 20, 4).tolist()
    write_yolo("d", [((320, 200), [("a", *box) for box in image]) for image in images])
    hyp = yaml.safe_load(yolov5_file("data/hyps/hyp.scratch-low.yaml").read_text())
    dataset = yolov5("utils.dataloaders").LoadImagesAndLabels("d/images/train", 320, augment=True, hyp=hyp)
    random.seed(0)
    seen = np.vstack([dataset[i % 30][1].numpy() for i in range(600)])[:, 2:].astype(float) * 320
    theirs = replace(splits_of(seen[:, 2:]).fitted, xy=seen[:, :2], canvas=(320, 320))
    ours = detector.augment(in_input(anchorfit.read("d"), 320, "letterbox").sample(50_000, rng), rng)
    assert np.percentile(ours.wh, [10, 50, 90]) == pytest.approx(np.percentile(theirs.wh, [10, 50, 90]), rel=0.05)
    ours, theirs = (astuple(slots_of(one, detector.current, RatioMatcher(4)).scores())[:2] for one in (ours, theirs))
    assert ours == pytest.approx(theirs, rel=0.03)


def test_a_training_step_with_the_drop_in():
    import torch

    write_yolo("d", images_of(THIN))
    model, head = build(yolov5_file("models/yolov5n.yaml"))
    batches, dataset = yolov5("utils.dataloaders").create_dataloader("d/images/train", 640, 2, 32, workers=0)
    model.eval()(torch.zeros(1, 3, 64, 64))  # fills the head's cache with the old anchors
    autoanchor.check_anchors(dataset, model=model, thr=4.0, imgsz=640)
    assert anchorfit.score(THIN, pixels(head)).bpr > 0.98
    model(torch.zeros(1, 3, 64, 64))
    assert head.anchor_grid[0][0, :, 0, 0].numpy() == pytest.approx(pixels(head)[:3])
    images, targets, *_ = next(iter(batches))
    before = head.m[0].bias.detach().clone()
    loss, parts = yolov5("utils.loss").ComputeLoss(model)(model.train()(images / 255), targets)
    loss.backward()
    torch.optim.SGD(model.parameters(), 0.01).step()
    assert parts[0] > 0
    assert torch.isfinite(loss).all()
    assert not torch.equal(before, head.m[0].bias)


@pytest.mark.parametrize("name", ["kmean_anchors", "check_anchor_order"])
def test_signatures(name):
    ours, theirs = (
        inspect.signature(getattr(module, name)).parameters for module in (autoanchor, yolov5("utils.autoanchor"))
    )
    assert [(p.name, p.default) for p in ours.values()] == [(p.name, p.default) for p in theirs.values()]


def test_classic_is_true_to_yolov5():
    wh, theirs, ours = cloud(3000), [], []
    for seed in range(10):
        theirs.append(peer_anchors(wh, 640, seed))
        ours.append(anchorfit.fit(wh, seed=seed, evolve="classic").anchors)
    fitness = [[anchorfit.score(wh, anchors).fitness for anchors in runs] for runs in (ours, theirs)]
    assert np.mean(fitness[0]) == pytest.approx(np.mean(fitness[1]), abs=0.003)
    assert anchorfit.score(wh, anchorfit.fit(wh).anchors).fitness >= max(fitness[1])


def test_normalized_is_true_to_opencv():
    import cv2

    wh, size = cloud(3000), np.array([640, 384])
    cv2.setRNGSeed(0)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 300, 0)
    compactness, _, _ = cv2.kmeans((wh / size).astype(np.float32), 6, None, stop, 300, cv2.KMEANS_RANDOM_CENTERS)
    anchors = anchorfit.fit(wh, 6, gen=0, cluster="normalized", img_size=[640, 384]).anchors
    assert (((wh[:, None] - anchors) / size) ** 2).sum(axis=2).min(axis=1).sum() == pytest.approx(compactness, rel=0.01)


@pytest.mark.parametrize(
    ("cfg", "k"), [(MODEL_CFG, 6), (MODEL_CFG, 8), (REGION_CFG, 5)], ids=["same k", "new k", "region"]
)
def test_opencv_decodes_a_patched_cfg_to_our_anchors(cli, cfg, k):
    import cv2

    put("m.cfg", cfg)
    cli("fit", "model=m.cfg", f"k={k}", "out=out")
    # With all weights 0, each predicted box has exactly its anchor's size.
    put("zero.weights", np.array([0, 2, 0, 0, 0], np.int32).tobytes() + bytes(10**6))
    net = cv2.dnn.readNetFromDarknet("out/m.cfg", "zero.weights")
    net.setInput(np.zeros((1, 3, 320, 416), np.float32))
    outputs = sorted(net.forward(net.getUnconnectedOutLayersNames()), key=len, reverse=True)
    decoded = np.vstack([output[: k // len(outputs), 2:4] * [416, 320] for output in outputs])
    assert decoded == pytest.approx(np.reshape(written()[0], (k, 2)), rel=1e-4)
