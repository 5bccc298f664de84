"""Which script trains a model file, from which weights, and with which flags."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from anchorfit.core.boxes import Data
from anchorfit.core.settings import USUAL_THR
from anchorfit.core.text import command_line
from anchorfit.detectors.detector import Instructions, Training
from anchorfit.detectors.yolov5.layers import layers_of

DATA_YAML = "train-data.yaml"
HYP_COPY = "train-hyp.yaml"
_STRIP = "import sys, utils.general as g; g.strip_optimizer(*sys.argv[1:])"
_ONLY_IN_V7 = re.compile(r"I[A-Z]\w+|MP|SP|SPPCSPC|RepConv|ReOrg|DownC|Stem|\w+CSP[ABC]")
_SCRIPTS = {"IAuxDetect": "train_aux.py", "Segment": "segment/train.py", "ISegment": "segment/train.py"}
_SIZES = {(0.33, 0.25): "n", (0.33, 0.5): "s", (0.67, 0.75): "m", (1.0, 1.0): "l", (1.33, 1.25): "x"}
"""YOLOv5's pretrained models, by depth_multiple and width_multiple."""
_STOCK_BACKBONE = re.compile(r"Conv( Conv C3){4}(?P<p6> Conv C3)? SPPF")
_STOCK_V7 = re.compile(r"yolov7(x|-tiny|-w6|-e6|-d6|-e6e)?")


@dataclass(frozen=True)
class Trainer:
    v7: bool
    script: str = "train.py"
    weights: str = ""
    """The user's checkpoint, or the weights that suit the model as the trainer downloads them; "" for none."""
    stripped: bool = True
    """Whether they are without the state of the run that made them."""


def trainer_of(name: str, config: dict[str, Any]) -> Trainer:
    kinds = [layer.kind for layer in layers_of(config)]
    if not kinds:
        return Trainer(v7=False)
    script, stem = _SCRIPTS.get(kinds[-1], "train.py"), os.path.splitext(name)[0]
    if any(map(_ONLY_IN_V7.fullmatch, set(kinds) - {"Identity"})):
        return Trainer(v7=True, script=script, weights=f"{stem}.pt" if _STOCK_V7.fullmatch(stem) else "")
    multiples = config.get("depth_multiple"), config.get("width_multiple")
    size = next((letter for stock, letter in _SIZES.items() if stock == multiples), None)
    backbone = _STOCK_BACKBONE.match(" ".join(kinds))
    if not (size and backbone):
        return Trainer(v7=False, script=script)
    variant = "6" if backbone["p6"] else "-seg" if kinds[-1] == "Segment" else ""
    return Trainer(v7=False, script=script, weights=f"yolov5{size}{variant}.pt")


def data_yaml(data: Data) -> bytes | None:
    """A data.yaml with whole paths, where the user's has others: trainers take those from a folder of their own."""
    if not (data.description and data.boxes.format in ("yolo", "darknet") and "train" in data.places):
        return None
    places = {"val": list(data.places["train"]), **data.places}
    splits = {split: paths[0] if len(paths) == 1 else paths for split, paths in sorted(places.items())}
    names = max((boxes.names for boxes in (data.boxes, data.held_out or data.boxes)), key=len)
    return yaml.safe_dump({**splits, "nc": len(names), "names": names}, sort_keys=False).encode()


def instructions(trainer: Trainer, model: str, data: str, training: Training, hyp: str) -> Instructions:
    """`model`, `data` and `hyp` are paths, or "" where there is no such file."""
    side = max(training.img_size)
    size = ["--img-size", side, side] if trainer.v7 else ["--img", side]
    files = ["--data", data or "YOUR_DATA.yaml"]
    if model:
        files += ["--cfg", model]
    files += ["--weights", trainer.weights]
    remarks = [f"run it in the folder of {'YOLOv7' if trainer.v7 else 'YOLOv5'}"]
    if hyp:
        files += ["--hyp", hyp]
    else:
        remarks[0] += "; keep `anchors` out of its --hyp file"
        if training.thr != USUAL_THR:
            remarks.append(f"set anchor_t: {training.thr:g} in that file")
    if not data:
        remarks.append("YOUR_DATA.yaml describes the dataset, which the trainer reads as YOLO labels only")
    if not trainer.weights:
        remarks.append("it trains from scratch: to fine-tune, give --weights a checkpoint")
    return Instructions(command_line(["python", trainer.script, *files, *size, "--noautoanchor"]), remarks)


def fine_tuning(trainer: Trainer, model: str, data: str, training: Training, hyp: str, out: str) -> Instructions:
    """From the user's own trained model, whose checkpoint is `trainer.weights` if that is known."""
    if not trainer.weights:
        found = instructions(replace(trainer, weights="YOUR_CHECKPOINT.pt"), model, data, training, hyp)
        remark = (
            "an export cannot be trained: give its checkpoint as model= to get the model file and the whole command"
        )
        return replace(found, remarks=[*found.remarks, remark])
    if trainer.stripped or not trainer.v7:
        return instructions(trainer, model, data, training, hyp)
    copy = os.path.join(out, f"{Path(trainer.weights).stem}-stripped.pt")
    found = instructions(replace(trainer, weights=copy), model, data, training, hyp)
    remark = (
        "the first part writes a stripped copy of the checkpoint: YOLOv7 would load its optimizer, its epoch, and its "
        "EMA with the old anchors, even without --resume"
    )
    strip = command_line(["python", "-c", _STRIP, trainer.weights, copy])
    return Instructions(f"{strip} && {found.command}", [*found.remarks, remark])
