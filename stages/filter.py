"""work/boxes -> work/sizes: the sizes to fit on, in input pixels."""

from anchorfit.core.boxes import Data
from anchorfit.dvc_project.workspace import load, run_stage, save
from anchorfit.stages.filter import filter_boxes

run_stage(lambda plan: save("sizes", filter_boxes(load("boxes", Data).boxes, plan)))
