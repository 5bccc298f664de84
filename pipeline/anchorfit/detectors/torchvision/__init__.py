"""torchvision: RetinaNet, Faster and Mask R-CNN, SSD and SSDlite."""
