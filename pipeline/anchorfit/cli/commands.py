"""`anchorfit fit` and `anchorfit check`, from the command line's words on."""

import os
from argparse import Namespace
from pathlib import Path
from typing import NoReturn

from hydra._internal.utils import get_args_parser
from hydra.types import RunMode

from anchorfit.core.errors import InputError
from anchorfit.evaluate.metrics import backend_named
from anchorfit.plan import Plan, load_plan
from anchorfit.report.summary import check_summary
from anchorfit.runner.config import as_settings, quoted, session
from anchorfit.runner.destination import Destination, foreseen_files
from anchorfit.runner.results import finish
from anchorfit.stages.examine import examine
from anchorfit.stages.extract import extract, opened
from anchorfit.stages.filter import filter_boxes
from anchorfit.tracking import record
from anchorfit.tracking.tracker import Tracker


def run(command: str, words: list[str], tracker: Tracker) -> int:
    parser = get_args_parser()
    parser.prog = f"anchorfit {command}"
    parser.error = _refuse  # type: ignore[method-assign]
    parser.add_argument("--draw-all", action="store_true", help="Draw the plots of every job of a sweep")
    args = parser.parse_intermixed_args(words)
    data, overrides = _data_and_overrides(args)
    name = args.config_name or "config"
    with session(data, args.config_path and Path(args.config_path), args.config_dir) as hydra:
        if args.hydra_help:
            hydra.hydra_help(name, parser, args)
        elif args.cfg:
            hydra.show_cfg(name, overrides, args.cfg, args.package, args.resolve)
        elif args.info:
            hydra.show_info(args.info, name, overrides)
        elif args.shell_completion:
            hydra.shell_completion(name, overrides)
        else:
            mode = RunMode.MULTIRUN if args.multirun else RunMode.RUN
            config = hydra.compose_config(name, overrides, mode)
            if not (args.multirun or config.hydra.mode == RunMode.MULTIRUN):
                plan = load_plan(as_settings(config))
                backend_named(plan.settings.backend)  # refused before the dataset is read
                return _check(plan) if command == "check" else _fit(plan, tracker)
            if command == "check":
                raise InputError("check gives one verdict: sweep with `anchorfit fit -m`")
            from anchorfit.cli.launch import run_sweep

            return run_sweep(hydra, name, overrides, tracker, args.draw_all)
    return 0


def _refuse(message: str) -> NoReturn:
    raise InputError(f"{message}: settings are written key=value; see anchorfit --help")


def _data_and_overrides(args: Namespace) -> tuple[str | None, list[str]]:
    """A first word that names a path is DATA, even with `=` in it; so is the one word without `=`."""
    words: list[str] = args.overrides
    paths = [word for word in words if "=" not in word and (word[:1] != "~" or "/" in word)]
    if words and "=" in words[0] and os.path.exists(words[0]):
        paths.insert(0, words[0])
    overrides = [quoted(word) for word in words if word not in paths]
    given = paths + [word for word in overrides if word.startswith("data=")]
    if paths and len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} cannot both be DATA: quote paths with spaces, and write key=value")
    return next(iter(paths), None), overrides


def _fit(plan: Plan, tracker: Tracker) -> int:
    destination = Destination([plan.settings], tracker)
    destination.check(foreseen_files(plan))
    run = record.begun(plan)
    with opened(plan.settings) as source:
        data = extract(source, plan.settings)
    finish(run, data, examine(filter_boxes(data, plan), plan), plan, destination)
    return 0


def _check(plan: Plan) -> int:
    with opened(plan.settings) as source:
        data = extract(source, plan.settings)
    findings = examine(filter_boxes(data, plan), plan)
    print(check_summary(data, findings, plan))
    return int(findings.verdict.word == "replace")
