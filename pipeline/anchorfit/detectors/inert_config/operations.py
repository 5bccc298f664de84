"""The operators, functions and methods that are worked out, each within the limits.

They raise what Python raises for bad operands, and TypeError for any that they do not take.
"""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from anchorfit.detectors.inert_config.limits import NUMBER_BITS, Budget
from anchorfit.detectors.inert_config.values import SCALARS, Table, copied, known, merge

DELETE_KEY = "_delete_"

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_OF_NUMBERS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "float": float,
    "int": int,
    "round": round,
    "math.ceil": math.ceil,
    "math.floor": math.floor,
    "math.sqrt": math.sqrt,
}
_OF_SEQUENCES: dict[str, Callable[..., Any]] = {"enumerate": enumerate, "list": list, "reversed": reversed, "zip": zip}
_OF_MANY_NUMBERS: dict[str, Callable[..., Any]] = {"max": max, "min": min, "sorted": sorted, "sum": sum}
FUNCTIONS = {*_OF_NUMBERS, *_OF_SEQUENCES, *_OF_MANY_NUMBERS, "copy.deepcopy", "dict", "len", "print", "range", "tuple"}
_SEQUENCES = (str, list, tuple)


class Operations:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget

    def items(self, value: Any) -> list[Any]:
        """What a loop over `value` gives."""
        self.budget.spend(len(value) if isinstance(value, (*_SEQUENCES, Table)) else 0)
        return list(known(value))

    def truth(self, value: Any) -> bool:
        return bool(self.items(value) if isinstance(value, list | tuple) else known(value))

    def number(self, value: Any) -> Any:
        if not isinstance(known(value), int | float):
            raise TypeError("not a number")
        self._check_bits(value.bit_length() if isinstance(value, int) else 0)
        return value

    def _check_bits(self, bits: int) -> None:
        if bits > NUMBER_BITS:
            raise self.budget.place.error(f"a number here is over the limit of {NUMBER_BITS:,} bits")

    def scalar(self, value: Any) -> Any:
        if not isinstance(known(value), SCALARS):
            raise TypeError("not a scalar")
        self.budget.spend(len(value) if isinstance(value, str) else 0)
        return value

    def arithmetic(self, sign: ast.operator, left: Any, right: Any) -> Any:
        sequences = [side for side in (left, right) if isinstance(side, _SEQUENCES)]
        if isinstance(sign, ast.Add) and len(sequences) == 2:
            self.budget.spend(len(left) + len(right))
            return left + right
        if isinstance(sign, ast.Mult) and len(sequences) == 1:
            times = self.number(right if left is sequences[0] else left)
            self.budget.spend(len(sequences[0]) * operator.index(times))
            return left * right
        left, right = self.number(left), self.number(right)
        if isinstance(sign, ast.Pow) and isinstance(left, int) and isinstance(right, int) and right > 0:
            self._check_bits((left.bit_length() - 1) * right)
        return self.number(_ARITHMETIC[type(sign)](left, right))

    def compare(self, sign: ast.cmpop, left: Any, right: Any) -> bool:
        if isinstance(sign, ast.Is | ast.IsNot) and right is None:
            missing = not isinstance(left, list | tuple | Table) and known(left) is None
            return missing == isinstance(sign, ast.Is)
        if isinstance(sign, ast.In | ast.NotIn):
            among = self.scalar(right) if isinstance(right, str) else list(map(self.scalar, self.items(right)))
            return (self.scalar(left) in among) == isinstance(sign, ast.In)
        return _COMPARISONS[type(sign)](self.scalar(left), self.scalar(right))

    def get(self, container: Any, key: Any) -> Any:
        if isinstance(container, Table):
            return container.get(self.scalar(key), container.rest) if container.rest else container[self.scalar(key)]
        self.items(container)
        return container[known(key)]

    def set(self, container: Any, key: Any, value: Any) -> None:
        if isinstance(container, Table):
            container.put(key, self._stored(value) if container.inherited else value, self.budget.place)
        else:
            self.items(container)
            container[known(key)] = self.items(value) if isinstance(key, slice) else value

    def _stored(self, value: Any) -> Any:
        """A ConfigDict keeps a copy of what it is given, except of other ConfigDicts."""
        self.budget.spend()
        if isinstance(value, list | tuple):
            return type(value)(map(self._stored, value))
        if isinstance(value, Table) and not value.inherited:
            return self._shallow_copy(value, inherited=True)
        return value

    def _shallow_copy(self, table: Table, *, inherited: bool) -> Table:
        copy = Table(table.place, inherited=inherited)
        self.update(copy, table)
        return copy

    def update(self, table: Table, given: Any) -> None:
        """As dict.update does. That of a ConfigDict goes on into the tables within."""
        pairs = known(given).items() if isinstance(given, Table) else map(self.items, self.items(given))
        for key, value in list(pairs):
            below = table.get(self.scalar(key), table.rest)
            self.budget.spend()
            if table.inherited and isinstance(value, Table) and not isinstance(below, (*SCALARS, list, tuple)):
                self.update(below if isinstance(below, Table) else known(below), value)
                continue
            self.set(table, key, value)
            if isinstance(given, Table):
                table.places[key] = given.places[key]

    def function(self, name: str, arguments: list[Any], keywords: Table) -> Any:
        """One of `FUNCTIONS`."""
        if name == "dict":
            table = Table(self.budget.place)
            for given in (*arguments, keywords):
                self.update(table, given)
            return table
        if name == "print":
            return None
        if keywords:
            raise TypeError("no keywords")
        if name in _OF_SEQUENCES:
            sequences = [part if isinstance(part, int) else self.items(part) for part in arguments]
            return list(_OF_SEQUENCES[name](*sequences))
        if name in _OF_MANY_NUMBERS:
            numbers = arguments if len(arguments) > 1 and name in ("min", "max") else self.items(*arguments)
            return _OF_MANY_NUMBERS[name](map(self.number, numbers))
        if name == "range":
            steps = range(*map(self.number, arguments))
            self.budget.spend((steps.stop - steps.start) // steps.step)
            return list(steps)
        if name in _OF_NUMBERS:
            numbers = list(map(self.number, arguments))
            if len(numbers) > 1:
                self._check_bits(abs(numbers[1]))  # round(1, -n) works out 10**n
            return _OF_NUMBERS[name](*numbers)
        (value,) = arguments
        if name == "copy.deepcopy":
            return copied(value, self.budget)
        return len(self.items(value)) if name == "len" else tuple(self.items(value))

    def method(self, owner: Any, name: str, arguments: list[Any], keywords: Table) -> Any:
        match owner, name, arguments:
            case Table(), "update", _:
                for given in (*arguments, keywords):
                    self.update(owner, given)
                return None
            case Table(inherited=True), "merge", [Table() as other]:
                return merge(owner, copied(other, self.budget, inherited=True), self.budget, delete_key=DELETE_KEY)
            case Table(), "get" | "pop", [key, *default]:
                value = owner.get(self.scalar(key), owner.rest or next(iter(default), None))
                if name == "pop":
                    owner.pop(key, None)
                return value
            case Table(), "copy", []:
                return self._shallow_copy(owner, inherited=owner.inherited)
            case Table(), "items" | "keys" | "values", []:
                self.items(owner)
                return list(getattr(owner, name)())
            case list(), "extend", [more]:
                return owner.extend(self.items(more))
            case list(), "append", [item]:
                return owner.append(item)
            case list(), "insert" | "pop" | "copy", _:
                self.items(owner)
                return getattr(owner, name)(*arguments)
        raise TypeError("no such method")
