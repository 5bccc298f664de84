"""Against the real YOLOv5 and OpenCV."""

import inspect
from pathlib import Path

import numpy as np
import pytest
import yaml

import anchorfit
from anchorfit import autoanchor
from anchorfit.detectors.model_files import load_head
from anchorfit.evaluate.assess import assess
from peer import peer_anchors, yolov5, yolov5_file
from support import MODEL_CFG, REGION_CFG, cloud, images_of, put, write_yolo, written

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
    assert head.stride.tolist() == list(load_head(str(source)).strides)
    assert pixels(head) == pytest.approx(np.reshape(written()[0], (-1, 2)), rel=1e-6)


def test_build_targets_matches_as_we_report(cli):
    import torch

    cli("fit", f"model={yolov5_file('models/yolov5n.yaml')}", "k=12", "out=out")
    model, head = build("out/yolov5n.yaml")
    wh = cloud(500)
    targets = np.hstack([np.arange(500)[:, None] * [0, 1], np.full((500, 2), 0.51), wh / 640])  # class = box
    outputs = model(torch.zeros(1, 3, 640, 640))
    boxes, _, indexes, _ = yolov5("utils.loss").ComputeLoss(model).build_targets(outputs, torch.tensor(targets).float())
    found = assess(wh, np.zeros(500, int), pixels(head).astype(float), load_head("out/yolov5n.yaml").masks, "yolov5", 4)
    assert [len(level.unique()) for level in boxes] == found.per_level
    per_anchor = [
        len(level[index[1] == a].unique()) for level, index in zip(boxes, indexes, strict=True) for a in range(4)
    ]
    assert per_anchor == found.per_anchor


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
