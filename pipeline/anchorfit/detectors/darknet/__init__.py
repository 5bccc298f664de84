"""darknet: YOLOv2 to v4."""
