"""Synthetic checkpoints and graphs, laid out as torch writes them. test_trained_peers.py has the real ones."""

import io
import pickle
import zipfile
from collections import OrderedDict
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import yaml

from model_texts import PAN_YAML
from support import DEFAULTS, put

LEARNED = (DEFAULTS * [1.25, 0.75]).reshape(3, 3, 2)
"""Exact in half precision."""
STRIDES = np.array([8.0, 16, 32])


class HalfStorage: ...


class FloatStorage: ...


class Module:
    def __init__(self, modules=(), buffers=(), **fields):
        vars(self).update(_modules=OrderedDict(modules), _buffers=OrderedDict(buffers), _hooks=set(), **fields)


def _rebuild_tensor_v2(): ...


@dataclass
class Reduced:
    """Pickles as a call."""

    function: object
    args: tuple

    def __reduce__(self):
        return self.function, self.args


def tensor(values, dtype=np.float16):
    """A view that starts inside its storage and runs across it, as a transposed tensor does."""
    values = np.asfortranarray(values, dtype)
    storage = np.concatenate([np.zeros(3, dtype), values.ravel("F")])
    return Reduced(_rebuild_tensor_v2, (storage, 3, values.shape, tuple(s // values.itemsize for s in values.strides)))


def model(pixels=LEARNED, strides=STRIDES, dtype=np.float16, grid=None, **fields):
    buffers = {"anchors": tensor(pixels / np.reshape(strides, (-1, 1, 1)), dtype)}
    if grid is not None:
        buffers["anchor_grid"] = tensor(np.reshape(grid, (3, 1, 3, 1, 1, 2)), dtype)
    head = Module(buffers=buffers, stride=tensor(strides, dtype), nc=2)
    layers = Module({"0": Module(buffers={"weight": tensor(np.ones(5000))}), "1": head})
    return Module({"model": layers}, **{"yaml": yaml.safe_load(PAN_YAML), "names": {0: "a", 1: "b"}, **fields})


def records_of(content, protocol=2):
    records, data = {}, io.BytesIO()

    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            if not isinstance(value, np.ndarray):
                return None
            key = str(len(records))
            records[f"data/{key}"] = value.tobytes()
            return "storage", HalfStorage if value.itemsize == 2 else FloatStorage, key, "cpu", value.size

    Pickler(data, protocol).dump(content)
    return {"data.pkl": data.getvalue(), **records}


def zipped(records, path="best.pt", compression=zipfile.ZIP_STORED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", compression) as archive:
        for name, content in records.items():
            archive.writestr(zipfile.ZipInfo(f"archive/{name}"), content, compression)
    return str(put(path, data.getvalue()))


def checkpoint(path="best.pt", **content):
    return zipped(records_of({"epoch": -1, "model": model(), "ema": None, "optimizer": None, **content}), path)


def options(**values):
    return SimpleNamespace(**values)


def graph(form="v5", pixels=LEARNED, size=(1, 3, 64, 96)):
    """The end of an export. `form` is v5, dynamic (its anchors are still in cells), v7 or raw (no decoding)."""
    from onnx import TensorProto, helper, numpy_helper

    nodes, stored = [], []

    def add(kind, *inputs, outputs=1):
        names = []
        for value in inputs:
            if not isinstance(value, str):
                stored.append(numpy_helper.from_array(np.asarray(value, np.float32), f"c{len(stored)}"))
            names.append(value if isinstance(value, str) else stored[-1].name)
        made = [f"n{len(nodes)}.{place}" for place in range(outputs)]
        nodes.append(helper.make_node(kind, names, made))
        return made if outputs > 1 else made[0]

    for level, (row, stride) in enumerate(zip(pixels, STRIDES, strict=True)):
        features = add("Conv", "images", np.ones((1, 3, 1, 1)))
        features = add("Mul", features, add("Sigmoid", features))
        if form == "raw":
            continue
        xy, wh, scores = add("Split", add("Sigmoid", features), outputs=3)
        grid, row = np.indices((1, 3, 40, 40, 2))[2], row.reshape(1, 3, 1, 1, 2)
        if form == "v7":
            xy, wh = add("Add", add("Mul", xy, 2 * stride), grid), add("Mul", add("Pow", wh, 2), 4 * row)
        else:
            sizes = np.broadcast_to(row, grid.shape)
            if form == "dynamic":
                cells = add("Gather", pixels / STRIDES[:, None, None], level)
                sizes = add("Expand", add("Reshape", add("Mul", cells, stride), [1, 3, 1, 1, 2]), "shape")
            xy = add("Mul", add("Add", add("Mul", xy, 2), grid), stride)
            wh = add("Mul", add("Pow", add("Mul", wh, 2), 2), sizes)
        add("Concat", xy, wh, scores)
    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, size)
    return helper.make_model(helper.make_graph(nodes, "yolo", [images], [], stored))
