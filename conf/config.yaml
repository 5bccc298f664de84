# The defaults. params.yaml overrides them, a named sweep that, and the command line all three.
defaults:
  - _self_
  - anchorfit_params  # params.yaml and DATA
  - sweep: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

data: null
split: train
format: null
classes: null
source_size: null
keep_difficult: false
model: yolov5
hyp: null
anchors: null
strides: null
k: null
img_size: null
resize: null
tile: null
objective: null
thr: null
gen: 1000
seed: 0
cluster: whiten
evolve: memetic
min_bpr: 0.98
min_gain: 0.25
ceiling: false
backend: numpy
out: null
tracking: mlflow

hydra:  # `out` says where files go, so Hydra writes none
  output_subdir: null
  run: {dir: .}
  sweep: {dir: ., subdir: .}
  job: {chdir: false}
