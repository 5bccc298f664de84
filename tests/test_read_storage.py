"""Zips, worker processes, and the limit of memory."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from anchorfit import InputError, read
from anchorfit.readers.files import workers
from anchorfit.readers.files.quick_reads import small_file
from anchorfit.readers.source import locate
from label_files import TWO_IMAGES, TWO_IMAGES_WH, write_coco, write_yolo
from processes import shell
from support import put, sizes
from text_datasets import ALL_WRITERS


def zipped(folder="d"):
    path = shutil.make_archive("packed", "zip", ".", folder)
    shutil.rmtree(folder)
    return path


@pytest.mark.parametrize("name", ALL_WRITERS)
def test_a_zip_is_read_in_place(name):
    ALL_WRITERS[name]("d/数据", TWO_IMAGES)
    put("d/__MACOSX/._a.txt", b"\0\5")
    boxes = read(zipped())
    assert (boxes.format, sizes(boxes), boxes.rejected, os.listdir()) == (name, TWO_IMAGES_WH, [], ["packed.zip"])


def test_a_path_may_lead_into_a_zip():
    write_coco("d", TWO_IMAGES)
    write_yolo("d", TWO_IMAGES[:1])
    path = zipped()
    assert (len(read(f"{path}/d/labels.json")), len(read(f"{path}/d/data.yaml"))) == (3, 2)


def test_nothing_outside_a_zip_is_read(tmp_path):
    write_yolo("outside", TWO_IMAGES)
    put("d/data.yaml", f"train: {tmp_path}/outside/images/train")
    with pytest.raises(InputError, match="train names"):
        read(zipped())


def test_the_stamp_follows_a_zip():
    write_coco("d", TWO_IMAGES)
    before = locate(zipped(), None).stamp()
    assert locate("packed.zip", None).stamp() == before
    write_coco("d", TWO_IMAGES[:1])
    assert locate(zipped(), None).stamp() != before


def test_broken_zips():
    write_coco("d", TWO_IMAGES)
    data = Path(zipped()).read_bytes()
    with pytest.raises(InputError, match="not a whole zip"):
        read(put("cut.zip", data[:-30]))
    at = data.index(b"labels.json") + 40
    with pytest.raises(InputError, match="damaged in the zip"):
        read(put("bad.zip", data[:at] + bytes(20) + data[at + 20 :]))


def test_a_zip_that_unpacks_to_far_more_is_refused_unread():
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.txt", bytes(101 * 2**20))
    with pytest.raises(InputError, match="unpack to 101 MB"):
        read("a.zip")


def test_other_archives_are_named():
    with pytest.raises(InputError, match="unpack this archive"):
        read(put("a.tar.gz", b"\x1f\x8b"))


@pytest.mark.parametrize("program", [sys.executable, "/no/such/python", shutil.which("false")])
def test_workers_or_their_failure_change_nothing(monkeypatch, program):
    write_yolo("d", TWO_IMAGES * 5)
    put("d/labels/train/3.txt", "0 0.5 0.5 0.1 0.1\n" + " " * 70_000 + "\n1 0.5 0.5 0.2 0.2")
    alone = read("d")
    monkeypatch.setattr(workers, "_worker_count", lambda files: 3)
    monkeypatch.setattr(sys, "executable", program)
    helped = read("d")
    assert (helped.wh.tolist(), helped.place.tolist()) == (alone.wh.tolist(), alone.place.tolist())


def test_the_workers_do_the_reading(monkeypatch):
    paths = [str(put(f"数据 {number}.txt", str(number))) for number in range(7)]
    monkeypatch.setattr(workers, "_worker_count", lambda files: 2)

    def refuse(path):
        raise AssertionError("read in the caller's process")

    refuse.__name__ = small_file.__name__
    with workers.in_workers(refuse, paths, batch=3) as batches:
        assert list(batches) == [[b"0", b"1", b"2"], [b"3", b"4", b"5"], [b"6"]]


def test_a_script_without_a_main_guard_runs_once():
    write_yolo("d", TWO_IMAGES)
    lines = [
        "import anchorfit",
        "from anchorfit.readers.files import workers",
        "workers._worker_count = lambda files: 2",
    ]
    script = put("script.py", "\n".join([*lines, "print(len(anchorfit.read('d')))"]))
    assert shell(sys.executable, script) == "3\n"


@pytest.mark.skipif(sys.platform != "linux", reason="sets a limit of address space")
@pytest.mark.parametrize(
    ("file", "start"),
    [("a.csv", "filename,xmin,ymin,xmax,ymax\n"), ("a.json", '{"images": ['), ("a.xml", "<annotations>")],
)
def test_an_input_that_would_not_fit_in_memory_is_refused_unread(file, start):
    os.truncate(put(file, start), 900 * 2**20)
    code = f"""
import resource, psutil
from anchorfit import read
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 300 * 2**20, resource.RLIM_INFINITY))
read({file!r})
"""
    assert "MB are free" in shell(sys.executable, "-c", code, status=1)
