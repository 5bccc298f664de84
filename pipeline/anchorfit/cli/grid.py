"""What a sweep varies, and the settings of each job that the sweeper asks for."""

import copy
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, product

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, OverrideType
from omegaconf import DictConfig, OmegaConf

from anchorfit.core.errors import InputError
from anchorfit.core.settings import KEYS, Settings
from anchorfit.core.text import assignments
from anchorfit.runner.config import as_settings

MOST_JOBS = 100_000
_NOT_SWEPT = ("out", "tracking")
Jobs = Sequence[Sequence[str]]
"""The overrides of each."""


@dataclass(frozen=True)
class Point:
    number: int
    settings: Settings
    varied: dict[str, str]

    def folder(self, digits: int) -> str:
        name = re.sub(r"[^\w=.]+", "_", f"{self.number:0{digits}} {assignments(self.varied)}")
        return name[:60].rstrip("_.")  # Windows drops a last dot


@cache
def _parsed(line: str) -> Override:
    return OverridesParser.create().parse_overrides([line])[0]


def first_job(overrides: list[str]) -> list[str]:
    """The overrides with one value each, so that they can be composed."""
    lines = []
    for line in overrides:
        override = _parsed(line)
        if not override.is_sweep_override():
            lines.append(line)
        elif override.is_discrete_sweep():
            lines += [f"{override.get_key_element()}={text}" for text in islice(override.sweep_string_iterator(), 1)]
    return lines


def is_basic(config: DictConfig) -> bool:
    return config.hydra.sweeper._target_.endswith(".BasicSweeper")


class Grid:
    """`config` is composed of the `first_job` of `overrides`."""

    def __init__(self, config: DictConfig, overrides: list[str]) -> None:
        self._config, self._scratch = config, copy.deepcopy(config)
        self._named = [f"{key}={values}" for key, values in (config.hydra.sweeper.get("params") or {}).items()]
        latest = {override.key_or_group: override for override in map(_parsed, self._named + overrides)}
        self._fixed = {line for line in overrides if not _parsed(line).is_sweep_override()}
        self.swept: dict[str, str] = {}
        """Each key's values. A named sweep's keys come first, and the command line's take their place."""
        counts = []
        for key, override in latest.items():
            if not override.is_sweep_override():
                continue
            if key in _NOT_SWEPT or (is_basic(config) and not override.is_discrete_sweep()):
                raise InputError(f"{override.input_line} cannot be swept: list a setting's values, as in k=6,9,12")
            values = [*islice(override.sweep_string_iterator(), MOST_JOBS + 1)] if is_basic(config) else None
            self.swept[key] = str(override.input_line).partition("=")[2] if values is None else ",".join(values)
            counts.append(1 if values is None else len(values))
        if not 0 < math.prod(counts) <= MOST_JOBS:
            raise InputError(f"a sweep must have 1 to {MOST_JOBS:,} jobs")

    def jobs(self, overrides: Sequence[str]) -> Jobs:
        """Every combination, in the order of Hydra's basic sweeper. `overrides` are without Hydra's own."""
        choices = {}
        for line in (*self._named, *overrides):
            override = _parsed(line)
            key = override.get_key_element()
            if override.is_sweep_override():
                choices[key] = [f"{key}={text}" for text in override.sweep_string_iterator()]
            else:
                choices[key] = [line]
        return list(product(*choices.values()))

    def point(self, number: int, lines: Sequence[str], loader: ConfigLoader) -> Point:
        """Composing takes as long as a job, so it is done only for overrides that are more than a setting's value."""
        overrides = [_parsed(line) for line in lines if line not in self._fixed or _parsed(line).key_or_group in KEYS]
        if all(each.key_or_group in KEYS and each.type == OverrideType.CHANGE for each in overrides):
            config = self._scratch
            for each in overrides:
                OmegaConf.update(config, each.key_or_group, each.value(), merge=False)
        else:
            config = loader.load_sweep_config(self._config, list(lines))
        given = {each.key_or_group: each.value() for each in overrides}
        varied = {key: str(config[key] if key in KEYS else given[key]).replace(", ", ",") for key in self.swept}
        return Point(number, as_settings(config), varied)
