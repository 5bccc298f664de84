"""Taking values out of a config, with errors that give the key, the file and the line."""

from dataclasses import dataclass
from typing import Any

from anchorfit.core.errors import FileError
from anchorfit.detectors.inert_config.limits import Place
from anchorfit.detectors.inert_config.values import Imported, Table, Unknown

KeyPath = tuple[str | int, ...]


def dotted(path: KeyPath) -> str:
    """train_pipeline.2.scale"""
    return ".".join(map(str, path))


@dataclass(frozen=True)
class Entry:
    """One key of a config. A key that is missing has the value None."""

    value: Any
    place: Place
    path: KeyPath = ()

    def __getitem__(self, name: str) -> "Entry":
        path = (*self.path, name)
        if isinstance(self.value, Unknown | None):
            return Entry(self.value, self.place, path)
        if not isinstance(self.value, Table):
            raise self.wrong("a dictionary")
        return Entry(self.value.get(name, self.value.rest), self.value.places.get(name, self.place), path)

    @property
    def key(self) -> str:
        return dotted(self.path)

    @property
    def given(self) -> bool:
        return self._known() is not None

    @property
    def is_list(self) -> bool:
        return isinstance(self._known(), list | tuple)

    def error(self, reason: str) -> FileError:
        return self.place.error(f"{self.key} {reason}")

    def wrong(self, wanted: str) -> FileError:
        return self.error(f"must be {wanted}" if self.given else f"is missing, and must be {wanted}")

    def otherwise(self, default: Any) -> "Entry":
        return self if self.given else Entry(default, self.place, self.path)

    def items(self) -> list["Entry"]:
        if not self.is_list or not self.value:
            raise self.wrong("a list that is not empty")
        return [
            Entry(item, item.place if isinstance(item, Table) else self.place, (*self.path, index))
            for index, item in enumerate(self.value)
        ]

    def text(self) -> str:
        if not isinstance(self._known(), str):
            raise self.wrong("text")
        return self.value

    def class_name(self) -> str:
        """Given as text or by an import, without the modules before it."""
        name = self.value.name if isinstance(self.value, Imported) else self.text()
        return name.rpartition(".")[2]

    def one_or_more(self) -> list["Entry"]:
        return self.items() if self.is_list else [self]

    def flag(self) -> bool:
        if not isinstance(self._known(), int):
            raise self.wrong("True or False")
        return bool(self.value)

    def number(self, low: float, high: float) -> float:
        if type(self._known()) not in (int, float) or not low <= self.value <= high:
            raise self.wrong(f"a number from {low:g} to {high:,.0f}")
        return float(self.value)

    def whole(self, low: float, high: float) -> int:
        if self.number(low, high) % 1:
            raise self.wrong("a whole number")
        return int(self.value)

    def numbers(self, low: float, high: float) -> tuple[float, ...]:
        return tuple(item.number(low, high) for item in self.items())

    def _known(self) -> Any:
        if isinstance(self.value, Unknown):
            raise self.value.place.error(
                f"{self.key} depends on {self.value.cause}, and anchorfit runs nothing in a config: write the "
                "value out, or give the config that the framework saves in its output folder"
            )
        return self.value
