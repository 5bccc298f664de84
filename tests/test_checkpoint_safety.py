"""A checkpoint or a graph is read or refused: nothing in it runs, and nothing in it takes long."""

import os
import pickle
import random
import sys
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anchorfit import InputError
from anchorfit.detectors import inert_pickle
from anchorfit.detectors.table import load_detector
from support import put
from trained_models import LEARNED, Module, Reduced, checkpoint, graph, model, records_of, tensor, zipped

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
PLAIN = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=20), inner))


@given(PLAIN, st.integers(2, 5))
def test_plain_data_reads_as_pickle_reads_it(value, protocol):
    assert inert_pickle.load(pickle.dumps(value, protocol)) == value


def test_nothing_that_the_file_names_is_imported_or_called(monkeypatch):
    put("named_by_the_file.py", "open('imported', 'w')\n")
    monkeypatch.syspath_prepend(".")
    records = records_of({"model": model(), "extra": Reduced(os.mkdir, ("called",))})
    records["data.pkl"] = records["data.pkl"].replace(b"ctrained_models\n", b"cnamed_by_the_file\n")
    assert np.array_equal(load_detector(zipped(records)).current.rows, LEARNED)
    assert ("named_by_the_file" in sys.modules, sorted(os.listdir())) == (False, ["best.pt", "named_by_the_file.py"])


def doubled(times):
    value = [1]
    for _ in range(times):
        value = [value, value]
    return value


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x80\x02Nr\xff\xff\xff\x7f.", "step"),
        (b"\x80\x04\x8e" + (2**40).to_bytes(8, "little"), "damaged"),
        (b"\x80\x02X\xff\xff\xff\xffabc", "damaged"),
        (b"\x80\x02})" + b"\x85" * 200_000 + b"Ns.", "no whole model"),
        (b"\x80\x02})q\x00" + b"".join(b"h%c\x86q%c" % (n, n + 1) for n in range(200)) + b"Ns.", "no whole model"),
        (b"\x80\x02\x82\x01.", r"step \(EXT1\)"),
        (b"\x80\x02" + b"(" * 1_000_001, "1,000,000 steps"),
        (bytes(5 * 2**20), "over the limit of 4 MB"),
    ],
    ids=["far memo", "long bytes", "long text", "deep key", "wide key", "extension", "many steps", "zip bomb"],
)
def test_pickles_that_would_take_time_or_memory_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        load_detector(zipped({"data.pkl": data}, compression=zipfile.ZIP_DEFLATED))


def test_the_weights_are_not_read():
    records = records_of({"model": model()})
    path = zipped(records | {"data/0": bytes(30 * 2**20)})
    tracemalloc.start()
    try:
        assert load_detector(path).count == 9
        assert tracemalloc.get_traced_memory()[1] < 3 * 2**20
    finally:
        tracemalloc.stop()


def test_a_huge_directory_is_refused():
    with pytest.raises(InputError, match="directory over the limit"):
        load_detector(zipped({f"{n}{'x' * 60_000}": b"" for n in range(80)}))


@pytest.mark.parametrize("kind", ["loop", "bomb", "object", "other head", "no backbone"])
def test_a_yaml_that_cannot_be_used_costs_only_the_model_file(kind):
    config = model().yaml
    changes = {
        "loop": {"nc": config},
        "bomb": {"nc": doubled(60)},
        "object": {"nc": Module()},
        "other head": {"head": [[[4, 6], 1, "Detect", ["nc", "anchors"]]]},
        "no backbone": {"backbone": None},
    }
    config.update(changes[kind])
    detector = load_detector(checkpoint(model=model(yaml=config)))
    assert (detector.source, np.array_equal(detector.current.rows, LEARNED)) == (None, True)
    assert "no model YAML is written" in detector.oddities[0]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: put("best.pt", ""), "not a checkpoint"),
        (lambda: put("best.pt", "version https://git-lfs.example/spec/v1\n"), "git lfs pull"),
        (lambda: put("best.pt", pickle.dumps(0x1950A86A20F9469CFC6C, 2)), "before 1.6"),
        (lambda: put("best.pt", Path(checkpoint()).read_bytes()[:3000]), "cut short"),
        (lambda: zipped({"labels.txt": b""}), "a zip, but not"),
        (lambda: zipped({"data.pkl": b"", "constants.pkl": b""}), "TorchScript"),
        (lambda: zipped(records_of({"model": model()}), compression=zipfile.ZIP_BZIP2), "packed in a way"),
        (lambda: zipped({"data.pkl": records_of({"model": model()})["data.pkl"]}), "damaged"),
        (lambda: checkpoint(model={"model.24.anchors": tensor(LEARNED)}), "no whole model"),
        (lambda: checkpoint(model=Module({"model": Module({"22": Module(reg_max=16)})})), "anchor-free"),
        (lambda: checkpoint(model=Module({"fc": Module()})), "not a YOLOv5 or YOLOv7"),
        (lambda: checkpoint(model=model(LEARNED * np.nan)), "not sizes"),
        (lambda: checkpoint(model=model(np.arange(18).reshape(3, 3, 2))), "without AutoAnchor"),
        (lambda: checkpoint(model=model(strides=[8, 8, 32])), "a whole stride of its own"),
        (lambda: put("best.engine", ""), r"\.pt, \.onnx"),
    ],
)
def test_other_files_get_a_message_that_names_the_cause(make, message):
    with pytest.raises(InputError, match=message):
        load_detector(str(make()))


def mutants(data, count):
    rng = random.Random(0)
    for _ in range(count):
        mutant = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            place, other = rng.randrange(len(mutant)), rng.randrange(len(mutant))
            new = rng.choice([rng.randbytes(1), rng.randbytes(1), b"\xff", b"\0", b"", mutant[other : other + 6]])
            mutant[place : place + rng.choice([1, 1, 1, len(new)])] = new
        yield bytes(mutant)


def outcomes(paths):
    """Any other exception than InputError fails the test."""
    read = []
    for path in paths:
        read.append(False)
        with suppress(InputError):
            read[-1] = bool(load_detector(str(path)).current.wh.min() > 0)
    return set(read)


@pytest.mark.filterwarnings("error")
def test_fuzzed_checkpoints_are_read_or_refused():
    records = records_of({"model": model(hyp={"anchor_t": 3.0}, grid=LEARNED), "opt": {"imgsz": 320}}) | {"data/0": b""}
    whole = Path(zipped(records, compression=zipfile.ZIP_DEFLATED)).read_bytes()
    assert outcomes(put("best.pt", data) for data in mutants(whole, 400)) == {True, False}
    assert outcomes(zipped(records | {"data.pkl": data}) for data in mutants(records["data.pkl"], 600)) == {True, False}


@pytest.mark.filterwarnings("error")
def test_fuzzed_graphs_are_read_or_refused():
    small = graph("dynamic")
    for stored in small.graph.initializer:
        if len(stored.raw_data) > 100:
            stored.dims[:], stored.raw_data = [], bytes(4)
    assert outcomes(put("best.onnx", data) for data in mutants(small.SerializeToString(), 1000)) == {True, False}
