# Settings for `dvc repro`, and for `anchorfit` run in this folder. DVC needs every key to stay.
data: null  # DATA: a folder, zip, data.yaml or label file (null: the sample)
split: train  # or val, test, all. A dataset without splits is read whole
format: null  # yolo, coco or another of the formats, for a folder that holds several (null: detected)
classes: null  # [cat,dog]: fit and score on these only. YOLO classes may also go by index (null: all)
source_size: null  # [w,h] for labels that have neither sizes nor images (null: none)
keep_difficult: false  # keep VOC's difficult boxes
model: yolov5  # a preset, or the path of your model file, checkpoint or ONNX export
hyp: null  # YOLOv5's or YOLOv7's hyperparameter file, for its anchor_t, scale and anchors (null: none)
anchors: null  # [10,13,16,30,...]: the current anchors, in input pixels. For sizes and ratios, the keys of an anchors.yaml (null: the model's)
strides: null  # [8,16,32], where they cannot be worked out from the file (null: the model's)
k: null  # anchors in total, up to 256 (null: the model's)
img_size: null  # 640, or [640,384]. With short_side, 800 or [1333,800] (null: the model's)
resize: null  # letterbox, stretch, none, short_side or short_side_floor (null: the model's)
tile: null  # images are cut into tiles of this size first: a tile gives the scale, and caps a box's sides. Smaller images count as padded to a tile (null: none)
objective: null  # ratio, levels or iou. For sizes and ratios, balanced, recall or iou (null: the model's)
thr: null  # a box matches an anchor when both sides are within this factor: YOLOv5's anchor_t (null: that of `hyp` or the checkpoint, or else 4)
gen: 1000  # the most generations to run; 0 gives the clustering
seed: 0  # the seed of the search's random numbers
cluster: whiten  # or iou, normalized
evolve: memetic  # or classic
min_bpr: 0.98  # the recall that anchors should reach
min_gain: 0.25  # the gain in fitness (for darknet, in mean IoU; for sizes and ratios, in recall) that is worth new anchors; null leaves the verdict to recall alone
ceiling: false  # prove an upper bound on the fitness of any k anchors
backend: numpy  # or oneflow: what validation scores with
tracking: mlflow  # none logs nothing
