"""The printed commands and the tailored models, in the real YOLOv5."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from anchorfit.detectors.yolov5.cost import cost_of
from peer import yolov5, yolov5_file
from support import cloud, written
from trainers import BRIEFLY, printed_command, run_yolov5, save_checkpoint, write_pictures

pytestmark = pytest.mark.yolov5
LAST = "trained/exp/weights/last.pt"


def trained_head():
    import torch

    head = torch.load(LAST, weights_only=False)["model"].float().model[-1]
    return head.stride.tolist(), (head.anchors * head.stride.view(-1, 1, 1)).flatten(1).numpy()


@pytest.mark.parametrize(
    ("name", "side", "strides"),
    [
        ("yolov5n", 6, [4, 8]),
        ("yolov5n", 20, [8]),
        ("hub/yolov5n6", 6, [4, 8]),
        ("segment/yolov5n-seg", 6, [4, 8]),
        ("segment/yolov5n-seg", 20, [8]),
    ],
)
def test_a_tailored_model_loads_weights_trains_validates_and_exports(cli, name, side, strides):
    import onnx

    source, segments = yolov5_file(f"models/{name}.yaml"), "seg" in name
    write_pictures("d", cloud(120, centre=np.log(side), spread=0.1).clip(max=30), polygons=segments)
    stock = save_checkpoint(source, f"{source.stem}.pt")
    _, out, _ = cli("fit", "d", f"model={source}", "img_size=64", "out=out")
    ours, theirs = map(float, re.search(r"([\d.]+) GFLOPs .* and ([\d.]+)\n", out).groups())
    assert ours <= theirs

    before, after = stock.state_dict(), yolov5("models.yolo").Model("out/tailored.yaml").state_dict()
    found = {key for key in after if key in before and before[key].shape == after[key].shape}
    staying = {*range(9), *range(15, 24)} if "6" in name else set(range(18))  # not the stage of stride 64
    assert found >= {key for key in before if int(key.split(".")[1]) in staying}
    assert strides != [8] or found >= {key for key in after if "anchors" not in key}

    run_yolov5(*printed_command(out), *BRIEFLY)
    assert trained_head()[0] == strides
    assert trained_head()[1] == pytest.approx(
        np.array(yaml.safe_load(Path("out/tailored.yaml").read_text())["anchors"]), rel=2e-3
    )
    script = "segment/val.py" if segments else "val.py"
    run_yolov5(
        script, "--data", "out/train-data.yaml", "--weights", LAST, "--img", 64, "--workers", 0, "--project", "val"
    )
    run_yolov5("export.py", "--weights", LAST, "--img", 64, "--include", "onnx")
    rows = onnx.load(LAST.replace(".pt", ".onnx")).graph.output[0].type.tensor_type.shape.dim[1].dim_value
    assert rows == sum(3 * (64 // stride) ** 2 for stride in strides)


def test_the_command_for_the_model_copy_runs_as_printed(cli):
    source = yolov5_file("models/yolov5n.yaml")
    write_pictures("my data", cloud(40, centre=0.7, spread=0.05).clip(2.1, 2.4) * [16, 1])
    save_checkpoint(source, "yolov5n.pt")
    _, out, _ = cli("fit", "my data", f"model={source}", "img_size=64", "out=my out")
    run_yolov5(*printed_command(out), *BRIEFLY)
    assert written("my out")[1]["verdict"] == "replace"
    assert trained_head()[1] == pytest.approx(np.array(written("my out")[0]), rel=2e-3)


@pytest.mark.parametrize("name", ["yolov5n", "hub/yolov5n6", "segment/yolov5n-seg", "hub/yolov3-tiny"])
def test_the_cost_is_that_of_the_built_model(name):
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    config = yaml.safe_load(yolov5_file(f"models/{name}.yaml").read_text())
    cost, model = cost_of(config, 3, (128, 128)), yolov5("models.yolo").Model(config, nc=3)
    with FlopCounterMode(display=False) as counter:
        model(torch.zeros(1, 3, 128, 128))
    assert cost.parameters == sum(parameter.numel() for parameter in model.parameters())
    assert 1e9 * cost.gflops == pytest.approx(counter.get_total_flops())
