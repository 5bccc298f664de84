"""The built-in sample: a seeded, synthetic inspection dataset.

At 640 px its boxes suit YOLOv5's levels, but the seams are too long and thin for the stock anchors.
"""

import json
from pathlib import Path

import numpy as np

from anchorfit.core.files import write_atomically

_IMAGE_WH = np.array([1920, 1080])
_CLASSES = {
    # name: (share of the boxes, typical width and height, spread of the size, spread of the shape)
    "bolt": (0.40, (84, 84), 0.22, 0.10),
    "seam": (0.27, (1150, 54), 0.14, 0.10),
    "drip": (0.15, (54, 420), 0.18, 0.15),
    "stain": (0.18, (480, 380), 0.30, 0.20),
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
