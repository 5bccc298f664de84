"""What is particular to KITTI, VisDrone, DOTA, WIDER FACE and the keras formats, and the formats that are refused."""

import json

import pytest

from anchorfit import InputError, read
from label_files import TWO_IMAGES, TWO_IMAGES_WH, picture, write_csv, write_voc, write_yolo
from support import put, reasons, sizes
from text_datasets import ALL_WRITERS, kitti_row, write_keras_lines, write_kitti, write_visdrone


def one_image(rows, **options):
    picture("d/images/a.jpg", (200, 100))
    put("d/labels/a.txt", "\n".join(rows))
    return read("d", **options)


def classes(boxes):
    return [boxes.names[index] for index in boxes.cls]


@pytest.mark.parametrize(
    ("row", "name"),
    [
        (kitti_row("Car", 10, 20, 50, 45), "Car"),
        (kitti_row("Car", 10, 20, 50, 45) + " 0.93", "Car"),
        ("mask 0 0 0 10 20 50 45 0 0 0 0 0 0 0", "mask"),
        ("3 0.00 0 0.00 10.00 20.00 50.00 45.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00", "3"),
        ("traffic light 0 0 0 10 20 50 45 0 0 0 0 0 0 0", "traffic light"),
        ("car 0 0 0 10 20 50 45", "car"),
    ],
)
def test_kitti_rows_also_as_tao_writes_them(row, name):
    boxes = one_image([row])
    assert (boxes.format, sizes(boxes), classes(boxes)) == ("kitti", [[40, 25]], [name])


def test_kitti_download():
    write_kitti("d/training", [*TWO_IMAGES, ((100, 100), [("DontCare", 1, 1, 9, 9)])])
    for i in range(3):
        picture(f"d/testing/image_2/{i}.jpg", (64, 64))
        picture(f"d/training/image_3/{i}.jpg", (32, 32))
        put(f"d/training/calib/{i}.txt", "P0: " + "7.2e+02 0.0e+00 " * 6 + "\nR_rect " + "0.99 0.01 0.5 " * 3)
    for path in ("d", "d/training", "d/training/label_2"):
        boxes = read(path)
        assert (sizes(boxes), boxes.names, reasons(boxes)) == (
            TWO_IMAGES_WH,
            ["cat", "dog"],
            ["DontCare, which marks no object"],
        )
    assert any("training/calib" in note and "no known format" in note for note in read("d").notes)
    for name, text in (("train", "0\n"), ("val", "1\n2\n"), ("test", "0\n1\n2\n3\n")):
        put(f"d/ImageSets/{name}.txt", text)
    assert [len(read("d", split)) for split in ("train", "val", "all")] == [2, 1, 3]


def test_visdrone_ignored_regions_and_others():
    boxes = one_image(["1,1,50,50,0,0,0,0", "10,20,40,25,1,4,0,1,", "5,5,9,9,1,11,0,0", "5,5,9,9,1,12,0,0"])
    assert (boxes.format, sizes(boxes), classes(boxes), len(boxes.rejected)) == ("visdrone", [[40, 25]], ["car"], 3)


def test_visdrone_with_a_comma_after_every_row():
    assert sizes(one_image(["10,20,40,25,1,4,0,1,", "1,1,5,5,1,4,0,1,"])) == [[5, 5], [40, 25]]


def test_dota_difficult_and_rows_without_the_flag():
    rows = ["gsd:null", "10 30 30 20 50 35 30 45 ship 0", "1 1 9 1 9 9 1 9 small vehicle", "1 1 5 1 5 5 1 5 ship 2"]
    boxes = one_image(rows)
    assert (sizes(boxes), classes(boxes), reasons(boxes)) == (
        [[8, 8], [40, 25]],
        ["ship", "small vehicle"],
        ["difficult"],
    )
    assert len(read("d", keep_difficult=True)) == 3


def test_wider_download():
    for split, size in (("train", (200, 100)), ("val", (300, 100))):
        lines = ["0--Parade/a b.jpg", "2", "10 20 40 25 0 0 0 0 0 0", "1 1 5 5 2 0 0 1 0 0", "1--Run/none.jpg", "0"]
        put(f"d/wider_face_split/wider_face_{split}_bbx_gt.txt", "\n".join([*lines, "0 " * 10]))
        picture(f"d/WIDER_{split}/images/0--Parade/a b.jpg", size)
    put("d/wider_face_split/wider_face_test_filelist.txt", "0--Parade/c.jpg\n")
    for boxes in (read("d", "val"), read("d/wider_face_split/wider_face_val_bbx_gt.txt")):
        assert (sizes(boxes), boxes.image_wh.tolist(), boxes.images) == ([[40, 25]], [[300, 100]], 2)
        assert reasons(boxes) == ["flagged invalid"]


def test_wider_as_retinaface_has_it():
    rows = ["# 0--Parade/a.jpg", "10 20 40 25 " + "20.5 30.1 1.0 " * 5 + "0.82", "# 0--Parade/b.jpg", "1 1 5 5"]
    assert sizes(read(put("d/label.txt", "\n".join(rows)), source_size=100)) == [[5, 5], [40, 25]]


def test_a_wider_file_that_was_cut_short_says_so():
    boxes = read(put("a.txt", "a.jpg\n3\n1 1 5 5 0 0 0 0 0 0\n2 2 5 5 0 0 0 0 0 0\n"), source_size=100)
    assert boxes.rejected == [("a.txt", "2", "", "fewer faces follow than this line counts")]


def test_keras_lines_with_paths_from_elsewhere(tmp_path):
    picture("photos/my pics/a b.jpg", (200, 100))
    picture("d/deep/c.jpg", (300, 100))
    lines = [*(f"empty{i}.jpg" for i in range(30)), f"{tmp_path}/photos/my pics/a b.jpg 10, 20, 50, 45, 1"]
    boxes = read(put("d/train.txt", "\n".join([*lines, "C:\\old\\c.jpg\t1,1,5,5,0 2,2,9", "C:\\old\\c.jpg 1,1,6,6,0"])))
    assert (boxes.image_wh[:, 0].tolist(), classes(boxes), boxes.images) == ([200, 300, 300], ["1", "0", "0"], 32)
    assert [row.place for row in boxes.rejected] == ["32"]


def test_retinanet_backgrounds_and_its_class_file():
    put("d/classes.csv", "cat,0\n")
    boxes = read(put("d/a.csv", 'b.jpg,,,,,\n"a, 1.jpg",10,20,50,45,cat\n').parent, source_size=100)
    assert (boxes.format, sizes(boxes), boxes.images, boxes.rejected) == ("keras-retinanet", [[40, 25]], 2, [])


@pytest.mark.parametrize("row", ["a.jpg,0,{0},{0},9{0},9{0}", "a.jpg,100,100,cat,{0},{0},9{0},9{0}"])
def test_other_tables_without_a_header_are_not_guessed(row):
    with pytest.raises(InputError, match="no header"):
        read(put("a.csv", "\n".join(map(row.format, range(9)))), source_size=100)


@pytest.mark.parametrize(
    ("write", "original", "formats"),
    [
        (write_yolo, write_visdrone, ("yolo", "visdrone")),
        (write_voc, write_keras_lines, ("voc", "keras-yolo3")),
        (write_csv, write_kitti, ("csv", "kitti")),
    ],
)
def test_a_conversion_beside_its_original_is_read_once_and_says_so(write, original, formats):
    write("d", TWO_IMAGES)
    original("d", TWO_IMAGES)
    boxes = read("d")
    assert (boxes.format, sizes(boxes)) == (formats[0], TWO_IMAGES_WH)
    assert any(f"format={formats[1]} reads those instead" in note for note in boxes.notes)
    assert read("d", format=formats[1]).format == formats[1]


def test_two_formats_for_different_images_are_a_question():
    write_keras_lines("d/train", TWO_IMAGES)
    put("d/test/other.txt", "0 0.5 0.5 0.1 0.1")
    with pytest.raises(InputError, match="format=yolo or format=keras-yolo3"):
        read("d")


def test_a_wrong_format_names_the_right_one():
    ALL_WRITERS["dota"]("d", TWO_IMAGES)
    with pytest.raises(InputError, match=r"but DOTA labels .* format=dota"):
        read("d", format="yolo")


def test_a_data_yaml_over_unconverted_labels():
    put("d/data.yaml", "train: images\nnames: [Car]")
    boxes = one_image([kitti_row("Car", 10, 20, 50, 45)])
    assert (boxes.format, sizes(boxes)) == ("kitti", [[40, 25]])
    assert any("a YOLO trainer cannot read" in note for note in boxes.notes)


_STUDIO = {"annotations": [{"result": [{"from_name": "label", "value": {"x": 1, "rectanglelabels": ["a"]}}]}]}


@pytest.mark.parametrize(
    ("file", "content", "name"),
    [
        ("a.json", [{"image": "a.jpg", "annotations": [{"label": "a", "coordinates": {"x": 1}}]}], "CreateML"),
        ("a.json", {"a.jpg9": {"filename": "a.jpg", "regions": [{"shape_attributes": {"name": "rect"}}]}}, "VIA"),
        ("a.json", {"_via_settings": {}, "_via_img_metadata": {}}, "VIA"),
        ("a.csv", "filename,file_size,region_shape_attributes\na.jpg,9,{}", "VIA"),
        ("a.json", [_STUDIO], "Label Studio"),
        ("a.json", _STUDIO, "Label Studio"),
        ("a.csv", 'id,image,label\n1,a.jpg,"[{""x"": 1, ""rectanglelabels"": [""a""]}]"', "Label Studio"),
        ("gt/gt.txt", "1,1,912,484,97,109,0,7,1\n2,1,912,484,97,109,0,7,1", "MOT"),
        ("gt/gt.txt", "1,1,1,4,9,9,1,1,1", "MOT"),
        ("det.txt", "1,-1,1359.1,413.27,120.26,362.77,2.3092,-1,-1,-1", "MOT"),
        ("0000.txt", "0 1 " + kitti_row("Car", 10, 20, 50, 45), "MOT"),
        ("a.json", [{"image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5], "score": 0.9}], "results"),
    ],
)
def test_formats_that_are_refused_by_name(file, content, name):
    path = put(f"d/{file}", content if isinstance(content, str) else json.dumps(content))
    for data in ("d", path):
        with pytest.raises(InputError, match=rf"holds .*{name}.*does not read: .*COCO"):
            read(data, source_size=100)
    write_voc("d", TWO_IMAGES)
    assert any(note.startswith(f"Passed over {file} (") and name in note for note in read("d").notes)
