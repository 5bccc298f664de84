"""`anchorfit fit` and `anchorfit check`, from the command line's words on."""

import os
import re
from argparse import ArgumentParser, Namespace
from typing import NoReturn

from anchorfit.core.errors import InputError
from anchorfit.core.jit import load_compiler
from anchorfit.core.settings import Settings
from anchorfit.evaluate.metrics import backend_named
from anchorfit.plan import Plan, load_plan
from anchorfit.report.summary import check_summary
from anchorfit.runner.destination import Destination, foreseen_files
from anchorfit.runner.failures import logging_failure
from anchorfit.runner.plain import plain_settings
from anchorfit.runner.results import finish
from anchorfit.runner.template import conf_folder
from anchorfit.stages.examine import examine
from anchorfit.stages.extract import read_data
from anchorfit.tracking import record
from anchorfit.tracking.tracker import Tracker

_DELETION = re.compile(r"~[^/\\]*")
"""Hydra's `~key`, which is no path in a home folder."""
_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


class _Parser(ArgumentParser):
    """Hydra's flags, and --draw-all. Hydra's own parser takes no DATA, and no flag between two keys."""

    def __init__(self) -> None:
        super().__init__(add_help=False)
        self.add_argument("overrides", nargs="*")
        self.add_argument("--draw-all", action="store_true")
        self.add_argument("--multirun", "-m", action="store_true")
        self.add_argument("--run", "-r", action="store_true")
        self.add_argument("--config-path", "-cp", type=os.path.abspath)
        self.add_argument("--config-name", "-cn", default="config")
        self.add_argument("--config-dir", "-cd", type=os.path.abspath)
        self.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
        self.add_argument("--package", "-p")
        self.add_argument("--info", "-i", nargs="?", const="all", choices=_INFO)
        self.add_argument("--resolve", action="store_true")
        self.add_argument("--hydra-help", action="store_true")
        self.add_argument("--shell-completion", "-sc", action="store_true")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}: settings are written key=value; see anchorfit --help")


def run(command: str, words: list[str], tracker: Tracker) -> int:
    args = _Parser().parse_intermixed_args(words)
    data, overrides = _data_and_overrides(args.overrides)
    has_flags = len(args.overrides) < len(words)
    if not has_flags and (settings := plain_settings(data, overrides)):
        return _one_job(command, settings, tracker)
    return _through_hydra(command, args, data, overrides, tracker)


def _through_hydra(command: str, args: Namespace, data: str | None, words: list[str], tracker: Tracker) -> int:
    from hydra.types import RunMode

    from anchorfit.cli.grid import first_job
    from anchorfit.runner.config import Conf, as_settings, quoted, session

    overrides = list(map(quoted, words))
    conf = Conf(args.config_path or str(conf_folder()), args.config_name, args.config_dir)
    with session(conf, data):
        if flags := _question(args):
            conf.run_hydra(lambda config: None, flags, [] if args.hydra_help else overrides)
            return 0
        config = conf.compose(first_job(overrides) if args.multirun else overrides)
        if not (args.multirun or config.hydra.mode == RunMode.MULTIRUN):
            return _one_job(command, as_settings(config), tracker)
        if command == "check":
            raise InputError("check gives one verdict: sweep with `anchorfit fit -m`")
        from anchorfit.cli.launch import run_sweep

        return run_sweep(conf, config, overrides, tracker, args.draw_all)


def _question(args: Namespace) -> list[str]:
    """The flags that ask Hydra for information in place of a run."""
    if args.hydra_help:
        return ["--hydra-help"]
    if args.cfg:
        package = [f"--package={args.package}"] if args.package else []
        return [f"--cfg={args.cfg}", *package, *(["--resolve"] if args.resolve else [])]
    if args.info:
        return [f"--info={args.info}"]
    return ["--shell-completion"] if args.shell_completion else []


def _data_and_overrides(words: list[str]) -> tuple[str | None, list[str]]:
    """A first word that names a path is DATA, even with `=` in it; so is the one word without `=`."""
    paths = [word for word in words if "=" not in word and not _DELETION.fullmatch(word)]
    if words and "=" in words[0] and os.path.exists(words[0]):
        paths.insert(0, words[0])
    overrides = [word for word in words if word not in paths]
    given = paths + [word for word in overrides if word.startswith("data=")]
    if paths and len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} cannot both be DATA: quote paths with spaces, and write key=value")
    return next(iter(paths), None), overrides


def _one_job(command: str, settings: Settings, tracker: Tracker) -> int:
    return _check(settings) if command == "check" else _fit(settings, tracker)


def _plan(settings: Settings) -> Plan:
    backend_named(settings.backend)  # refused before the dataset is read
    return load_plan(settings)


def _fit(settings: Settings, tracker: Tracker) -> int:
    with logging_failure(settings, tracker) as run:
        plan = _plan(settings)
        record.planned(run, plan)
        destination = Destination([plan.settings], tracker)
        destination.check(foreseen_files(plan))
        data = read_data(plan.settings, meanwhile=load_compiler)
        finish(run, data, examine(data, plan), plan, destination)
    return 0


def _check(settings: Settings) -> int:
    plan = _plan(settings)
    data = read_data(plan.settings, meanwhile=load_compiler)
    findings = examine(data, plan)
    print(check_summary(data, findings, plan))
    return int(findings.verdict.word == "replace")
