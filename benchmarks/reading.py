"""`anchorfit.read` on synthetic data: its speed beside peers, its growth, and its memory. Use an idle machine.

Arguments choose cases by name, as in `reading.py YOLO CSV`.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import synthetic
import synthetic_text
from measure import markdown, process, python

MB = 2**20


class Reader(NamedTuple):
    name: str
    setup: str
    call: str


class Case(NamedTuple):
    name: str
    write: Callable[[Path, int, int], None]
    images: int
    boxes: int
    peer: Reader | None = None
    file: str = "data"


class Run(NamedTuple):
    seconds: float
    """Without the import."""
    peak_mb: float
    """Of the whole process, import included."""


def loop(function: str) -> Reader:
    return Reader("a plain loop", "import plain_loops", f"plain_loops.{function}(path)")


OURS = Reader("anchorfit", "from anchorfit import read", "read(path)")
YOLOV5 = Reader(
    "YOLOv5",
    "import peer; scan = peer.yolov5('utils.dataloaders').LoadImagesAndLabels",
    "scan(path + '/images/train')",
)
PYCOCOTOOLS = Reader("pycocotools", "from pycocotools.coco import COCO", "COCO(path)")
GLOBOX = Reader("globox", "import globox", "globox.AnnotationSet.from_xml(path)")
# The boxes to an image are about those of each format's own dataset.
CASES = (
    Case("YOLO", synthetic.write_yolo, 100_000, 700_000, YOLOV5),
    Case("COCO", synthetic.write_coco, 118_000, 860_000, PYCOCOTOOLS, "data.json"),
    Case("VOC", synthetic.write_voc, 20_000, 60_000, GLOBOX),
    Case("CSV", synthetic_text.write_csv, 430_000, 3_000_000, loop("table")),
    Case("keras-yolo3", synthetic_text.write_keras_lines, 10_000, 70_000, loop("keras_lines")),
    Case("keras-retinanet", synthetic_text.write_retinanet, 10_000, 70_000, loop("retinanet")),
    Case("KITTI", synthetic_text.write_kitti, 10_000, 70_000, loop("kitti")),
    Case("VisDrone", synthetic_text.write_visdrone, 6_000, 320_000, loop("visdrone")),
    Case("DOTA", synthetic_text.write_dota, 3_000, 200_000, loop("dota")),
    Case("WIDER", synthetic_text.write_wider, 13_000, 160_000, loop("wider")),
    Case("zip", synthetic_text.write_zipped_yolo, 10_000, 70_000, loop("zipped_yolo"), "data.zip"),
    Case("same-names", synthetic_text.write_same_names, 20_000, 60_000),
    Case("deep", synthetic_text.write_deep, 2_000, 6_000),
)
_REFUSAL = """
import resource, psutil
from anchorfit import InputError, read
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + {spare}, resource.RLIM_INFINITY))
def refusal(path):
    try:
        read(path)
    except InputError as error:
        assert "are free" in str(error), error
    else:
        raise SystemExit("it was read")
"""


def run(reader: Reader, path: Path, repeats: int = 1) -> Run:
    """The median of some runs, each in a new process."""
    code = f"{reader.setup}\nimport time; path = {str(path)!r}; start = time.perf_counter()\nkept = {reader.call}\n"
    runs = []
    for _ in range(repeats):
        _, peak, printed = process(python(f"{code}print(time.perf_counter() - start)"), path.parent)
        runs.append(Run(float(printed[-1]), peak))
    return sorted(runs)[repeats // 2]


def csv_memory(path: Path, ours: Run) -> str:
    size = (path / "labels.csv").stat().st_size
    refused = run(Reader("anchorfit", _REFUSAL.format(spare=size), "refusal(path)"), path)
    return (
        f"The CSV has {size / MB:.0f} MB, and the process's peak is {ours.peak_mb * MB / size:.2f} times that. "
        f"With only {size / MB:.0f} MB free, it is refused in {refused.seconds:.2f} s."
    )


def main() -> None:
    speeds, growths, remarks = [], [], []
    for case in CASES:
        if sys.argv[1:] and case.name not in sys.argv[1:]:
            continue
        seconds = []
        for part in (1, 10):
            with tempfile.TemporaryDirectory() as scratch:
                path = Path(scratch, case.file)
                case.write(path, case.images // part, case.boxes // part)
                os.sync()
                ours = run(OURS, path, repeats=3)
                seconds.append(ours.seconds)
                if case.name == "CSV" and part == 1:
                    remarks.append(csv_memory(path, ours))
                if case.peer:
                    peer = run(case.peer, path)
                    speeds.append(
                        [
                            f"{case.name}, {case.images // part:,} images, {case.boxes // part:,} boxes",
                            f"{ours.seconds:.3f} s, {ours.peak_mb:.0f} MB",
                            f"{case.peer.name}: {peer.seconds:.3f} s, {peer.peak_mb:.0f} MB",
                            f"{peer.seconds / ours.seconds:.1f}x",
                        ]
                    )
        whole, tenth = seconds
        growths.append(
            [f"{case.name}, {case.images:,} images", f"{tenth:.3f} s", f"{whole:.3f} s", f"{whole / tenth:.1f}x"]
        )
    print(markdown(["input", "anchorfit", "peer", "speed"], speeds))
    print(markdown(["input", "a tenth of it", "all of it", "growth"], growths))
    print(*remarks, sep="\n")


if __name__ == "__main__":
    main()
