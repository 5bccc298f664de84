"""The recommendation in words: the job to take, and an answer for each key that was swept."""

from anchorfit.core.text import listed, strides_text
from anchorfit.detectors.detector import ANCHORS_YAML, TAILORED
from anchorfit.evaluate.levels import ENOUGH_BOXES, THIN_CELLS
from anchorfit.report.sweep.jobs import Job
from anchorfit.report.sweep.ranking import EFFORT_KEYS, SIZE_KEYS, Choice, faults, is_taken, trainers_thr

_NAMED_VALUES = 6
_FALL_SHORT = "miss min_bpr, or lose a class or boxes that the current ones match"


def headline(choice: Choice) -> str:
    lead = f"for {choice.context}, " if choice.context else ""
    if choice.best is None:
        detector = choice.jobs[0].plan.detector
        return f"{lead}take no job: {detector.name} takes none of these k, but it takes k={detector.count}"
    label = choice.best.label()
    return f"{lead}take job {choice.best.number}" + (f": {label}" if label else "")


def file_to_use(job: Job) -> str | None:
    """By its path in the sweep's folder. None when the current anchors stay."""
    detector = job.plan.detector
    names = {"tailored": TAILORED, "fitted": detector.copy_name if detector.source else ANCHORS_YAML}
    return f"{job.folder}/{names[job.found.use]}" if job.found.use in names else None


def reasons(choice: Choice) -> list[str]:
    if (best := choice.best) is None:
        return []
    advised = best.found.advised
    what = f"train with {file_to_use(best)}" if file_to_use(best) else "keep the current anchors"
    lines = [
        f"{what}: recall {advised.recall:.1%} on {strides_text(advised.levels)}, with {advised.contested:.1%} of the "
        "boxes contested"
    ]
    advice = best.found.advice
    if advice and best.found.use != "tailored" and advice.strides != best.plan.detector.strides:
        lines.append(f"the boxes suit {strides_text(advice.strides)}, not the model's own levels: see the job's report")
    if against := faults(best):
        lines.append(f"no job is free of faults, and in this one {'; '.join(against)}")
    for key in best.varied:
        along = choice.along(key)
        if len(along) > 1 and (answer := _answer(key, best, along)):
            lines.append(f"{key}: {answer}")
    return lines


def _answer(key: str, best: Job, along: list[Job]) -> str | None:
    if key == "k":
        return _on_k(best, along)
    if key == "thr":
        return _on_thr(best, along)
    if key in SIZE_KEYS:
        return _on_size(key, best, along)
    if key == "objective":
        return _on_objective(best, along)
    return _on_effort(key, best, along) if key in EFFORT_KEYS else None


def _values(key: str, jobs: list[Job]) -> str:
    values = [job.varied[key] for job in jobs]
    if len(values) > _NAMED_VALUES:
        values[_NAMED_VALUES - 1 :] = [f"{len(values) - _NAMED_VALUES + 1} more"]
    return f"{key}={listed(values)}"


def _on_k(best: Job, along: list[Job]) -> str:
    detector, said = best.plan.detector, []
    taken = [job for job in along if is_taken(job)]
    enough = [job for job in taken if _reaches(job)]
    if best.found.use != "fitted":
        said.append(f"it does not matter, as the {best.found.use} anchors are the ones to train with")
    if enough:
        said.append(f"the fitted anchors reach the boxes at {_values('k', enough)}")
    if short := [job for job in taken if not _reaches(job)]:
        said.append(f"at {_values('k', short)} they {_FALL_SHORT}")
    if coarse := [job for job in enough if len(job.found.coarse_levels) > len(best.found.coarse_levels)]:
        said.append(f"at {_values('k', coarse)} boxes also go to levels that are too coarse, which has trained worse")
    if len(enough) - len(coarse) > 1 and best.found.use == "fitted":
        kept = "the model's own" if best.plan.task.k == (detector.k or detector.count) else "the smallest"
        said.append(f"beyond that, k has not shown in mAP, so {kept} is taken")
    if untaken := [job for job in along if not is_taken(job)]:
        said.append(f"{detector.name} cannot take {_values('k', untaken)}")
    return "; ".join(said)


def _reaches(job: Job) -> bool:
    fitted = job.found.sets["fitted"]
    return fitted.reached >= job.plan.task.min_bpr and not (fitted.lost_classes or job.found.loses_boxes)


def _on_thr(best: Job, along: list[Job]) -> str:
    if best.plan.on_grid:
        return f"it does not matter, as {best.plan.detector.name} matches boxes by IoU"
    own = "the trainer's own" if best.plan.task.thr == trainers_thr(best) else "the nearest to the trainer's own"
    return (
        "labels cannot settle it: it changes the test that a box must pass, so a looser one always scores higher; "
        f"only training can compare {_values('thr', along)}, and {best.varied['thr']} is {own}"
    )


def _on_size(key: str, best: Job, along: list[Job]) -> str:
    if not best.found.judges_sizes:
        return f"under {ENOUGH_BOXES} boxes cannot settle it, so the nearest to the model's own input is taken"
    rule = f"a third or more of the boxes are under {THIN_CELLS:g} cells thick on the finest level"
    if best.plan.on_grid:
        rule = "the grid is so coarse that a larger input would raise recall by five points or more"
    if best.found.too_thin:
        if (advice := best.found.advice) is None:
            return f"at every size {rule}; try a larger input"
        has_its_level = best.found.use == "tailored" or advice.strides[0] == best.plan.detector.strides[0]
        larger = advice.larger if has_its_level else None
        return f"at every size {rule}; " + (f"try img_size={larger} or more" if larger else "try a larger input")
    said = [f"{best.varied[key]} is the cheapest at which the boxes are thick enough for the grid"]
    if thin := [job for job in along if job.found.too_thin]:
        said.append(f"at {_values(key, thin)}, {rule}{'' if best.plan.on_grid else ', which has trained worse'}")
    if dearer := [job for job in along if job.found.pixels > best.found.pixels and not job.found.too_thin]:
        least = min(job.found.pixels for job in dearer) / best.found.pixels
        said.append(f"at {_values(key, dearer)}, the arithmetic is {least:.1f} times as much or more")
        said.append("labels cannot show what finer detail would add")
    return "; ".join(said)


def _on_objective(best: Job, along: list[Job]) -> str:
    detector = best.plan.detector
    if best.plan.task.objective == detector.objective:
        return f"{detector.objective} is the one that suits the trainer of {detector.name}, whatever the scores"
    return f"{detector.objective} suits the trainer of {detector.name}, but it was not swept or missed more boxes"


def _on_effort(key: str, best: Job, along: list[Job]) -> str:
    measure = "recall" if best.plan.on_grid else "fitness"
    scores = [getattr(job.found.sets["fitted"], measure) for job in along]
    said = f"{measure} runs from {min(scores):.3f} to {max(scores):.3f}, and such differences have not shown in mAP"
    if short := [job for job in along if not _reaches(job)]:
        return f"{said}; at {_values(key, short)} the fitted anchors {_FALL_SHORT}"
    if worse := [job for job in along if len(faults(job)) > len(faults(best))]:
        return f"{said}; but at {_values(key, worse)} the search falls short, as the table shows"
    return f"{said}, so any will do"
