"""Work that fails is a failed run in MLflow."""

from collections.abc import Iterator
from contextlib import contextmanager

from anchorfit.core.settings import Settings
from anchorfit.runner.program import explained
from anchorfit.tracking import record
from anchorfit.tracking.run import Run
from anchorfit.tracking.tracker import Tracker


@contextmanager
def logging_failure(settings: Settings, tracker: Tracker, home: str = "") -> Iterator[Run]:
    """The run to fill in. It is logged here only if the work fails before it has logged anything."""
    run = record.begun(settings, home)
    try:
        yield run
    except Exception as error:
        if settings.tracking == "mlflow" and not tracker.is_used:
            tracker.log(record.failed(run, explained(error)))
        raise
