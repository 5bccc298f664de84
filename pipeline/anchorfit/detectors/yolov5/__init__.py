"""YOLOv5, one-yolov5 and YOLOv7."""
