"""The six stages as DVC runs them, from files to files. Each imports its own code, so that it starts quickly."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from msgspec import Raw
from numpy import ndarray

from anchorfit.core.boxes import Data
from anchorfit.core.input_boxes import Splits
from anchorfit.core.progress import step
from anchorfit.detectors.table import families
from anchorfit.dvc_project.fetching import saying_how_to_fetch
from anchorfit.dvc_project.repository import advice_on_listing, home
from anchorfit.dvc_project.workspace import decoded, keep, load, load_results, save, save_results, stage_settings
from anchorfit.plan import Plan, load_plan, make_plan
from anchorfit.runner.failures import logging_failure
from anchorfit.tracking import record
from anchorfit.tracking.run import Run
from anchorfit.tracking.tracker import Tracker

if TYPE_CHECKING:
    from anchorfit.stages.problem import Problem

_OUT = "out"


def _plan() -> Plan:
    """With the model that extract read."""
    name, fields = load("model", tuple[str, Raw])
    family = next(family for family in families() if family.__name__ == name)
    return make_plan(stage_settings(), decoded(fields, family))


def _extract() -> None:
    """DVC runs this every time, since it could notice an edited label only by hashing every image.

    The labels are read again only when a file's size or time has changed.
    """
    from anchorfit.dvc_project.stamps import code_stamp, untracked_settings
    from anchorfit.runner.destination import Destination, foreseen_files
    from anchorfit.stages.extract import READING_KEYS, extract, opened

    settings, code = stage_settings(), code_stamp()
    save("code", (code, untracked_settings(settings)))
    with saying_how_to_fetch(settings, home()):
        plan = load_plan(settings, home())
    destination = Destination([replace(settings, out=_OUT)], Tracker(), home())
    destination.check(foreseen_files(plan))
    if results := load_results():  # DVC may skip export, and out/ must follow all the same
        destination.write(results)
    save("model", (type(plan.detector).__name__, plan.detector))
    with saying_how_to_fetch(settings, home()), opened(settings, home()) as source:
        keys = [getattr(settings, key) for key in READING_KEYS]

        def read() -> Data:
            if advice := advice_on_listing(source.tree.seen()):
                print(f"anchorfit: {advice}", file=sys.stderr)
            return extract(source, settings)

        keep("boxes", repr((code, keys, source.stamp())), read)


def _filter() -> None:
    from anchorfit.stages.filter import filter_boxes

    save("sizes", filter_boxes(load("boxes", Data), _plan()))


def _problem() -> "Problem":
    from anchorfit.stages.baseline import Baseline
    from anchorfit.stages.problem import Problem

    plan = _plan()
    return Problem(Baseline(load("sizes", Splits), plan), plan)


def _cluster() -> None:
    from anchorfit.stages.cluster import cluster

    save("centres", cluster(_problem()))


def _evolve() -> None:
    from anchorfit.stages.evolve import evolve

    save("fit", evolve(_problem(), load("centres", ndarray)))


def _validate() -> None:
    from anchorfit.evaluate.findings import Proposal
    from anchorfit.stages.baseline import Baseline
    from anchorfit.stages.validate import validate

    plan = _plan()
    save("findings", validate(Baseline(load("sizes", Splits), plan), load("fit", Proposal), plan))


def _export(run: Run, tracker: Tracker) -> None:
    if stage_settings().tracking == "mlflow":
        tracker.start()
    from anchorfit.evaluate.findings import Findings
    from anchorfit.runner.destination import Destination
    from anchorfit.runner.results import finish

    plan = _plan()
    destination = Destination([replace(plan.settings, out=_OUT)], tracker, home())
    save_results(finish(record.planned(run, plan), load("boxes", Data), load("findings", Findings), plan, destination))


_WORK_OF: dict[str, Callable[[], None]] = {
    "extract": _extract,
    "filter": _filter,
    "cluster": _cluster,
    "evolve": _evolve,
    "validate": _validate,
}


def do_stage(name: str, tracker: Tracker) -> None:
    """The last stage logs the run, unless an earlier one fails."""
    with logging_failure(stage_settings(again=name == "extract"), tracker, home()) as run:
        if name == "export":
            _export(run, tracker)
        else:
            with step(name):
                _WORK_OF[name]()
