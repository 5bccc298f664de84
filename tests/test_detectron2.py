"""Detectron2's configs, without Detectron2."""

import shlex
from pathlib import Path

import pytest
import yaml

from anchorfit.core.anchors import Shapes
from anchorfit.core.errors import InputError
from anchorfit.detectors.table import load_detector
from label_files import images_of, write_coco
from processes import repro, set_params, shell
from support import cloud, put

BASE = """\
MODEL:
  META_ARCHITECTURE: RetinaNet
  RETINANET: {IN_FEATURES: [p3, p4]}
  ANCHOR_GENERATOR:
    SIZES: !!python/object/apply:eval ["[[side, side * 2 ** 2] for side in range(50, 101, 50)]"]
INPUT:
  MIN_SIZE_TRAIN: (480, 600)
"""


def read(text, **settings):
    put("configs/base.yaml", BASE)
    return load_detector(str(put("configs/mine/my.yaml", text)), **settings)


def child(text):
    return f"_BASE_: ../base.yaml\n{text}"


def test_bases_merge_key_by_key_and_defaults_fill_the_rest():
    detector = read(child("MODEL: {ANCHOR_GENERATOR: {ASPECT_RATIOS: '[0.25, 1]', OFFSET: 0.5}}"))
    assert detector.shapes == Shapes.of([[50, 200], [100, 400]], [[0.25, 1]] * 2)
    assert detector.current.rows[0].tolist() == [[100, 25], [50, 50], [400, 100], [200, 200]]
    assert [(level.stride, level.offset) for level in detector.levels] == [(8, 0.5), (16, 0.5)]
    assert (detector.img_size, detector.scales, detector.rule.foreground) == ((1333, 600), (0.8, 1), 0.5)


def test_a_config_of_defaults_is_one_level_without_padding():
    detector = read("MODEL: {WEIGHTS: my.pth}")
    assert (detector.strides, detector.count, detector.rule.pad_to, detector.rule.foreground) == ((16,), 15, 1, 0.7)
    assert read("MODEL: {RPN: {IN_FEATURES: [res5]}, RESNETS: {RES5_DILATION: 2}}").strides == (16,)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff_BASE_: ../base.yaml\r\n",
        "# a title\n---\n'_BASE_': [../base.yaml]",
        "{_BASE_: ../base.yaml}",
        child("INPUT: {MIN_SIZE_TRAIN: !!python/tuple [480, 600]}"),
        child("SHARED: &sizes {MIN_SIZE_TRAIN: [480, 600]}\nINPUT: {<<: *sizes}"),
        child("SOLVER: {STEPS: !!python/object/apply:eval ['steps()']}\nWHEN: 2020-01-01"),
    ],
)
def test_the_same_config_saved_in_another_way(text):
    clean, other = read(child("")), read(text)
    assert (other.current, other.rule, other.input) == (clean.current, clean.rule, clean.input)


def test_other_features_need_the_setting_strides():
    text = child("MODEL: {RETINANET: {IN_FEATURES: [fine, coarse]}}")
    with pytest.raises(InputError, match=r"line 2: MODEL.RETINANET.IN_FEATURES .* give 2 strides as strides="):
        read(text)
    assert read(text, strides=[4, 32]).strides == (4, 32)
    with pytest.raises(InputError, match=r"base.yaml, line 3: .* gives the strides \[8, 16\], not strides=\[4, 32\]"):
        read(child(""), strides=[4, 32])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("MODEL: {META_ARCHITECTURE: FCOS}", "is FCOS, which does not depend on anchors"),
        ("MODEL: {META_ARCHITECTURE: GeneralizedRCNN, PROPOSAL_GENERATOR: {NAME: RRPN}}", "is RRPN, which anchorfit"),
        ("MODEL: {META_ARCHITECTURE: Mine}", "is Mine, which anchorfit does not simulate"),
        ("MODEL: {ANCHOR_GENERATOR: {NAME: RotatedAnchorGenerator}}", "does not simulate"),
        ("MODEL: {META_ARCHITECTURE: PanopticFPN, RPN: {BOUNDARY_THRESH: 0}}", "BOUNDARY_THRESH is 0, which"),
        ("MODEL: {ANCHOR_GENERATOR: {SIZES: [[1], [2], [3]]}}", "has 3 lists for 2 levels"),
        ("MODEL: {ANCHOR_GENERATOR: {SIZES: [[1], [2, 3]]}}", "equally many numbers"),
        ("MODEL: {ANCHOR_GENERATOR: {SIZES: [[8, .nan]]}}", "SIZES.0.1 must be a number"),
        ("MODEL: {ANCHOR_GENERATOR: {SIZES: []}}", "must be a list that is not empty"),
        ("MODEL: {ANCHOR_GENERATOR: 3}", "must be a dictionary"),
        ("MODEL: {RETINANET: {IN_FEATURES: [p4, p3]}}", "from the finest level to the coarsest"),
        ("MODEL: {RETINANET: {IOU_THRESHOLDS: [0.5]}}", "makes 2 ranges"),
        ("MODEL: {RETINANET: {IOU_LABELS: [0, 1, 0]}}", "does not simulate"),
        ("INPUT: {MIN_SIZE_TRAIN: '(0, 800)'}", "mixes 0"),
        ("INPUT: {MAX_SIZE_TRAIN: !!python/object/apply:eval ['10 ** 10 ** 10']}", "over the limit"),
        ("INPUT: {MAX_SIZE_TRAIN: !!python/object/apply:eval ['1 +']}", "is not valid Python"),
        ("INPUT: MAX_SIZE_TRAIN: 3", "is not valid YAML"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=f"my.yaml, line 2: .*{message}"):
        read(child(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("_BASE_: missing.yaml", "line 1: its base .*missing.yaml is not a file"),
        ("_BASE_: ../mine/my.yaml", "line 1: .* in a circle"),
        ("_BASE_: ..", "is not a file"),
        ("_BASE_: https://example.invalid/base.yaml", "downloads nothing"),
        (f"_BASE_: [{'../base.yaml, ' * 200}]", "over the limit of 20 levels or 100 files"),
        ("MODEL: {WEIGHT: old.pkl}", "version 1"),
        ("MODEL: &a0 [1]\n" + "".join(f"K{i}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)), "over the limit"),
        ("MODEL: {}\n#" + " " * 2**20, "over the limit of 1 MB"),
        ("model: {_target_: detectron2.modeling.RetinaNet}", "LazyConfig"),
    ],
    ids=lambda value: value[:30],
)
def test_files_that_cannot_be_read(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("text", ["from detectron2.config import LazyCall", "from ..common.models import model"])
def test_a_lazy_config_is_named(text):
    with pytest.raises(InputError, match="LazyConfig"):
        load_detector(str(put("lazy.py", text)))


@pytest.mark.parametrize(
    "value",
    [
        "!!python/object/apply:os.mkdir [ran]",
        "!!python/object/apply:eval [\"__import__('os').mkdir('ran')\"]",
        "!!python/object/apply:eval [\"open('ran', 'w')\"]",
    ],
)
def test_nothing_is_run_and_an_unknown_value_matters_only_where_it_is_needed(value):
    assert read(child(f"OUTPUT_DIR: {value}")).count == 12
    with pytest.raises(InputError, match=r"my.yaml, line 4: MODEL.ANCHOR_GENERATOR.SIZES depends on .* runs nothing"):
        read(child(f"MODEL:\n  ANCHOR_GENERATOR:\n    SIZES: {value}"))
    assert not Path("ran").exists()


def test_fit_writes_an_override_with_the_fitted_anchors_and_the_size(cli):
    write_coco("data", images_of(cloud(400, centre=2.8, spread=0.3)))
    config = put("my configs: #1/base.yaml", BASE).absolute()
    status, out, err = cli("fit", "data", f"model='{config}'", "img_size=900", "gen=20", "out=out")
    assert status == 0, err
    override, written = load_detector("out/base-fitted.yaml"), yaml.safe_load(Path("out/anchors.yaml").read_text())
    assert override.shapes == Shapes.of(written["sizes"], written["aspect_ratios"]) != read(child("")).shapes
    assert (override.img_size, override.input.short_sides) == ((2000, 900), (720, 900))
    assert f"--config-file {shlex.quote(str(Path('out/base-fitted.yaml').absolute()))}\n" in out
    assert config.read_text() == BASE


def test_a_preset_gives_lines_to_paste(cli):
    write_coco("data", images_of(cloud(400, centre=2.5, spread=0.3)))
    status, out, _ = cli("fit", "data", "model=Detectron2-RetinaNet", "gen=20", "out=out")
    sizes = yaml.safe_load(Path("out/anchors.yaml").read_text())["sizes"]
    assert status == 0
    assert f"cfg.MODEL.ANCHOR_GENERATOR.SIZES = {sizes}" in out


def test_dvc_notices_a_change_in_a_base():
    write_coco("data", images_of(cloud(200)))
    read(child(""))
    shell("anchorfit", "init")
    set_params(data="data", model="configs/mine/my.yaml", gen=5, tracking="none")
    repro()
    assert load_detector("out/my-fitted.yaml").count == 12
    put("configs/base.yaml", BASE.replace("side, side * 2 ** 2", "side"))
    assert "evolve" in repro()
    assert load_detector("out/my-fitted.yaml").count == 6
