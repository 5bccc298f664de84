"""Datasets in the formats that have a line of text for each box, from the same images as `support.WRITERS` take."""

from label_files import WRITERS, picture
from support import put

VISDRONE_CLASSES = {"cat": 4, "dog": 9, "猫": 1}


def _per_image(folder, images, places, row, head=""):
    pictures, labels = places
    for i, (size, boxes) in enumerate(images):
        picture(f"{folder}/{pictures}/{i}.jpg", size)
        put(f"{folder}/{labels}/{i}.txt", head + "".join(row(*box) + "\n" for box in boxes))


def _with_pictures(folder, images):
    for i, (size, boxes) in enumerate(images):
        picture(f"{folder}/photos/{i}.jpg", size)
        yield f"photos/{i}.jpg", boxes


def kitti_row(cls, left, top, right, bottom):
    return f"{cls} 0.00 0 -1.57 {left} {top} {right} {bottom} 1.6 1.8 3.6 -16.5 2.3 58.4 1.57"


def write_kitti(folder, images):
    _per_image(folder, images, ("image_2", "label_2"), kitti_row)


def write_visdrone(folder, images):
    def row(cls, left, top, right, bottom):
        return f"{left},{top},{right - left},{bottom - top},1,{VISDRONE_CLASSES[cls]},0,1"

    _per_image(folder, images, ("images", "annotations"), row)


def write_dota(folder, images):
    def row(cls, left, top, right, bottom):
        x, y = (left + right) / 2, (top + bottom) / 2
        return f"{x} {top} {right} {y} {x} {bottom} {left} {y} {cls} 0"

    _per_image(folder, images, ("images", "labelTxt"), row, head="imagesource:GoogleEarth\ngsd:0.25\n")


def write_wider(folder, images):
    lines = []
    for name, boxes in _with_pictures(folder, images):
        faces = [f"{left} {top} {right - left} {bottom - top} 1 0 0 0 2 0 " for _, left, top, right, bottom in boxes]
        lines += [name, str(len(boxes)), *(faces or ["0 0 0 0 0 0 0 0 0 0 "])]
    put(f"{folder}/faces.txt", "\n".join(lines) + "\n")


def write_keras_lines(folder, images):
    names = sorted({box[0] for _, boxes in images for box in boxes})
    lines = [
        " ".join([name, *(",".join(map(str, [*corners, names.index(cls)])) for cls, *corners in boxes)])
        for name, boxes in _with_pictures(folder, images)
    ]
    put(f"{folder}/_annotations.txt", "\n".join(lines) + "\n")
    put(f"{folder}/_classes.txt", "\n".join(names))


def write_retinanet(folder, images):
    lines = []
    for name, boxes in _with_pictures(folder, images):
        lines += [",".join(map(str, [name, *corners, cls])) for cls, *corners in boxes] or [f"{name},,,,,"]
    put(f"{folder}/annotations.csv", "\n".join(lines) + "\n")


ALL_WRITERS = {
    **WRITERS,
    "kitti": write_kitti,
    "visdrone": write_visdrone,
    "dota": write_dota,
    "wider": write_wider,
    "keras-yolo3": write_keras_lines,
    "keras-retinanet": write_retinanet,
}
WITH_FIXED_CLASSES = ("visdrone", "wider")
