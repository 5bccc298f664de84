"""What Windows does otherwise, as far as it can be played out here."""

import ntpath
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from anchorfit.cli.grid import Point
from anchorfit.core.settings import Settings
from anchorfit.core.text import command_line
from anchorfit.readers import yolo_pairs
from anchorfit.tracking.local_store import create_if_missing
from processes import shell


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\data\a.yaml", r"C:\data\a.yaml"),
        (r"C:\R&D\a(1).yaml", r'"C:\R&D\a(1).yaml"'),
        ("C:\\my data\\", r'"C:\my data\\"'),
        ("img_size=[640,384]", '"img_size=[640,384]"'),
        ("it's", '"it\'s"'),
        ("", '""'),
    ],
)
def test_printed_commands_are_quoted_for_its_shells(monkeypatch, word, typed):
    monkeypatch.setattr("anchorfit.core.text.sys", SimpleNamespace(platform="win32"))
    assert command_line(["python", word]) == f"python {typed}"


def test_a_store_is_made_where_an_open_file_cannot_be_removed(monkeypatch, tmp_path):
    unlink, refused = os.unlink, []

    def unless_open(path, **options):
        if any(Path(file.path).name == Path(path).name == "mlflow.db" for file in psutil.Process().open_files()):
            refused.append(path)
            raise PermissionError(path)
        unlink(path, **options)

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(os, "unlink", unless_open)
    create_if_missing("sqlite:///mlflow.db")
    assert refused
    assert Path("mlflow.db").stat().st_size


def test_the_logging_process_can_print_anything_in_any_code_page():
    code = r"from anchorfit.tracking.logger import _detach; _detach(); print('\U0001f3c3', flush=True)"
    assert shell(sys.executable, "-c", code, PYTHONIOENCODING="cp1252") == ""


def test_a_path_in_the_home_folder_is_data(cli):
    assert "~\\boxes does not exist" in cli("check", "~\\boxes")[2]


@pytest.mark.parametrize("value", [".", "a" * 52 + ".yaml"])
def test_a_jobs_folder_ends_in_no_dot(value):
    assert not Point(0, Settings(), {"data": value}).folder(1).endswith(".")


def test_labels_at_the_top_of_a_drive(monkeypatch):
    monkeypatch.setattr(yolo_pairs, "os", SimpleNamespace(sep="\\", path=ntpath))
    tree = SimpleNamespace(child=ntpath.join, storage=SimpleNamespace(is_dir=r"D:\labels\train".__eq__))
    images = r"D:\images\train"
    assert yolo_pairs.expected_labels(images) == yolo_pairs.Pairs(tree).twin(images)[1] == r"D:\labels\train"
