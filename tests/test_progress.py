"""Long work says what it is doing, on a terminal only."""

import io
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from anchorfit.autoanchor import check_anchors
from anchorfit.core.progress import progress, step
from label_files import images_of, write_yolo
from processes import wait_for
from support import DEFAULTS, cloud


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def _at_once(monkeypatch):
    monkeypatch.setattr("anchorfit.core.progress._SECONDS_UNSEEN", 0)


@pytest.fixture
def shown(monkeypatch):
    """The titles of the steps so far."""
    titles = []
    monkeypatch.setattr("anchorfit.core.progress.on_terminal", lambda: True)
    monkeypatch.setattr("anchorfit.core.progress._Line.run", lambda line: titles.append(line.title))
    return titles


@pytest.mark.usefixtures("_at_once")
def test_a_step_shows_its_share_and_leaves_a_blank_line(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with step("reading"), step("an inner step"):
        for item in progress("abcd", 4, "files"):
            if item == "b":
                wait_for(lambda: "reading, 25% of the files ... " in terminal.getvalue())
    *shown, last, _ = terminal.getvalue().split("\r")
    assert last == " " * max(map(len, shown))
    assert not any("inner" in line or "\n" in line for line in shown)


def test_a_short_step_shows_nothing(monkeypatch):
    monkeypatch.setattr("anchorfit.core.progress._SECONDS_UNSEEN", 60)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with step("reading"):
        pass
    assert terminal.getvalue() == ""


@pytest.mark.usefixtures("_at_once")
def test_a_pipe_gets_nothing(capsys):
    with step("reading"):
        time.sleep(0.05)
    assert tuple(capsys.readouterr()) == ("", "")


@pytest.mark.parametrize(
    ("words", "titles"),
    [
        ("check d", ["finding the dataset", "reading the dataset", "fitting and scoring anchors"]),
        ("fit d", ["fitting and scoring anchors", "writing the anchors", "drawing the report"]),
        ("fit d -m gen=0,1", ["reading the dataset", "sweeping", "drawing the report"]),
    ],
)
def test_each_part_of_a_command_is_a_step(cli, shown, words, titles):
    write_yolo("d", images_of(cloud(60)))
    cli(*words.split())
    assert shown[-3:] == titles


def test_the_drop_in_shows_its_steps_too(shown):
    write_yolo("d", images_of(cloud(60, centre=4, spread=0.5)))
    strides = np.array([8, 16, 32])
    check_anchors("d", SimpleNamespace(anchors=DEFAULTS.reshape(3, 3, 2) / strides[:, None, None], stride=strides))
    assert shown[-2:] == ["reading the dataset", "fitting and scoring anchors"]
