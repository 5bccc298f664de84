"""`anchorfit.read` beside YOLOv5's first scan, pycocotools and globox, on synthetic data. Use an idle machine."""

import os
import tempfile
from pathlib import Path

import synthetic
from measure import markdown, process, python

OURS = "from anchorfit import read"
CASES = (
    # name, writer, images, boxes, the peer, its import, its call
    (
        "YOLO", synthetic.write_yolo, 100_000, 700_000, "YOLOv5",
        "import peer; read = peer.yolov5('utils.dataloaders').LoadImagesAndLabels", "read(path + '/images/train')",
    ),
    ("COCO", synthetic.write_coco, 118_000, 860_000, "pycocotools", "from pycocotools.coco import COCO", "COCO(path)"),
    ("VOC", synthetic.write_voc, 20_000, 60_000, "globox", "import globox", "globox.AnnotationSet.from_xml(path)"),
)  # fmt: skip


def read(setup: str, call: str, path: Path) -> tuple[float, float]:
    """Seconds without the import, and the process's peak memory."""
    code = f"{setup}\nimport time; path = {str(path)!r}; start = time.perf_counter()\nkept = {call}\n"
    _, peak, printed = process(python(f"{code}print(time.perf_counter() - start)"), path.parent)
    return float(printed[-1]), peak


def main() -> None:
    rows = []
    for name, write, images, boxes, peer, setup, call in CASES:
        for part in (1, 10):
            with tempfile.TemporaryDirectory() as scratch:
                path = Path(scratch, "data.json" if name == "COCO" else "data")
                write(path, images // part, boxes // part)
                os.sync()
                fast, small = sorted(read(OURS, "read(path)", path) for _ in range(3))[1]
                slow, large = read(setup, call, path)
            size = f"{name}, {images // part:,} images, {boxes // part:,} boxes"
            rows.append(
                [size, f"{fast:.2f} s, {small:.0f} MB", f"{peer}: {slow:.2f} s, {large:.0f} MB", f"{slow / fast:.1f}x"]
            )
    print(markdown(["input", "anchorfit", "peer", "speed"], rows))


if __name__ == "__main__":
    main()
