"""A sweep's jobs as rows: for people, under the current anchors, and for sweep.csv."""

from collections.abc import Iterator
from dataclasses import dataclass

from anchorfit.core.text import counted
from anchorfit.report.sweep.answers import headline, reasons
from anchorfit.report.sweep.jobs import Job, Standing, grouped
from anchorfit.report.sweep.ranking import SEARCH_KEYS, SIZE_KEYS, Choice, faults, is_taken
from anchorfit.report.tables import Rows, as_lines

_MOST_PRINTED, _MOST_CHOICES = 60, 12
_SCORES = ("fitness", "bpr", "aat", "mean_iou")
_AT_THR4 = ("fitness_thr4", "bpr_thr4")
_ASSIGNED = ("recall", "positives", "contested", "current_recall", "current_contested")


@dataclass(frozen=True)
class Row:
    cells: dict[str, object]
    job: Job | None = None
    """None for the current anchors."""

    def values(self, header: list[str]) -> list[object]:
        return [self.cells.get(name) for name in header]


def overview(jobs: list[Job], most: int) -> tuple[list[str], list[Row]]:
    """The header, and the rows of the first `most` jobs. Each input size and thr has a row of the current anchors."""
    on_grid = all(job.plan.on_grid for job in jobs)
    by_size = (["cost"] if on_grid else ["thin", "cost"]) if jobs[0].varied.keys() & SIZE_KEYS else []
    scores = ["recall", "contested", "positives" if on_grid else "fitness"]
    header = ["job", *jobs[0].varied, "levels", *scores, *by_size, "train with", "against"]
    groups, least = grouped(jobs[:most], SEARCH_KEYS).values(), _least(jobs)
    return header, [row for group in groups for row in _rows(group, least)]


def _least(jobs: list[Job]) -> float:
    return min((job.outcome.pixels for job in jobs if job.outcome), default=1)


def _rows(group: list[Job], least_pixels: float) -> Iterator[Row]:
    if current := next((job.outcome.sets.get("current") for job in group if job.outcome), None):
        shared = {key: value for key, value in group[0].varied.items() if key not in SEARCH_KEYS}
        yield Row({"job": "current", "k": str(group[0].plan.detector.count), **shared, **_figures(current)})
    for job in group:
        cells: dict[str, object] = {"job": job.number, **job.varied, "against": f"FAILED: {job.error}"}
        if found := job.outcome:
            cells |= _figures(found.sets["fitted"])
            cells["thin"] = None if found.thin is None else f"{found.thin:.0%}"
            cells["cost"] = f"{found.pixels / least_pixels:.1f}x"
            cells["against"] = "; ".join(faults(job))
            cells["train with"] = f"tailored ({_strides(found.advised)})" if found.use == "tailored" else found.use
            if not is_taken(job):
                cells |= {"levels": None, "contested": None, "train with": None}
        yield Row(cells, job)


def _figures(of: Standing) -> dict[str, object]:
    scores = {name: getattr(of, name) for name in ("recall", "contested", "fitness", "positives")}
    return {"levels": _strides(of), **scores}


def _strides(of: Standing) -> str:
    return " ".join(map(str, of.levels))


def csv_table(jobs: list[Job], chosen: list[Choice]) -> Rows:
    measures = [*_SCORES, *(_AT_THR4 if "thr" in jobs[0].varied else ()), "verdict", *_ASSIGNED]
    header = [*measures, "levels", "thin", "cost", "train_with", "recommended", "folder", "error"]
    best, least = {choice.best.number for choice in chosen if choice.best}, _least(jobs)
    rows: Rows = [["job", *jobs[0].varied, *header]]
    for job in jobs:
        cells: dict[str, object] = {"verdict": "FAILED", "recommended": int(job.number in best), "error": job.error}
        if found := job.outcome:
            cells |= {**found.metrics, "folder": job.folder, "cost": found.pixels / least}
            cells["thin"] = found.thin
            if is_taken(job):
                cells |= {"levels": _strides(found.sets["fitted"]), "train_with": found.use}
        rows.append([job.number, *job.varied.values(), *map(cells.get, header)])
    return rows


def sweep_summary(jobs: list[Job], chosen: list[Choice]) -> list[str]:
    """For the terminal, which has already given each failure's reason."""
    header, rows = overview(jobs, _MOST_PRINTED)
    cells = [row.cells | ({"against": "FAILED"} if row.job and row.job.error else {}) for row in rows]
    lines = as_lines([header, *([row.get(name) for name in header] for row in cells)])
    if len(jobs) > _MOST_PRINTED:
        lines.append(f"... and {len(jobs) - _MOST_PRINTED} more in sweep.csv")
    for choice in chosen[:_MOST_CHOICES]:
        lines += ["", f"Recommended: {headline(choice)}", *(f"  {line}" for line in reasons(choice))]
    if len(chosen) > _MOST_CHOICES:
        lines += ["", f"... and {counted(len(chosen) - _MOST_CHOICES, 'more recommendation')} in sweep.csv"]
    return lines
