"""The levels that suit the boxes, and tailored.yaml. tests/test_trainers.py runs it in the real YOLOv5."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from anchorfit.core.anchors import Anchors
from anchorfit.detectors.detector import CannotTailorError, Training
from anchorfit.detectors.table import load_detector
from anchorfit.evaluate.levels import Thickness
from label_files import images_of, write_coco
from model_texts import MODEL_CFG, MODEL_YAML, PAN_YAML
from support import cloud, findings_for, put, splits_of

P5 = (8, 16, 32)


def sized(side, count=2000, spread=0.2):
    return cloud(count, centre=np.log(side), spread=spread)


def strides_for(splits, model=P5):
    return Thickness(splits, (0.5, 1.5)).needs().strides_for(model)


@pytest.mark.parametrize(
    ("side", "model", "strides"),
    [
        (6, P5, (4, 8)),
        (21, P5, (8,)),
        (40, P5, P5),
        (300, P5, P5),
        (6, (8, 16, 32, 64), (4, 8)),
        (21, (4, 8, 16, 32), (4, 8)),
        (6, (16, 32), (4, 8, 16)),
        (100, (4, 8), (4, 8, 16, 32)),
    ],
)
def test_levels_follow_the_short_side(side, model, strides):
    assert strides_for(splits_of(sized(side)), model) == strides


@pytest.mark.parametrize(("side", "strides"), [(20, (4, 8)), (45, (4, 8, 16)), (200, P5)])
@pytest.mark.parametrize("kind", ["class", "close-ups", "validation"])
def test_a_few_large_objects_keep_their_level(kind, side, strides):
    tiny, large = sized(6), sized(side, 120, 0.05)
    splits = {
        "class": splits_of(np.insert(tiny, range(0, 2000, 200), large[:10], axis=0), np.arange(2010) % 201 == 0),
        "close-ups": splits_of(np.vstack([tiny, large])),
        "validation": splits_of(tiny, val=(large[:20],)),
    }
    assert strides_for(splits[kind]) == max(strides, (4, 8, 16) if kind == "class" else ())  # as any two classes


def test_tiny_objects_of_several_classes_keep_stride_16():
    splits = splits_of(sized(6), np.arange(2000) % 3, per_image=2)
    assert strides_for(splits) == strides_for(splits, (4, 8, 16)) == (4, 8, 16)
    assert findings_for(splits).fitted.strides_in_use == P5


def test_several_tiny_classes_get_no_new_level_from_few_images(cli):
    splits = splits_of(sized(6), np.arange(2000) % 3)
    assert (strides_for(splits), strides_for(splits, (4, 8, 16))) == (P5, (4, 8, 16))
    assert findings_for(splits).fitted.strides_in_use == P5
    assert findings_for(splits).fitted.anchors == findings_for(splits, evolve="classic").fitted.anchors
    write_coco("d", images_of(sized(6), "ant") + images_of(sized(6), "bee"))
    assert "from under 1,000 images; many boxes are too thin for stride 8; img_size=" in cli("check", "d")[1]


def test_several_classes_get_a_finer_level_only_for_thinner_boxes():
    assert strides_for(splits_of(sized(13))) == (4, 8)
    found = findings_for(splits_of(sized(13), np.arange(2000) % 3))
    assert (found.advice.strides, found.advice.larger, found.off, found.verdict.word) == (P5, None, (), "keep")


@given(st.integers(0, 999), st.floats(0.2, 0.9))
def test_a_larger_input_never_gets_finer_levels(seed, spread):
    wh = cloud(1500, seed, 2, spread)
    needs = [Thickness(splits_of(wh * scale), (0.5, 1.5)).needs() for scale in np.geomspace(0.5, 16, 12)]
    assert (np.diff([(one.finest, *one.busy) for one in needs], axis=0) >= 0).all()


@given(st.integers(0, 999), st.floats(4, 40))
def test_the_levels_are_steady_or_said_to_be_borderline(seed, side):
    splits, rng = splits_of(cloud(3000, seed, np.log(side), 0.4)), np.random.default_rng(seed)
    parts = (splits.fitted.wh.reshape(300, 10, 2)[rng.permutation(300)[:200]].reshape(-1, 2) for _ in range(10))
    same = sum(strides_for(splits_of(wh)) == strides_for(splits) for wh in parts)
    assert same >= 9 or Thickness(splits, (0.5, 1.5)).rival(P5)


def test_few_boxes_get_no_advice():
    assert findings_for(splits_of(sized(6, 60))).advice is None


def test_the_summary_leads_with_the_tailored_model(cli):
    write_coco("d", images_of(sized(8)))
    put("m.yaml", PAN_YAML)
    _, out, _ = cli("fit", "d", "model=m.yaml", "out=out")
    lead = out.partition("\n\n")[0]
    for text in (
        "strides 4 and 8",
        " M parameters",
        "GFLOPs at 640x640, against",
        "need adapting",
        "out/tailored.yaml",
    ):
        assert text in lead
    before, after = (yaml.safe_load(Path(name).read_text()) for name in ("m.yaml", "out/tailored.yaml"))
    assert (after["backbone"], after["head"][:8]) == (before["backbone"], before["head"][:8])
    status, out, _ = cli("check", "d", "model=out/tailored.yaml", "seed=5")
    assert (status, out.startswith("Data")) == (0, True)


@pytest.mark.parametrize(
    ("model", "reason"), [("yolov5", "a preset"), ("m.cfg", "YOLOv7 model files only"), ("m.yaml", "no upsampling")]
)
def test_otherwise_the_levels_are_only_named(cli, model, reason):
    write_coco("d", images_of(sized(8)))
    put("m.cfg", MODEL_CFG)
    put("m.yaml", MODEL_YAML)
    lead = cli("fit", "d", f"model={model}", "out=out")[1].partition("\n\n")[0]
    assert "these boxes suit strides 4" in lead
    assert reason in lead
    assert not Path("out/tailored.yaml").exists()


def tailor(text, strides):
    anchors = Anchors.in_rows(np.repeat(strides, 6) * 2.0, strides)
    return load_detector(str(put("m.yaml", text))).tailor(anchors, Training((640, 640), "letterbox", 4), 2)


def test_the_users_own_blocks_are_kept_and_repeated():
    made = tailor(PAN_YAML.replace("C3", "MyCSP"), (4, 8))
    assert yaml.safe_load(made.source)["head"][-2] == [-1, 3, "MyCSP", [128, False]]
    assert made.cost is None


@pytest.mark.parametrize(("classes", "channels"), [(1, 128), (80, 64)])
def test_the_finer_branch_is_as_wide_as_the_models_arithmetic_allows(classes, channels):
    anchors = Anchors.in_rows(np.repeat((4, 8, 16), 6) * 2.0, (4, 8, 16))
    made = load_detector(str(put("m.yaml", PAN_YAML))).tailor(anchors, Training((640, 640), "letterbox", 4), classes)
    assert yaml.safe_load(made.source)["head"][-2][3][0] == channels
    assert made.cost.gflops <= made.cost_before.gflops


def test_a_block_whose_channels_are_unclear_is_not_narrowed():
    with pytest.raises(CannotTailorError, match="MyBlock"):
        tailor(PAN_YAML.replace("3, C3, [256, False]", "3, MyBlock, [7]"), (4, 8))


@pytest.mark.parametrize(("side", "advice"), [(3, "larger"), (200, "smaller")])
def test_the_input_size_that_is_advised_would_do(side, advice):
    wh = sized(side)
    size = getattr(findings_for(splits_of(wh)).advice, advice)
    there = findings_for(splits_of(wh * size / 640), img_size=size).advice
    assert (there.larger, there.smaller) == (None, None)
    if advice == "larger":
        assert findings_for(splits_of(wh * 0.95 * size / 640), img_size=int(0.95 * size)).advice.larger
