"""Sends runs to a process that logs them.

Importing MLflow takes longer than most fits, so that process starts first and loads it meanwhile. It
also outlives a Ctrl-C or a kill just long enough to log what it was given.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field


@dataclass
class Run:
    name: str
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float] = field(default_factory=dict)
    curve: list[tuple[int, float]] = field(default_factory=list)
    out: str = ""
    files: list[str] = field(default_factory=list)
    """The artifacts, by their paths in `out`."""
    status: str = "FINISHED"
    started: float = field(default_factory=time.time)
    ended: float | None = None
    role: str = "job"
    """"open" starts a sweep, whose children the next jobs are, and "close" ends it."""


class Tracker:
    """Use as a context manager: leaving it waits for the logging, and says how that went."""

    def __init__(self, home: str = ".") -> None:
        self._home = os.path.abspath(home)
        self._process: subprocess.Popen[bytes] | None = None
        self._sent = False

    def start(self) -> None:
        if self._process is None:
            logger = os.path.join(os.path.dirname(__file__), "mlflow_logger.py")
            self._process = subprocess.Popen(
                [sys.executable, logger, self._home],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # MLflow's own warnings may quote the tracking URI
                start_new_session=True,
            )

    def log(self, run: Run) -> None:
        self.start()
        assert self._process is not None
        assert self._process.stdin is not None
        self._sent = True
        with suppress(BrokenPipeError):  # it has given up, and says why at the end
            self._process.stdin.write(json.dumps(asdict(run)).encode() + b"\n")
            self._process.stdin.flush()

    def __enter__(self) -> "Tracker":
        return self

    def __exit__(self, *error: object) -> None:
        if self._process is None:
            return
        if not self._sent:
            self._process.kill()
        said = self._process.communicate()[0].decode(errors="replace").strip()
        if self._sent and self._process.returncode:
            reason = said or f"the logger ended with status {self._process.returncode}"
            print(f"anchorfit: the files are written, but MLflow logging failed: {reason}", file=sys.stderr)
        elif self._sent:
            print(f"\nMLflow    {said}")
