"""Does anchorfit's advice train a better detector? Fine-tunes YOLOv5n over several seeds, and prints the tables.

Each finished run is one file in --results, so the command can be stopped and resumed, and several copies of it
share the work. Without --data it only prints the tables.
"""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

import anchorfit
from anchorfit.core.files import write_atomically
from peer import peer_anchors, yolov5_file
from training_sets import copy_of, montage_of
from training_tables import ARMS, tables


@dataclass(frozen=True)
class Case:
    source: str
    """The folder, under --data, of a set with images."""
    img_size: int
    epochs: int
    across: int = 1
    """Above 1, the case is montages of so many images across."""
    close_ups: bool = False


CASES = {
    "receipts": Case("train/receipts", 416, 10),
    "boards": Case("train/boards", 384, 10),
    "heads": Case("train/heads", 352, 10),
    "colonies": Case("train/colonies", 320, 9),
    "blood": Case("labels/voc_bccd", 320, 10),
    "tiny-colonies": Case("train/colonies", 320, 16, across=3),
    "tiny-blood": Case("labels/voc_bccd", 320, 14, across=4),
    "mixed-blood": Case("labels/voc_bccd", 320, 14, across=5, close_ups=True),
    "mixed-heads": Case("train/heads", 320, 16, across=3, close_ups=True),
    "receipts-640": Case("train/receipts", 640, 6),
}
SGD_EPOCHS = 60


def prepared(name: str, data: Path, results: Path) -> Path:
    case, folder = CASES[name], results / "sets" / name
    with FileLock(results / f"{name}.lock"), tempfile.TemporaryDirectory() as scratch:
        if not (folder / "data.yaml").exists():
            copy_of(data / case.source, folder if case.across == 1 else Path(scratch))
            if case.across > 1:
                montage_of(Path(scratch), folder, case.across, case.close_ups)
    return folder


@cache
def advised(folder: Path, img_size: int) -> dict[str, Any]:
    """The model files that `anchorfit fit` says to train, by arm."""
    with tempfile.TemporaryDirectory() as out:
        words = [folder, f"model={yolov5_file('models/yolov5n.yaml')}", f"img_size={img_size}", f"out={out}"]
        command = [Path(sys.executable).with_name("anchorfit"), "fit", *words, "tracking=none"]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        files = {"tailored": Path(out, "tailored.yaml")}
        if json.loads(Path(out, "metrics.json").read_text())["verdict"] == "replace":
            files["anchors"] = Path(out, "yolov5n.yaml")
        return {arm: yaml.safe_load(path.read_text()) for arm, path in files.items() if path.exists()}


def model_for(arm: str, folder: Path, img_size: int, seed: int) -> Any:
    """None when anchorfit advises nothing of this kind."""
    if arm in ("anchors", "tailored"):
        return advised(folder, img_size).get(arm)
    stock = yaml.safe_load(yolov5_file("models/yolov5n.yaml").read_text())
    wh = anchorfit.read(folder).resized(img_size)
    if arm == "own" and anchorfit.score(wh, [row[i : i + 2] for row in stock["anchors"] for i in (0, 2, 4)]).bpr > 0.98:
        return stock
    config = stock
    if arm == "p2":
        multiples = {key: stock[key] for key in ("depth_multiple", "width_multiple")}
        config = yaml.safe_load(yolov5_file("models/hub/yolov5-p2.yaml").read_text()) | multiples
    levels = len(config["head"][-1][0])
    anchors = peer_anchors(wh, img_size, seed, 3 * levels).astype(float).round(2)
    return config | {"anchors": anchors.reshape(levels, -1).tolist()}


def run(name: str, arm: str, seed: int, args: argparse.Namespace) -> None:
    from trainer import Schedule, train

    case, folder = CASES[name], prepared(name, args.data, args.results)
    schedule = Schedule(case.img_size, SGD_EPOCHS if args.recipe == "sgd" else case.epochs, args.recipe, seed)
    if (model := model_for(arm, folder, case.img_size, seed)) is None:
        return
    # Arms with the same model share a run.
    trained = args.results / "models" / hashlib.sha256(repr((case, schedule, model)).encode()).hexdigest()[:16]
    with suppress(Timeout), FileLock(f"{trained}.lock", timeout=0):
        if not trained.exists():
            scores = train(folder, model, args.data / "weights/yolov5n.pt", schedule)
            write_atomically(trained, json.dumps(scores).encode())
        held_out = anchorfit.read(folder, "val")
        record = {
            "case": f"{name} ({case.img_size}, {schedule.epochs})",
            "recipe": args.recipe,
            "arm": arm,
            "seed": seed,
            "levels": len(model["anchors"]),
            "ap": json.loads(trained.read_text()),
            "boxes": {cls: int((held_out.cls == index).sum()) for index, cls in enumerate(held_out.names)},
        }
        write_atomically(args.results / f"{name}-{args.recipe}-{arm}-{seed}.json", json.dumps(record).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder with the sets of CASES, and weights/yolov5n.pt")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13])
    parser.add_argument("--recipe", choices=("adamw", "sgd"), default="adamw")
    parser.add_argument("--results", type=Path, default=Path("runs/training"))
    args = parser.parse_args()
    (args.results / "models").mkdir(parents=True, exist_ok=True)
    for seed in args.seeds if args.data else ():
        for name in args.cases:
            for arm in args.arms:
                run(name, arm, seed, args)
    print(tables([json.loads(path.read_text()) for path in sorted(args.results.glob("*.json"))]))


if __name__ == "__main__":
    main()
