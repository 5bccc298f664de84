"""What a run is to do: its settings, with those that were left open taken from the detector."""

from dataclasses import dataclass, replace

from anchorfit.core.boxes import Boxes
from anchorfit.core.errors import InputError
from anchorfit.core.geometry import Array
from anchorfit.core.settings import USUAL_THR, Settings
from anchorfit.detectors.detector import Detector, Training
from anchorfit.detectors.table import load_detector
from anchorfit.matching.reach import Reach
from anchorfit.search.task import Task


@dataclass(frozen=True)
class Plan:
    settings: Settings
    """`k`, `img_size`, `resize`, `objective` and `thr` are resolved."""
    detector: Detector
    task: Task
    training: Training
    notes: tuple[str, ...] = ()

    @property
    def reach(self) -> Reach:
        return self.detector.reach(self.task.thr)

    @property
    def on_grid(self) -> bool:
        """Whether boxes are matched by IoU on the grid, so that many which miss `recall` are within reach."""
        return self.reach.lenient is not None

    def sizes_of(self, boxes: Boxes) -> Array:
        """(N, 2) in input pixels."""
        return boxes.resized(self.training.img_size, self.training.resize, self.settings.tile)


def load_plan(settings: Settings, home: str = "") -> Plan:
    """With the model that the settings name, by its path from `home`."""
    detector = load_detector(settings.model, settings.strides, home, hyp=settings.hyp, anchors=settings.anchors)
    return make_plan(settings, detector)


def make_plan(settings: Settings, detector: Detector) -> Plan:
    k, resize = detector.total(settings.k or detector.k or detector.count), settings.resize or detector.resize
    thr = settings.thr or detector.thr or USUAL_THR
    if settings.ceiling and detector.form():
        raise InputError(f"ceiling=true bounds YOLOv5's fitness, which does not matter to {detector.name}: drop it")
    asked = detector.img_size if settings.img_size is None else detector.asked_size(settings.img_size, resize)
    width, height = size = detector.input_size(asked, resize)
    task = Task(
        k=k,
        thr=thr,
        gen=settings.gen,
        seed=settings.seed,
        objective=_objective(settings.objective, detector, k),
        cluster=settings.cluster,
        evolve=settings.evolve,
        min_bpr=settings.min_bpr,
        img_size=size,
        decimals=detector.decimals,
    )
    img_size = height if detector.asked_size(height, resize) == size else [width, height]
    resolved = replace(settings, k=k, img_size=img_size, resize=resize, objective=task.objective, thr=thr)
    notes = list(detector.oddities)
    if settings.img_size is None and detector.size_note:
        notes.append(detector.size_note)
    if size != asked:
        notes.append(
            f"the trainer works at {width}x{height} for a {asked[0]}x{asked[1]} input, so the anchors are for that"
        )
    if detector.thr not in (None, thr):
        notes.append(
            f"thr={thr:g} is set, here or in params.yaml, so the anchor_t of {detector.thr:g} in "
            f"{settings.hyp or detector.name} is not used; thr=null would use it"
        )
    return Plan(resolved, detector, task, Training(size, resize, thr), tuple(notes))


def _objective(given: str | None, detector: Detector, k: int) -> str:
    levels = len(detector.levels)
    if given and given not in detector.objectives:
        raise InputError(f"objective={given} is not for {detector.name}: choose from {', '.join(detector.objectives)}")
    if (given or detector.objective) != "levels" or detector.in_equal_rows(k):
        return given or detector.objective
    if given and k % levels:
        raise InputError(
            f"objective=levels cannot share k={k} among {levels} levels: "
            f"give a multiple of {levels}, or objective=ratio"
        )
    if given:
        raise InputError(f"objective=levels needs equally many anchors of its own on each level of {detector.name}")
    return "ratio"
