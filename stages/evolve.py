"""work/sizes and work/centres -> work/fit: the evolved anchors."""

from numpy import ndarray

from anchorfit.dvc_project.workspace import load, run_stage, save
from anchorfit.stages.evolve import evolve

run_stage(lambda plan: save("fit", evolve(load("sizes", ndarray), load("centres", ndarray), plan)))
