"""Against MMDetection itself, and the configs that it ships."""

import argparse
import os
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from anchorfit.core.anchors import Anchors
from anchorfit.core.errors import FileError
from anchorfit.detectors.detector import Training
from anchorfit.detectors.inert_config.limits import Budget, Place
from anchorfit.detectors.mmdetection.config_file import load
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
from mmdetection_configs import CHANGES, IMPORT_STYLE, OLD_STYLE, write_base
from support import put

pytestmark = [pytest.mark.frameworks, pytest.mark.filterwarnings("ignore")]

FASTER, RETINANET = "faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py", "retinanet/retinanet_r50_fpn_1x_coco.py"
MASK, CASCADE = "mask_rcnn/mask-rcnn_r50_fpn_1x_coco.py", "cascade_rcnn/cascade-rcnn_r50_fpn_1x_coco.py"
DC5, SWIN = "faster_rcnn/faster-rcnn_r50-caffe-dc5_ms-1x_coco.py", "swin/mask-rcnn_swin-t-p4-w7_fpn_ms-crop-3x_coco.py"
MULTISCALE = "retinanet/retinanet_r50_fpn_ms-640-800-3x_coco.py"


@pytest.fixture(scope="module", autouse=True)
def zoo():
    folder = Path(framework("mmdet").__file__).parent / ".mim" / "configs"
    from mmdet.utils import register_all_modules

    register_all_modules()
    return folder


def loaded(path):
    from mmengine.config import Config

    return Config.fromfile(str(path), import_custom_modules=False)


def ours(path):
    return plain(load(str(path), Budget(Place(str(path)))))


def built_head(config):
    from mmdet.registry import MODELS

    model = config.model
    if "rpn_head" in model:
        return MODELS.build({**model.rpn_head, "train_cfg": model.train_cfg.rpn})
    return MODELS.build({**model.bbox_head, "train_cfg": model.train_cfg})


def check_anchors(config, anchors):
    from mmdet.registry import TASK_UTILS

    generator = TASK_UTILS.build(config.model.get("rpn_head", config.model.get("bbox_head")).anchor_generator)
    assert generator.strides == [(stride, stride) for stride in anchors.strides]
    for corners, row, level in zip(generator.base_anchors, anchors.rows, anchors.levels, strict=True):
        np.testing.assert_allclose(corners.numpy() - level.offset * level.stride, np.hstack([-row, row]) / 2, rtol=5e-7)


def drawn_sizes(dataset, image_wh, times=1):
    """(times, 2): the sizes to which the real steps resize an image."""
    from mmcv.transforms import Compose

    while "pipeline" not in dataset:
        dataset = dataset.dataset
    steps = Compose([step for step in dataset.pipeline if "Resize" in step.type or step.type == "RandomChoice"])
    np.random.seed(0)
    image = np.zeros((*image_wh[::-1], 1), np.uint8)
    results = (steps({"img": image, "img_shape": image.shape[:2]}) for _ in range(times))
    return np.array([result["img_shape"][::-1] for result in results])


def test_stock_configs_are_read_as_mmengine_reads_them(zoo):
    """A sample of all, since MMEngine is slow. ALL_CONFIGS=1 takes every one."""
    paths = [path for path in sorted(zoo.glob("*/*.py")) if path.parent.name not in ("sort", "bytetrack")]  # broken
    fitted = 0
    for path in paths[:: 1 if os.environ.get("ALL_CONFIGS") else 6]:
        config = loaded(path)
        assert ours(path) == plain(config.to_dict()), path
        try:
            detector = load_detector(str(path))
        except FileError as error:
            refusal = error.reason
        else:
            refusal, fitted = "", fitted + 1
            if "detector" not in config.model:
                check_anchors(config, detector.current)
        assert not refusal or any(why in refusal for why in ("anchors", "not simulate", "define `model`")), path
    assert fitted > 50


@pytest.mark.parametrize("changes", CHANGES)
def test_every_way_to_change_a_base_gives_what_mmengine_gives(changes):
    write_base()
    put("my.py", f"_base_ = 'base.py'\n{changes}")
    assert ours("my.py") == plain(loaded("my.py").to_dict())


def test_a_base_in_the_package_and_a_saved_config(zoo):
    stock = load_detector(str(zoo / MULTISCALE))
    put("scoped.py", f"_base_ = 'mmdet::{MULTISCALE}'")
    loaded("scoped.py").dump("saved.py")
    assert ours("scoped.py") == ours("saved.py") == plain(loaded("scoped.py").to_dict())
    assert (load_detector("saved.py").current, load_detector("saved.py").pipeline) == (stock.current, stock.pipeline)


@pytest.mark.parametrize(("preset", "name"), [("fasterrcnn", FASTER), ("maskrcnn", MASK), ("retinanet", RETINANET)])
def test_a_preset_is_its_stock_config_and_its_lines_load(zoo, preset, name):
    detector, stock = load_detector(f"mmdetection-{preset}"), load_detector(str(zoo / name))
    for field in ("current", "rule", "img_size", "resize", "scales"):
        assert getattr(detector, field) == getattr(stock, field)
    anchors = other_anchors(detector)
    lines = detector.usage(anchors, Training(detector.img_size, detector.resize, 4)).command
    check_anchors(loaded(put("new.py", lines.replace("YOUR.py", str(zoo / name)))), anchors)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        (FASTER, ""),
        (RETINANET, ""),
        (CASCADE, ""),
        (DC5, ""),
        (CASCADE, "fitted"),
        (RETINANET, "fitted"),
        (RETINANET, "_base_.model.train_cfg.assigner.update(gt_max_assign_all=False, min_pos_iou=0.2)"),
        (RETINANET, "_base_.model.bbox_head.anchor_generator.update(center_offset=0.5, scale_major=False)"),
        (FASTER, "_base_.model.train_cfg.rpn.update(allowed_border=12, assigner=dict(match_low_quality=False))"),
    ],
)
def test_matches_equal_those_of_the_real_head(zoo, name, changes):
    import torch
    from mmdet.models.task_modules import anchor_inside_flags
    from mmdet.registry import MODELS
    from mmdet.structures import DetDataSample
    from mmengine.structures import InstanceData

    path = overridden(zoo / name)[0] if changes == "fitted" else put("my.py", f"_base_ = '{zoo / name}'\n{changes}")
    detector, config = load_detector(str(path)), loaded(path)
    head, preprocessor = built_head(config), MODELS.build(config.model.data_preprocessor)
    check_anchors(config, detector.current)
    if not detector.levels[0].offset:  # the last bit of torch's square root, which decides ties, depends on the CPU
        sides = 2 * torch.cat(head.prior_generator.base_anchors)[:, 2:]
        detector = replace(detector, current=Anchors.of(sides.numpy(), detector.levels))
    for size, corners in scenes():
        batch = preprocessor({"inputs": [torch.zeros(3, *size[::-1])], "data_samples": [DetDataSample()]})
        grids = [np.ceil(np.divide(batch["inputs"].shape[2:], stride)).astype(int) for stride in detector.strides]
        (anchors,), (valid,) = head.get_anchors(grids, [batch["data_samples"][0].metainfo], device="cpu")
        anchors = torch.cat(anchors)
        used = anchor_inside_flags(anchors, torch.cat(valid), size[::-1], head.train_cfg.allowed_border)
        boxes = InstanceData(bboxes=torch.tensor(corners), labels=torch.zeros(len(corners), dtype=torch.long))
        check_matches(
            detector,
            size,
            corners,
            slots=slots(grids, head.num_base_priors)[used.numpy()],
            owners=head.assigner.assign(InstanceData(priors=anchors[used]), boxes).gt_inds.numpy() - 1,
            best_ious=head.assigner.iou_calculator(boxes.bboxes, anchors[used]).max(dim=1).values.numpy(),
        )


def test_images_are_resized_to_the_same_pixels(zoo):
    from mmcv.image import rescale_size

    sizes = image_sizes(5000)
    theirs = [rescale_size(size, (1333, 800)) for size in sizes.tolist()]
    assert np.array_equal(resized(load_detector("mmdetection-retinanet"), sizes), theirs)
    put("my.py", f"_base_ = '{zoo / FASTER}'\n_base_.train_dataloader.dataset.pipeline[2].keep_ratio = False")
    for path in (zoo / FASTER, "my.py"):
        for size in sizes[:5]:
            expected = drawn_sizes(loaded(path).train_dataloader.dataset, size)
            assert np.array_equal(resized(load_detector(str(path)), size[None]), expected)


@pytest.mark.parametrize(("name", "img_size"), [(FASTER, None), (MULTISCALE, 1024), (DC5, [900, 500]), (SWIN, 400)])
def test_an_override_changes_the_anchors_and_the_size(zoo, name, img_size):
    path, anchors, size = overridden(zoo / name, img_size)
    config, before, low = loaded(path), loaded(zoo / name), load_detector(str(zoo / name)).scales[0]
    check_anchors(config, anchors)
    assert built_head(config).num_base_priors == built_head(before).num_base_priors
    short_sides = drawn_sizes(config.train_dataloader.dataset, (800, 800), 150).min(axis=1)
    assert (short_sides.min(), short_sides.max()) == pytest.approx((low * size[1], size[1]), rel=0.015)
    for loader in (config.val_dataloader, config.test_dataloader):
        assert drawn_sizes(loader.dataset, (500, 500)).tolist() == [[size[1]] * 2]
    changed = {key for key in config if plain(config[key]) != plain(before[key])}
    assert changed == {"model", *(f"{split}_dataloader" for split in ("train", "val", "test") if img_size)}


def test_an_override_keeps_the_centres(zoo):
    put("my.py", f"_base_ = '{zoo / FASTER}'\n_base_.model.rpn_head.anchor_generator.center_offset = 0.5")
    path, anchors, _ = overridden("my.py")
    assert {level.offset for level in anchors.levels} == {0.5}
    check_anchors(loaded(path), anchors)


def with_options(command):
    from mmengine.config import DictAction

    parser = argparse.ArgumentParser()
    parser.add_argument("config")
    parser.add_argument("--cfg-options", nargs="+", action=DictAction)
    arguments = parser.parse_args(shlex.split(command)[2:])
    config = loaded(arguments.config)
    config.merge_from_dict(arguments.cfg_options)
    return config


def test_the_command_for_kept_anchors_carries_the_size(zoo):
    detector = load_detector(str(zoo / SWIN))
    command = detector.instructions(detector.path, None, Training((1333, 400), "short_side", 4), "").command
    assert with_options(command).train_dataloader == loaded(overridden(zoo / SWIN, 400)[0]).train_dataloader


def test_the_command_for_a_config_of_version_2_carries_the_size():
    path, anchors, size = overridden(put("old.py", OLD_STYLE), 400)
    config = with_options(load_detector("old.py").instructions(path, None, Training(size, "short_side", 4), "").command)
    check_anchors(config, anchors)
    assert config.data.train.pipeline[1].img_scale == [(1000, 320), (1000, 400)]
    assert config.data.test.pipeline[0].img_scale == (1000, 400)


def test_the_style_with_imports():
    write_base()
    path, anchors, size = overridden(put("my.py", IMPORT_STYLE), 400)
    check_anchors(loaded("my.py"), load_detector("my.py").current)
    check_anchors(loaded(path), anchors)
    assert loaded(path).train_dataloader.dataset.pipeline[1].scale == size
    loaded(path).dump("saved.py")
    assert load_detector("saved.py").current == load_detector(path).current
