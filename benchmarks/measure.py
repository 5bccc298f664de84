"""Timing calls and whole processes, loading sizes, and printing tables."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

import anchorfit
from anchorfit.core.boxes import Data, loaded_boxes
from anchorfit.core.geometry import Array, fittable, resize

Result = TypeVar("Result")
HERE = Path(__file__).parent

# A child's peak memory starts from its parent's, so commands are started by a small go-between.
_GO_BETWEEN = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True)
print(done.stdout, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(done.returncode > 1 or done.returncode == 1 and 'check' not in sys.argv)
"""


def timed(call: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def process(command: Sequence[object], folder: Path) -> tuple[float, float, list[str]]:
    """A command's seconds, its peak memory in MB, and the words that it printed."""
    words = [sys.executable, "-c", _GO_BETWEEN, *map(str, command)]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout}{done.stderr}")
    *printed, seconds, peak = done.stdout.split()
    return float(seconds), float(peak), printed


def python(code: str) -> list[str]:
    """The command that runs `code` with the benchmarks' modules at hand."""
    return [sys.executable, "-c", f"import sys; sys.path.append({str(HERE)!r})\n{code}"]


def load_sizes(path: Path, mode: str = "letterbox") -> Array:
    """Fittable sizes at 640, from a dataset or from an .npz with `wh` and `image_wh`."""
    if path.suffix != ".npz":
        return fittable(anchorfit.read(path).resized(640, mode), 1)
    arrays = np.load(path)
    wh = resize(arrays["wh"].astype(float), arrays["image_wh"].astype(float), 640, mode)
    return fittable(wh[(wh > 0).all(axis=1)], 1)


def placed_sizes(path: Path) -> Data:
    """The boxes of an .npz with `wh`, `image_wh`, `image` and `cls`, each at a random place inside its image."""
    arrays = np.load(path)
    valid = (arrays["wh"] > 0).all(axis=1)
    image_wh, image, cls = arrays["image_wh"][valid].astype(float), arrays["image"][valid], arrays["cls"][valid]
    wh = np.minimum(arrays["wh"][valid], image_wh)
    xy = wh / 2 + np.random.default_rng(0).random(wh.shape) * (image_wh - wh)
    names = list(map(str, arrays["names"]))
    return Data(loaded_boxes(wh=wh, xy=xy, image_wh=image_wh, cls=cls, image=image, names=names), None, "")


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
