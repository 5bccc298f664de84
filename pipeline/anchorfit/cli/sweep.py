"""`anchorfit fit -m`: Hydra expands the sweep and launches the jobs, and this process keeps the results.

A job only computes: it is sent its boxes and returns its files. So workers need no shared disk and no
credentials, and the store has one writer.
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.hydra import Hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from anchorfit import __version__
from anchorfit.cli.grid import Point, expand
from anchorfit.cli.ray_cluster import join_cluster
from anchorfit.core.boxes import Data
from anchorfit.core.errors import InputError
from anchorfit.core.progress import progress
from anchorfit.core.settings import Settings
from anchorfit.core.text import printable
from anchorfit.evaluate.metrics import backend_named
from anchorfit.plan import Plan, load_plan, make_plan
from anchorfit.report.sentences import alarm, data_lines
from anchorfit.report.sweep import Job, job_table, sweep_page, sweep_summary
from anchorfit.report.tables import as_csv
from anchorfit.runner.destination import Destination, foreseen_files
from anchorfit.runner.program import explained
from anchorfit.runner.results import Result, exported
from anchorfit.stages.examine import examine
from anchorfit.stages.extract import READING_KEYS, extract, opened
from anchorfit.stages.filter import filter_boxes
from anchorfit.tracking import record
from anchorfit.tracking.tracker import Run, Tracker

_Work = tuple[Plan, Data | InputError, str]
_PARALLEL_BATCH = 64
_PAGE, _TABLE = "sweep.html", "sweep.csv"


def sweep(hydra: Hydra, name: str, overrides: list[str], tracker: Tracker) -> int:
    config = hydra.compose_config(name, overrides, RunMode.MULTIRUN)
    points = expand(config, overrides)
    plans = _plans([point.settings for point in points])
    folders = [point.folder(number, len(points)) for number, point in enumerate(points)]
    destination = Destination([plan.settings for plan in plans], tracker)
    destination.check([_PAGE, _TABLE])
    for plan, folder in zip(plans, folders, strict=True):
        destination.check(foreseen_files(plan), folder)
    join_cluster(config.hydra.launcher)
    work = list(zip(plans, _datasets(plans), (point.label for point in points), strict=True))
    parent = _parent_run(points, destination.folder)
    destination.log(parent)
    jobs = []
    for number, result in enumerate(progress(_launch(hydra, config, points, work), "sweeping", "jobs", len(points))):
        if number == 0:
            destination.write({})  # the earlier results stay until there are new ones
        result.run.tags["sweep"] = parent.name
        metrics = _deliver(result, destination, folders[number], number)
        jobs.append(Job(number, points[number].varied, asdict(plans[number].settings), metrics))
    files = {_PAGE: sweep_page(jobs), _TABLE: as_csv(job_table(jobs))}
    failures = sum(not job.metrics for job in jobs)
    closing = replace(parent, role="close", params={}, files=list(files), status="FAILED" if failures else "FINISHED")
    destination.deliver_overview(closing, files)
    print(_closing_words(work, jobs, destination.folder), flush=True)
    return 2 if failures else 0


def _parent_run(points: list[Point], out: Path) -> Run:
    swept = points[0].varied
    title = f"sweep {' '.join(swept)} {time.strftime('%Y-%m-%d %H:%M:%S')}"
    values = {f"sweep.{key}": ",".join(dict.fromkeys(point.varied[key] for point in points)) for key in swept}
    return Run(title, values, {"version": __version__, "sweep": title}, out=str(out.absolute()), role="open")


def _deliver(result: Result, destination: Destination, folder: str, number: int) -> dict[str, Any]:
    """Returns the job's metrics, or none if it failed."""
    run = result.run
    try:
        destination.deliver(run, result.files, folder)
    except (InputError, OSError) as error:
        destination.deliver(record.failed(run, explained(error)), {}, folder)
    if run.status == "FAILED":
        print(printable(f"anchorfit: job {number} ({run.name}) failed: {run.tags['error']}"), file=sys.stderr)
        return {}
    return {**run.metrics, "verdict": run.tags["verdict"]}


def _plans(jobs: list[Settings]) -> list[Plan]:
    """When some `k` cannot have the model's objective=levels, none has: the jobs are to be compared."""
    plans = [load_plan(settings) for settings in jobs]
    for backend in {settings.backend for settings in jobs}:
        backend_named(backend)  # refused before any dataset is read
    unset = [number for number, settings in enumerate(jobs) if not settings.objective]
    fallen_back = {plans[number].detector for number in unset if plans[number].task.objective == "ratio"}
    for number in unset:
        if (detector := plans[number].detector) in fallen_back:
            plans[number] = make_plan(replace(jobs[number], objective="ratio"), detector)
    return plans


def _closing_words(work: list[_Work], jobs: list[Job], out: Path) -> str:
    read = {id(data): (data, plan) for plan, data, _ in work if isinstance(data, Data)}
    lines = [line for data, plan in read.values() for line in (*alarm(data.boxes), *data_lines(data, plan))]
    lines.append(f"objective: {', '.join(dict.fromkeys(plan.task.objective for plan, _, _ in work))}")
    lines += ["", *sweep_summary(jobs), "", f"{out}: sweep.html, sweep.csv, and a folder for each job"]
    return "\n".join(map(printable, lines))


def _datasets(plans: list[Plan]) -> list[Data | InputError]:
    """Each dataset is read once. One that cannot be read fails its own jobs, unless all do."""
    read: dict[str, Data | InputError] = {}
    keys = [repr([getattr(plan.settings, key) for key in READING_KEYS]) for plan in plans]
    for key, plan in zip(keys, plans, strict=True):
        if key not in read:
            try:
                with opened(plan.settings) as source:
                    read[key] = extract(source, plan.settings)
            except InputError as error:
                read[key] = error
    if isinstance(first := read[keys[0]], InputError) and all(isinstance(d, InputError) for d in read.values()):
        raise first
    return [read[key] for key in keys]


def _launch(hydra: Hydra, config: DictConfig, points: list[Point], work: list[_Work]) -> Iterator[Result]:
    """In batches, so that results are kept as they come and memory stays steady."""
    target = config.hydra.launcher._target_
    size = config.hydra.sweeper.max_batch_size or (1 if target.endswith("BasicLauncher") else _PARALLEL_BATCH)
    context = HydraContext(config_loader=hydra.config_loader, callbacks=Callbacks(config))
    context.callbacks.on_multirun_start(config=config, config_name=config.hydra.job.config_name)
    batch: dict[int, _Work] = {}
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=context, task_function=partial(_compute, batch), config=config
    )
    for start in range(0, len(points), size):
        batch.clear()
        batch.update(enumerate(work[start : start + size], start))
        returns = launcher.launch([point.overrides for point in points[start : start + size]], start)
        yield from (result.return_value for result in returns)
    context.callbacks.on_multirun_end(config=config, config_name=config.hydra.job.config_name)


def _compute(batch: dict[int, _Work], config: Any) -> Result:
    plan, data, label = batch[HydraConfig.get().job.num]
    run = record.begun(plan, label)
    try:
        if isinstance(data, InputError):
            raise data
        return exported(run, data, examine(filter_boxes(data, plan), plan), plan)
    except Exception as error:  # whatever stops one job must not stop the others
        return Result(record.failed(run, explained(error)), {})
