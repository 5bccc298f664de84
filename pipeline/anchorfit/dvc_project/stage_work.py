"""The six stages as DVC runs them, from files to files. Each imports its own code, so that it starts quickly."""

from collections.abc import Callable
from dataclasses import replace

from numpy import ndarray

from anchorfit.core.boxes import Data
from anchorfit.detectors.head import Head
from anchorfit.dvc_project.repository import home
from anchorfit.dvc_project.workspace import keep, load, load_results, save, save_results, stage_settings
from anchorfit.plan import Plan, make_plan

_OUT = "out"


def _plan() -> Plan:
    """With the model that extract read."""
    return make_plan(stage_settings(), load("model", Head))


def _extract() -> None:
    """DVC runs this every time, since it could notice an edited label only by hashing every image.

    The labels are read again only when a file's size or time has changed.
    """
    from anchorfit.detectors.model_files import load_head
    from anchorfit.dvc_project.stamps import code_stamp, untracked_settings
    from anchorfit.runner.destination import Destination, foreseen_files
    from anchorfit.stages.extract import READING_KEYS, extract, opened
    from anchorfit.tracking.tracker import Tracker

    settings, code = stage_settings(again=True), code_stamp()
    save("code", (code, untracked_settings(settings)))
    plan = make_plan(settings, load_head(settings.model, settings.strides, home()))
    destination = Destination([replace(settings, out=_OUT)], Tracker(), home())
    destination.check(foreseen_files(plan))
    if results := load_results():  # DVC may skip export, and out/ must follow all the same
        destination.write(results)
    save("model", plan.head)
    with opened(settings, home()) as source:
        keys = [getattr(settings, key) for key in READING_KEYS]
        keep("boxes", repr((code, keys, source.stamp())), lambda: extract(source, settings))


def _filter() -> None:
    from anchorfit.stages.filter import filter_boxes

    save("sizes", filter_boxes(load("boxes", Data).boxes, _plan()))


def _cluster() -> None:
    from anchorfit.stages.cluster import cluster

    save("centres", cluster(load("sizes", ndarray), _plan()))


def _evolve() -> None:
    from anchorfit.stages.evolve import evolve

    save("fit", evolve(load("sizes", ndarray), load("centres", ndarray), _plan()))


def _validate() -> None:
    from anchorfit.search.task import Fit
    from anchorfit.stages.validate import validate

    save("findings", validate(load("boxes", Data), load("fit", Fit), _plan()))


def _export() -> None:
    from anchorfit.evaluate.findings import Findings
    from anchorfit.runner.destination import Destination
    from anchorfit.runner.results import finish
    from anchorfit.tracking import record
    from anchorfit.tracking.tracker import Tracker

    plan = _plan()
    with Tracker(home()) as tracker:
        if plan.settings.tracking == "mlflow":
            tracker.start()
        destination = Destination([replace(plan.settings, out=_OUT)], tracker, home())
        save_results(finish(record.begun(plan), load("boxes", Data), load("findings", Findings), plan, destination))


WORK_OF: dict[str, Callable[[], None]] = {
    "extract": _extract,
    "filter": _filter,
    "cluster": _cluster,
    "evolve": _evolve,
    "validate": _validate,
    "export": _export,
}
