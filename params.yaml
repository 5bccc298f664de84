# Settings for `dvc repro`, and for `anchorfit` run in this folder. DVC needs every key to stay.
data: null  # DATA: a folder, zip, data.yaml or label file (null: a synthetic sample)
split: train  # the split to fit on: train, val, test or all. A dataset without splits is read whole
format: null  # yolo, coco or another of the formats, for a folder that holds several (null: detected)
classes: null  # the classes to fit and score on, as [cat,dog]. YOLO classes may also go by number (null: all)
source_size: null  # the images' [w,h], for labels that have neither sizes nor images (null: none)
keep_difficult: false  # keep VOC's difficult boxes
model: yolov5  # a YOLO's preset or model file, its checkpoint or ONNX export, or another detector's preset or config
hyp: null  # YOLOv5's or YOLOv7's hyperparameter file, for its anchor_t, scale and anchors (null: none)
anchors: null  # the current anchors in input pixels, as [10,13,16,...]. For sizes and ratios, the keys of an anchors.yaml (null: the model's)
strides: null  # the strides of the levels, as [8,16,32], where the model does not give them (null: the model's)
k: null  # the number of a YOLO's anchors, on all levels together, up to 256 (null: the model's)
img_size: null  # the size that you train at: 640 or [640,384]. With short_side, 800 or [1333,800] (null: the model's)
resize: null  # how the trainer resizes: letterbox, stretch, short_side, short_side_floor or none (null: the model's)
tile: null  # the size of the pieces, if you cut images up to train. A tile then gives the scale, and caps a box's sides. Smaller images count as padded to a tile (null: none)
objective: null  # what the search maximises: levels, ratio or iou. For sizes and ratios, balanced, recall or iou (null: the model's)
thr: null  # a box matches an anchor when both sides are within this factor: YOLOv5's anchor_t (null: that of `hyp` or the checkpoint, or else 4)
gen: 1000  # the most generations that the search runs; 0 stops after k-means
seed: 0  # the seed of the search's random numbers
cluster: whiten  # the kind of k-means: whiten, iou or normalized
evolve: memetic  # how the search goes on from there: memetic or classic
min_bpr: 0.98  # the share of boxes that anchors should match
min_gain: 0.25  # the gain in fitness (for darknet, in mean IoU; for sizes and ratios, in recall) that is worth new anchors. With null, only the boxes matched decide
ceiling: false  # for a YOLO, prove a fitness that no k anchors can exceed
backend: numpy  # the library that computes the fit's scores: numpy or oneflow
tracking: mlflow  # where fit logs its run: mlflow or none
