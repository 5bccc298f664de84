"""The built-in sample: a seeded, synthetic inspection dataset of thin and tiny defects."""

import json
from pathlib import Path

import numpy as np

from anchorfit.core.files import write_atomically

_IMAGE_WH = np.array([1920, 1080])
_CLASSES = {
    # name: (share of the boxes, typical width and height, spread of the size, spread of the shape)
    "pit": (0.45, (14, 14), 0.35, 0.12),
    "scratch": (0.30, (210, 15), 0.35, 0.25),
    "drip": (0.15, (16, 110), 0.30, 0.20),
    "stain": (0.10, (190, 150), 0.45, 0.20),
}


def write_sample(folder: Path) -> None:
    """COCO JSON files for a train and a val split."""
    rng = np.random.default_rng(0)
    shares, typical, size_spread, shape_spread = map(np.array, zip(*_CLASSES.values(), strict=True))
    for split, images in (("train", 300), ("val", 60)):
        count = 8 * images
        cls = rng.choice(len(shares), count, p=shares)
        size, shape = rng.normal(size=(2, count)) * [size_spread[cls], shape_spread[cls]]
        wh = np.minimum(typical[cls] * np.exp(np.stack([size + shape, size - shape], axis=1)), _IMAGE_WH)
        boxes = np.hstack([rng.random((count, 2)) * (_IMAGE_WH - wh), wh]).round(1).tolist()
        width, height = _IMAGE_WH.tolist()
        content = {
            "info": {"description": "anchorfit's synthetic sample"},
            "categories": [{"id": i, "name": name} for i, name in enumerate(_CLASSES)],
            "images": [
                {"id": i, "file_name": f"{split}_{i}.jpg", "width": width, "height": height} for i in range(images)
            ],
            "annotations": [
                {"id": i, "image_id": i % images, "category_id": int(cls[i]), "bbox": box}
                for i, box in enumerate(boxes)
            ],
        }
        write_atomically(folder / f"{split}.json", json.dumps(content).encode())
