"""What holds for every format."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anchorfit import InputError, read
from label_files import TWO_IMAGES, TWO_IMAGES_WH, picture
from support import SHARED, needs_shared, put, reasons, sizes
from text_datasets import ALL_WRITERS as WRITERS
from text_datasets import WITH_FIXED_CLASSES

every_format = pytest.mark.parametrize("name", WRITERS)
spans = st.lists(st.integers(0, 57), min_size=2, max_size=2, unique=True).map(
    lambda pair: sorted(v * 1.75 for v in pair)
)
box = st.tuples(st.sampled_from(["cat", "dog", "猫"]), spans, spans).map(
    lambda b: (b[0], b[1][0], b[2][0], b[1][1], b[2][1])
)
image = st.tuples(
    st.tuples(st.integers(100, 300), st.integers(100, 300)),
    st.lists(box, min_size=1, max_size=4, unique_by=lambda b: b[1:]),
)


def label_files(folder):
    return sorted(path for path in Path(folder).rglob("*.*") if path.suffix != ".jpg")


@given(st.lists(image, min_size=1, max_size=3))
def test_the_same_boxes_read_back_from_every_format(images):
    expected = sorted((c, x - a, y - b, *size) for size, boxes in images for c, a, b, x, y in boxes)
    for name, write in WRITERS.items():
        with tempfile.TemporaryDirectory() as folder:
            write(folder, images)
            boxes = read(folder)
        rows = zip(boxes.cls, boxes.wh.round(6).tolist(), boxes.image_wh.tolist(), strict=True)
        found = sorted((boxes.names[c], *wh, *size) for c, wh, size in rows)
        if name in WITH_FIXED_CLASSES:
            assert sorted(row[1:] for row in found) == sorted(row[1:] for row in expected)
        else:
            assert found == expected
        assert (boxes.format, boxes.images, boxes.rejected) == (name, len(images), [])


@every_format
@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.rstrip(),
        lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
    ],
    ids=["bom", "crlf", "cr", "no final newline", "empty rows"],
)
def test_files_as_people_save_them(name, resave):
    WRITERS[name]("d", TWO_IMAGES)
    for path in label_files("d"):
        path.write_bytes(resave(path.read_bytes()))
    boxes = read("d")
    assert (sizes(boxes), boxes.rejected) == (TWO_IMAGES_WH, [])


@every_format
def test_odd_paths_suffixes_and_litter(name):
    folder = "数据 (1) ${x} [a]"
    WRITERS[name](folder, TWO_IMAGES)
    for path in list(Path(folder).rglob("*.*")):
        put(path.with_name(f"._{path.name}"), b"\0\5\26\7")
        path.rename(path.with_suffix(path.suffix.upper()))
    os.symlink(os.path.abspath(folder), f"{folder}/loop")
    boxes = read(folder)
    assert (sizes(boxes), boxes.rejected) == (TWO_IMAGES_WH, [])


@every_format
def test_a_bad_box_costs_only_itself(name):
    good = ("cat", 10, 10, 30, 40)
    bad = [good, ("cat", 5, 5, 5, 9), ("cat", 1, 1, float("nan"), 9), ("cat", 110, 10, 120, 20)]
    WRITERS[name]("d", [((100, 100), [good, *bad, ("dog", -5, 90, 20, 104)])])
    boxes = read("d")
    assert sizes(boxes) == [[20, 10], [20, 30]]
    assert reasons(boxes) == ["duplicate", "a side <= 0", "not a finite number", "outside its image"]
    assert all(row.file and row.place and row.cls == boxes.names[boxes.cls[0]] for row in boxes.rejected)


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in WITH_FIXED_CLASSES])
def test_classes(name):
    WRITERS[name]("d", TWO_IMAGES)
    assert sizes(read("d", classes=["dog"])) == [[90.5, 20]]
    with pytest.raises(InputError, match="no 'cow'; it has cat, dog"):
        read("d", classes=["cow"])


@every_format
def test_utf16_is_named_as_the_cause(name):
    WRITERS[name]("d", TWO_IMAGES)
    for path in label_files("d"):
        path.write_bytes(path.read_text().encode("utf-16"))
    if name in ("voc", "cvat"):
        assert sizes(read("d")) == TWO_IMAGES_WH
    else:
        with pytest.raises(InputError, match="UTF-8"):
            read("d")


@every_format
@settings(max_examples=80)
@given(data=st.data())
def test_fuzzed_files_give_valid_boxes_or_one_error(name, data):
    tokens = [
        b"",
        b"nan",
        b"-1",
        b"1e999",
        b"9" * 400,
        b'"',
        b",",
        b"\n",
        b"null",
        b"[]",
        b"{}",
        b"<",
        b"\xff",
        b"0",
        b"true",
    ]
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[name](folder, TWO_IMAGES)
        path = data.draw(st.sampled_from(range(len(files := label_files(folder)))).map(files.__getitem__))
        content = path.read_bytes()
        for _ in range(data.draw(st.integers(1, 3))):
            start = data.draw(st.integers(0, len(content)))
            content = (
                content[:start] + data.draw(st.sampled_from(tokens)) + content[start + data.draw(st.integers(0, 6)) :]
            )
        path.write_bytes(content)
        with suppress(InputError):
            boxes = read(folder)
            assert ((boxes.wh > 0) & (boxes.wh <= boxes.image_wh) & np.isfinite(boxes.wh)).all()


def test_a_folder_that_can_be_read_in_two_ways():
    WRITERS["yolo"]("d", TWO_IMAGES)
    WRITERS["coco"]("d", TWO_IMAGES[:1])
    with pytest.raises(InputError, match=r"as yolo .* and as coco .* format=yolo or format=coco"):
        read("d")
    assert (len(read("d", format="yolo")), len(read("d", format="coco"))) == (3, 2)


def test_no_labels_at_all():
    picture("d/photos/a.jpg", (8, 8))
    with pytest.raises(
        InputError, match=r"searched that folder and photos, and saw 1 image and 0 possible label files"
    ):
        read("d")


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "yolo"])
def test_splits_by_folder(name):
    WRITERS[name]("d/Train", TWO_IMAGES)
    shutil.copytree("d/Train", "d/valid")
    WRITERS[name]("d/test2017", TWO_IMAGES[1:])
    assert [len(read("d", split)) for split in ("train", "val", "test", "all")] == [3, 3, 1, 7]
    with pytest.raises(InputError, match="no split 'dev': choose split= from"):
        read("d", "dev")


@pytest.mark.parametrize(("name", "file"), [("coco", "labels.json"), ("cvat", "annotations.xml")])
def test_a_truncated_file_is_named_with_the_place(name, file):
    WRITERS[name]("d", TWO_IMAGES)
    put(f"d/{file}", Path("d", file).read_bytes()[:-20])
    with pytest.raises(InputError, match=rf"{file}, line \d+: is not valid"):
        read("d")


@pytest.mark.parametrize(("name", "file"), [("voc", "Annotations/0.xml"), ("labelme", "0.json")])
def test_one_truncated_file_of_many_costs_only_itself(name, file):
    WRITERS[name]("d", TWO_IMAGES)
    put(f"d/{file}", Path("d", file).read_bytes()[:-20])
    boxes = read("d")
    assert (len(boxes), boxes.rejected[0].file, boxes.rejected[0].place.isdigit()) == (1, file, True)


def laughs(open_, close, use):
    return "".join(f"{open_.format(i + 1)}{use.format(i) * 9}{close}\n" for i in range(12))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("data.yaml", "a0: &a0 [x]\n" + laughs("a{0}: &a{0} [", "]", "*a{},") + "train: *a12", "over the limit"),
        ("data.yaml", "train: &a [*a]", "over the limit"),
        ("data.yaml", "train: " + "[" * 100_000, "over the limit|maximum nesting"),
        ("data.yaml", "train: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a.json", '{"images": [], "info": ' + "[" * 1_000_000, "nested over the limit"),
        ("a.xml", "<annotation>" + "<a>" * 100_000, "not valid XML"),
        (
            "a.xml",
            "<!DOCTYPE a [<!ENTITY e0 'x'>" + laughs("<!ENTITY e{} '", "'>", "&e{};") + "]><annotation a='&e12;'/>",
            "not valid XML",
        ),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "a.xml">]><annotation>&e;</annotation>', "not valid XML"),
    ],
    ids=["aliases", "alias loop", "yaml depth", "yaml code", "json depth", "xml depth", "entities", "external"],
)
def test_limits(file, content, message):
    with pytest.raises(InputError, match=message):
        read(put(file, content))


def test_an_oversized_file_is_refused_unread():
    os.truncate(put("a.json", '{"images": ['), 5 * 2**30)
    with pytest.raises(InputError, match="5,120 MB is over the limit"):
        read("a.json")


@needs_shared
@pytest.mark.parametrize(
    ("folder", "count", "mean", "rejected"),
    [
        ("voc_bccd", 4886, (106.65, 101.67), 2),
        ("voc2012_parts", 453, (166.47, 174.15), 105),
        ("voc_labelimg_raccoon", 217, (282.23, 282.53), 0),
        ("csv_tfod_raccoon/data/raccoon_labels.csv", 217, (282.23, 282.53), 0),
        ("csv_tfod_raccoon", 217, (282.23, 282.53), 0),
        ("same100_voc", 235, (161.60, 174.82), 38),
        ("same100_coco_cvat", 273, (152.66, 164.51), 0),
        ("same100_cvat_xml", 273, (152.66, 164.51), 0),
        ("same100_labelme", 36, (166.56, 193.81), 0),
        ("same100_yolo_cvat", 36, (166.56, 193.81), 237),
        ("coco_val2014_100", 830, (90.94, 101.29), 0),
        ("coco_roboflow_chess", 2869, (121.54, 182.14), 1),
        ("yolo_coco8", 30, (170.41, 155.19), 0),
        ("yolo_seg_coco8", 30, (170.41, 155.19), 0),
        ("yolo_pose_coco8", 21, (125.59, 217.99), 0),
        ("yolo_pose_coco8/labels", 21, (125.59, 217.99), 0),
        ("yolo_obb_dota8", 133, (65.08, 57.61), 0),
        ("yolo_roboflow_colony", 1689, (9.64, 9.80), 0),
        ("darknet_yolo_mark", 34, (462.25, 203.17), 1),
    ],
)
def test_real_datasets(folder, count, mean, rejected):
    boxes = read(SHARED / "labels" / folder, "all")
    assert (len(boxes), len(boxes.rejected)) == (count, rejected)
    assert boxes.wh.mean(axis=0) == pytest.approx(mean, abs=0.006)
