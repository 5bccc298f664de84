"""Settings with the model's say filled in."""

from dataclasses import dataclass, replace

from anchorfit.core.geometry import pair
from anchorfit.core.settings import Settings
from anchorfit.detectors.head import Head
from anchorfit.search.task import Task


@dataclass(frozen=True)
class Plan:
    settings: Settings
    """`k`, `img_size`, `resize` and `objective` are resolved."""
    head: Head
    task: Task

    @property
    def resize(self) -> str:
        return self.settings.resize or self.head.resize


def make_plan(settings: Settings, head: Head) -> Plan:
    s = settings
    k = s.k or head.count
    size = head.img_size if s.img_size is None else pair(s.img_size, "img_size")
    objective = s.objective or head.objective
    if not s.objective and objective == "levels" and k % len(head.strides):
        objective = "ratio"
    # Stock YOLOv4-tiny has no level for anchor 0, and darknet never trains the boxes that fit it best.
    idle = min(map(min, head.masks)) if k == head.count and objective != "levels" else 0
    search = (k, s.thr, s.gen, s.seed, objective, s.cluster, s.evolve, s.min_bpr)
    task = Task(*search, size, head.strides, head.decimals, idle)
    img_size = size[0] if size[0] == size[1] else list(size)
    return Plan(replace(s, k=k, img_size=img_size, resize=s.resize or head.resize, objective=objective), head, task)
