"""How steady the choice of levels is, and the time that it adds, with the fit and the scores of the tailored head.

Each argument is an .npz of sizes.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from anchorfit.core.input_boxes import Splits
from anchorfit.core.settings import Settings
from anchorfit.evaluate.advice import Advice
from anchorfit.plan import Plan, load_plan
from anchorfit.stages.baseline import Baseline
from anchorfit.stages.examine import examine_from
from anchorfit.stages.filter import filter_boxes
from measure import markdown, placed_sizes, timed

_SIZES, _SUBSETS = (320, 416, 512, 640, 960, 1280), 10


def _advice(splits: Splits, plan: Plan) -> Advice:
    advice = Baseline(splits, plan).advice
    assert advice is not None
    return advice


def _alike(splits: Splits, plan: Plan, strides: tuple[int, ...]) -> int:
    """How many random two-thirds of the images get these levels."""
    rng, boxes = np.random.default_rng(1), splits.fitted
    kept = (rng.permutation(boxes.image.max() + 1) % 3 > 0 for _ in range(_SUBSETS))
    parts = (replace(splits, fitted=boxes.take(np.flatnonzero(each[boxes.image]))) for each in kept)
    return sum(_advice(part, plan).strides == strides for part in parts)


def _seconds_added(splits: Splits, plan: Plan) -> float:
    def seconds() -> float:
        return min(timed(partial(examine_from, Baseline(splits, plan), plan))[0] for _ in range(2))

    whole = seconds()
    with patch.object(Baseline, "advice", None):
        return whole - seconds()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    rows = []
    for path in parser.parse_args().sets:
        data, cells, added = placed_sizes(path), [], []
        for size in _SIZES:
            plan = load_plan(Settings(img_size=size))
            splits = filter_boxes(data, plan)
            advice = _advice(splits, plan)
            borderline = ", borderline" if advice.rival else ""
            cells.append(
                f"{advice.strides[0]} to {advice.strides[-1]}: {_alike(splits, plan, advice.strides)}{borderline}"
            )
            added.append(_seconds_added(splits, plan))
        rows.append([path.stem, *cells, f"{1000 * max(added):.0f} ms"])
    print(markdown(["set", *map(str, _SIZES), "the most time added"], rows))


if __name__ == "__main__":
    main()
