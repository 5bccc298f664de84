"""work/boxes -> work/sizes: the sizes to fit on, in input pixels."""

from anchorfit.boxes import Data
from anchorfit.fronts.workspace import load, run_stage, save
from anchorfit.steps.filter import filter_boxes

run_stage(lambda plan: save("sizes", filter_boxes(load("boxes", Data).boxes, plan)))
