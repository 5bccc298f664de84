"""Against Detectron2 itself, and the configs that it ships."""

import math
from pathlib import Path

import numpy as np
import pytest

from anchorfit.core.errors import FileError
from anchorfit.detectors.detector import Training
from anchorfit.detectors.detectron2.config_file import load
from anchorfit.detectors.inert_config.limits import Budget, Place
from anchorfit.detectors.table import load_detector
from frameworks import (
    check_matches,
    framework,
    image_sizes,
    other_anchors,
    overridden,
    plain,
    resized,
    scenes,
    slots,
)
from support import put

pytestmark = [pytest.mark.frameworks, pytest.mark.filterwarnings("ignore::FutureWarning")]

FASTER, RETINANET = "COCO-Detection/faster_rcnn_R_50_FPN_1x.yaml", "COCO-Detection/retinanet_R_50_FPN_1x.yaml"
C4, DC5 = "COCO-Detection/faster_rcnn_R_50_C4_1x.yaml", "COCO-Detection/faster_rcnn_R_50_DC5_1x.yaml"
MASK = "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_1x.yaml"
SLIM = ["MODEL.DEVICE", "cpu", "MODEL.FPN.OUT_CHANNELS", 8, "MODEL.RESNETS.RES2_OUT_CHANNELS", 8]
SLIM += ["MODEL.RESNETS.STEM_OUT_CHANNELS", 8, "MODEL.RESNETS.WIDTH_PER_GROUP", 2]


@pytest.fixture(scope="module", autouse=True)
def zoo():
    return Path(framework("detectron2").__file__).parent / "model_zoo" / "configs"


def loaded(path, options=()):
    from detectron2.config import get_cfg

    config = get_cfg()
    config.merge_from_file(str(path))
    config.merge_from_list(list(options))
    return config


def built(config):
    """(the model with few channels, its part that has the anchors, the features that this takes)"""
    from detectron2.modeling import build_model

    config.merge_from_list(SLIM)
    model = build_model(config)
    if config.MODEL.META_ARCHITECTURE == "RetinaNet":
        return model, model, model.head_in_features
    return model, model.proposal_generator, model.proposal_generator.in_features


def check_anchors(config, anchors):
    generator = built(config)[1].anchor_generator
    assert tuple(generator.strides) == anchors.strides
    assert {level.offset for level in anchors.levels} == {generator.offset}
    for corners, row in zip(generator.cell_anchors, anchors.rows, strict=True):
        assert np.array_equal(2 * corners[:, 2:].numpy(), row.astype(np.float32))


def check_resize(config, detector):
    from detectron2.data.detection_utils import build_augmentation

    resize = build_augmentation(config, is_train=True)[0]
    assert detector.img_size == (resize.max_size, max(resize.short_edge_length))
    assert detector.scales == (min(resize.short_edge_length) / max(resize.short_edge_length), 1)


def test_every_stock_config_is_read_as_detectron2_reads_it(zoo):
    from detectron2.config import CfgNode

    def decoded(value):
        if isinstance(value, dict):
            return {key: decoded(part) for key, part in value.items()}
        return CfgNode._decode_cfg_value(value)

    paths, refused = sorted(zoo.rglob("*.yaml")), []
    for path in paths:
        theirs = decoded(CfgNode.load_yaml_with_base(str(path), allow_unsafe=True))
        assert plain(load(str(path), Budget(Place(str(path))))) == plain(theirs), path
        try:
            check_resize(loaded(path), load_detector(str(path)))
        except FileError as error:
            refused.append((path.name, error.reason))
    assert len(paths) > 80
    assert all(name.startswith(("semantic", "fast_rcnn")) and "not depend on anchors" in why for name, why in refused)


def test_every_lazy_config_is_told_to_be_one(zoo):
    paths = [path for path in zoo.rglob("*.py") if "common" not in path.parts]
    assert len(paths) > 20
    for path in paths:
        with pytest.raises(FileError, match="LazyConfig"):
            load_detector(str(path))


@pytest.mark.parametrize(("preset", "name"), [("fasterrcnn", FASTER), ("maskrcnn", MASK), ("retinanet", RETINANET)])
def test_a_preset_is_its_stock_config_and_its_lines_run(zoo, preset, name):
    detector, stock = load_detector(f"detectron2-{preset}"), load_detector(str(zoo / name))
    assert (detector.current, detector.rule, detector.input) == (stock.current, stock.rule, stock.input)
    anchors, config = other_anchors(detector), loaded(zoo / name)
    exec(detector.usage(anchors, Training((1666, 1000), "short_side", 4)).command, {"cfg": config})
    check_anchors(config, anchors)
    assert config.INPUT.MIN_SIZE_TRAIN == (800, 840, 880, 920, 960, 1000)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        (FASTER, ""),
        (RETINANET, ""),
        (C4, ""),
        (DC5, "MODEL: {ANCHOR_GENERATOR: {OFFSET: 0.5, SIZES: [[10, 33.3, 90]], ASPECT_RATIOS: [0.3, 1.7]}}"),
        (FASTER, "MODEL: {RPN: {IN_FEATURES: [p2, p3, p4, p5, p6], IOU_THRESHOLDS: [0.45], IOU_LABELS: [0, 1]}}"),
        (RETINANET, "fitted"),
    ],
)
def test_matches_equal_those_of_the_real_model(zoo, name, changes):
    import torch
    from detectron2.structures import Boxes, pairwise_iou

    path = overridden(zoo / name)[0] if changes == "fitted" else put("my.yaml", f"_BASE_: {zoo / name}\n{changes}")
    detector, (model, head, taken) = load_detector(str(path)), built(loaded(path))
    for size, corners in scenes():
        with torch.no_grad():
            features = model.backbone(model.preprocess_image([{"image": torch.zeros(3, *size[::-1])}]).tensor)
        features = [features[feature] for feature in taken]
        ious = pairwise_iou(Boxes(torch.tensor(corners)), Boxes.cat(head.anchor_generator(features)))
        owners, labels = head.anchor_matcher(ious)
        check_matches(
            detector,
            size,
            corners,
            slots=slots([feature.shape[-2:] for feature in features], head.anchor_generator.num_anchors[0]),
            owners=np.where(labels == 1, owners, -1),
            best_ious=ious.max(dim=1).values.numpy(),
        )


def test_images_are_resized_to_the_same_pixels():
    from detectron2.data.transforms import ResizeShortestEdge

    sizes = image_sizes(5000)
    theirs = [ResizeShortestEdge.get_output_shape(h, w, 800, 1333)[::-1] for w, h in sizes.tolist()]
    off = abs(resized(load_detector("detectron2-retinanet"), sizes) - theirs).sum(axis=1)
    on_a_half = 2 * 1333 * sizes.min(axis=1) % (2 * sizes.max(axis=1)) == sizes.max(axis=1)
    assert (off <= on_a_half).all()  # there Detectron2's two multiplications decide, by their rounding errors


@pytest.mark.parametrize(("name", "img_size"), [(FASTER, None), (RETINANET, 1024), (C4, [900, 500])])
def test_an_override_changes_the_anchors_and_the_size_and_nothing_else(zoo, name, img_size):
    path, anchors, size = overridden(zoo / name, img_size)
    config, before = loaded(path), loaded(zoo / name)
    assert (config.INPUT.MAX_SIZE_TRAIN, max(config.INPUT.MIN_SIZE_TRAIN)) == size
    assert size == (config.INPUT.MAX_SIZE_TEST, config.INPUT.MIN_SIZE_TEST)
    assert math.isclose(min(config.INPUT.MIN_SIZE_TRAIN) / size[1], 0.8, abs_tol=0.002)
    check_anchors(config.clone(), anchors)
    for key in ("SIZES", "ASPECT_RATIOS"):
        config.MODEL.ANCHOR_GENERATOR[key] = before.MODEL.ANCHOR_GENERATOR[key]
    if img_size:
        config.INPUT = before.INPUT
    assert config == before


def test_the_command_for_kept_anchors_carries_the_size(zoo):
    import shlex

    from detectron2.engine import default_argument_parser

    detector = load_detector(str(zoo / FASTER))
    command = detector.instructions(detector.path, None, Training((1333, 400), "short_side", 4), "").command
    arguments = default_argument_parser().parse_args(shlex.split(command)[2:])
    assert loaded(arguments.config_file, arguments.opts).INPUT.MIN_SIZE_TRAIN == (320, 336, 352, 368, 384, 400)


def test_a_saved_config_and_an_empty_one(zoo):
    saved = load_detector(str(put("config.yaml", loaded(zoo / RETINANET).dump())))
    stock = load_detector(str(zoo / RETINANET))
    assert (saved.current, saved.rule, saved.input) == (stock.current, stock.rule, stock.input)
    bare = put("bare.yaml", "MODEL: {}")
    check_anchors(loaded(bare), load_detector("bare.yaml").current)
    check_resize(loaded(bare), load_detector("bare.yaml"))
