"""Making the quick reads of a large dataset on all cores.

Threads would only take turns, as each read is a few system calls under Python's lock. Forking is unsafe inside a
trainer, and multiprocessing's other methods run the user's script again. So the workers are fresh interpreters that run
one small file. They start in about 10 ms, and whatever one fails to deliver is read here.
"""

import marshal
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from anchorfit.readers.files import quick_reads

Result = TypeVar("Result")
_Worker = subprocess.Popen[bytes]
_FILES_WORTH_A_WORKER, _MOST_WORKERS = 6000, 8
_PIPE = 2**20
"""The most that Linux allows. With a large pipe, neither side waits for the other to start."""


@contextmanager
def in_workers(
    read: Callable[[str], Result], paths: list[str], batch: int | None = None
) -> Iterator[Iterator[list[Result]]]:
    """Start a function of `quick_reads` on every path, and give the results in order, a batch at a time.

    A worker stays a few batches ahead of the caller. Without `batch`, each does its whole share at once.
    """
    count = _worker_count(len(paths))
    batch = batch or len(paths) // max(count, 1) + 1
    batches = [paths[start : start + batch] for start in range(0, len(paths), batch)]
    with ExitStack() as running:
        workers = [_start(running) for _ in range(count)]
        for number, worker in enumerate(workers):
            if worker and worker.stdin:
                with suppress(OSError), worker.stdin:
                    worker.stdin.write(marshal.dumps((read.__name__, batches[number::count]), 2))
        yield (
            _answer(workers[number % count] if workers else None) or list(map(read, own))
            for number, own in enumerate(batches)
        )


def _worker_count(files: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # In a frozen or embedding program, sys.executable is that program.
    is_python = os.path.basename(sys.executable or "").lower().startswith("python") and not hasattr(sys, "frozen")
    return min(files // _FILES_WORTH_A_WORKER, cores, _MOST_WORKERS) if is_python and cores > 1 else 0


def _start(running: ExitStack) -> _Worker | None:
    command = [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}", quick_reads.__file__]
    try:
        pipe = subprocess.PIPE
        worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, pipesize=_PIPE)
    except OSError:
        return None
    running.enter_context(worker)
    running.callback(worker.kill)
    return worker


def _answer(worker: _Worker | None) -> list[Result] | None:
    if worker is None or worker.stdout is None:
        return None
    length = int.from_bytes(worker.stdout.read(8), "little")
    answer = worker.stdout.read(length)
    return marshal.loads(answer) if answer and len(answer) == length else None
