"""work/sizes -> work/centres: k-means."""

from numpy import ndarray

from anchorfit.fronts.workspace import load, run_stage, save
from anchorfit.steps.cluster import cluster

run_stage(lambda plan: save("centres", cluster(load("sizes", ndarray), plan)))
