"""Public datasets as their owners committed them, and synthetic ones of the kinds that go wrong."""

import json

import pytest

from anchorfit import InputError, read
from support import SHARED, needs_shared

WILD = SHARED / "wild"
EXPECTED = json.loads((WILD / "expected.json").read_text()) if WILD.is_dir() else {}


@needs_shared
@pytest.mark.parametrize("path", EXPECTED)
def test_each_is_read_right_or_refused_by_name(path):
    expected = EXPECTED[path]
    try:
        boxes, message = read(WILD / path, **expected["options"]), ""
    except InputError as error:
        boxes, message = None, str(error).replace(str(WILD / path), "")  # the path alone may hold the word
    if "refusal_names" in expected:
        assert expected["refusal_names"] in message
    elif boxes is None:
        assert expected.get("or_refused"), message
    else:
        assert len(boxes) == expected["boxes"]
        if "mean_wh" in expected:
            assert boxes.wh.mean(axis=0) == pytest.approx(expected["mean_wh"], abs=0.006)
        if "classes" in expected:
            assert len(set(boxes.cls)) == expected["classes"]
