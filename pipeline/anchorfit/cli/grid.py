"""The jobs that a sweep's overrides stand for, all checked before the first one runs."""

import math
import re
from dataclasses import dataclass
from itertools import product

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from anchorfit.core.errors import InputError
from anchorfit.core.settings import KEYS, Settings
from anchorfit.runner.config import as_settings

MOST_JOBS = 100_000
_NOT_SWEPT = ("out", "tracking")


@dataclass(frozen=True)
class Point:
    settings: Settings
    varied: dict[str, str]
    overrides: list[str]

    def folder(self, number: int, total: int) -> str:
        label = " ".join(f"{key}={value}" for key, value in self.varied.items())
        name = re.sub(r"[^\w=.]+", "_", f"{number:0{len(str(total - 1))}} {label}")
        return name.strip("_")[:60]


def expand(config: DictConfig, overrides: list[str]) -> list[Point]:
    """A named sweep's keys come first, and the command line's take their place."""
    if not config.hydra.sweeper._target_.endswith("BasicSweeper"):
        raise InputError("only Hydra's basic sweeper is supported: list the values, as in k=6,9,12")
    named = [f"{key}={values}" for key, values in (config.hydra.sweeper.params or {}).items()]
    parser = OverridesParser.create()
    axes: dict[str, list[str]] = {}
    for override in parser.parse_overrides(named + overrides):
        key = override.key_or_group
        if not override.is_sweep_override():
            axes.pop(key, None)
        elif key not in KEYS or key in _NOT_SWEPT or not override.is_discrete_sweep():
            raise InputError(f"{override.input_line} cannot be swept: list a setting's values, as in k=6,9,12")
        else:
            axes[key] = [text for text, _ in zip(override.sweep_string_iterator(), range(MOST_JOBS + 1), strict=False)]
    if not 0 < math.prod(map(len, axes.values())) <= MOST_JOBS:
        raise InputError(f"a sweep must have 1 to {MOST_JOBS:,} jobs")
    choices = [[parser.parse_override(f"{key}={text}") for text in texts] for key, texts in axes.items()]
    points = []
    for chosen in product(*choices):
        for override in chosen:
            OmegaConf.update(config, override.key_or_group, override.value(), merge=False)
        varied = {key: str(config[key]).replace(", ", ",") for key in axes}
        points.append(Point(as_settings(config), varied, [str(override.input_line) for override in chosen]))
    return points
