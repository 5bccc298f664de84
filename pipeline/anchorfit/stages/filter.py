"""Stage 2: boxes to the sizes that are fitted on, in input pixels."""

from anchorfit.core.boxes import Boxes
from anchorfit.core.geometry import Array, fittable
from anchorfit.plan import Plan


def in_input_pixels(boxes: Boxes, plan: Plan) -> Array:
    return boxes.resized(plan.task.img_size, plan.resize, plan.settings.tile)


def filter_boxes(boxes: Boxes, plan: Plan) -> Array:
    """Whether they are enough for k is the next stage's question, so a new k does not rerun this one."""
    return fittable(in_input_pixels(boxes, plan), 1, plan.task.img_size)
