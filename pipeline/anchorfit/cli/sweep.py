"""`anchorfit fit -m`, in the process that the user started: it prepares the jobs, and keeps their results."""

import os
import sys
import time
from dataclasses import replace

from anchorfit import __version__
from anchorfit.cli.grid import Point
from anchorfit.cli.job import Result, Work
from anchorfit.core.boxes import Data
from anchorfit.core.errors import InputError
from anchorfit.core.text import printable
from anchorfit.evaluate.metrics import backend_named
from anchorfit.plan import load_plan
from anchorfit.report.advice import next_steps
from anchorfit.report.sentences import alarm, data_lines
from anchorfit.report.sweep.jobs import Job
from anchorfit.report.sweep.ranking import Choice, choices
from anchorfit.report.sweep.table import csv_table, sweep_summary
from anchorfit.report.tables import as_csv
from anchorfit.runner.destination import Destination, foreseen_files
from anchorfit.runner.program import explained
from anchorfit.stages.export import drawn_report
from anchorfit.stages.extract import READING_KEYS, extract, opened
from anchorfit.tracking import record
from anchorfit.tracking.tracker import Run, Tracker

_PAGE, _TABLE = "sweep.html", "sweep.csv"
_MOST_DRAWN = 12


class Sweep:
    """`points` are the jobs that are known at the start. Nothing is read or written if any of them is refused."""

    def __init__(self, points: list[Point], tracker: Tracker, draw_all: bool) -> None:
        self._draw_all, self._first = draw_all, points
        self._plans = [load_plan(point.settings) for point in points]
        for backend in {point.settings.backend for point in points}:
            backend_named(backend)
        self._destination = Destination([point.settings for point in points], tracker)
        self._destination.check([_PAGE, _TABLE])
        for number, (point, plan) in enumerate(zip(points, self._plans, strict=True)):
            self._destination.check(foreseen_files(plan), point.folder(number, len(points)))
        self._datasets: dict[str, Data | InputError] = {}
        self._data_lines: list[str] = []
        self._jobs: list[Job] = []
        self._leaders: dict[str, tuple[Job, Work, Result]] = {}
        """The best job so far of each group, with all that it takes to draw it."""

    def begin(self) -> list[Work]:
        """A dataset that cannot be read fails its own jobs, unless all do."""
        datasets = [self._read(number) for number in range(len(self._first))]
        if isinstance(datasets[0], InputError) and all(isinstance(data, InputError) for data in datasets):
            raise datasets[0]
        self._parent = _parent_run(self._first, str(self._destination.folder.absolute()))
        self._destination.log(self._parent)
        work = []
        for number, (point, plan, data) in enumerate(zip(self._first, self._plans, datasets, strict=True)):
            folder = point.folder(number, len(self._first))
            out = os.path.join(self._destination.for_commands, folder)
            work.append(
                Work(
                    number=number,
                    varied=point.varied,
                    plan=plan,
                    data=data,
                    folder=folder,
                    out=out,
                    draw=self._draw_all,
                )
            )
        return work

    def _read(self, number: int) -> Data | InputError:
        """Each dataset is read once."""
        plan = self._plans[number]
        key = repr([getattr(plan.settings, key) for key in READING_KEYS])
        if key not in self._datasets:
            try:
                with opened(plan.settings) as source:
                    self._datasets[key] = data = extract(source, plan.settings)
                self._data_lines += [*alarm(data.boxes), *data_lines(data, plan)]
            except InputError as error:
                self._datasets[key] = error
        return self._datasets[key]

    def keep(self, work: Work, result: Result) -> None:
        if not self._jobs:
            self._destination.write({})  # the earlier results stay until there are new ones
        run = result.run
        run.tags["sweep"] = self._parent.name
        try:
            self._destination.deliver(run, result.files, work.folder)
        except (InputError, OSError) as error:
            self._destination.deliver(record.failed(run, explained(error)), {}, work.folder)
        job = Job(work.number, work.varied, work.plan, work.folder, result.outcome)
        if run.status == "FAILED":
            job = replace(job, outcome=None, error=run.tags["error"])
            print(printable(f"anchorfit: job {job.number} ({job.label()}) failed: {job.error}"), file=sys.stderr)
        self._jobs.append(job)
        for alone in choices([job]):
            rivals = [self._leaders[alone.context][0]] if alone.context in self._leaders else []
            if (rivals or len(self._leaders) < _MOST_DRAWN) and choices([*rivals, job])[0].best is job:
                self._leaders[alone.context] = job, work, result

    def end(self) -> int:
        """Print the recommendation, and then draw it. Returns the exit status."""
        chosen, failed = choices(self._jobs), any(job.error for job in self._jobs)
        objectives = ", ".join(dict.fromkeys(job.plan.task.objective for job in self._jobs))
        lines = [*self._data_lines, f"objective: {objectives}", "", *sweep_summary(self._jobs, chosen)]
        lines += ["", f"{self._destination.folder}: {_PAGE}, {_TABLE}, and a folder for each job"]
        try:
            print("\n".join(map(printable, lines)), flush=True)
        finally:  # nobody may be reading
            self._write_overview(chosen, "FAILED" if failed else "FINISHED")
        return 2 if failed else 0

    def _write_overview(self, chosen: list[Choice], status: str) -> None:
        from anchorfit.report.sweep.page import sweep_page

        steps = {}
        for job, work, result in self._leaders.values():
            assert isinstance(work.data, Data)
            assert result.findings is not None
            steps[job.number] = next_steps(work.data, result.findings, work.plan, work.out)
            if not work.draw:
                drawn = drawn_report(work.data, result.findings, work.plan, work.out)
                self._destination.write(result.files | drawn, work.folder)
        files = {_PAGE: sweep_page(self._jobs, chosen, steps), _TABLE: as_csv(csv_table(self._jobs, chosen))}
        self._destination.deliver_overview(
            replace(self._parent, role="close", params={}, files=list(files), status=status), files
        )


def _parent_run(points: list[Point], out: str) -> Run:
    swept = points[0].varied
    title = f"sweep {' '.join(swept)} {time.strftime('%Y-%m-%d %H:%M:%S')}"
    values = {f"sweep.{key}": ",".join(dict.fromkeys(point.varied[key] for point in points)) for key in swept}
    return Run(title, values, {"version": __version__, "sweep": title}, out=out, role="open")
