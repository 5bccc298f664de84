"""Against the real torchvision: its resize, its generators, its matchers and its models."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import yaml

import anchorfit
from anchorfit.core.boxes import loaded_boxes
from anchorfit.core.input_boxes import in_input
from anchorfit.detectors.table import built_detector, load_detector
from label_files import images_of, write_coco
from support import cloud

pytestmark = pytest.mark.yolov5
BUILDERS = {
    "retinanet": "retinanet_resnet50_fpn",
    "fasterrcnn": "fasterrcnn_resnet50_fpn",
    "maskrcnn": "maskrcnn_resnet50_fpn",
    "ssd300": "ssd300_vgg16",
    "ssdlite320": "ssdlite320_mobilenet_v3_large",
}
LINES = cloud(400, centre=3.9, spread=0.3) * [2.5, 0.4]


def build(name, **options):
    from torchvision.models import get_model

    return get_model(BUILDERS.get(name, name), weights=None, weights_backbone=None, **options).eval()


@cache
def stock(name):
    return build(name)


def real_matches(model, size, corners):
    """The resized boxes, all anchors, and each anchor's box. The backbone runs on tensors that have only shapes."""
    import torch
    from torch.func import functional_call
    from torchvision.ops import box_iou

    images, (target,) = model.transform([torch.zeros(3, size[1], size[0])], [{"boxes": torch.tensor(corners)}])
    shapes_only = {key: value.to("meta") for key, value in model.backbone.state_dict().items()}
    features = functional_call(model.backbone, shapes_only, images.tensors.to("meta"))
    owner = getattr(model, "rpn", model)
    (anchors,) = owner.anchor_generator(images, [torch.empty(each.shape[-2:]) for each in features.values()])
    iou = box_iou(target["boxes"].float(), anchors)
    cells = [each.shape[-2:] for each in features.values()]
    return target["boxes"].numpy(), iou.numpy(), owner.proposal_matcher(iou).numpy(), cells


def assert_same_matches(model, detector, anchors, seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(200, 1500, 2)
    wh = np.minimum(cloud(60, seed, 3.3, 1.2) * np.exp(rng.normal(0, 0.4, (60, 2))), size)
    low = rng.random(wh.shape) * (size - wh) * rng.choice([0.1, 1], (60, 1))  # half of them in a crowd
    resized, iou, matches, cells = real_matches(model, size, np.hstack([low, low + wh]))
    zeros = np.zeros(len(wh), int)
    labels = loaded_boxes(wh=wh, xy=low + wh / 2, image_wh=np.tile(size, (60, 1)), cls=zeros, image=zeros, names=["a"])
    boxes = in_input(labels, detector.img_size, detector.resize)
    assert np.hstack([boxes.xy - boxes.wh / 2, boxes.xy + boxes.wh / 2]) == pytest.approx(resized, abs=1e-3)

    first, last = np.hsplit(resized.astype(np.float32).astype(float), 2)  # ties depend on the last bit
    boxes, matcher = replace(boxes, xy=(first + last) / 2, wh=last - first), detector.matcher(4)
    found, each = matcher.assign(boxes, anchors), np.array([len(row) for row in anchors.rows])
    starts, columns = np.cumsum([0, *(np.prod(cells, axis=1) * each)]), np.array(cells)[:, 1]
    slot = starts[found.level] + (found.cell[:, 1] * columns[found.level] + found.cell[:, 0]) * each[found.level]
    ours = np.full(len(matches), -1)
    ours[slot + found.anchor] = found.box
    assert (matcher.passes(boxes, anchors).any(axis=0) == (iou.max(axis=1) >= matcher.foreground)).all()
    if matcher.rescue_ties:
        assert (ours == matches.clip(-1)).all()
        return
    # SSD rescues one of the anchors that hold a small box whole, and its rounding errors say which.
    for differing in np.flatnonzero(ours != matches.clip(-1)):
        boxes_there = [box for box in (ours[differing], matches[differing]) if box >= 0]
        assert any(iou[box, differing] == pytest.approx(iou[box].max(), rel=1e-4) for box in boxes_there)


@pytest.mark.parametrize("name", BUILDERS)
def test_a_preset_matches_as_the_stock_model_does(name):
    detector = load_detector(f"torchvision-{name}")
    for seed in range(6):
        assert_same_matches(stock(name), detector, detector.current, seed)
    live = built_detector(stock(name))[0]
    assert live.current.wh == pytest.approx(detector.current.wh)
    assert (live.levels, live.rule, live.img_size) == (detector.levels, detector.rule, detector.img_size)


@pytest.mark.parametrize("name", ["retinanet", "fasterrcnn", "ssd300", "ssdlite320"])
def test_the_printed_lines_and_the_arguments_give_the_model_the_fitted_anchors(cli, name):
    write_coco("d", images_of(LINES))
    size = [] if "ssd" in name else ["img_size=[700,500]"]
    out = cli("fit", "d", f"model=torchvision-{name}", *size, "out=out")[1]
    model, arguments = build(name), yaml.safe_load(Path("out/anchors.yaml").read_text())
    printed = re.sub(r"(?m)^ {10}", "", re.search(r"(?s)\n( +from torchvision.*?)\n +\(put this", out)[1])
    assert printed in Path("out/exports/anchors.py").read_text()
    exec(printed, {"model": model})
    detector = built_detector(model)[0]
    assert detector.current == load_detector(f"torchvision-{name}", anchors=arguments).current
    assert not size or detector.img_size == (700, 500)
    owner = getattr(model, "rpn", model)
    owner.anchor_generator = type(owner.anchor_generator)(**arguments)
    for seed in range(3):
        assert_same_matches(model, detector, detector.current, seed)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("retinanet_resnet50_fpn_v2", {"min_size": (256, 320), "max_size": 400, "fg_iou_thresh": 0.6}),
        ("fasterrcnn_mobilenet_v3_large_320_fpn", {"min_size": 960, "max_size": 960}),
        ("fasterrcnn", {"fixed_size": (320, 256)}),
        ("ssdlite320", {}),
    ],
)
def test_one_call_replaces_a_live_models_anchors_and_it_trains(capsys, name, options):
    import torch

    model = build(name, num_classes=2, **options).train()
    targets = [[box[1:] for box in boxes] for _, boxes in images_of(LINES)]
    image = torch.rand(3, 640, 640)
    dataset = [(image, {"boxes": torch.tensor(own), "labels": torch.ones(len(own), dtype=int)}) for own in targets]
    weights = {key: value.clone() for key, value in model.state_dict().items()}
    found = anchorfit.check_torchvision(model, dataset)
    assert found["verdict"] == "replace"
    assert "anchor_generator = " in capsys.readouterr().out
    assert all(module.training for module in model.modules())
    assert all(torch.equal(value, weights[key]) for key, value in model.state_dict().items())
    write_coco("d", images_of(LINES))
    for data in (Path("d"), anchorfit.read("d")):
        again = anchorfit.check_torchvision(model, data, seed=1)
        assert (again["verdict"], again["current_recall"]) == ("keep", pytest.approx(found["recall"], abs=0.003))
    assert torch.isfinite(sum(model(*map(list, zip(*dataset[:2], strict=True))).values()))
    detector = built_detector(model.eval())[0]
    assert_same_matches(model, detector, detector.current, 0)


def test_a_model_or_a_key_that_does_not_suit_is_refused():
    with pytest.raises(anchorfit.InputError, match="does not depend on anchors"):
        anchorfit.check_torchvision(build("fcos_resnet50_fpn"), [])
    with pytest.raises(anchorfit.InputError, match="no torchvision detector"):
        anchorfit.check_torchvision(stock("retinanet").backbone, [])
    with pytest.raises(anchorfit.InputError, match="takes no img_size"):
        anchorfit.check_torchvision(stock("retinanet"), [], img_size=320)
    with pytest.raises(anchorfit.InputError, match="give the path of its labels"):
        anchorfit.check_torchvision(stock("ssdlite320"), [(None, [{"bbox": [1, 2, 3, 4]}])])
