"""Table 1 of YOLO9000 (Redmon and Farhadi): mean IoU of anchors on VOC 2007."""

import argparse
from pathlib import Path

import numpy as np

import anchorfit
from anchorfit.core.geometry import Array, resize
from measure import markdown

FASTER_RCNN = np.reshape(
    [184, 96, 368, 192, 736, 384, 128, 128, 256, 256, 512, 512, 88, 176, 176, 352, 352, 704], (9, 2)
)
METHODS = (
    # name, k, the paper's figure, settings
    ("Euclidean k-means", 5, 58.7, {"cluster": "normalized", "gen": 0}),
    ("IoU k-means", 5, 61.0, {"cluster": "iou", "gen": 0}),
    ("IoU k-means", 9, 67.2, {"cluster": "iou", "gen": 0}),
    ("`objective=iou`", 5, "", {"objective": "iou"}),
    ("`objective=iou`", 9, "", {"objective": "iou"}),
)
CAVEAT = (
    "The paper states neither its split, nor its scaling, nor whether difficult boxes count. The last of these\n"
    "alone moves every figure by the difference between the two columns, so only gaps larger than that, and\n"
    "the order of the methods within a column, can be compared with the paper."
)


def load(path: Path, keep_difficult: bool) -> tuple[Array, Array]:
    if path.suffix != ".npz":
        boxes = anchorfit.read(path, "trainval", keep_difficult=keep_difficult)
        return boxes.wh, boxes.image_wh
    arrays = np.load(path)
    keep = (arrays["wh"] > 0).all(axis=1) & (keep_difficult | (arrays["difficult"] == 0))
    return arrays["wh"][keep].astype(float), arrays["image_wh"][keep].astype(float)


def column(wh: Array, image_wh: Array) -> list[str]:
    stretched = resize(wh, image_wh, 640, "stretch")
    fits = (anchorfit.fit(stretched, k, **options).anchors for _, k, _, options in METHODS)
    scores = [anchorfit.score(stretched, anchors) for anchors in fits]
    short_side_600 = wh * 600 / image_wh.min(axis=1, keepdims=True)
    return [f"{100 * s.mean_iou:.2f}" for s in (anchorfit.score(short_side_600, FASTER_RCNN), *scores)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="VOC2007, or an .npz with wh, image_wh and difficult")
    path = parser.parse_args().data
    names = [("Faster R-CNN's nine, short side 600", 9, 60.9), *(method[:3] for method in METHODS)]
    columns = [column(*load(path, keep)) for keep in (True, False)]
    rows = [(*name, *cells) for name, *cells in zip(names, *columns, strict=True)]
    print(markdown(["anchors", "k", "paper", "all boxes", "without difficult"], rows), CAVEAT, sep="\n")
