"""What MLflow is told of one run. It is plain data, which passes between processes without NumPy or MLflow."""

import time
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    digest: str
    path: str | None
    """None for the sample."""
    boxes: int
    images: int


@dataclass
class Run:
    name: str
    params: dict[str, str]
    tags: dict[str, str]
    datasets: list[Dataset] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    curve: list[tuple[int, float]] = field(default_factory=list)
    out: str = ""
    files: list[str] = field(default_factory=list)
    """The artifacts, by their paths in `out`."""
    status: str = "FINISHED"
    started: float = field(default_factory=time.time)
    ended: float | None = None
