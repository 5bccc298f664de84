"""params.yaml, read as DVC reads it: as YAML 1.2, in which `yes` is a word and `010` is ten."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from anchorfit.core.errors import FileError, InputError
from anchorfit.core.files import SMALL_FILE, parse_yaml, read_text
from anchorfit.core.settings import DECLARED, KEYS, check
from anchorfit.runner.template import conf_folder

PARAMS = "params.yaml"
PLAIN_NUMBER = re.compile(r"0|[1-9][0-9]*")
"""The one kind of name that may stay a number: it reads back as it was typed, and may be a class's index."""
_TEXT, _NULL = "tag:yaml.org,2002:str", "tag:yaml.org,2002:null"


def params_in_effect() -> dict[str, Any]:
    """Those of the working folder, unless its params.yaml is another program's."""
    values = read_params(Path(PARAMS)) if os.path.isfile(PARAMS) else {}
    if (unknown := values.keys() - set(KEYS)) and conf_folder().parent != Path.cwd():
        print(f"anchorfit: {PARAMS} was not read, as {min(unknown)} is not a key of anchorfit's", file=sys.stderr)
        return {}
    try:
        check(**dict.fromkeys(unknown))
    except InputError as error:
        raise FileError(PARAMS, str(error)) from None
    return values


def read_params(path: Path) -> dict[str, Any]:
    return parse_params(str(path), read_text(str(path), SMALL_FILE))


def parse_params(path: str, text: str) -> dict[str, Any]:
    """The file's top-level values. Its sections are other stages' business."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError

    def load(text: str) -> Any:
        reader = YAML(typ="safe", pure=True)
        try:
            document = reader.compose(text)
            if document and document.id == "mapping":
                _keep_names_as_typed(document)
            return document and reader.constructor.construct_document(document)
        except MarkedYAMLError as error:
            raise FileError(path, f"is not valid YAML: {error.problem}", error.problem_mark.line + 1) from None

    content = parse_yaml(path, text, load) or {}
    if not isinstance(content, dict):
        raise FileError(path, "must hold `key: value` lines")
    return {str(key): value for key, value in content.items() if not _is_section(key, value)}


def _is_section(key: Any, value: Any) -> bool:
    """Sizes and ratios under `anchors` are that setting."""
    return isinstance(value, dict) and not (key == "anchors" and value.keys() & {"sizes", "scales", "aspect_ratios"})


def _keep_names_as_typed(document: Any) -> None:
    """The class `010` is not class 10, nor is the folder `2024-05-01` a date."""
    for key, value in document.value:
        declared = DECLARED.get(str(key.value))
        if declared and declared.rule.textual and value.tag != _NULL:
            for node in value.value if value.id == "sequence" else [value]:
                if node.id == "scalar" and not PLAIN_NUMBER.fullmatch(node.value):
                    node.tag = _TEXT
