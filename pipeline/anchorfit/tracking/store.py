"""Runs into MLflow, through its client. Only the logging process imports this."""

import json
import os
import time
from contextlib import suppress

from mlflow import MlflowClient
from mlflow.entities import Dataset as MlflowDataset
from mlflow.entities import DatasetInput, InputTag, Metric, Param, RunTag

from anchorfit.tracking.experiment import open_experiment
from anchorfit.tracking.local_store import create_if_missing
from anchorfit.tracking.run import Dataset, Run

_MOST_CURVE_POINTS = 200


class Store:
    def __init__(self, uri: str) -> None:
        create_if_missing(uri)
        self._client = MlflowClient(uri)
        self.experiment = open_experiment(self._client)
        self.jobs = 0
        self._sweep: str | None = None
        self._ids: dict[str, str] = {}
        """Of the runs so far, by their folders."""

    def add_job(self, run: Run) -> None:
        self._complete(self._create(run), run)
        self.jobs += 1

    def begin_sweep(self, run: Run) -> None:
        """The jobs that follow are its children."""
        self._sweep = self._create(run)
        self._fill(self._sweep, run)

    def amend_job(self, run: Run) -> None:
        """Add the tags and files of `run` to the job that has its folder."""
        if run.out in self._ids:
            self._fill(self._ids[run.out], Run(run.name, {}, run.tags, out=run.out, files=run.files))

    def end_sweep(self, run: Run) -> None:
        run_id, self._sweep = self._sweep, None
        self._complete(run_id or self._create(run), run)

    def close(self) -> None:
        if self._sweep:
            self._client.set_terminated(self._sweep, "KILLED")

    def _create(self, run: Run) -> str:
        parent = {"mlflow.parentRunId": self._sweep} if self._sweep else {}
        created = self._client.create_run(self.experiment.experiment_id, int(1000 * run.started), parent, run.name)
        self._ids[run.out] = created.info.run_id
        return created.info.run_id

    def _complete(self, run_id: str, run: Run) -> None:
        status = "FAILED"
        try:
            self._fill(run_id, run)
            status = run.status
        finally:
            self._client.set_terminated(run_id, status, run.ended and int(1000 * run.ended))

    def _fill(self, run_id: str, run: Run) -> None:
        now = int(1000 * time.time())
        points = run.curve[:: -(len(run.curve) // _MOST_CURVE_POINTS + 1)]
        metrics = [Metric(key, value, now, 0) for key, value in run.metrics.items()]
        metrics += [Metric("fitness_curve", value, now, step) for step, value in reversed(points)]
        params = [Param(key, value) for key, value in run.params.items()]
        self._client.log_batch(run_id, metrics, params, [RunTag(key, value) for key, value in run.tags.items()])
        if run.datasets:
            self._client.log_inputs(run_id, [_as_input(dataset) for dataset in run.datasets])
        for name in run.files:
            with suppress(FileNotFoundError):  # the sender was killed, and the next run has cleared its folder
                self._client.log_artifact(run_id, os.path.join(run.out, name), os.path.dirname(name) or None)


def _as_input(dataset: Dataset) -> DatasetInput:
    kind, source = ("local", json.dumps({"uri": dataset.path})) if dataset.path else ("code", '{"tags": {}}')
    profile = json.dumps({"num_rows": dataset.boxes, "images": dataset.images})
    entity = MlflowDataset(dataset.name, dataset.digest, kind, source, profile=profile)
    return DatasetInput(entity, [InputTag("mlflow.data.context", "training")])
