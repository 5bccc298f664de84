"""Do fitted sizes and ratios train a better RetinaNet or Faster R-CNN? Fine-tunes them, and prints the table.

Each finished run is one file in --results, so the command can be stopped and resumed. Without --data it only prints.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import asdict
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any

from anchorfit.core.anchors import Anchors
from anchorfit.core.files import write_atomically
from anchorfit.core.settings import Settings
from anchorfit.plan import load_plan
from anchorfit.stages.baseline import Baseline
from anchorfit.stages.examine import examine_from
from anchorfit.stages.extract import read_data
from anchorfit.stages.filter import filter_boxes
from measure import markdown
from ratio_peers import best_peer
from training import CASES, prepared
from training_tables import spread_text

MODELS = ("retinanet", "fasterrcnn")
ARMS = {"stock": "stock", "peer": "the best peer", "balanced": "anchorfit", "recall": "`recall`", "iou": "`iou`"}
_SETS = ("receipts", "heads", "boards", "colonies", "blood")
_EPOCHS = 5


@cache
def _anchors(folder: Path, side: int, model: str, arm: str) -> tuple[Anchors, float, str]:
    """With their recall, and the verdict on the stock anchors."""
    objective = None if arm in ("stock", "peer") else arm
    settings = Settings(data=str(folder), model=f"torchvision-{model}", img_size=[side, side], objective=objective)
    plan = load_plan(settings)
    splits = filter_boxes(read_data(settings), plan)
    findings = examine_from(Baseline(splits, plan), plan)
    anchors = findings.sets["current" if arm == "stock" else "fitted"].anchors
    if arm == "peer":
        anchors = best_peer(splits.fitted, plan.detector)[1]
    return anchors, float(plan.reach.matcher.passes(splits.fitted, anchors).any(axis=0).mean()), findings.verdict.word


def run(name: str, model: str, arm: str, seed: int, args: argparse.Namespace) -> None:
    from ratio_trainer import Schedule, train

    result = args.results / f"{name}-{model}-{args.backbone}-{arm}-{seed}.json"
    if result.exists():
        return
    folder, side = prepared(name, args.data, args.results), CASES[name].img_size
    anchors, recall, verdict = _anchors(folder, side, model, arm)
    assert anchors.shapes is not None
    scores = train(folder, model, anchors.shapes, Schedule(side, _EPOCHS, args.backbone == "frozen", seed))
    case = f"{name} ({side})" + ("" if args.backbone == "frozen" else ", ResNet trained")
    record = {"model": model, "case": case, "arm": arm, "seed": seed, "ap": scores}
    write_atomically(
        result, json.dumps(record | {"recall": recall, "verdict": verdict, **asdict(anchors.shapes)}).encode()
    )


def table(results: Path) -> str:
    cases: dict[tuple[str, str], dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for record in (json.loads(path.read_text()) for path in sorted(results.glob("*.json"))):
        cases[record["model"], record["case"]][record["arm"]].append(record | {"map": mean(record["ap"].values())})
    rows = []
    for (model, case), arms in sorted(cases.items()):
        recalls = " to ".join(f"{arms[arm][0]['recall']:.0%}" for arm in ("stock", "balanced") if arms[arm])
        verdict = arms["balanced"][-1]["verdict"] if arms["balanced"] else ""
        rows.append([model, case, recalls, verdict, *(spread_text([run["map"] for run in arms[arm]]) for arm in ARMS)])
    return markdown(["model", "set (long side)", "recall", "verdict", *ARMS.values()], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder with the sets of training.py")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(_SETS))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12])
    parser.add_argument("--backbone", choices=("frozen", "trained"), default="frozen")
    parser.add_argument("--results", type=Path, default=Path("runs/ratio-training"))
    args = parser.parse_args()
    args.results.mkdir(parents=True, exist_ok=True)
    for name in args.cases if args.data else ():
        for model in args.models:
            for seed in args.seeds:
                for arm in args.arms:
                    run(name, model, arm, seed, args)
    print(table(args.results))


if __name__ == "__main__":
    main()
