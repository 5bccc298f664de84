"""The ledger: what may be replaced or removed in an output folder."""

import json
import os
import shutil
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anchorfit import InputError
from anchorfit.core.ledger import digest
from anchorfit.core.outputs import LEDGER, remove_jobs, write_files, written_files
from support import contents, put

OUT = Path("out")


def test_stale_files_go_unless_they_were_edited():
    write_files({"a": b"1", "b": b"1", "sub/c": b"1"}, OUT)
    put("out/b", "edited")
    assert written_files(OUT) == {"a", "sub/c"}
    write_files({"a": b"2"}, OUT)
    assert contents() == {"a": b"2", "b": b"edited"}
    assert not Path("out/sub").exists()


def test_an_input_is_neither_replaced_nor_removed():
    write_files({"m.yaml": b"1"}, OUT)
    with pytest.raises(InputError, match="holds the model file"):
        write_files({"m.yaml": b"2"}, OUT, {Path("out/m.yaml").absolute(): "model"})
    write_files({"a": b"2"}, OUT, {Path("out/m.yaml"): "model"})
    assert contents() == {"a": b"2", "m.yaml": b"1"}


@pytest.mark.parametrize("entry", ["../mine/f", "{}/mine/f", "link/f", "file-link", "sub/../../mine/f", "", "\0"])
def test_a_ledger_cannot_reach_outside_its_folder(entry):
    mine = put("mine/f", "mine").absolute()
    Path("out/sub").mkdir(parents=True)
    Path("out/link").symlink_to(mine.parent)
    Path("out/file-link").symlink_to(mine)
    put(OUT / LEDGER, json.dumps({"files": {entry.format(Path.cwd()): [digest(b"mine")]}}))
    assert written_files(OUT) == set()
    write_files({"a": b"1"}, OUT)
    for name in ("link/f", "link/new", "file-link", "../new"):
        with pytest.raises(InputError, match="in the way"):
            write_files({name: b"1"}, OUT)
    assert (contents("mine"), Path("out/file-link").is_symlink()) == ({"f": b"mine"}, True)


@pytest.mark.parametrize("ledger", ["", "[]", '{"files": 3}', '{"files": {"a": 3}}', "[" * 99_999], ids=range(5))
def test_a_damaged_ledger_vouches_for_nothing(ledger):
    write_files({"a": b"1"}, OUT)
    put(OUT / LEDGER, ledger)
    with pytest.raises(InputError, match="not from anchorfit"):
        write_files({"a": b"2"}, OUT)


def test_a_run_that_is_stopped_at_any_write_disowns_no_file(monkeypatch):
    replace = Path.replace
    for allowed in range(5):
        write_files({"a": b"1", "b": b"1", "old": b"1"}, OUT)
        calls = count()

        def stopping(draft, target, calls=calls, allowed=allowed):
            if next(calls) == allowed:
                raise KeyboardInterrupt
            return replace(draft, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", stopping)
            with pytest.raises(KeyboardInterrupt):
                write_files({"a": b"2", "b": b"2", "new": b"2"}, OUT)
        assert written_files(OUT) == contents().keys()
        write_files({"a": b"3"}, OUT)
        assert contents() == {"a": b"3"}


def test_only_a_sweeps_own_job_folders_are_removed():
    for name in ("0", "1"):
        write_files({"a": b"1"}, OUT / name, job=True)
    write_files({"a": b"1"}, OUT / "another run")
    shutil.copytree("out/0", "out/best")
    put("out/1/notes", "mine")
    remove_jobs(OUT)
    assert contents().keys() == {"1/notes", "best/a", "another run/a"}
    assert not Path("out/0").exists()


NAMES = st.sampled_from(["a", "b", "sub/c", "sub/d"])


@given(st.lists(NAMES | st.sets(NAMES), max_size=8))
def test_no_order_of_runs_and_edits_loses_a_users_file(steps):
    shutil.rmtree(OUT, ignore_errors=True)
    os.mkdir(OUT)
    mine = {}
    for number, step in enumerate(steps):
        if isinstance(step, str):
            mine[step] = put(OUT / step, f"mine {number}").read_bytes()
            continue
        files, before = dict.fromkeys(step, b"run %d" % number), contents()
        if step & mine.keys():
            with pytest.raises(InputError):
                write_files(files, OUT)
            assert contents() == before
        else:
            write_files(files, OUT)
            assert contents() == mine | files
