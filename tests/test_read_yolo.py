from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from anchorfit import InputError, read
from anchorfit.readers.files.quick_reads import plain_image_size
from label_files import picture
from support import put, reasons, sizes

BOX = "0 0.5 0.5 0.2 0.4\n"


def one_image(rows, description=None):
    picture("d/images/a.jpg", (100, 100))
    put("d/labels/a.txt", rows)
    if description:
        put("d/data.yaml", f"train: images\nnames: [a]\n{description}\n")
    return read("d")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize(
    ("orientation", "size"), [(1, [100, 40]), (3, [100, 40]), *((o, [40, 100]) for o in (5, 6, 7, 8))]
)
def test_exif_rotation(suffix, orientation, size):
    picture(f"d/a.{suffix}", (100, 40), orientation)
    put("d/a.txt", BOX)
    assert read("d").image_wh.tolist() == [size]


@pytest.mark.parametrize(
    ("row", "size"),
    [
        ("0 0.1 0.1 0.5 0.2 0.3 0.7", [40, 60]),
        ("0 0.5 0.1 0.9 0.5 0.5 0.8 0.2 0.5", [70, 70]),
        ("0 0.1 0.1 0.5 0.1 0.6 0.5 1 0.6 0.5 1", [90, 90]),
        ("0 0.5 0.5 0.1 0.3 0.9 0.9 2 0 0 0", [10, 30]),
        ("0 0.5 0.5 0.1 0.3 0.87", [10, 30]),
        ("0.0\t.5\t5e-1\t0.1\t0.3  # checked", [10, 30]),
        ("0,0.5,0.5,0.1,0.3", [10, 30]),
        ("0, 0.5, 0.5, 0.1, 0.3", [10, 30]),
        ("0 0,5 0,5 0,1 0,3", [10, 30]),
        ("0;0,5;0,5;0,1;0,3", [10, 30]),
        ("dog 0.5 0.5 0.1 0.3", [10, 30]),
        ("0 0.98 0.5 0.1 1.04", [7, 100]),
    ],
)
def test_each_row_is_decided_by_itself(row, size):
    assert sizes(one_image(BOX + row)) == sorted([[20, 40], size])


def test_kpt_shape_tells_a_pose_from_a_polygon():
    assert sizes(one_image("0 0.5 0.5 0.1 0.3 0.9 0.9 0.1 0.1", "kpt_shape: [2, 2]")) == [[10, 30]]


@pytest.mark.parametrize(
    "row", ["0 0.5 0.5 0.1", "-1 0.5 0.5 0.1 0.1", "0 0.5 x 0.1 0.1", "0 .5 .5 .1 .1 45", "0 .5 .5 -.1 .1"]
)
def test_a_bad_row_is_rejected_with_its_line(row):
    boxes = one_image(f"{BOX}\n{row}")
    assert (len(boxes), boxes.rejected[0][:2]) == (1, ("labels/a.txt", "3"))


def test_pixel_values_are_named():
    with pytest.raises(InputError, match=r"labels/a\.txt, line 1: pixel values"):
        one_image("0 50 50 20 40")


@pytest.mark.parametrize(
    ("description", "count"),
    [
        ("train: ../train/images", 1),
        ("path:\ntrain: train/images", 1),
        ("path: ../datasets/gone\nTrain: train\\images\\", 1),
        ("train: /home/someone/d/train/images", 1),
        ("train: [train/images, more/images]", 2),
        ("train: train.txt", 2),
        ("train: train/images\nval: gone/images\ndownload: touch ran", 1),
    ],
)
def test_data_yaml_paths(description, count):
    for folder in ("train", "more", "unlisted"):
        picture(f"d/{folder}/images/a.jpg", (100, 100))
        put(f"d/{folder}/labels/a.txt", BOX)
    put("d/train.txt", "/old/place/train/images/a.jpg\r\nC:\\data\\more\\images\\a.jpg\r\n")
    assert len(read(put("d/data.yaml", description))) == count
    assert not list(Path().rglob("ran"))


def test_a_missing_split_is_never_taken_from_elsewhere():
    picture("d/images/train/a.jpg", (100, 100))
    put("d/labels/train/a.txt", BOX)
    put("d/data.yaml", "train: images/train\nval: valid/images\n")
    with pytest.raises(InputError, match="val names valid/images, which is not"):
        read("d/data.yaml", "val")


def test_a_path_from_the_trainers_folder_beats_a_namesake_beside_the_yaml():
    picture("d/images/a.jpg", (100, 100))
    put("d/labels/a.txt", BOX)
    picture("yolov5/data/images/bus.jpg", (100, 100))
    assert len(read(put("yolov5/data/my.yaml", "train: ../d/images"))) == 1


def test_backgrounds_and_classes_txt():
    for name in "bc":
        picture(f"d/images/{name}.jpg", (100, 100))
    put("d/labels/b.txt", "")
    put("d/labels/classes.txt", "traffic light\nbus\n")
    boxes = one_image(BOX)
    assert (len(boxes), boxes.images, boxes.rejected, boxes.names) == (1, 3, [], ["traffic light", "bus"])


def test_labels_without_images():
    put("d/labels/a.txt", BOX)
    with pytest.raises(InputError, match="source_size"):
        read("d")
    assert sizes(read("d", source_size=[200, 100])) == [[40, 40]]


def test_a_broken_image_costs_only_its_boxes():
    put("d/images/b.jpg", b"\xff\xd8\xff")
    put("d/labels/b.txt", BOX)
    assert reasons(one_image(BOX)) == ["image of unknown size"]


def test_darknet_data_file():
    picture("d/data/obj/a.jpg", (100, 100))
    put("d/data/obj/a.txt", BOX)
    put("d/data/train.txt", "build/darknet/data/obj/a.jpg\n")
    put("d/data/obj.names", "bird\n")
    boxes = read(put("d/data/obj.data", "classes= 1\ntrain  = data/train.txt\nnames = data/obj.names\n"))
    assert (boxes.format, boxes.names, sizes(boxes)) == ("darknet", ["bird"], [[20, 40]])


@given(
    size=st.tuples(st.integers(1, 3000), st.integers(1, 9)),
    progressive=st.booleans(),
    profile=st.integers(0, 6000),
    orientation=st.integers(0, 8),
    endian=st.sampled_from("<>"),
    cut=st.integers(0, 900),
)
def test_jpeg_sizes_agree_with_pillow(size, progressive, profile, orientation, endian, cut):
    exif = Image.Exif()
    exif.endian = endian
    exif.update({0x010F: "a maker", 0x0112: orientation} if orientation else {})
    options = {"progressive": progressive, "icc_profile": bytes(profile), "comment": b"\xff\xc0" * 9}
    Image.new("RGB", size).save("a.jpg", exif=exif if orientation else b"", **options)
    with Image.open("a.jpg") as image:
        shown = ImageOps.exif_transpose(image).size
    assert plain_image_size("a.jpg") == shown
    assert plain_image_size(str(put("b.jpg", Path("a.jpg").read_bytes()[:cut]))) in (shown, None)
