"""Calls MLflow in a process of its own.

Importing MLflow takes longer than most fits, so that process starts first and loads it meanwhile. It
also outlives a Ctrl-C or a kill just long enough to log what it was given.
"""

import multiprocessing
import os
import sys
from contextlib import suppress
from multiprocessing.process import BaseProcess
from operator import methodcaller
from typing import Literal

from anchorfit.core.progress import step
from anchorfit.core.text import printable
from anchorfit.tracking.logger import serve
from anchorfit.tracking.run import Run

Action = Literal["add_job", "begin_sweep", "amend_job", "end_sweep"]
"""The methods of `Store`."""


class Tracker:
    def __init__(self, home: str = ".") -> None:
        self._home = os.path.abspath(home)
        self._process: BaseProcess | None = None
        self.is_used = False
        self._has_results = False

    @property
    def is_started(self) -> bool:
        return self._process is not None

    def start(self) -> None:
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            (their_calls, self._calls), (self._answer, their_answer) = context.Pipe(False), context.Pipe(False)
            self._process = context.Process(target=serve, args=(their_calls, their_answer, self._home))
            self._process.start()
            their_calls.close()
            their_answer.close()

    def log(self, run: Run, action: Action = "add_job") -> None:
        self.start()
        self.is_used = True
        self._has_results |= bool(run.files)
        with suppress(OSError):  # it has given up, and says why at the end
            self._calls.send(methodcaller(action, run))

    def finish(self) -> None:
        """Wait for the logging, and say how it went. A run that only failed has had its one line."""
        assert self._process is not None
        try:
            self._calls.close()
            with step("logging to MLflow"):
                succeeded, line = self._answer.recv() if self.is_used else (True, "")
        except EOFError:
            succeeded, line = False, "its process ended early"
        self._process.kill()  # all is committed, and tearing MLflow down takes 0.3 s
        self._process.join()
        if self._has_results and succeeded:
            print(f"\nMLflow    {printable(line)}")
        elif self._has_results:
            print(f"anchorfit: the files are written, but MLflow logging failed: {printable(line)}", file=sys.stderr)
