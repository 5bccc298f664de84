"""Deciding what rows and sizes mean from a whole dataset."""

import json
from pathlib import Path

import numpy as np
import pytest

from anchorfit import InputError, read
from label_files import picture, voc_file, voc_object, write_coco, write_voc
from support import put, reasons, sizes

BOX = "0 0.5 0.5 0.2 0.4"


def yolo(rows, per_file=5):
    lines = [row if isinstance(row, str) else " ".join(["0", *(f"{v:.6f}" for v in row)]) for row in rows]
    for start in range(0, len(lines), per_file):
        put(f"d/labels/{start:04}.txt", "\n".join(lines[start : start + per_file]))
    return read("d", source_size=1000)


def random_boxes(sides, count=60):
    rng = np.random.default_rng(0)
    size = rng.uniform(*sides, (count, 2))
    return rng, size / 2 + rng.random((count, 2)) * (1 - size), size


every_size = pytest.mark.parametrize("sides", [(0.01, 0.05), (0.1, 0.4), (0.5, 0.9)])


@every_size
@pytest.mark.parametrize("points", [1, 2, 4, 5, 17, 68])
@pytest.mark.parametrize("unknown", [None, -1, 0])
def test_a_box_with_landmarks_is_no_polygon(sides, points, unknown):
    rng, centre, size = random_boxes(sides)
    landmarks = centre[:, None] + rng.uniform(-0.45, 0.45, (len(size), points, 2)) * size[:, None]
    if unknown is not None:
        landmarks[::2] = unknown
    boxes = yolo(np.hstack([centre, size, landmarks.reshape(len(size), -1)]))
    assert boxes.wh == pytest.approx(size * 1000, abs=0.01)
    assert boxes.faulty_images == boxes.images


@every_size
@pytest.mark.parametrize("points", [3, 4, 7, 30])
def test_polygons_of_one_length_are_no_landmarks(sides, points):
    rng, centre, size = random_boxes(sides)
    angles = (np.arange(points) + rng.uniform(0, 0.6, (len(size), points))) * 2 * np.pi / points
    angles += rng.uniform(0, 7, (len(size), 1))
    outlines = centre[:, None] + np.stack([np.cos(angles), np.sin(angles)], axis=2) * size[:, None] / 2
    boxes = yolo(outlines.reshape(len(size), -1))
    assert boxes.wh == pytest.approx(np.ptp(outlines, axis=1) * 1000, abs=0.01)
    assert boxes.faulty_images == 0


@pytest.mark.parametrize("angles", [range(180), np.linspace(-1.5, 1.5, 50), np.linspace(0, 1.57, 50), [0] * 99 + [45]])
def test_an_angle_is_no_confidence(angles):
    with pytest.raises(InputError, match="angle"):
        yolo([[0.5, 0.5, 0.1, 0.2, angle] for angle in angles])


def test_no_verdict_from_the_few_rows_that_fit():
    with pytest.raises(InputError, match=r"most rows .*\(7 of 10\).*line 4: pixel values"):
        yolo([BOX] * 3 + ["0 50 50 20 20"] * 7)


def test_a_named_class_and_a_numbered_one_are_two():
    boxes = yolo(["dog 0.5 0.5 0.2 0.4", BOX, "1 0.5 0.5 0.2 0.4"], per_file=1)
    assert sorted(boxes.names[index] for index in boxes.cls) == ["0", "1", "dog"]


FAULTS = [
    (BOX, 0),
    ("0 0.99 0.5 0.2 0.4", 0),
    ("0 0.1 0.1 0.5 0.2 0.3 0.7", 0),
    ("0 0.1 0.1 1.01 0.2 0.3 0.7", 0),
    (f"{BOX}\n\n{BOX}\r\n", 0),
    (f"{BOX} 0.9", 1),
    ("0 0.5 0.5 1.02 0.4", 1),
    ("0 -0.01 0.5 0.2 0.4", 1),
    (f"{BOX}\n0 0.5 0.5", 1),
    (f"{BOX}\n \n{BOX}", 1),
    (f"{BOX} 0.5 0.5 2", 1),
    (f"\ufeff{BOX}", 1),
    ("0,0.5,0.5,0.2,0.4", 1),
    ("dog 0.5 0.5 0.2 0.4", 1),
]


@pytest.mark.parametrize(("text", "faulty"), [*FAULTS, (f"{BOX}\n0 0.1 0.1 0.5 0.2 0.3 0.7", 1)])
def test_images_that_yolov5_drops_or_misreads(text, faulty):
    assert yolo([BOX, text], per_file=1).faulty_images == faulty


@pytest.mark.yolov5
@pytest.mark.parametrize(("text", "faulty"), FAULTS)
def test_yolov5_drops_the_same_images(text, faulty):
    import peer

    files = str(picture("a.png", (50, 50))), str(put("a.txt", text)), ""
    *_, corrupt, _ = peer.yolov5("utils.dataloaders").verify_image_label(files)
    assert corrupt == faulty


def spread_boxes(count=30):
    rng = np.random.default_rng(0)
    corner, size = rng.integers(0, 300, (count, 2)), rng.integers(10, 90, (count, 2))
    return np.hstack([corner, corner + size]).tolist()


def test_corners_where_sizes_belong_are_named():
    write_coco("d", [((400, 400), [("a", x, y, x + right, y + bottom) for x, y, right, bottom in spread_boxes()])])
    table = "\n".join(["image,x,y,w,h", *("a.jpg,{},{},{},{}".format(*box) for box in spread_boxes())])
    rows = "\n".join(" ".join(["0", *(str(value / 400) for value in box)]) for box in spread_boxes())
    for path in ("d", put("a.csv", table), put("y/a.txt", rows)):
        with pytest.raises(InputError, match="seem to hold corners"):
            read(path, source_size=400)
    content = json.loads(Path("d/labels.json").read_text())
    content["annotations"] = [row | {"bbox_mode": 0} for row in content["annotations"]]
    assert read(put("detectron2.json", json.dumps(content))).wh.max() < 90


def test_large_boxes_near_the_origin_are_no_corners():
    write_coco("d", [((400, 400), [("a", i, i, 380 + i, 380 + i) for i in range(25)])])
    assert len(read("d")) == 25


def test_shares_where_pixels_belong_are_named():
    write_coco("d", [((400, 400), [("a", 0.1, 0.1, 0.5, 0.9)])])
    with pytest.raises(InputError, match="all from 0 to 1"):
        read("d")


@pytest.mark.parametrize(
    ("stated", "real", "right", "used"),
    [
        ((100, 200), (200, 100), 190, (200, 100)),
        ((100, 200), (200, 100), 90, (200, 100)),
        ((500, 375), (200, 100), 190, (200, 100)),
        ((800, 400), (200, 100), 700, (800, 400)),
    ],
    ids=["swapped", "swapped, and the boxes fit both", "from a template", "shrunk after labelling"],
)
def test_a_stated_size_that_is_not_the_images(stated, real, right, used):
    put("d/a.xml", voc_file(voc_object("a", right - 20, 10, right, 40), *stated))
    picture("d/a.jpg", real)
    boxes = read("d")
    assert (sizes(boxes), boxes.image_wh.tolist()) == ([[20, 30]], [list(used)])
    assert "a.xml says {}x{}, and a.jpg is {}x{}".format(*stated, *real) in boxes.notes[-1]


def test_sizes_where_corners_belong_give_no_verdict():
    write_voc("d", [((400, 400), [("a", x, y, right - x, bottom - y) for x, y, right, bottom in spread_boxes()])])
    with pytest.raises(InputError, match="a side <= 0"):
        read("d")


@pytest.mark.parametrize(
    ("text", "names", "images"),
    [
        ("class,filename,xmin,ymin,xmax,ymax\ntotal,a.jpg,1,1,5,5\nsum,a.jpg,1,1,5,5", ["total", "sum"], 1),
        ("class,xmin,ymin,xmax,ymax\ntotal,1,1,5,5\ndate,1,1,5,5", ["total", "date"], 2),
        ("image,class,xmin,ymin,xmax,ymax,note\na,x,1,1,5,5\nb,x,1,1,5,5\nc,y,1,1,5,5,blurry", ["x", "x", "y"], 3),
        ("video,frame,class,xmin,ymin,xmax,ymax\nv0,7,x,1,1,5,5\nv1,7,x,1,1,5,5", ["x", "x"], 2),
        ("image,cell_type,xmin,ymin,xmax,ymax\na,red,1,1,5,5\na,white,1,1,5,5", ["red", "white"], 1),
    ],
)
def test_tables_that_raise_no_alarm(text, names, images):
    boxes = read(put("a.csv", text), source_size=100)
    assert ([boxes.names[index] for index in boxes.cls], boxes.images, reasons(boxes)) == (names, images, [])


def test_a_table_of_several_blocks_keeps_its_images_and_lines():
    rows = [f"{i % 9000:012}.jpg,640,480,c{i % 3},1,1,{9 + i // 9000},9" for i in range(45_000)]
    rows[40_000] = "a.jpg,640,480,c0,1,1,x,9"
    boxes = read(put("a.csv", "\n".join(["filename,width,height,class,xmin,ymin,xmax,ymax", *rows])))
    assert (len(boxes), boxes.images, boxes.rejected[0].place, boxes.origin(-1)[1]) == (44_999, 9001, "40002", "45001")
