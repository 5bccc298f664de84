"""The one rule for settings: conf/ holds defaults, params.yaml overrides them, the command line both."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from anchorfit.core.errors import InputError
from anchorfit.core.files import SMALL_FILE, parse_yaml, read_text
from anchorfit.core.rules import NAMES, PATH
from anchorfit.core.settings import DECLARED, KEYS, Settings, check, settings_from
from anchorfit.runner.params import PLAIN_NUMBER, params_in_effect
from anchorfit.runner.template import conf_folder

_QUOTED_OR_WORD = re.compile(r"""'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|(?<![^\[,])\s*([\w.+-]+)\s*(?![^\],])""")
# Hydra 1.3 warns without the first of these, and later releases without the second. Each objects to the other's.
_IS_1_3 = hydra.__version__.startswith("1.3.")
_VERSION_BASE: dict[str, Any] = {"version_base": None} if _IS_1_3 else {}
_REPLACE: dict[str, Any] = {} if _IS_1_3 else {"replace": True}


@dataclass(frozen=True)
class Conf:
    """Where Hydra finds the config."""

    folder: str
    name: str = "config"
    extra: str | None = None
    """A second folder to search."""

    def compose(self, overrides: list[str]) -> DictConfig:
        with hydra.initialize_config_dir(self.folder, "anchorfit", **_VERSION_BASE):
            return hydra.compose(self.name, [*self._search_path(), *overrides], return_hydra_config=True)

    def run_hydra(self, task: Callable[[DictConfig], None], flags: list[str], overrides: list[str]) -> None:
        """Hydra's own command, which takes its words from sys.argv and ends the program on errors unless told."""
        argv, full_error = sys.argv, os.environ.get("HYDRA_FULL_ERROR")
        sys.argv = [argv[0], *self._search_path(), *overrides, *flags]
        os.environ["HYDRA_FULL_ERROR"] = "1"
        try:
            hydra.main(self.folder, self.name, **_VERSION_BASE)(task)()
        finally:
            sys.argv, os.environ["HYDRA_FULL_ERROR"] = argv, full_error or "0"

    def _search_path(self) -> list[str]:
        return [f"hydra.searchpath=[{in_quotes(f'file://{self.extra}')}]"] if self.extra else []


def _literal(value: Any) -> Any:
    """Text in which OmegaConf finds no interpolation."""
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _store(values: dict[str, Any]) -> None:
    literals = {key: _literal(value) for key, value in values.items()}
    ConfigStore.instance().store("anchorfit_params", literals, **_REPLACE)


def _defaults_lacking_in(conf: Conf) -> dict[str, Any]:
    """A project's conf/ may be older than some settings."""
    path = os.path.join(conf.folder, "config.yaml")
    content = parse_yaml(path, read_text(path, SMALL_FILE)) if os.path.isfile(path) else None
    if not isinstance(content, dict) or content.keys() >= set(KEYS):
        return {}
    try:  # the user may have moved keys into other files
        present = conf.compose([]).keys()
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
    return f"{key}=" + ",".join(map(in_quotes, paths))


def in_quotes(path: str) -> str:
    """Hydra's grammar takes backslashes as they are, except before a quote."""
    escaped = re.sub(r"(\\+)(?='|$)", r"\1\1", _literal(path)).replace("'", "\\'")
    return f"'{escaped}'"


@contextmanager
def session(conf: Conf, data: str | None = None) -> Iterator[None]:
    """Puts params.yaml and DATA in place for Hydra, and turns its errors into ours."""
    values = params_in_effect() | ({} if data is None else {"data": data})
    try:
        _store(values)
        _store(_defaults_lacking_in(conf) | values)
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise InputError(_one_line(error)) from None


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


def as_settings(config: DictConfig) -> Settings:
    values = {
        str(key): OmegaConf.to_object(value) if OmegaConf.is_config(value := config[key]) else value
        for key in config
        if key != "hydra"
    }
    return settings_from(values)


def project_settings() -> Settings:
    """The settings without a command line, as DVC's stages have them."""
    conf = Conf(str(conf_folder()))
    with session(conf):
        return as_settings(conf.compose([]))
