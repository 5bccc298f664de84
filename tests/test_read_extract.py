"""What the first stage hands to the others."""

import os
from pathlib import Path

import pytest

from anchorfit.core.settings import Settings
from anchorfit.readers.source import locate
from anchorfit.stages.extract import extract
from label_files import picture
from support import put

BOX = "0 0.5 0.5 0.2 0.4\n"


def three_splits(description="train: images/train\nval: images/val\ntest: images/test\nnames: [a, b]\n"):
    for split, count in (("train", 3), ("val", 2), ("test", 1)):
        for number in range(count):
            picture(f"d/images/{split}/{split}{number}.jpg", (100, 100))
            put(f"d/labels/{split}/{split}{number}.txt", BOX)
    put("d/data.yaml", description)


def extracted(path="d", **settings):
    return extract(locate(path, None), Settings(**settings))


@pytest.mark.parametrize(
    ("split", "held_out", "others"),
    [("train", 2, []), ("val", 0, ["train"]), ("test", 0, ["train", "val"]), ("all", 0, [])],
)
def test_no_training_or_validation_split_is_left_unread(split, held_out, others):
    three_splits()
    data = extracted(split=split)
    assert (len(data.held_out or ()), [boxes.split for boxes in data.others]) == (held_out, others)


def test_a_validation_split_that_is_the_training_split_is_read_once():
    three_splits("train: images/train\nval: images/train\ntest: images/test\n")
    assert (extracted().held_out, len(extracted(split="test").others)) == (None, 1)


@pytest.mark.parametrize(("line", "classes"), [("nc: 7", 7), ("names: [a, b]", 2), ("", None)])
def test_the_description_and_its_class_count(line, classes):
    three_splits(f"train: images/train\n{line}\n")
    data = extracted()
    assert (data.description, data.declared_classes) == (os.path.abspath("d/data.yaml"), classes)


def test_the_stamp_follows_a_label_file():
    three_splits()
    before = locate("d", None).stamp()
    assert locate("d", None).stamp() == before
    Path("d/labels/val/val0.txt").write_text(BOX * 2)
    assert locate("d", None).stamp() != before
