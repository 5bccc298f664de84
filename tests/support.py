"""Datasets in every format, and other things that several test files need."""

import csv
import io
import json
import os
import re
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from anchorfit.core.anchors import Anchors
from anchorfit.core.input_boxes import InputBoxes, Splits
from anchorfit.core.settings import Settings
from anchorfit.detectors.table import load_detector
from anchorfit.plan import make_plan
from anchorfit.stages.examine import examine

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public datasets are not beside the checkout")
DEFAULTS = np.reshape([10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326], (9, 2))
TWO_IMAGES = [
    ((200, 100), [("cat", 10, 20, 50, 60), ("dog", 100, 10, 190.5, 30)]),
    ((100, 100), [("cat", 0, 0, 25, 100)]),
]
TWO_IMAGES_WH = [[25, 100], [40, 40], [90.5, 20]]


def cloud(count=2000, seed=0, centre=3.5, spread=0.8):
    rng = np.random.default_rng(seed)
    size, shape = rng.normal(centre, spread, count), rng.normal(0, 0.25, count)
    return np.exp(np.stack([size + shape, size - shape], axis=1)).clip(2, 600)


def sizes(boxes):
    return sorted(boxes.wh.round(3).tolist())


def reasons(boxes):
    return [row.reason for row in boxes.rejected]


def put(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def picture(path, size, orientation=None):
    exif = Image.Exif()
    if orientation:
        exif[0x0112] = orientation
    data = io.BytesIO()
    Image.new("L", size).save(data, Image.registered_extensions()[Path(path).suffix.lower()], exif=exif)
    return put(path, data.getvalue())


def write_yolo(folder, images):
    names = sorted({box[0] for _, boxes in images for box in boxes})
    for i, ((width, height), boxes) in enumerate(images):
        picture(f"{folder}/images/train/{i}.jpg", (width, height))
        rows = (
            f"{names.index(c)} {(a + x) / 2 / width} {(b + y) / 2 / height} {(x - a) / width} {(y - b) / height}\n"
            for c, a, b, x, y in boxes
        )
        put(f"{folder}/labels/train/{i}.txt", "".join(rows))
    put(f"{folder}/data.yaml", yaml.safe_dump({"train": "images/train", "names": names}))


def write_coco(folder, images):
    names = sorted({box[0] for _, boxes in images for box in boxes})
    rows = [(i, *box) for i, (_, boxes) in enumerate(images) for box in boxes]
    content = {
        "images": [{"id": i, "file_name": f"{i}.jpg", "width": w, "height": h} for i, ((w, h), _) in enumerate(images)],
        "categories": [{"id": i + 1, "name": name} for i, name in enumerate(names)],
        "annotations": [
            {"id": n, "image_id": i, "category_id": names.index(c) + 1, "bbox": [a, b, x - a, y - b]}
            for n, (i, c, a, b, x, y) in enumerate(rows)
        ],
    }
    put(f"{folder}/labels.json", json.dumps(content, indent=1))


def voc_object(name, a, b, x, y, more=""):
    box = f"<bndbox><xmin>{a}</xmin><ymin>{b}</ymin><xmax>{x}</xmax><ymax>{y}</ymax></bndbox>"
    return f"<object><name>{name}</name>{more}{box}</object>\n"


def voc_file(objects, width=200, height=100):
    size = f"<size><width>{width}</width><height>{height}</height></size>"
    return f"<annotation><filename>same.jpg</filename>{size}\n{objects}</annotation>\n"


def write_voc(folder, images):
    for i, (size, boxes) in enumerate(images):
        put(f"{folder}/Annotations/{i}.xml", voc_file("".join(voc_object(*box) for box in boxes), *size))


def write_cvat(folder, images):
    text = "<annotations>\n"
    for i, ((w, h), boxes) in enumerate(images):
        text += f'<image id="{i}" name="{i}.jpg" width="{w}" height="{h}">\n'
        text += "".join(f'<box label="{c}" xtl="{a}" ytl="{b}" xbr="{x}" ybr="{y}"/>\n' for c, a, b, x, y in boxes)
        text += "</image>\n"
    put(f"{folder}/annotations.xml", text + "</annotations>\n")


def write_labelme(folder, images):
    for i, ((w, h), boxes) in enumerate(images):
        shapes = [{"label": c, "shape_type": "rectangle", "points": [[a, b], [x, y]]} for c, a, b, x, y in boxes]
        put(f"{folder}/{i}.json", json.dumps({"shapes": shapes, "imageWidth": w, "imageHeight": h}, indent=1))


def write_csv(folder, images):
    rows = [(f"{i}.jpg", *size, *box) for i, (size, boxes) in enumerate(images) for box in boxes]
    lines = ["filename,width,height,class,xmin,ymin,xmax,ymax", *(",".join(map(str, row)) for row in rows)]
    put(f"{folder}/labels.csv", "\n".join(lines) + "\n")


WRITERS = {
    "yolo": write_yolo,
    "coco": write_coco,
    "voc": write_voc,
    "cvat": write_cvat,
    "labelme": write_labelme,
    "csv": write_csv,
}


def images_of(wh, name="thing", per_image=20):
    """640x640 images that hold boxes of these sizes, each at a place of its own."""
    boxes = [(name, i % 32, i % 31, i % 32 + w, i % 31 + h) for i, (w, h) in enumerate(np.asarray(wh).tolist())]
    return [((640, 640), boxes[i : i + per_image]) for i in range(0, len(boxes), per_image)]


def written(out="out"):
    """The rows of anchors.yaml, and metrics.json."""
    rows = yaml.safe_load(Path(out, "anchors.yaml").read_text())["anchors"]
    return rows, json.loads(Path(out, "metrics.json").read_text())


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def contents(folder="out"):
    """The bytes of the files below a folder, by path, without the ledgers."""
    paths = [path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".anchorfit-files"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def set_params(**values):
    text = Path("params.yaml").read_text()
    for key, value in values.items():
        text = re.sub(rf"(?m)^{key}:.*", f"{key}: {value}", text)
    put("params.yaml", text)


def repro(**env):
    """The stages that `dvc repro` ran."""
    return re.findall(r"Running stage '(\w+)'", shell("dvc", "repro", **env))


def shell(*command, status=0, cwd=None, **env):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd, env=os.environ | env)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def mlflow_runs(uri=None):
    """Oldest first, with the client. Within one millisecond a sweep comes first, and then its jobs by folder."""
    from mlflow import MlflowClient

    client = MlflowClient(uri or f"sqlite:///{Path.cwd()}/mlflow.db")
    experiment = client.get_experiment_by_name("anchorfit").experiment_id
    runs = client.search_runs([experiment])
    return sorted(runs, key=lambda run: (run.info.start_time, run.data.tags.get("folder", ""))), client


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)


@contextmanager
def background(*command, cwd=None):
    """A process that Ctrl-C can stop, even where the tests were started with `&` and so ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(list(map(str, command)), cwd=cwd, start_new_session=True)
    signal.signal(signal.SIGINT, before)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def mlflow_server(folder="."):
    """`mlflow ui` on loopback, with no flag that names a store."""
    url = f"http://127.0.0.1:{(port := free_port())}"

    def answers():
        # urlopen would keep the proxies of the first test that calls it.
        with suppress(OSError), urllib.request.build_opener().open(f"{url}/health", timeout=5):
            return True

    with background("mlflow", "ui", "--port", port, "--workers", 1, cwd=folder):
        wait_for(answers)
        yield url


MODEL_YAML = """\
# 模型: a small detector
nc: 2
anchors:  # keep me
  - [10,13, 16,30, 33,23]  # P3/8
  - [30,61, 62,45, 59,119]  # P4/16
  - [116,90, 156,198, 373,326]  # P5/32
backbone:
  - [-1, 1, Focus, [16, 3]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, MP, []]
  - [-1, 1, Conv, [64, 3, 2, None, 1, nn.LeakyReLU(0.1)]]
  - [-1, 1, nn.MaxPool2d, [2, 2, 0]]
  - [-1, 3, C3, [64]]
head:
  - [-1, 1, nn.Upsample, [None, 2, 'nearest']]
  - [[-1, 3], 1, Concat, [1]]
  - [[2, -1, 5], 1, Detect, [nc, anchors]]
"""


def _pan_yaml():
    """A backbone down to stride 32, a neck up to stride 8 and down again, and a head on three levels."""
    backbone = ["-1, 1, Conv, [64, 6, 2, 2]"]
    for channels in (128, 256, 512, 1024):
        backbone += [f"-1, 1, Conv, [{channels}, 3, 2]", f"-1, 3, C3, [{channels}]"]
    head = []
    for channels, skip in ((512, 6), (256, 4)):
        head += [f"-1, 1, Conv, [{channels}, 1, 1]", "-1, 1, nn.Upsample, [None, 2, nearest]"]
        head += [f"[-1, {skip}], 1, Concat, [1]", f"-1, 3, C3, [{channels}, False]"]
    for channels, skip in ((256, 14), (512, 10)):
        head += [f"-1, 1, Conv, [{channels}, 3, 2]", f"[-1, {skip}], 1, Concat, [1]"]
        head += [f"-1, 3, C3, [{2 * channels}, False]"]
    parts = {
        "backbone": [*backbone, "-1, 1, SPPF, [1024, 5]"],
        "head": [*head, "[17, 20, 23], 1, Detect, [nc, anchors]"],
    }
    layers = "".join(f"{name}:\n" + "".join(f"  - [{row}]\n" for row in rows) for name, rows in parts.items())
    return f"nc: 2\ndepth_multiple: 0.33\nwidth_multiple: 0.25\nanchors: {DEFAULTS.reshape(3, 6).tolist()}\n{layers}"


PAN_YAML = _pan_yaml()


def splits_of(wh, cls=None, per_image=10, val=None, seed=0):
    """Boxes at random places in a 640x640 input. `val` is the same two arguments for a validation split."""

    def placed(wh, cls=None):
        wh = np.array(wh, float)
        xy = np.random.default_rng(seed).random(wh.shape) * 640
        cls = np.zeros(len(wh), int) if cls is None else np.array(cls, int)
        return InputBoxes(wh, xy, np.full(wh.shape, 640.0), np.arange(len(wh)) // per_image, cls, (640, 640))

    return Splits(placed(wh, cls), val and placed(*val), [], [f"c{i}" for i in range(10)])


def rows_of(assignment):
    """Sorted (box, level, column, row, anchor)."""
    columns = (assignment.box, assignment.level, *assignment.cell.T, assignment.anchor)
    return sorted(zip(*(column.tolist() for column in columns), strict=True))


def findings_for(splits, current=None, **settings):
    """What `check` finds. `current` is the model's anchors, or just their sizes, in place of its own."""
    detector = load_detector(settings.get("model", "yolov5"))
    if current is not None:
        anchors = current if isinstance(current, Anchors) else Anchors.of(current, detector.levels)
        detector = replace(detector, current=anchors, levels=anchors.levels, count=len(anchors))
    return examine(splits, make_plan(Settings(**settings), detector))


def _conv(filters, stride):
    return f"[convolutional]\nfilters={filters}\nsize=3\nstride={stride}\npad=1\nactivation=linear\n\n"


def _yolo(mask):
    anchors = "10,14,  23,27,  37,58,  81,82,  135,169,  344,319"
    return _conv(21, 1) + f"[yolo]\nmask = {mask}\nanchors = {anchors}\n# anchors = 1,1\nclasses=2\nnum=6\n\n"


_BACKBONE = "[net]\nwidth=416\nheight=320\nchannels=3\n\n" + _conv(8, 2) * 5
MODEL_CFG = _BACKBONE + _yolo("3,4,5") + "[route]\nlayers = -3\n\n[upsample]\nstride=2\n\n" + _yolo("0,1,2")
REGION_CFG = _BACKBONE + _conv(14, 1) + "[region]\nanchors = 1.5,2, 4,5.25\nclasses=2\ncoords=4\nsoftmax=1\nnum=2\n"
