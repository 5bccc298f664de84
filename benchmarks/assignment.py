"""The ratio matcher beside the real YOLOv5's `build_targets`, on synthetic boxes. Use an idle machine."""

from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np

import synthetic
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.detectors.table import load_detector
from anchorfit.evaluate.slots import slots_of
from measure import markdown, timed
from peer import build_targets

COUNTS = (1000, 10**4, 10**5, 10**6, 10**7)
_MOST_FOR_THE_PEER = 10**6


def placed(count: int) -> InputBoxes:
    """Eight to an image."""
    wh = synthetic.sizes(count)
    xy = wh / 2 + np.random.default_rng(1).random(wh.shape) * (640 - wh)
    frame, image = np.broadcast_to(640.0, wh.shape), np.arange(count) // 8
    return InputBoxes(wh=wh, xy=xy, frame=frame, image=image, cls=np.zeros(count, int), canvas=(640, 640))


def seconds(call: Callable[[], object], count: int) -> float:
    return median(timed(call)[0] for _ in range(min(max(10**6 // count, 3), 50)))


def main() -> None:
    detector = load_detector("yolov5")
    anchors, matcher, rows = detector.current, detector.matcher(4), []
    assert anchors is not None
    for count in COUNTS:
        boxes = placed(count)
        ours = seconds(partial(matcher.assign, boxes, anchors), count)
        scored = seconds(partial(slots_of, boxes, anchors, matcher), count)
        versus = ["not run", ""]
        if count <= _MOST_FOR_THE_PEER:
            theirs = seconds(build_targets(boxes, anchors, 4), count)
            versus = [f"{1000 * theirs:,.1f} ms", f"{theirs / ours:.1f}x"]
        rows.append([f"{count:,}", f"{1000 * ours:,.2f} ms", *versus, f"{1000 * scored:,.1f} ms"])
    print(markdown(["boxes", "the rows", "`build_targets`", "ratio", "the rows and their scores"], rows))


if __name__ == "__main__":
    main()
