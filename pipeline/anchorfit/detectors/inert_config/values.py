"""What a config is made of: plain values, tables that know where each key was set, and unknown values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from anchorfit.detectors.inert_config.limits import Budget, Place

SCALARS = (str, int, float, type(None))


@dataclass(frozen=True)
class Unknown:
    """A value that only running the config would tell."""

    place: Place
    cause: str
    """Completes "it depends on ..."."""


@dataclass(frozen=True)
class Imported(Unknown):
    name: str
    """Dotted, as in copy.deepcopy."""


class UnknownError(Exception):
    """An operation needs an unknown value."""

    def __init__(self, unknown: Unknown) -> None:
        self.unknown = Unknown(unknown.place, unknown.cause)


class Table(dict[Any, Any]):
    def __init__(self, place: Place, *, inherited: bool = False) -> None:
        self.place = place
        self.places: dict[Any, Place] = {}
        self.rest: Unknown | None = None
        """Stands for every other key, when there may be more than those that are known."""
        self.inherited = inherited
        """It comes from a base, so it acts as MMEngine's ConfigDict and not as a dict."""

    def put(self, key: Any, value: Any, place: Place) -> None:
        if not isinstance(known(key), SCALARS):
            raise TypeError("keys are scalars")
        self[key], self.places[key] = value, place


def known(value: Any) -> Any:
    """`value`, if it is known and so are its length and its items' positions."""
    parts = value if isinstance(value, list | tuple) else [value.rest if isinstance(value, Table) else value]
    for part in parts:
        if isinstance(part, Unknown):
            raise UnknownError(part)
    return value


def spoil(value: Any, unknown: Unknown, budget: Budget) -> None:
    """Forgets, in place, all that code which is not followed could change in `value`."""
    budget.spend()
    if isinstance(value, Table):
        parts = list(value.values())
        value.clear()
        value.rest = value.rest or unknown
    elif isinstance(value, list):
        parts, value[:] = list(value), [unknown]
    else:
        parts = list(value) if isinstance(value, tuple) else []
    for part in parts:
        spoil(part, unknown, budget)


def copied(
    value: Any, budget: Budget, *, inherited: bool = False, leaf: Callable[[Any], Any] = lambda value: value
) -> Any:
    """A deep copy, in which no two parts are the same object."""
    budget.spend()
    if isinstance(value, Table):
        table = Table(value.place, inherited=inherited or value.inherited)
        table.rest = value.rest
        for key, part in value.items():
            table.put(key, copied(part, budget, inherited=inherited, leaf=leaf), value.places[key])
        return table
    if isinstance(value, list | tuple):
        return type(value)(copied(part, budget, inherited=inherited, leaf=leaf) for part in value)
    return leaf(value)


def merge(base: Table, over: Table, budget: Budget, *, delete_key: str | None = None) -> None:
    """Tables merge into `base`, key by key, unless `over`'s has a true `delete_key`. Other values replace."""
    if over.rest:
        spoil(base, over.rest, budget)
    for key, value in over.items():
        budget.spend()
        below = base.get(key, base.rest)
        if isinstance(value, Table) and (key in base or base.rest):
            replaces = value.pop(delete_key, False) if delete_key else False
            if isinstance(replaces, Unknown):
                value = replaces
            elif not replaces and isinstance(below, Table):
                merge(below, value, budget, delete_key=delete_key)
                continue
            elif not replaces and isinstance(below, Unknown):
                base.put(key, Table(value.place, inherited=base.inherited), over.places[key])
                base[key].rest = below
                merge(base[key], value, budget, delete_key=delete_key)
                continue
        base.put(key, value, over.places[key])
