"""From the real YOLOv5's checkpoints and exports, as a new user would go about it."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import yaml

from anchorfit import autoanchor
from anchorfit.detectors.table import load_detector
from peer import yolov5, yolov5_file
from support import DEFAULTS, cloud, put, written
from trainers import BRIEFLY, printed_command, run_yolov5, write_pictures

pytestmark = pytest.mark.yolov5
WIDE = np.column_stack([np.linspace(35, 60, 120), np.tile([2.2, 2.6, 3], 40)])
LAST = "trained/exp/weights/last.pt"


def train_on(wh, *words):
    write_pictures("old", wh)
    put(
        "old.yaml",
        yaml.safe_dump({"path": str(Path("old").absolute()), **yaml.safe_load(Path("old/data.yaml").read_text())}),
    )
    cfg = yolov5_file("models/yolov5n.yaml")
    run_yolov5("train.py", "--data", "old.yaml", "--cfg", cfg, "--weights", "", "--img", 64, *words, *BRIEFLY)


def saved(path):
    """The model as torch loads it, and its anchors in pixels."""
    import torch

    model = torch.load(path, weights_only=False)["model"].float()
    head = model.model[-1]
    return model, (head.anchors * head.stride.view(-1, 1, 1)).view(-1, 2).numpy()


def verdict(summary):
    return next(line for line in summary.splitlines() if "replace: " in line or "keep: " in line)


def test_train_check_export_fit_and_fine_tune(cli):
    train_on(WIDE)
    model, learned = saved(LAST)
    assert np.array_equal(np.reshape(model.yaml["anchors"], (9, 2)), DEFAULTS)
    assert not np.allclose(learned, DEFAULTS, rtol=0.1), "AutoAnchor was to change them"

    write_pictures("new", cloud(400, centre=3.3, spread=0.3).clip(max=60))
    status, summary, _ = cli("check", "new", f"model={LAST}")
    assert (status, "img_size=64" in summary) == (1, True)
    assert verdict(summary) == verdict(cli("check", "new", f"anchors={learned.tolist()}", "img_size=64")[1])
    assert np.array_equal(load_detector(LAST).current.wh.astype(np.float32), learned)

    graph = LAST.replace(".pt", ".onnx")
    for more in (["--dynamic"], []):
        Path(graph).unlink(missing_ok=True)
        run_yolov5("export.py", "--weights", LAST, "--include", "onnx", "--img", 64, *more)
        assert load_detector(graph).current == load_detector(LAST).current
    assert verdict(cli("check", "new", f"model={graph}")[1]) == verdict(summary)

    put("hyp.yaml", yolov5_file("data/hyps/hyp.scratch-low.yaml").read_text() + "anchors: 3\n")
    summary = cli("fit", "new", f"model={LAST}", "hyp=hyp.yaml", "thr=3.5", "out=out")[1]
    own_levels = next(line for line in summary.splitlines() if "out/last.yaml" in line)
    run_yolov5(*printed_command(own_levels), *BRIEFLY, "--name", "tuned")
    tuned, anchors = saved("trained/tuned/weights/last.pt")
    assert anchors == pytest.approx(np.reshape(written()[0], (9, 2)), rel=1e-3)
    assert np.allclose(tuned.model[0].conv.weight, model.model[0].conv.weight, atol=0.01)
    assert load_detector("trained/tuned/weights/last.pt").thr == 3.5


def test_with_the_drop_in_a_checkpoint_tells_the_truth(capsys):
    with patch.object(yolov5("utils.autoanchor"), "check_anchors", autoanchor.check_anchors):
        train_on(np.tile(WIDE, (3, 1)))
    model, learned = saved(LAST)
    assert not np.allclose(learned, DEFAULTS, rtol=0.1)
    assert np.reshape(model.yaml["anchors"], (9, 2)) == pytest.approx(learned, rel=2e-3)
    command = f"anchorfit fit {Path.cwd()}/old.yaml model={yolov5_file('models/yolov5n.yaml')} img_size=64 thr=4.0"
    assert command in capsys.readouterr().out
