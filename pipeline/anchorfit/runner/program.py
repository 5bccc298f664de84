"""What the command and each DVC stage do around their work."""

import gc
import io
import logging
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress

from anchorfit.core.errors import InputError
from anchorfit.core.text import printable
from anchorfit.tracking.tracker import Tracker

_CLOSED = "standard output is closed"


def as_program(work: Callable[[Tracker], int | None], home: str = ".") -> int:
    """The exit status of `work`, once MLflow has all that it logged. A failure's message does not wait for that."""
    tracker = Tracker(home)
    status = _status_of(lambda: work(tracker))
    logging_status = _status_of(tracker.finish) if tracker.is_started else 0
    return status or logging_status


def _status_of(work: Callable[[], int | None]) -> int:
    """Any failure gives 2 and one line, since 1 is the verdict `replace`."""
    gc.set_threshold(200_000)  # the default searches the heavy imports for cycles again and again
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and no matrix here is large
    os.environ["MPLBACKEND"] = "svg"  # a notebook's backend may not be installed here, which fails the import
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it talks of its font cache
    try:
        if sys.stdout is None:
            raise InputError(_CLOSED)
        if isinstance(sys.stdout, io.TextIOWrapper):  # a notebook's is not
            sys.stdout.reconfigure(errors="backslashreplace")
        status = work() or 0
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and not error.code:
            return 0
        if sys.flags.dev_mode:
            traceback.print_exc()
        _say(f"error: {explained(error)}")
        return 2
    finally:
        _drop_unwritable_output()
        gc.freeze()  # nor need the exit search for cycles


def explained(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, BrokenPipeError):
        return _CLOSED
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename2 or error.filename or 'writing'}: {error.strerror}"
    detail = " ".join(str(error).split())
    return f"unexpected {type(error).__name__}: {detail} (PYTHONDEVMODE=1 shows where)"


def _say(message: str) -> None:
    if sys.stderr:
        with suppress(OSError):
            print(f"anchorfit: {printable(message)}", file=sys.stderr)


def _drop_unwritable_output() -> None:
    """Python would try it again on exit, complain, and change the status to 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
