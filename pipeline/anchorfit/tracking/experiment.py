"""The experiment that runs go to."""

import os
from contextlib import suppress

from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from anchorfit.core.errors import InputError
from anchorfit.tracking import local_store

_KIND = {"mlflow.experimentKind": "custom_model_development"}


def open_experiment(client: MlflowClient) -> Experiment:
    is_local = not os.environ.get("MLFLOW_TRACKING_URI")
    if number := os.environ.get("MLFLOW_EXPERIMENT_ID"):
        found = client.get_experiment(number)
        if found.lifecycle_stage == "deleted":
            raise InputError(f"MLFLOW_EXPERIMENT_ID={number} is a deleted experiment: restore it, or name another")
    else:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "anchorfit"
        found = _named(client, name, local_store.artifact_location() if is_local else None)
    if is_local:
        local_store.follow_move(found.experiment_id, found.artifact_location)
    return found


def _named(client: MlflowClient, name: str, artifact_location: str | None) -> Experiment:
    found = client.get_experiment_by_name(name)
    if found and found.lifecycle_stage != "deleted":
        return found
    if found:
        _free_its_name(client, found)
    try:
        return client.get_experiment(client.create_experiment(name, artifact_location, _KIND))
    except MlflowException:  # another run was quicker
        if not (found := client.get_experiment_by_name(name)):
            raise
        return found


def _free_its_name(client: MlflowClient, deleted: Experiment) -> None:
    """A deleted experiment keeps its name taken, and only an active one can be renamed."""
    with suppress(MlflowException):  # another run was quicker
        client.restore_experiment(deleted.experiment_id)
        try:
            client.rename_experiment(deleted.experiment_id, f"{deleted.name} (deleted, {deleted.experiment_id})")
        finally:
            client.delete_experiment(deleted.experiment_id)
