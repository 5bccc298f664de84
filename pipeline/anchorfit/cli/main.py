"""The `anchorfit` command. It imports nothing heavy until it knows what is asked."""

import sys
from pathlib import Path

from anchorfit import __version__
from anchorfit.core.errors import InputError
from anchorfit.runner.program import as_program
from anchorfit.tracking.tracker import Tracker

USAGE = """\
anchorfit: check, fit and export anchor boxes for YOLOv2 to v7, RetinaNet, R-CNN and SSD

usage:
  anchorfit fit DATA [key=value ...]       fit anchors, and write them with a report
  anchorfit fit DATA -m k=6,9,12 thr=3,4   sweep; or -m sweep=grid, methods or sizes
  anchorfit check DATA [key=value ...]     the verdict on the model's current anchors
  anchorfit init [DIR]                     add the DVC pipeline to a project, or upgrade it
  anchorfit --version

DATA is a dataset's folder, zip, data.yaml or label file (YOLO, COCO, VOC, CSV, KITTI and more).
Without it, `data` in params.yaml is used, or else a built-in synthetic sample.
A sweep draws plots for the job that it recommends; --draw-all draws them for every job.

keys:
  model=yolov5     a preset; your model's .yaml or .cfg, of which you get a patched copy;
                   a trained YOLOv5 or YOLOv7, as best.pt or best.onnx;
                   torchvision-retinanet, -fasterrcnn, -maskrcnn, -ssd300 or -ssdlite320;
                   or a config of Detectron2 or MMDetection
  hyp=FILE         YOLOv5's hyperparameter file, for anchor_t, scale and anchors
  anchors=[...]    the current anchors in pixels, in place of the model's
  img_size=640     the training size; or [640,384]. For RetinaNet and R-CNN, the short side
  k=9              anchors in total
  thr=4.0          a box matches an anchor when both sides are within this factor
  gen=1000         the most generations to run
  split=train      or val, test, all
  ceiling=true     prove how near the best possible fitness the anchors are
  out=DIR          where the files go; otherwise a new folder under runs/
  tracking=none    log nothing to MLflow
`anchorfit fit --cfg job` lists every key, and `anchorfit fit --hydra-help` Hydra's flags.

exit status: 0 done, 1 check says replace, 2 any failure"""


def _dispatch(words: list[str], tracker: Tracker) -> int:
    if not words or {"-h", "--help"} & set(words):
        print(USAGE)
        return 0 if words else 2
    if "--version" in words:
        print(f"anchorfit {__version__}")
        return 0
    command = next((word for word in words if word in ("fit", "check", "init")), None)
    if command is None:
        raise InputError(f"{words[0]} is not a command: use fit, check or init, as in `anchorfit fit DATA`")
    words.remove(command)
    if command == "init":
        from anchorfit.dvc_project.project import init

        if len(words) > 1 or any(word.startswith("-") for word in words):
            raise InputError("init takes one folder, and no keys or flags")
        print("\n".join(init(Path(*words))))
        return 0
    if command == "fit" and "tracking=none" not in words:
        tracker.start()
    from anchorfit.cli.commands import run

    return run(command, words, tracker)


def main() -> int:
    return as_program(lambda tracker: _dispatch(sys.argv[1:], tracker))
