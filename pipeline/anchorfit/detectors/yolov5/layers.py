"""The layers of a YOLOv5 or YOLOv7 model file, which lists each as [from, number, module, args]."""

from dataclasses import dataclass
from typing import Any

HEADS = ("Detect", "Segment", "IDetect", "IAuxDetect", "IKeypoint", "IBin", "ISegment")
INPUT = -1


@dataclass(frozen=True)
class Layer:
    sources: tuple[int, ...]
    """The layers that it reads, by their place in the model; INPUT is the image."""
    joins: bool
    """Whether it takes a list of inputs."""
    repeats: int
    module: str
    args: list[Any]

    @property
    def kind(self) -> str:
        """`nn.Upsample` is an Upsample."""
        return self.module.rpartition(".")[2]

    def number(self, place: int, default: float | None = None) -> Any:
        """An argument that should be a number, or None when it is not."""
        value = self.args[place] if place < len(self.args) else default
        return value if type(value) in (int, float) else None

    def row(self, index: int) -> list[Any]:
        """As a model file has it, at the place `index`."""
        sources = [-1 if source == index - 1 else source for source in self.sources]
        return [sources if self.joins else sources[0], self.repeats, self.module, self.args]


def layers_of(config: dict[str, Any]) -> list[Layer]:
    """Backbone and head together; none when the file has no proper list of them."""
    parts = (config.get("backbone"), config.get("head"))
    layers = []
    for index, row in enumerate(row for part in parts if isinstance(part, list) for row in part):
        if not (isinstance(row, list) and len(row) == 4):
            return []
        origin, repeats, module, args = row
        given = origin if isinstance(origin, list) else [origin]
        if not (given and all(type(value) is int for value in (*given, repeats)) and isinstance(args, list)):
            return []
        sources = tuple(source + index if source < 0 else source for source in given)
        if not all(INPUT <= source < index for source in sources):
            return []
        layers.append(Layer(sources, isinstance(origin, list), repeats, str(module), args))
    return layers


def head_inputs(head: Layer) -> tuple[int, ...]:
    """One for each level. YOLOv7's auxiliary head has a second one for each, which only training uses."""
    return head.sources[: len(head.sources) // 2] if head.kind == "IAuxDetect" else head.sources
