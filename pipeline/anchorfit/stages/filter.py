"""Stage 2: boxes to the pixels of the model's input."""

from anchorfit.core.boxes import Data
from anchorfit.core.geometry import fittable
from anchorfit.core.input_boxes import Splits, splits_in_input
from anchorfit.plan import Plan


def filter_boxes(data: Data, plan: Plan) -> Splits:
    """Whether the boxes are enough for k is the next stage's question, so a new k does not rerun this one."""
    splits = splits_in_input(data, plan.training.img_size, plan.training.resize, plan.settings.tile)
    fittable(splits.fitted.wh, 1, plan.training.img_size)
    return splits
