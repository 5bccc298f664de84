"""`anchorfit fit -m`, in the process that the user started: it prepares the jobs, and keeps their results."""

import sys
import uuid
from dataclasses import replace

from anchorfit.cli.grid import Point
from anchorfit.cli.job import Result, Work
from anchorfit.core.boxes import Data
from anchorfit.core.errors import InputError
from anchorfit.core.jit import load_compiler
from anchorfit.core.progress import step
from anchorfit.core.text import printable
from anchorfit.evaluate.metrics import backend_named
from anchorfit.plan import Plan, load_plan
from anchorfit.report.advice import next_steps
from anchorfit.report.sentences import alarm, data_lines
from anchorfit.report.sweep.jobs import Job
from anchorfit.report.sweep.ranking import Choice, choices
from anchorfit.report.sweep.table import csv_table, sweep_summary
from anchorfit.report.tables import as_csv
from anchorfit.runner.destination import Destination, foreseen_files
from anchorfit.runner.program import explained
from anchorfit.stages.export import drawn_report
from anchorfit.stages.extract import READING_KEYS, read_data
from anchorfit.tracking import record
from anchorfit.tracking.run import Dataset, Run
from anchorfit.tracking.tracker import Tracker

_PAGE, _TABLE = "sweep.html", "sweep.csv"
_MOST_DRAWN = 12


class Sweep:
    """`points` are the sweeper's first batch, which is all of them for the basic one. `swept` is each key's values."""

    def __init__(self, points: list[Point], swept: dict[str, str], tracker: Tracker, draw_all: bool) -> None:
        self._swept, self._draw_all, self._digits = swept, draw_all, len(str(len(points) - 1))
        self._destination = Destination([point.settings for point in points], tracker)
        self._destination.check([_PAGE, _TABLE])
        self._datasets: dict[str, Data | InputError] = {}
        self._token = uuid.uuid4().hex
        self._inputs: list[Dataset] = []
        self._data_lines: list[str] = []
        self._parent: Run | None = None
        self._jobs: list[Job] = []
        self._leaders: dict[str, tuple[Job, Work, Result]] = {}
        """The best job so far of each group, with all that it takes to draw it."""

    def prepare(self, points: list[Point]) -> list[Work]:
        """Nothing is read if a job is refused. A dataset that cannot be read fails its own jobs, unless all do."""
        plans, destination = [load_plan(point.settings) for point in points], self._destination
        for point, plan in zip(points, plans, strict=True):
            backend_named(plan.settings.backend)
            destination.check(foreseen_files(plan), point.folder(self._digits))
        datasets = [self._read(plan) for plan in plans]
        if isinstance(datasets[0], InputError) and not self._inputs:
            raise datasets[0]
        if self._parent is None:
            self._parent = record.of_sweep(self._inputs, self._swept, destination.folder)
            destination.log(self._parent, "begin_sweep")
        return [self._work(*each) for each in zip(points, plans, datasets, strict=True)]

    def _work(self, point: Point, plan: Plan, data: Data | InputError) -> Work:
        folder = point.folder(self._digits)
        return Work(
            number=point.number,
            varied=point.varied,
            plan=plan,
            data=data,
            folder=folder,
            place=self._destination.place(folder),
            draw=self._draw_all,
            sweep=self._token,
        )

    def _read(self, plan: Plan) -> Data | InputError:
        """Each dataset is read once."""
        key = repr([getattr(plan.settings, key) for key in READING_KEYS])
        if key not in self._datasets:
            try:
                self._datasets[key] = data = read_data(plan.settings, meanwhile=load_compiler)
                self._data_lines += [*alarm(data.boxes), *data_lines(data, plan)]
                self._inputs.append(record.dataset(data, plan.settings, self._destination.home))
            except InputError as error:
                self._datasets[key] = error
        return self._datasets[key]

    def keep(self, work: Work, result: Result) -> None:
        if not self._jobs:
            self._destination.write({})  # the earlier results stay until there are new ones
        assert self._parent is not None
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

    @step("drawing the report")
    def _write_overview(self, chosen: list[Choice], status: str) -> None:
        from anchorfit.report.sweep.page import sweep_page

        assert self._parent is not None
        steps = {job.number: self._recommend(work, result) for job, work, result in self._leaders.values()}
        files = {_PAGE: sweep_page(self._jobs, chosen, steps), _TABLE: as_csv(csv_table(self._jobs, chosen))}
        tags = {"recommended": ", ".join(work.folder for _, work, _ in self._leaders.values())}
        closing = replace(self._parent, params={}, tags=tags, datasets=[], files=list(files), status=status)
        self._destination.deliver_overview(closing, files)

    def _recommend(self, work: Work, result: Result) -> list[str]:
        """Draw and tag the job. Returns how to train with it."""
        assert isinstance(work.data, Data)
        assert result.findings is not None
        drawn = {} if work.draw else drawn_report(work.data, result.findings, work.plan, work.place)
        self._destination.write(result.files | drawn, work.folder)
        self._destination.log(replace(result.run, tags={"recommended": "true"}, files=list(drawn)), "amend_job")
        return next_steps(work.data, result.findings, work.plan, work.place.out)
