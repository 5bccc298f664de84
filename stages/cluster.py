"""work/sizes -> work/centres: k-means."""

from numpy import ndarray

from anchorfit.dvc_project.workspace import load, run_stage, save
from anchorfit.stages.cluster import cluster

run_stage(lambda plan: save("centres", cluster(load("sizes", ndarray), plan)))
