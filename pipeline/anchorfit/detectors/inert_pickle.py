"""A pickle as plain data. What it asks to import or to call is only written down.

`pickle.Unpickler` cannot be made safe with stand-ins: it hashes keys, which a nest of tuples turns into a crash or a
hang, and it allocates whatever a length declares. So `pickletools` parses, and the steps are followed here.
"""

import pickletools
from dataclasses import dataclass
from typing import Any

MOST_STEPS = 1_000_000
_LONGEST_KEY = 256
_LITERALS = {"BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "NONE", "BINUNICODE", "SHORT_BINUNICODE"}
_LITERALS |= {"BINBYTES", "SHORT_BINBYTES", "BYTEARRAY8"}
_SHORT_SEQUENCES = {"EMPTY_TUPLE": 0, "EMPTY_LIST": 0, "EMPTY_SET": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


class PickleError(ValueError):
    """Why a pickle is refused."""


@dataclass(eq=False, repr=False, slots=True)
class Name:
    """A class or a function, without its module."""

    text: str


@dataclass(eq=False, repr=False, slots=True)
class Call:
    """An object that was never made."""

    name: str
    """Of its class or function. An object that is stored outside the pickle has the name ""."""
    args: Any
    state: Any = None


def load(data: bytes) -> Any:
    """Tuples and sets become lists, and a dict keeps only the keys that are short text. The result may have cycles."""
    machine = _Machine()
    try:
        for step, (opcode, argument, _) in enumerate(pickletools.genops(data)):
            if step == MOST_STEPS:
                raise PickleError(f"its pickle is over the limit of {MOST_STEPS:,} steps")
            machine.follow(opcode.name, argument)
        return machine.stack.pop()
    except PickleError:
        raise
    except (ValueError, IndexError, DeprecationWarning):
        raise PickleError("its pickle is damaged") from None


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: list[Any] = []

    def follow(self, opcode: str, argument: Any) -> None:
        """The commonest steps come first."""
        stack = self.stack
        match opcode:
            case "BINGET" | "LONG_BINGET":
                stack.append(self._memo[argument])
            case "LONG_BINPUT" | "BINPUT" | "MEMOIZE" if argument in (None, len(self._memo)):
                self._memo.append(stack[-1])
            case _ if opcode in _LITERALS:
                stack.append(argument)
            case _ if opcode in _SHORT_SEQUENCES:
                stack.append(self._last(_SHORT_SEQUENCES[opcode]))
            case "REDUCE" | "NEWOBJ":
                function, args = self._last(2)
                name = function.text if isinstance(function, Name) else "?"
                stack.append({} if name in ("OrderedDict", "defaultdict") else Call(name, args))
            case "MARK":
                self._marks.append(len(stack))
            case "TUPLE" | "FROZENSET":
                stack.append(self._marked())
            case "NEWTRUE" | "NEWFALSE":
                stack.append(opcode == "NEWTRUE")
            case "EMPTY_DICT":
                stack.append({})
            case "SETITEMS" | "SETITEM":
                self._set_items(self._marked() if opcode == "SETITEMS" else self._last(2))
            case "APPENDS" | "ADDITEMS" | "APPEND":
                items = self._last(1) if opcode == "APPEND" else self._marked()
                if isinstance(stack[-1], list):
                    stack[-1].extend(items)
            case "BINPERSID":
                stack.append(Call("", stack.pop()))
            case "BUILD":
                state = stack.pop()
                if isinstance(stack[-1], Call):
                    stack[-1].state = state
            case "GLOBAL":
                stack.append(Name(argument.rpartition(" ")[2]))
            case "STACK_GLOBAL":
                _, name = self._last(2)
                stack.append(Name(name if isinstance(name, str) else "?"))
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _:
                raise PickleError(f"its pickle has a step ({opcode}) that no checkpoint has")

    def _last(self, count: int) -> list[Any]:
        if not 0 <= count <= len(self.stack):
            raise IndexError(count)
        start = len(self.stack) - count
        items = self.stack[start:]
        del self.stack[start:]
        return items

    def _marked(self) -> list[Any]:
        return self._last(len(self.stack) - self._marks.pop())

    def _set_items(self, items: list[Any]) -> None:
        if isinstance(target := self.stack[-1], dict):
            for key, value in zip(items[::2], items[1::2], strict=True):
                if isinstance(key, str) and len(key) <= _LONGEST_KEY:
                    target[key] = value
