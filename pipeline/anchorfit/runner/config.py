"""The one rule for settings: conf/ holds defaults, params.yaml overrides them, the command line both."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from anchorfit.core.errors import FileError, InputError
from anchorfit.core.files import SMALL_FILE, parse_yaml, read_text
from anchorfit.core.rules import NAMES, PATH
from anchorfit.core.settings import DECLARED, KEYS, Settings, check, settings_from
from anchorfit.runner.params import PARAMS, PLAIN_NUMBER, read_params
from anchorfit.runner.template import template

_QUOTED_OR_WORD = re.compile(r"""'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|(?<![^\[,])\s*([\w.+-]+)\s*(?![^\],])""")


def conf_folder() -> Path:
    """./conf in an anchorfit project; elsewhere, where ./conf may be another program's, our own."""
    own = Path("conf/config.yaml").absolute()
    ours = own.is_file() and "anchorfit_params" in read_text(str(own), SMALL_FILE)
    return own.parent if ours else template() / "conf"


def _literal(value: Any) -> Any:
    """Text in which OmegaConf finds no interpolation."""
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _params() -> dict[str, Any]:
    values = read_params(Path(PARAMS)) if os.path.isfile(PARAMS) else {}
    if (unknown := values.keys() - set(KEYS)) and conf_folder().parent != Path.cwd():
        print(f"anchorfit: {PARAMS} was not read, as {min(unknown)} is not a key of anchorfit's", file=sys.stderr)
        return {}
    try:
        check(**dict.fromkeys(unknown))
    except InputError as error:
        raise FileError(PARAMS, str(error)) from None
    return values


def _store(values: dict[str, Any]) -> None:
    ConfigStore.instance().store("anchorfit_params", {key: _literal(value) for key, value in values.items()})


def _defaults_lacking_in(conf: Path, hydra: Hydra) -> dict[str, Any]:
    """A project's conf/ may be older than some settings."""
    path = str(conf / "config.yaml")
    content = parse_yaml(path, read_text(path, SMALL_FILE)) if os.path.isfile(path) else None
    if not isinstance(content, dict) or content.keys() >= set(KEYS):
        return {}
    try:  # the user may have moved keys into other files
        present = hydra.compose_config("config", [], RunMode.RUN).keys()
    except HydraException:  # it needs a choice from the command line
        return {}
    return {key: declared.default for key, declared in DECLARED.items() if key not in present}


def _quoted_name(found: re.Match[str]) -> str:
    word = found[1]
    return f"'{word}'" if word and not PLAIN_NUMBER.fullmatch(word) else found[0]


def quoted(override: str) -> str:
    """An override as Hydra's grammar takes it: paths and class names are text, whatever is in them."""
    key, _, value = override.partition("=")
    if key.isidentifier() and key not in (*KEYS, "sweep"):
        check(**{key: value})
    rule = DECLARED[key.lstrip("+")].rule if key.lstrip("+") in DECLARED else None
    if rule is NAMES:
        choices = re.split(r"((?:^|,)null(?=$|,(?![^\[]*\])))", value)  # outside a list, null is no name
        choices[::2] = [_QUOTED_OR_WORD.sub(_quoted_name, part) for part in choices[::2]]
        return f"{key}={''.join(choices)}"
    if rule is not PATH or value[:1] in ("", "'", '"') or value == "null":
        return override
    paths = [value] if os.path.exists(value) or key == "out" else value.split(",")
    escaped = (re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + "\\'" * len(m[2]), _literal(path)) for path in paths)
    return f"{key}=" + ",".join(f"'{path}'" for path in escaped)


@contextmanager
def session(data: str | None = None, conf: Path | None = None, extra: str | None = None) -> Iterator[Hydra]:
    """Hydra, with params.yaml and DATA in place, and with its errors turned into ours."""
    conf = conf or conf_folder()
    values = _params() | ({} if data is None else {"data": data})
    search_path = create_config_search_path(str(conf.absolute()))
    if extra:
        search_path.append("command-line", f"file://{os.path.abspath(extra)}")
    try:
        hydra = Hydra.create_main_hydra2(task_name="anchorfit", config_search_path=search_path)
        _store(values)
        _store(_defaults_lacking_in(conf, hydra) | values)
        yield hydra
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise InputError(_one_line(error)) from None
    finally:
        GlobalHydra.instance().clear()


def _one_line(error: Exception) -> str:
    text = re.split(r"\s*(?:Config search path|See https|full_key)", f"{error} {error.__cause__ or ''}")[0]
    text = " ".join(text.split())
    if "hydra/launcher/ray" in text:
        return "hydra/launcher=ray needs the ray extra: in a clone of anchorfit, run pip install '.[ray]'"
    if "Ambiguous value" in text:
        return f"{text.partition(' 1. ')[0]}: add -m to sweep over the values, or write a list as [a,b]"
    if override := getattr(error, "override", None):
        return f"cannot read {override}: write key=value, and put quotes around unusual text, as in \"classes=['a b']\""
    return text


def as_settings(config: DictConfig, **changes: Any) -> Settings:
    values = {
        str(key): OmegaConf.to_object(value) if OmegaConf.is_config(value := config[key]) else value
        for key in config
        if key != "hydra"
    }
    return settings_from(values | changes)


def project_settings() -> Settings:
    """The settings without a command line, as DVC's stages have them."""
    with session() as hydra:
        return as_settings(hydra.compose_config("config", [], RunMode.RUN))
