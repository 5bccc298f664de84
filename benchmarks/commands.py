"""Whole commands on synthetic YOLO folders, beside importing YOLOv5, scanning and fitting. Use an idle machine."""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import synthetic
from measure import markdown, process, python

SCAN = """
import peer
a = peer.yolov5('utils.autoanchor')
data = peer.yolov5('utils.dataloaders').LoadImagesAndLabels('{}/images/train')
"""
FIT = "a.kmean_anchors(data, verbose=False)"
CHECK = """
import torch, types, yaml
stride = torch.tensor([8.0, 16, 32])
pixels = torch.tensor(yaml.safe_load(peer.yolov5_file('models/yolov5n.yaml').read_text())['anchors']).view(3, 3, 2)
head = types.SimpleNamespace(stride=stride, anchors=pixels / stride.view(3, 1, 1))
a.check_anchors(data, types.SimpleNamespace(model=[head]))"""
GRID = "[a.kmean_anchors(data, k, 640, t, g, False) for k in (6, 9, 12) for t in (3, 4, 5) for g in (0, 100, 1000)]"


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        process(["anchorfit", "init"], folder)
        process(["anchorfit", "fit"], folder)  # compiles, and creates the store

    def dataset(self, boxes: int, per_image: int = 12) -> str:
        name = f"data{boxes}"
        if not (self.folder / name).exists():
            synthetic.write_yolo(self.folder / name, boxes // per_image, boxes)
            os.sync()
        return name

    def ours(self, command: str, runs: int = 3) -> float:
        return median(process(command.split(), self.folder)[0] for _ in range(runs))

    def peer(self, data: str, call: str, runs: int = 3) -> float:
        seconds = []
        for _ in range(runs):
            seconds.append(process(python(SCAN.format(data) + call), self.folder)[0])
            (self.folder / data / "labels/train.cache").unlink()
        return median(seconds)

    def repro(self, data: str, runs: int = 3) -> tuple[float, float]:
        """All six stages, and then again with nothing changed."""
        params = self.folder / "params.yaml"
        rest = [line for line in params.read_text().splitlines() if not line.startswith("data:")]
        params.write_text("\n".join([f"data: {data}", *rest]))
        seconds = []
        for _ in range(runs):
            shutil.rmtree(self.folder / ".anchorfit/work", ignore_errors=True)
            seconds.append(self.ours("dvc repro --force", 1))
        return median(seconds), self.ours("dvc repro")


def versus(bench: Bench) -> str:
    small, large = bench.dataset(3000), bench.dataset(160_000)
    small_fit = bench.peer(small, FIT)
    cases: Sequence[tuple[str, str, float]] = (
        ("160,000", f"fit {large}", bench.peer(large, FIT, 1)),
        ("3,000", f"fit {small}", small_fit),
        ("3,000", f"fit {small} tracking=none", small_fit),
        ("3,000", f"check {small}", bench.peer(small, CHECK)),
        ("160,000", f"fit {large} -m sweep=grid", bench.peer(large, GRID, 1)),
    )
    rows = []
    for boxes, command, slow in cases:
        fast = bench.ours(f"anchorfit {command}")
        shown = command.replace(small, "DATA").replace(large, "DATA")
        rows.append([f"`anchorfit {shown}`", boxes, f"{fast:.2f} s", f"{slow:.1f} s", f"{slow / fast:.1f}x"])
    return markdown(["command", "boxes", "anchorfit", "YOLOv5", "ratio"], rows)


def doors(bench: Bench) -> str:
    columns = []
    for boxes in (300, 30_000, 3_000_000):
        data, runs = bench.dataset(boxes, 30), 1 if boxes > 10**6 else 3
        commands = [
            "check",
            "fit objective=iou",
            "fit objective=ratio",
            "fit objective=levels",
            "fit ceiling=true",
            "fit -m k=6,9,12",
        ]
        column = {f"`anchorfit {words}`": bench.ours(f"anchorfit {words} data={data}", runs) for words in commands}
        column["`dvc repro`"], column["`dvc repro`, unchanged"] = bench.repro(data, runs)
        columns.append(column)
    rows = [[name, *(f"{column[name]:.2f} s" for column in columns)] for name in columns[0]]
    return markdown(["command", "300 boxes", "30,000 boxes", "3 million boxes"], rows)


def sample(bench: Bench) -> str:
    """Comes first: DVC walks the project folder, so the other tables' datasets would slow it."""
    slow, fast = bench.repro("null", 7)[0], bench.ours("anchorfit fit", 7)
    return f"On the sample: `dvc repro` {slow:.2f} s, `anchorfit fit` {fast:.2f} s, {slow / fast:.2f}x\n"


def sweeps(bench: Bench) -> str:
    rows = []
    for jobs, launcher in ((50, "basic"), (500, "basic"), (500, "joblib")):
        command = ["anchorfit", "fit", bench.dataset(3000), "-m", f"seed=range({jobs})", f"hydra/launcher={launcher}"]
        seconds, peak, _ = process(command, bench.folder)
        rows.append([f"{jobs} jobs on 3,000 boxes, {launcher} launcher", f"{seconds:.1f} s", f"{peak:.0f} MB"])
    return markdown(["command", "time", "largest process"], rows)


if __name__ == "__main__":
    tables = {"sample": sample, "versus": versus, "doors": doors, "sweeps": sweeps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=list(tables), default=list(tables))
    wanted = parser.parse_args().tables
    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory() as scratch:
        prepared = Bench(Path(scratch))
        for table in wanted:
            print(tables[table](prepared), flush=True)
