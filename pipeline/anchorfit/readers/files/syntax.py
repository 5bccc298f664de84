"""JSON and XML for the readers, with errors that give the place."""

import re
from functools import cache
from typing import Any, TypeVar

import msgspec

from anchorfit.core.errors import FileError

Shape = TypeVar("Shape")
Element = Any

XML_MEMORY_PER_BYTE = 20
_NOT_JSON = re.compile(rb"(?<=[\[,:\s])(?:NaN|-?Infinity)(?=\s*[,\]}])")


def parse_json(path: str, data: bytes, shape: type[Shape]) -> Shape:
    """Only the fields of `shape` are built; the rest of the file is checked and skipped."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    try:
        try:
            return msgspec.json.decode(data, type=shape)
        except msgspec.DecodeError:  # Python writes NaN into JSON, and that must cost one row only
            data = _NOT_JSON.sub(b"null", data)
            return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError as error:
        raise FileError(path, f"is not laid out as its format should be: {error}") from None
    except msgspec.DecodeError as error:
        byte = re.search(r"\(byte (\d+)\)", str(error))
        line = data.count(b"\n", 0, int(byte[1]) if byte else len(data)) + 1
        raise FileError(path, f"is not valid UTF-8 JSON: {error}", line) from None
    except UnicodeDecodeError:
        raise FileError(path, "is not UTF-8 text: save it as UTF-8") from None
    except RecursionError:
        raise FileError(path, "is nested over the limit of about 1,000 levels") from None


def parse_xml(path: str, data: bytes) -> Element:
    """The root element. libxml2 refuses runaway entities and nesting over 256 levels."""
    from lxml import etree

    try:
        return etree.fromstring(data.lstrip(), _xml_parser())
    except etree.XMLSyntaxError as error:
        raise FileError(path, f"is not valid XML: {error.msg}", error.lineno) from None


@cache
def _xml_parser() -> Any:
    from lxml import etree

    return etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
