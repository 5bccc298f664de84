"""Whole commands on synthetic YOLO folders, as Markdown tables. Use an idle machine."""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import synthetic
from measure import HERE, markdown, process, python

PEER = """
import peer, time
autoanchor = peer.yolov5('utils.autoanchor')
data = peer.yolov5('utils.dataloaders').LoadImagesAndLabels({images!r})
for k, thr, gen in {fits}:
    start = time.perf_counter()
    autoanchor.kmean_anchors(data, k, 640, thr, gen, False)
    print(time.perf_counter() - start)
"""
USUAL_FIT = (9, 4, 1000)
GRID = [(k, thr, gen) for k in (6, 9, 12) for thr in (3, 4, 5) for gen in (0, 100, 1000)]


class Seconds(NamedTuple):
    to_verdict: float
    to_end: float


class Bench:
    """A project made by `init`, with the datasets beside it."""

    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder, self.project, self.options = folder, folder / "project", options
        process(["anchorfit", "init", self.project], folder)
        for model in options.models:  # compiles, and creates the store
            self.time("anchorfit", "fit", f"model={model}")

    def dataset(self, boxes: int, per_image: int) -> Path:
        """In the page cache."""
        folder = self.folder / f"data-{boxes}-{per_image}"
        if folder.exists():
            self.time("anchorfit", "check", folder)
        else:
            synthetic.write_yolo(folder, boxes // per_image, boxes)
            os.sync()
        return folder

    def time(self, *command: object, runs: int = 1) -> Seconds:
        """The medians."""
        return Seconds(*map(median, zip(*(self._once(list(map(str, command))) for _ in range(runs)), strict=True)))

    def _once(self, command: list[str]) -> Seconds:
        start, to_verdict = time.perf_counter(), math.nan
        with subprocess.Popen(command, cwd=self.project, stdout=subprocess.PIPE) as running:
            for line in running.stdout or ():
                if line.startswith(b"Verdict"):
                    to_verdict = time.perf_counter() - start
        if running.returncode not in ((0, 1) if command[1] == "check" else (0,)):
            raise SystemExit(f"{' '.join(command)} failed")
        return Seconds(to_verdict, time.perf_counter() - start)

    def peer(self, data: Path, fits: Sequence[tuple[int, int, int]]) -> tuple[float, list[float]]:
        """YOLOv5's seconds outside its fits, which are the import and the first scan, and those of each fit."""
        seconds, _, printed = process(python(PEER.format(images=str(data / "images/train"), fits=fits)), self.folder)
        (data / "labels/train.cache").unlink()
        each = list(map(float, printed[-len(fits) :]))
        return seconds - sum(each), each

    def set_params(self, **values: object) -> None:
        params = self.project / "params.yaml"
        for key, value in values.items():
            params.write_text(re.sub(rf"(?m)^{key}:.*", f"{key}: {value}", params.read_text()))


def versus(bench: Bench) -> str:
    """Beside YOLOv5's import, scan and fit."""
    rows = []

    def compare(command: str, boxes: int, ours: float, theirs: float) -> None:
        rows.append([command, f"{boxes:,}", f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}x"])

    for boxes in bench.options.versus_boxes:
        data = bench.dataset(boxes, per_image=12)
        theirs = median(start + seconds for start, [seconds] in (bench.peer(data, [USUAL_FIT]) for _ in range(3)))
        check, fit = (bench.time("anchorfit", command, data, runs=9) for command in ("check", "fit"))
        compare("`check`", boxes, check.to_end, theirs)
        compare("`fit`, until its verdict is printed", boxes, fit.to_verdict, theirs)
        compare("`fit`, with the pages and MLflow", boxes, fit.to_end, theirs)

    fits = GRID if bench.options.whole_grid else [fit for fit in GRID if fit[:2] == USUAL_FIT[:2]]
    start, seconds = bench.peer(data, fits)
    sweep = bench.time("anchorfit", "fit", data, "-m", "sweep=grid", runs=3)
    compare("`fit -m sweep=grid`, 27 jobs", boxes, sweep.to_end, start + sum(seconds) * len(GRID) / len(fits))
    table = markdown(["command", "boxes", "anchorfit", "YOLOv5", "ratio"], rows)
    if fits == GRID:
        return table
    return (
        f"{table}\nYOLOv5's time for the sweep is an estimate: its import and scan, and nine times its three fits at "
        "k=9 and thr=4. `--whole-grid` makes all 27.\n"
    )


def interfaces(bench: Bench) -> str:
    """Each way in, for each model and size."""
    cells: dict[tuple[str, str], list[float]] = {}
    for boxes in bench.options.boxes:
        data = bench.dataset(boxes, per_image=30)
        for model in bench.options.models:
            given = (data, f"model={model}")
            bench.set_params(data=data, model=model)
            calls = [sys.executable, HERE / "library_calls.py", model, data]
            if boxes == bench.options.boxes[0]:  # compiles
                process(calls, bench.folder)
            api, drop_in = process(calls, bench.folder)[2][-2:]
            seconds = {
                "API: import, `read` and `fit`": float(api),
                "drop-in: the call, on loaded labels": float(drop_in),
                "`check`": bench.time("anchorfit", "check", *given, runs=3).to_end,
                "`fit`": bench.time("anchorfit", "fit", *given, runs=3).to_end,
                "`dvc repro`, all six stages": bench.time("dvc", "repro", "--force").to_end,
                "`fit -m seed=0,1`": bench.time("anchorfit", "fit", *given, "-m", "seed=0,1").to_end,
            }
            for interface, value in seconds.items():
                if not math.isnan(value):
                    cells.setdefault((f"`{model}`", interface), []).append(value)
    bench.set_params(data="null", model="yolov5")
    rows = [[*names, *(f"{value:.2f} s" for value in values)] for names, values in cells.items()]
    return markdown(["model", "interface", *(f"{boxes:,} boxes" for boxes in bench.options.boxes)], rows)


def parallel(bench: Bench) -> str:
    """joblib beside the default launcher, which has threads, on short jobs and on jobs of a second or more."""
    quick, slow = (bench.options.versus_boxes[0], "yolov5"), (bench.options.parallel_boxes, "torchvision-retinanet")
    rows = []
    for jobs, (boxes, model) in ((64, quick), (16, slow), (64, slow)):
        command = ("anchorfit", "fit", bench.dataset(boxes, per_image=12), f"model={model}", "-m")
        one = bench.time(*command, "seed=0").to_end
        sweep = (*command, f"seed=range({jobs})")
        one_core = bench.time("taskset", "--cpu-list", min(os.sched_getaffinity(0)), *sweep).to_end
        serial, joblib = bench.time(*sweep).to_end, bench.time(*sweep, "hydra/launcher=joblib").to_end
        times = (f"{seconds:.2f} s" for seconds in ((serial - one) / (jobs - 1), one_core, serial, joblib))
        ratios = (f"{seconds / joblib:.2f}x" for seconds in (one_core, serial))
        rows.append([f"{jobs} jobs for `{model}` on {boxes:,} boxes", *times, *ratios])
    seconds = ["each further job", "one core", "default launcher", "joblib"]
    return markdown(["sweep", *seconds, "against one core", "against the default"], rows)


def project(bench: Bench) -> str:
    """`dvc repro` on the sample, with the largest dataset in one place after another."""
    data = bench.dataset(max(bench.options.boxes), per_image=30)
    files = sum(len(names) for _, _, names in os.walk(data))
    (bench.project / "datasets").mkdir()
    places = {
        "outside the project": data,
        "in `datasets/`, which git ignores": bench.project / "datasets/boxes",
        "in a folder that is neither ignored nor tracked by DVC": bench.project / "boxes",
    }
    rows = []
    for where, place in places.items():
        data.rename(place)
        forced, unchanged = bench.time("dvc", "repro", "--force"), bench.time("dvc", "repro", runs=3)
        place.rename(data)
        rows.append([where, f"{forced.to_end:.2f} s", f"{unchanged.to_end:.2f} s"])
    return markdown([f"{files:,} files of a dataset", "`dvc repro` on the sample", "with nothing changed"], rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (versus, parallel, interfaces, project)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=list(tables), default=list(tables))
    parser.add_argument("--models", nargs="+", default=["yolov5", "yolov4", "torchvision-retinanet"], help="presets")
    parser.add_argument("--boxes", nargs="+", type=int, default=[300, 30_000, 3_000_000], help="for interfaces")
    parser.add_argument("--versus-boxes", nargs=2, type=int, default=[3000, 160_000], help="the first for parallel too")
    parser.add_argument("--parallel-boxes", type=int, default=800_000, help="enough for jobs of a second or more")
    parser.add_argument("--whole-grid", action="store_true", help="make YOLOv5's 27 fits, which takes seven minutes")
    options = parser.parse_args()
    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryDirectory() as scratch:
        prepared = Bench(Path(scratch), options)
        for table in options.tables:
            print(tables[table](prepared), flush=True)
