"""`anchorfit.fit` beside the real YOLOv5's `kmean_anchors`, on datasets given by path. Use an idle machine."""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean, median

import anchorfit
import synthetic
from anchorfit.core.geometry import Array
from measure import load_sizes, markdown, process, python, timed
from peer import peer_anchors


def peer_fit(wh: Array, seed: int) -> tuple[float, Array]:
    return timed(partial(peer_anchors, wh, 640, seed))


def side_by_side(paths: list[Path], seeds: int) -> str:
    rows, ratios = [], []
    for path in paths:
        wh = load_sizes(path)
        theirs = [peer_fit(wh, seed) for seed in range(seeds)]
        ours = [timed(partial(anchorfit.fit, wh, seed=seed)) for seed in range(10)]
        peer = [anchorfit.score(wh, anchors) for _, anchors in theirs]
        own = [anchorfit.score(wh, result.anchors) for _, result in ours]
        slow, fast = (median(seconds for seconds, _ in runs) for runs in (theirs, ours))
        levels = median(timed(partial(anchorfit.fit, wh, objective="levels"))[0] for _ in range(5))
        proof, ceiling = timed(partial(anchorfit.ceiling, wh))
        ratios.append(slow / fast)
        rows.append(
            [
                path.stem,
                f"{len(wh):,}",
                f"{max(s.fitness for s in peer):.4f} / {mean(s.bpr for s in peer):.4f}",
                f"{min(s.fitness for s in own):.4f} / {min(s.bpr for s in own):.4f}",
                f"{ceiling:.4f} ({proof:.1f} s)",
                f"{slow:.2f} s",
                f"{1000 * fast:.1f} ms",
                f"{slow / fast:,.0f}x",
                f"{1000 * levels:.1f} ms",
            ]
        )
    header = ["set", "boxes", "YOLOv5: fitness / bpr", "anchorfit: fitness / bpr", "ceiling"]
    table = markdown([*header, "YOLOv5", "anchorfit", "ratio", "`levels`"], rows)
    return f"{table}\nGeometric mean of the ratios: {geometric_mean(ratios):,.0f}x\n"


def large() -> str:
    rows = []
    for count in (10**6, 10**7):
        code = (
            f"import anchorfit, synthetic, measure; wh = synthetic.sizes({count}); anchorfit.fit(wh[:999])\n"
            "print(sorted(measure.timed(lambda: anchorfit.fit(wh))[0] for _ in range(3))[1])"
        )
        _, peak, [seconds] = process(python(code), Path.cwd())
        slow = peer_fit(synthetic.sizes(count), 0)[0] if count == 10**6 else None
        versus = [f"{slow:.0f} s", f"{slow / float(seconds):,.0f}x"] if slow else ["not run", ""]
        rows.append([f"{count:,}", f"{1000 * float(seconds):.0f} ms", f"{peak:.0f} MB", *versus])
    return markdown(["synthetic boxes", "anchorfit", "its process's peak", "YOLOv5", "ratio"], rows)


def start_up() -> str:
    command = python("import anchorfit, synthetic; anchorfit.fit(synthetic.sizes(3000))")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        first, *later = (process(command, Path(cache))[0] for _ in range(4))
        del os.environ["NUMBA_CACHE_DIR"]
    return f"Import and one fit: {first:.1f} s when it compiles, {median(later):.2f} s afterwards.\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", type=Path, help="datasets, or .npz files with wh and image_wh")
    parser.add_argument("--seeds", type=int, default=3, help="for YOLOv5; anchorfit runs ten")
    parser.add_argument("--large", action="store_true", help="also 1 and 10 million synthetic boxes")
    args = parser.parse_args()
    warm_up = synthetic.sizes(500)
    peer_fit(warm_up, 0)
    anchorfit.ceiling(warm_up)
    print(side_by_side(args.data, args.seeds) if args.data else "", large() if args.large else "", start_up(), sep="\n")
