"""Settings without Hydra, where they are nothing but the defaults, params.yaml and plain `key=value` words.

Loading Hydra and composing take a third of a short command. The tests hold both ways to the same result.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from anchorfit.core.files import SMALL_FILE, parse_yaml, read_text
from anchorfit.core.rules import NAMES, PATH
from anchorfit.core.settings import DECLARED, Settings, settings_from
from anchorfit.runner.params import params_in_effect
from anchorfit.runner.template import conf_folder

_NUMBER = r"(0|[1-9][0-9]*)(\.[0-9]+)?"
_AS_IN_JSON = re.compile(rf"null|true|false|{_NUMBER}|\[{_NUMBER}(,{_NUMBER})*\]")
_WORD = re.compile(r"(?!inf|nan)[a-z][a-z0-9-]*")
_ONE_PATH = re.compile(r"[^,'\"]+")
_DEFAULTS_LIST = [
    "_self_",
    "anchorfit_params",
    {"sweep": None},
    {"override hydra/hydra_logging": "none"},
    {"override hydra/job_logging": "none"},
]
_HYDRA_KEYS = {"output_subdir", "run", "sweep", "job"}
"""Those of Hydra's own settings that have no bearing on a single job."""


def plain_settings(data: str | None = None, words: Sequence[str] = ()) -> Settings | None:
    """None when it takes Hydra to tell."""
    given: dict[str, Any] = {} if data is None else {"data": data}
    for word in words:
        key, _, text = word.partition("=")
        if key not in DECLARED or DECLARED[key].rule is NAMES:
            return None
        if DECLARED[key].rule is PATH and text != "null":
            if not _ONE_PATH.fullmatch(text):
                return None
            given[key] = text
        elif _AS_IN_JSON.fullmatch(text):
            given[key] = json.loads(text)
        elif _WORD.fullmatch(text):
            given[key] = text
        else:
            return None
    return settings_from(params_in_effect() | given) if _conf_is_as_shipped() else None


def _conf_is_as_shipped() -> bool:
    path = str(conf_folder() / "config.yaml")
    content = parse_yaml(path, read_text(path, SMALL_FILE))
    if not isinstance(content, dict):
        return False
    hydra = content.pop("hydra", None)
    shipped = {"defaults": _DEFAULTS_LIST} | {key: declared.default for key, declared in DECLARED.items()}
    return content == shipped and isinstance(hydra, dict) and hydra.keys() <= _HYDRA_KEYS
