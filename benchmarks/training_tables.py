"""The results of the training benchmark, as Markdown."""

from collections import defaultdict
from statistics import mean
from typing import Any

from measure import markdown

ARMS = {
    "own": "YOLOv5 by itself",
    "forced": "its forced fit",
    "p2": "its P2 model",
    "anchors": "anchorfit's anchors",
    "tailored": "`tailored.yaml`",
}
_CLASS_BOXES = 20
_Runs = list[dict[str, Any]]


def tables(records: _Runs) -> str:
    cases: dict[str, dict[str, _Runs]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        cases[f"{record['case']}{', SGD' if record['recipe'] == 'sgd' else ''}"][record["arm"]].append(record)
    means, classes, gains = [], [], []
    for name, arms in sorted(cases.items()):
        counts = [len(runs) for runs in arms.values()]
        seeds = f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else str(counts[0])
        means.append([name, seeds, *(spread_text(_scores(arms.get(arm, []))) for arm in ARMS)])
        advised = next((arms[arm] for arm in ("tailored", "anchors") if arm in arms), None)
        if advised and "own" in arms:
            gains.append(f"{name}: {mean(_scores(advised)) - mean(_scores(arms['own'])):+.1f}")
            boxes = advised[0]["boxes"]
            for cls in (cls for cls, count in boxes.items() if count >= _CLASS_BOXES and len(boxes) > 1):
                cells = (spread_text(_scores(arms.get(arm, []), cls)) for arm in ("own", "anchors", "tailored"))
                classes.append([name, cls, boxes[cls], *cells])
    per_class = ["case", "class", "held-out boxes", ARMS["own"], ARMS["anchors"], ARMS["tailored"]]
    return "\n".join(
        [
            markdown(["case (input, epochs)", "seeds", *ARMS.values()], means),
            markdown(per_class, classes),
            f"The advice against YOLOv5 by itself: {'; '.join(gains)}",
        ]
    )


def _scores(runs: _Runs, cls: str | None = None) -> list[float]:
    return [mean(run["ap"].values()) if cls is None else run["ap"][cls] for run in runs]


def spread_text(scores: list[float]) -> str:
    if len(scores) < 2:
        return "".join(f"{score:.1f}" for score in scores)
    return f"{mean(scores):.1f} ({min(scores):.1f}-{max(scores):.1f})"
