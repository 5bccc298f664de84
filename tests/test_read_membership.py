"""Which files belong to a dataset, and to which split."""

import json
import os
import shutil
from pathlib import Path

import pytest

from anchorfit import InputError, read
from label_files import TWO_IMAGES, picture, voc_file, voc_object, write_coco, write_csv, write_yolo
from support import put, sizes
from text_datasets import ALL_WRITERS

BOX = "0 0.5 0.5 0.2 0.4\n"
EDITED = [((200, 100), [("cat", 11, 20, 50, 60)]), TWO_IMAGES[1]]


def said(boxes, *words):
    return any(all(word in note for word in words) for note in boxes.notes)


def voc_in(*folders):
    """One file in each folder, each of its own name and with its own box."""
    for number, folder in enumerate(folders):
        put(f"d/{folder}/photo{number}.xml", voc_file(voc_object("a", 0, 0, 10 + number, 10)))


def yolo_in(images, labels, count=2):
    for number in range(count):
        picture(f"{images}/{number}.jpg", (100, 100))
        put(f"{labels}/{number}.txt", BOX)


@pytest.mark.parametrize("name", ALL_WRITERS)
@pytest.mark.parametrize("copy", ["set_backup", "set - Copy", "old/set", "set (1)"])
def test_a_backup_counts_once_and_an_edited_one_is_a_question(name, copy):
    for folder in ("d/set", f"d/{copy}"):
        ALL_WRITERS[name](folder, TWO_IMAGES)
        Path(folder, "data.yaml").unlink(missing_ok=True)
    boxes = read("d")
    assert (len(boxes), boxes.images, len(boxes.image_files), boxes.image.max()) == (3, 2, 2, 1)
    assert said(boxes, "Skipped 2 images", copy)
    ALL_WRITERS[name](f"d/{copy}", EDITED)
    Path("d", copy, "data.yaml").unlink(missing_ok=True)
    with pytest.raises(InputError, match="two different sets of labels for the image"):
        read("d")


def test_a_second_label_folder_for_the_same_images():
    yolo_in("d/images/train", "d/labels/train")
    shutil.copytree("d/labels", "d/anna")
    assert len(read("d")) == 2
    put("d/anna/train/0.txt", "0 0.5 0.5 0.1 0.1")
    put("d/anna/train/1.txt", "0 0.5 0.5 0.1 0.1")
    with pytest.raises(InputError, match=r"anna/train/0\.txt and in labels/train/0\.txt"):
        read("d")
    assert (sizes(read("d/labels"))[0], sizes(read("d/anna"))[0]) == ([20, 40], [10, 10])
    put("d/data.yaml", "train: images/train")
    assert said(read("d"), "Passed over", "anna/train", "data.yaml does not lead to")


def test_a_copy_of_one_label_file():
    voc_in("a")
    shutil.copy("d/a/photo0.xml", "d/a/photo0 - Copy.xml")
    boxes = read("d")
    assert (len(boxes), said(boxes, "Passed over a/photo0 - Copy.xml")) == (1, True)


@pytest.mark.parametrize(
    "folder", ["runs/detect/exp2/labels", "yolov5/runs/val/exp/labels", "predictions", "labels_pred"]
)
def test_predictions_are_no_labels(folder):
    yolo_in("d/images", "d/labels")
    put(f"d/{folder}/0.txt", "0 0.5 0.5 0.1 0.1 0.9")
    put(f"d/{folder}/bus.txt", "0 0.5 0.5 0.1 0.1")
    boxes = read("d", source_size=100)
    assert (len(boxes), said(boxes, "Passed over")) == (2, True)
    assert len(read(f"d/{folder}", source_size=100)) == 2


def test_folders_of_data_that_sound_like_a_trainers():
    voc_in("runs/run1", "runs/run2", "traffic_prediction")
    assert len(read("d")) == 3


@pytest.mark.parametrize("fold", ["fold{}", "split_{}", "{}"])
def test_folds(fold):
    write_csv("all", TWO_IMAGES * 2)
    header, *rows = Path("all/labels.csv").read_text().splitlines(keepends=True)
    for number in range(4):
        put(f"d/{fold.format(number)}/train.csv", header + "".join(row for row in rows if row[0] != str(number)))
        put(f"d/{fold.format(number)}/val.csv", header + "".join(row for row in rows if row[0] == str(number)))
    assert [len(read("d", split)) for split in ("train", "val", "all")] == [6, 6, 6]


@pytest.mark.parametrize("name", ["voc", "labelme", "kitti", "coco"])
def test_a_full_set_beside_its_splits(name):
    ALL_WRITERS[name]("d", TWO_IMAGES)
    ALL_WRITERS[name]("d/train", TWO_IMAGES[:1])
    assert (len(read("d")), len(read("d", "all")), read("d", "all").rejected) == (2, 3, [])
    assert said(read("d"), "Not read, being in no split")


@pytest.mark.parametrize("name", [name for name in ALL_WRITERS if name != "yolo"])
@pytest.mark.parametrize("second", [TWO_IMAGES, EDITED])
def test_one_frame_number_in_two_videos(name, second):
    ALL_WRITERS[name]("d/video1", TWO_IMAGES)
    ALL_WRITERS[name]("d/video2", second)
    assert (len(read("d")), read("d").images) == (3 + sum(len(boxes) for _, boxes in second), 4)


def test_each_of_many_namesakes_finds_its_own_image():
    for site in range(7):
        for day in range(7):
            picture(f"d/JPEGImages/{site}/{day}/0.jpg", (100 + 10 * site + day, 50))
            put(f"d/Annotations/{site}/{day}/0.xml", voc_file(voc_object("a", 0, 0, 1 + 10 * site + day, 9), 0, 0))
    boxes = read("d")
    assert (len(boxes), set(boxes.image_wh[:, 0] - boxes.wh[:, 0])) == (49, {99})


def test_a_label_file_never_takes_another_splits_image():
    yolo_in("d/images/train", "d/labels/train")
    put("d/labels/val/0.txt", BOX)
    with pytest.raises(InputError, match="image of unknown size"):
        read("d", "val")


def test_a_file_for_each_class_shares_its_images():
    header = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
    put("d/cats.csv", header + "a.jpg,99,99,cat,1,1,5,5")
    put("d/dogs.csv", header + "a.jpg,99,99,dog,1,1,9,9")
    assert (read("d").image.tolist(), read("d").images) == ([0, 0], 1)
    put("d/dogs.csv", header + "a.jpg,99,99,cat,1,1,9,9")
    with pytest.raises(InputError, match="two different sets"):
        read("d")


@pytest.mark.parametrize(
    ("folders", "train", "val"),
    [
        (["bus", "car", "train"], 3, 3),
        (["blood_test", "day1", "day2"], 3, 3),
        (["a/blood_test", "b/urine_test", "c/day1"], 3, 3),
        (["rail/freight_train", "road/cars"], 2, 2),
        (["train/bus", "train/train", "train/test_tube", "val/train", "val/test_tube"], 3, 2),
        (["bus/train", "bus/val", "train/train", "train/val"], 2, 2),
        (["Drone2019-DET-train/ann", "Drone2019-DET-val/ann", "Drone2019-DET-test-dev/ann"], 1, 1),
        (["blood_test/train", "blood_test/train_extra", "blood_test/valid"], 2, 1),
        (["training/train", "training/val"], 1, 1),
        (["a/cars_train", "b/cars_val"], 1, 1),
        (["day1", "day2", "validation"], 2, 1),
    ],
)
def test_which_folders_are_splits(folders, train, val):
    voc_in(*folders)
    assert (len(read("d")), len(read("d", "val"))) == (train, val)


def test_a_split_word_that_was_not_taken_is_named():
    voc_in("bus", "car", "train")
    assert said(read("d"), "Not taken for a split", "train")


def test_one_missing_folder_is_refused_by_name():
    yolo_in("d/images/train", "d/labels/train")
    put("d/data.yaml", "train: [images/train, images/gone]")
    for split in ("train", "all"):
        with pytest.raises(InputError, match="train names images/gone"):
            read("d", split)


def test_a_stale_path_is_replaced_with_a_word():
    yolo_in("d/data/train/images", "d/data/train/labels")
    yolo_in("data/train/images", "data/train/labels", count=5)
    boxes = read(put("d/data.yaml", "path: /Users/someone/data\ntrain: train/images"))
    assert (len(boxes), said(boxes, "/Users/someone/data, does not exist", os.path.abspath("d/data"))) == (2, True)


@pytest.mark.parametrize("prefix", ["../", ""])
def test_a_neighbours_dataset_is_never_read(prefix):
    yolo_in("d/train/images", "d/train/labels")
    for split in ("train", "valid"):
        yolo_in(f"{split}/images", f"{split}/labels", count=5)
    put("d/data.yaml", f"train: {prefix}train/images\nval: {prefix}valid/images")
    assert len(read("d")) == 2
    with pytest.raises(InputError, match="val names"):
        read("d", "val")


def test_missing_labels_say_where_they_were_looked_for():
    yolo_in("d/images/train", "d/labels/train_labels")
    with pytest.raises(InputError, match=r"labels in labels/train and images/train; .* lie in labels/train_labels"):
        read(put("d/data.yaml", "train: images/train"))


def test_a_list_of_anchors_is_no_label_file_but_labels_in_pixels_are():
    yolo_in("d/images/val", "d/labels/val")
    put("d/anchors.txt", "10,13, 16,30, 33,23\n30,61, 62,45, 59,119\n")
    boxes = read("d", "all")
    assert (len(boxes), boxes.rejected, said(boxes, "Passed over anchors.txt")) == (2, [], True)
    picture("d/images/train/a.jpg", (100, 100))
    put("d/labels/train/a.txt", "0 50 50 20 20")
    with pytest.raises(InputError, match="pixel values"):
        read("d")


def test_label_studios_notes_are_no_coco_file():
    yolo_in("d/images", "d/labels")
    put("d/notes.json", json.dumps({"categories": [{"id": 0, "name": "a"}], "info": {}}))
    assert read("d").notes == ["Read labels/0.txt and labels/1.txt as YOLO labels."]


@pytest.mark.parametrize("out", ["d", "d/labels", "d/labels/train"])
@pytest.mark.parametrize("has_ledger", [True, False])
def test_an_output_folder_inside_the_dataset_hides_nothing(cli, out, has_ledger):
    write_yolo("d", TWO_IMAGES * 3)
    os.remove("d/data.yaml")
    before = read("d")
    assert cli("fit", "d", "k=3", f"out={out}")[0] == 0
    if not has_ledger:  # as 0.1.0 left it
        os.remove(f"{out}/.anchorfit-files")
        for path in Path(out, "exports").rglob("*.txt"):
            path.unlink()
        put(f"{out}/exports/keras_yolo3.txt", "10,13, 16,30, 33,23\n")
    after = read("d")
    assert (sizes(after), after.rejected, after.notes) == (sizes(before), [], before.notes)


def test_image_files_are_paths_where_the_images_are_found():
    write_coco("d", TWO_IMAGES)
    picture("d/photos/1.jpg", (100, 100))
    assert read("d").image_files == ["0.jpg", os.path.abspath("d/photos/1.jpg")]


@pytest.mark.parametrize("names", ["[yes, no, 010, 1.10, null]", "{00: yes, 1: no, 2: 010, 3: 1.10, 4: null}"])
def test_class_names_in_a_description_stay_as_typed(names):
    write_yolo("d", TWO_IMAGES)
    put("d/data.yaml", f"train: images/train\nnames: {names}\n")
    put("d/labels/train/0.txt", "".join(f"{cls} 0.5 0.5 0.2 0.2\n" for cls in range(5)))
    assert list(read("d/data.yaml").names) == ["yes", "no", "010", "1.10", "null"]
