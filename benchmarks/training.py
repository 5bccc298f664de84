"""Do these anchors train a better detector? Trains YOLOv5n over several seeds, and prints the table.

Each finished run is one file in --results, so the command can be stopped and resumed, and several
copies of it share the work. Without DATA it only prints the table.
"""

import argparse
import hashlib
import json
import shutil
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import yaml
from filelock import FileLock, Timeout

from anchorfit.cli.job import examine, plan_for
from anchorfit.core.files import write_atomically
from anchorfit.core.settings import Settings
from anchorfit.stages.extract import extract, opened
from measure import markdown
from peer import peer_anchors

ARMS = ("default", "yolov5", "ratio", "levels")


def stage(source: Path, folder: Path) -> None:
    """A copy to train on, since YOLOv5 writes into a dataset. Of VOC, every fifth image is held out."""
    if (source / "images/train").is_dir():
        shutil.copytree(source, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o700)
        return
    from globox import Annotation

    images = {path.stem: path for path in source.rglob("*.jpg")}
    annotations = {path.stem: Annotation.from_xml(path) for path in sorted(source.rglob("*.xml"))}
    names = sorted({box.label for annotation in annotations.values() for box in annotation.boxes})
    for number, (stem, annotation) in enumerate(annotations.items()):
        split = "val" if number % 5 == 4 else "train"
        annotation.boxes[:] = [box for box in annotation.boxes if box.area > 0]
        rows = annotation.to_yolo_v5(label_to_id={name: index for index, name in enumerate(names)})
        write_atomically(folder / f"labels/{split}/{stem}.txt", rows.encode())
        write_atomically(folder / f"images/{split}/{stem}.jpg", images[stem].read_bytes())
    description = {"train": "images/train", "val": "images/val", "names": names}
    (folder / "data.yaml").write_text(yaml.safe_dump(description))


def run_case(args: argparse.Namespace, folder: Path) -> None:
    from trainer import train

    settings = Settings(data=str(folder), img_size=args.img_size)
    with opened(settings) as source:
        data = extract(source, settings)
    found = {
        objective: examine(data, plan_for(Settings(img_size=args.img_size, objective=objective)))
        for objective in ("ratio", "levels")
    }
    current = found["ratio"].sets["current"]

    def anchors_of(arm: str, seed: int) -> Any:
        if arm == "yolov5":
            return peer_anchors(data.boxes.resized(args.img_size), args.img_size, seed)
        if arm in ARMS:
            return current.anchors if arm == "default" else found[arm].fitted.anchors
        return yaml.safe_load(Path(arm).read_text())["anchors"]

    case = {"data": args.data.name, "boxes": data.fingerprint, "img_size": args.img_size, "epochs": args.epochs}
    for seed in args.seeds:
        arms: dict[str, dict[str, str]] = defaultdict(dict)  # arms with the same anchors share a run
        for arm in args.anchors:
            rows = np.array(anchors_of(arm, seed), float).round(2).reshape(3, -1).tolist()
            arms[json.dumps(rows)][arm] = found[arm].verdict.word if arm in found else ""
        for anchors, verdicts in arms.items():
            run = case | {"seed": seed, "anchors": json.loads(anchors)}
            path = args.results / f"{hashlib.sha256(repr(run).encode()).hexdigest()[:16]}.json"
            with suppress(Timeout), FileLock(f"{path}.lock", timeout=0):
                if path.exists():
                    run = json.loads(path.read_text())
                else:
                    run["map"] = train(folder, run["anchors"], args.img_size, args.epochs, seed)
                run |= {"bpr": current.scores.bpr, "fitness": current.scores.fitness}
                write_atomically(path, json.dumps(run | {"arms": run.get("arms", {}) | verdicts}).encode())


def table(results: Path) -> str:
    cases: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for run in (json.loads(path.read_text()) for path in results.glob("*.json")):
        for arm in run["arms"]:
            cases[f"{run['data']} ({run['img_size']}, {run['epochs']})"][arm].append(run)
    arms = [*ARMS, *sorted({arm for case in cases.values() for arm in case} - set(ARMS))]

    def cell(runs: list[dict[str, Any]]) -> str:
        scores = [run["map"] for run in runs]
        return f"{mean(scores):.1f} ({min(scores):.1f}-{max(scores):.1f})" if runs else ""

    rows = []
    for name, case in sorted(cases.items()):
        first = next(iter(case.values()))[0]
        verdicts = ", ".join(case[arm][0]["arms"][arm] for arm in ("ratio", "levels") if case[arm])
        own = "default" if first["bpr"] > 0.98 else "yolov5"
        fit = f"{first['bpr']:.3f}, {first['fitness']:.2f}"
        seeds = min(len(runs) for runs in case.values() if runs)
        rows.append([name, seeds, fit, *(cell(case[arm]) for arm in arms), own, verdicts])
    header = ["set (input, epochs)", "seeds", "default: bpr, fitness", *arms]
    return markdown([*header, "YOLOv5 trains with", "verdict: ratio, levels"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="data.yaml's folder with images/train, or VOC")
    parser.add_argument("--img-size", type=int, default=320)
    parser.add_argument("--epochs", type=int, default=25)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--anchors", nargs="+", default=ARMS, help=f"of {ARMS}, or anchors.yaml files")
    parser.add_argument("--results", type=Path, default=Path("runs/training"))
    args = parser.parse_args()
    args.results.mkdir(parents=True, exist_ok=True)
    if args.data:
        with tempfile.TemporaryDirectory() as scratch:
            stage(args.data, Path(scratch))
            run_case(args, Path(scratch))
    print(table(args.results))


if __name__ == "__main__":
    main()
