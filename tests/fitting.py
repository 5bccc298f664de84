"""Running `fit` on small datasets, and reading the command and the exports that it gives."""

import shlex
from pathlib import Path

import numpy as np

from label_files import images_of, write_yolo
from support import cloud

THIN = cloud(400, centre=2.6, spread=0.3) * [9, 0.8]
SUITED = cloud(400, centre=4, spread=0.7)
HYP = "lr0: 0.01\nanchor_t: 2.91\nscale: 0.25\n"


def fit(cli, wh, *words):
    write_yolo("d", images_of(wh))
    status, out, err = cli("fit", "d", *words, "gen=20", "out=out")
    assert status == 0, err
    return out


def command_in(out):
    """The last that trains: the one for the model's own levels."""
    return shlex.split([line for line in out.splitlines() if "train.py" in line and "python" in line][-1])


def flag(words, name):
    return words[words.index(name) + 1] if name in words else None


def decoder(folder):
    numbers, *comments = Path(folder, "decoder.txt").read_text().splitlines()
    return np.array(numbers.split(","), float).reshape(3, -1, 2), " ".join(comments)
