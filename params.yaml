# Settings for `dvc repro`, and for `anchorfit` run in this folder. DVC needs every key to stay.
data: null  # a dataset's folder, data.yaml or label file; null is the synthetic sample
split: train
format: null
classes: null
source_size: null
keep_difficult: false

model: yolov5  # a preset, or the path of your model's .yaml or .cfg
strides: null  # these five are taken from the model when null
k: null
img_size: null
resize: null
objective: null
tile: null

thr: 4.0
gen: 1000
seed: 0
cluster: whiten
evolve: memetic

min_bpr: 0.98
min_gain: 0.25
ceiling: false
backend: numpy
tracking: mlflow
