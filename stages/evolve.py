"""work/sizes and work/centres -> work/fit: the evolved anchors."""

from numpy import ndarray

from anchorfit.fronts.workspace import load, run_stage, save
from anchorfit.steps.evolve import evolve

run_stage(lambda plan: save("fit", evolve(load("sizes", ndarray), load("centres", ndarray), plan)))
