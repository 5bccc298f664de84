"""MMDetection's configs, without MMDetection."""

import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
import yaml

from anchorfit.core.anchors import Shapes
from anchorfit.core.errors import InputError
from anchorfit.detectors.detector import Training
from anchorfit.detectors.table import load_detector
from frameworks import overridden
from label_files import images_of, write_coco
from mmdetection_configs import CHANGES, IMPORT_STYLE, MODEL, OLD_STYLE, write_base
from support import cloud, findings_for, put, splits_of

GENERATOR, STEPS = "_base_.model.bbox_head.anchor_generator", "_base_.train_dataloader.dataset.pipeline"


def read(changes="", **settings):
    write_base()
    return load_detector(str(put("my.py", f"_base_ = 'base.py'\n{changes}")), **settings)


def test_a_config_is_read_through_its_bases():
    detector = read()
    assert detector.shapes == Shapes.of([[32, 48], [64, 96], [128, 192]], [[0.5, 2]] * 3)
    assert detector.current.rows[0].round().tolist() == [[45, 23], [68, 34], [23, 45], [34, 68]]
    assert (detector.strides, detector.img_size, detector.resize) == ((8, 16, 32), (1000, 600), "short_side")
    assert (detector.rule.foreground, detector.rule.rescue_from, detector.rule.pad_to) == (0.5, 0, 32)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(detector), type=type(detector)) == detector  # as DVC does


@pytest.mark.parametrize("changes", CHANGES)
def test_every_way_to_change_a_base(changes):
    assert read(changes).shapes.sizes[0] == CHANGES[changes]


def test_version_2_and_the_style_with_imports():
    old = load_detector(str(put("old.py", OLD_STYLE)))
    assert (old.img_size, old.resize, old.scales, old.rule.pad_to) == ((1000, 600), "short_side", (0.8, 1), 64)
    write_base()
    new = load_detector(str(put("new.py", "\ufeff" + IMPORT_STYLE.replace("\n", "\r\n"))))
    assert (new.shapes.sizes[0], new.shapes.ratios[0], new.img_size) == ((40,), (1, 3), (1000, 600))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("dict(type='Resize', scale=(400, 500))", ((400, 500), "stretch", (1, 1))),
        ("dict(type='mmdet.Resize', scale=512, keep_ratio=True)", ((512, 512), "short_side", (1, 1))),
        ("dict(type='Resize', scale_factor=1.0)", ((1333, 800), "none", (1, 1))),
        ("dict(type='RandomFlip')", ((1333, 800), "none", (1, 1))),
        (
            "dict(type='RandomResize', scale=(640, 640), ratio_range=(0.5, 2), keep_ratio=True)",
            ((640, 640), "short_side", (0.5, 2)),
        ),
        (
            "dict(type='RandomChoice', transforms=[[dict(type='Resize', scale=(9, 9)), dict(type='RandomChoiceResize',"
            " scales=[(300, 900), (600, 900)], keep_ratio=True)],"
            " [dict(type='Resize', scale=(900, 150), keep_ratio=1)]])",
            ((900, 600), "short_side", (0.25, 1)),
        ),
    ],
)
def test_the_last_resize_decides_the_input(steps, expected):
    inner = f"dict(type='ConcatDataset', datasets=[dict(pipeline=[{steps}])])"
    detector = read(f"train_dataloader = dict(dataset=dict(_delete_=True, type='RepeatDataset', dataset={inner}))")
    assert (detector.img_size, detector.resize, detector.scales) == expected


def test_what_the_scores_leave_out_is_said():
    assert "RandomCrop" in read(f"{STEPS}.append(dict(type='RandomCrop'))").oddities[0]
    assert "no training pipeline" in load_detector(str(put("model.py", MODEL))).size_note
    detector = read("val_dataloader = build()")
    remarks = detector.instructions("", None, Training((1000, 300), "short_side", 4), "").remarks
    assert "first set scale=(1000, 300) where images are resized for val" in remarks


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        *(
            (f"_base_.model.bbox_head.type = '{name}'", f"is {name}, which does not depend on anchors")
            for name in ("ATSSHead", "GFLHead", "FCOSHead", "DeformableDETRHead")
        ),
        ("_base_.model.bbox_head.type = 'SSDHead'", "is SSDHead, which anchorfit does not simulate"),
        (f"{GENERATOR}.type = 'YOLOAnchorGenerator'", "is YOLOAnchorGenerator, which anchorfit does not simulate"),
        ("_base_.model.train_cfg.assigner.type = 'UniformAssigner'", "does not simulate: it knows MaxIoUAssigner"),
        ("_base_.model.train_cfg.assigner.pos_iou_thr = '0.5'", "pos_iou_thr must be a number"),
        (f"{GENERATOR}.update(octave_base_scale=4, scales_per_octave=3, scales=[8])", "set those to None"),
        (f"{GENERATOR}.strides = [(8, 16)]", "cells that are square"),
        (f"{GENERATOR}.base_sizes = [8]", "must be 3 numbers"),
        (f"{GENERATOR}.centers = [(4, 4)] * 3", "does not simulate"),
        (f"{GENERATOR}.ratios = [1, -1]", "ratios.1 must be a number"),
        (f"{STEPS}[1] = dict(type='FixShapeResize')", "is FixShapeResize, which anchorfit does not simulate"),
        (f"{STEPS}[1] = dict(type='Mine')", "is Mine, which anchorfit does not simulate"),
        (f"{STEPS}[1] = dict(type='Resize', scale_factor=2.0)", "resizing to a size"),
        (f"{GENERATOR}.scales = load('scales.json')", r"scales depends on a call of load\(\)"),
        (f"{GENERATOR}.scales = [{{{{'$SCALE:4'}}}}]", "scales.0 depends on an expression here"),
        (f"from mine import scales; {GENERATOR}.scales = scales", "depends on the import of mine.scales"),
        ("customise(_base_.model)", r"depends on a call of customise\(\)"),
        (f"if fast: {GENERATOR}.ratios = [1]", "ratios depends on the name fast"),
        ("model = dict(bbox_head=dict(**mine))", "depends on the name mine"),
        ("unused = [0] * 10 ** 9", "over the limit of 500,000 steps"),
        ("loop = []; loop.append(loop)", "contains itself"),
        ("model = dict(]", "is not valid Python"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_line(changes, message):
    with pytest.raises(InputError, match=f"my.py, line 2: .*{message}"):
        read(changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("_base_ = 'missing.py'", "line 1: its base .*missing.py is not a file"),
        ("_base_ = 'my.py'", "line 1: .* in a circle"),
        ("_base_ = ['base.py', 'parts/model.py']", "defines levels as an earlier base does"),
        ("_base_ = 'absent::a/b.py'", "the package absent, which is not installed"),
        ("_base_ = find()", "line 1: _base_ depends on a call of find"),
        ("with read_base():\n    import base", "line 2: under read_base"),
        ("print('a script')", "is not an MMDetection config"),
        ("model = dict(type='SOLO', mask_head=dict())", "has no anchors to fit"),
        ("model = " + "[" * 999 + "]" * 999, "is not valid Python"),
        ("model = " + "1 + " * 200_000 + "1", "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_files_that_cannot_be_read(text, message):
    write_base()
    with pytest.raises(InputError, match=message):
        load_detector(str(put("my.py", text)))


def test_a_long_chain_of_bases_is_refused():
    for number in range(30):
        put(f"{number}.py", f"_base_ = '{number + 1}.py'")
    with pytest.raises(InputError, match="over the limit of 20 levels"):
        load_detector("0.py")


def test_nothing_is_imported_or_called(monkeypatch):
    put("site/toolbox/__init__.py", "open('ran', 'w')")
    put("site/toolbox/.mim/configs/retina/net.py", MODEL)
    monkeypatch.syspath_prepend("site")
    text = (
        "import os, toolbox\n_base_ = 'toolbox::retina/net.py'\ncustom_imports = dict(imports=['toolbox'])\n"
        "os.mkdir('ran')\nnames = open('ran', 'w').read()\neval('os.mkdir(\"ran\")')\n().__class__.__base__()"
    )
    assert load_detector(str(put("my.py", text))).count == 12
    assert not Path("ran").exists()
    assert "toolbox" not in sys.modules


@pytest.mark.parametrize("text", ["_base_ = 'base.py'", IMPORT_STYLE])
def test_an_override_reads_back_with_its_anchors_and_size(text):
    write_base()
    path, anchors, size = overridden(put("it's mine.py", text), 900)
    assert load_detector(path).img_size == size == (1500, 900)
    assert load_detector(path).current.sizes == anchors.sizes


def test_given_anchors_must_have_mmdetections_form():
    given = {"sizes": [[10, 15], [30, 45], [50, 75]], "aspect_ratios": [[1]] * 3}
    assert np.array_equal(read(anchors=given).current.wh[:, 0], np.ravel(given["sizes"]))
    with pytest.raises(InputError, match="sizes in the same proportions"):
        read(anchors={**given, "sizes": [[10, 15], [30, 45], [50, 99]]})
    assert load_detector("mmdetection-retinanet", [4, 8]).shapes.sizes[1][0] == 32


@pytest.mark.parametrize("border", [-1, 0])
def test_fit_writes_an_override_with_the_fitted_anchors(cli, border):
    write_coco("data", images_of(cloud(400, centre=2.8, spread=0.3)))
    before = read(f"_base_.model.train_cfg.allowed_border = {border}")
    status, out, err = cli("fit", "data", "model=my.py", "gen=20", "out=out")
    assert status == 0, err
    override, written = load_detector("out/my-fitted.py"), yaml.safe_load(Path("out/anchors.yaml").read_text())
    np.testing.assert_allclose(override.shapes.sizes, written["sizes"], rtol=1e-12)
    assert override.shapes != before.shapes
    assert f"python tools/train.py {Path('out/my-fitted.py').absolute()}\n" in out


def test_the_search_counts_only_the_anchors_that_stay_inside_the_image():
    splits = splits_of(cloud(20000, centre=4.5, spread=0.4))
    splits.fitted.xy[:] = splits.fitted.wh / 2  # in the image's corner
    recalls = {}
    for border in (-1, 0):
        read(f"_base_.model.train_cfg.allowed_border = {border}\n_base_.model.train_cfg.assigner.pos_iou_thr = 0.7")
        findings = findings_for(splits, model="my.py", objective="recall", gen=30)
        recalls[border] = findings.metrics(20000)["recall"]
        assert findings.curve[-1][1] == pytest.approx(recalls[border], abs=0.03)
    assert recalls[0] < recalls[-1] - 0.1
