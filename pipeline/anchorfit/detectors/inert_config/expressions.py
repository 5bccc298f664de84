"""The value of a Python expression, from its syntax tree. Nothing that it names is imported or called."""

import ast
import symtable
import sys
import warnings
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from anchorfit.core.errors import FileError
from anchorfit.detectors.inert_config.limits import Budget, Place
from anchorfit.detectors.inert_config.operations import FUNCTIONS, Operations
from anchorfit.detectors.inert_config.values import SCALARS, Imported, Table, Unknown, UnknownError, known, spoil

FAILURES = (UnknownError, ArithmeticError, LookupError, TypeError, ValueError)
_REACH_EVERY_NAME = {"exec", "globals", "locals", "vars"}


@dataclass(frozen=True)
class Template(Unknown):
    """MMEngine's {{_base_.key}}, which is filled in once the whole file is worked out."""

    reference: ast.Attribute


def parse(text: str, start: Place) -> ast.Module:
    """`start` is where the text begins."""
    text = "\n" * ((start.line or 1) - 1) + text
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if sys.version_info < (3, 11):  # where ast.parse crashes on deep nesting, and this raises an error
                symtable.symtable(text, start.file, "exec")
            return ast.parse(text)
    except SyntaxError as error:
        raise Place(start.file, error.lineno).error(f"is not valid Python: {error.msg}") from None
    except (ValueError, MemoryError, RecursionError):
        raise start.error("is not valid Python: it is nested too deeply, or is not text") from None


class Expressions:
    def __init__(self, file: str, budget: Budget) -> None:
        self.file, self.budget = file, budget
        self.operations = Operations(budget)
        self.names = Table(Place(file))
        self.scope: ChainMap[str, Any] = ChainMap(self.names)
        """`names`, behind the variables of the comprehensions that are under way."""
        self.definitions: list[ast.AST] = []
        """The file's own functions and classes, any of which a call that is not followed may reach."""

    def place(self, node: ast.AST) -> Place:
        return Place(self.file, getattr(node, "lineno", None))

    def value(self, node: ast.expr) -> Any:
        """An Unknown where it cannot be worked out."""
        self.budget.place = self.place(node)
        self.budget.spend()
        try:
            return self._value(node)
        except FAILURES as failure:
            return self.give_up(node, failure)

    def _value(self, node: ast.expr) -> Any:
        operations = self.operations
        match node:
            case ast.Constant(value) if isinstance(value, SCALARS):
                return value
            case ast.Name(name):
                if name in self.scope:
                    return self.scope[name]
                return self.names.rest or Unknown(self.place(node), f"the name {name}")
            case ast.List(items):
                return self._spread(items)
            case ast.Tuple(items):
                return tuple(self._spread(items))
            case ast.Dict(keys, values):
                return self._table(node, list(zip(keys, values, strict=True)))
            case ast.Set([ast.Set([ast.Attribute() as reference])]):
                return Template(self.place(node), "a {{...}} template", reference)
            case ast.Attribute(owner, name):
                return self._attribute(self.value(owner), name)
            case ast.Subscript(owner, key):
                return operations.get(self.value(owner), self.value(key))
            case ast.Slice(lower, upper, step):
                return slice(*(part and known(self.value(part)) for part in (lower, upper, step)))
            case ast.UnaryOp(ast.Not(), operand):
                return not operations.truth(self.value(operand))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                number = operations.number(self.value(operand))
                return -number if isinstance(sign, ast.USub) else +number
            case ast.BinOp(left, sign, right):
                return operations.arithmetic(sign, self.value(left), self.value(right))
            case ast.Compare(left, [sign], [right]):
                return operations.compare(sign, self.value(left), self.value(right))
            case ast.BoolOp(sign, operands):
                for operand in operands[:-1]:
                    result = self.value(operand)
                    if operations.truth(result) == isinstance(sign, ast.Or):
                        return result
                return self.value(operands[-1])
            case ast.IfExp(test, chosen, other):
                return self.value(chosen if operations.truth(self.value(test)) else other)
            case ast.JoinedStr(parts):
                return "".join(str(operations.scalar(self.value(part))) for part in parts)
            case ast.FormattedValue(value, -1, None):
                return self.value(value)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Call():
                return self._call(node)
            case ast.Lambda():
                self.definitions.append(node)
                return Unknown(self.place(node), "a lambda")
        raise TypeError("not worked out")

    def _spread(self, nodes: list[ast.expr]) -> list[Any]:
        items = []
        for node in nodes:
            items += (
                self.operations.items(self.value(node.value)) if isinstance(node, ast.Starred) else [self.value(node)]
            )
        return items

    def _table(self, node: ast.expr, pairs: list[tuple[ast.expr | str | None, ast.expr]]) -> Table:
        """A key of None stands for **."""
        table = Table(self.place(node))
        for key, value in pairs:
            if key is None:
                self.operations.update(table, self.value(value))
            else:
                table.put(key if isinstance(key, str) else self.value(key), self.value(value), self.place(value))
        return table

    def _attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Imported):
            return Imported(owner.place, owner.cause, f"{owner.name}.{name}")
        return self.operations.get(owner, name)

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Any:
        outer, self.scope = self.scope, self.scope.new_child()
        try:
            if not isinstance(node, ast.DictComp):
                return [self.value(node.elt) for _ in self._rounds(node.generators)]
            table = Table(self.place(node))
            for _ in self._rounds(node.generators):
                table.put(self.value(node.key), self.value(node.value), self.place(node))
            return table
        finally:
            self.scope = outer

    def _rounds(self, loops: list[ast.comprehension]) -> Iterator[None]:
        if not loops:
            yield
            return
        for item in self.operations.items(self.value(loops[0].iter)):
            self.assign(loops[0].target, item)
            if all(self.operations.truth(self.value(test)) for test in loops[0].ifs):
                yield from self._rounds(loops[1:])

    def _call(self, node: ast.Call) -> Any:
        arguments = self._spread(node.args)
        keywords = self._table(node, [(keyword.arg, keyword.value) for keyword in node.keywords])
        match node.func:
            case ast.Name(name) if name not in self.scope:
                function = name
            case ast.Attribute(owner_node, name):
                owner = self.value(owner_node)
                if not isinstance(owner, Imported):
                    return self.operations.method(owner, name, arguments, keywords)
                function = f"{owner.name}.{name}"
            case other:
                called = self.value(other)
                function = called.name if isinstance(called, Imported) else ""
        if function not in FUNCTIONS:
            raise TypeError("not worked out")
        self.budget.place = self.place(node)
        return self.operations.function(function, arguments, keywords)

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.scope[name] = value
                if len(self.scope.maps) == 1:
                    self.names.places[name] = self.place(target)
            case ast.Tuple(targets) | ast.List(targets):
                for inner, item in zip(targets, self.operations.items(value), strict=True):
                    self.assign(inner, item)
            case _:
                self.operations.set(*self.slot(target), value)

    def slot(self, target: ast.expr) -> tuple[Any, Any]:
        """The container and the key that `a.b` or `a[b]` stands for."""
        if isinstance(target, ast.Attribute):
            return self.value(target.value), target.attr
        if isinstance(target, ast.Subscript):
            return self.value(target.value), self.value(target.slice)
        raise TypeError("not worked out")

    def give_up(self, node: ast.AST, failure: Exception) -> Unknown:
        """Everything that `node` could assign to, or change in place, becomes unknown."""
        if isinstance(failure, FileError):  # a limit, which is a ValueError too
            raise failure
        unknown = failure.unknown if isinstance(failure, UnknownError) else Unknown(self.place(node), _described(node))
        waiting, definitions = [node], self.definitions
        while waiting:
            part = waiting.pop()
            self.budget.spend()
            if isinstance(part, ast.Call):
                waiting += definitions
                definitions = []
            waiting += self._forget(part, unknown)
        return unknown

    def _forget(self, node: ast.AST, unknown: Unknown) -> list[ast.AST]:
        """Returns the parts of `node` that are still to be looked at."""
        match node:
            case ast.Name(name) if name in _REACH_EVERY_NAME:
                spoil(self.names, unknown, self.budget)
            case ast.Name(_, ast.Store() | ast.Del()):
                self.assign(node, unknown)
            case ast.Name() | ast.Attribute() | ast.Subscript() if reached := self._reached(node):
                container, key = reached
                spoil(container.get(key), unknown, self.budget)
                if not isinstance(node.ctx, ast.Load):
                    container.put(key, unknown, unknown.place)
                return []
        return list(ast.iter_child_nodes(node))

    def _reached(self, node: ast.AST) -> tuple[Any, Any] | None:
        """The table and the key of a plain path such as `a.b["c"]`, if it leads somewhere."""
        match node:
            case ast.Name(name) if name in self.scope:
                return self.scope, name
            case ast.Attribute(owner, key) | ast.Subscript(owner, ast.Constant(str() as key)):
                above = self._reached(owner)
                table = above[0].get(above[1]) if above else None
                if isinstance(table, Table) and (key in table or isinstance(node.ctx, ast.Store)):
                    return table, key
        return None


def _described(node: ast.AST) -> str:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
        return f"a call of {node.func.id if isinstance(node.func, ast.Name) else node.func.attr}()"
    return "this statement" if isinstance(node, ast.stmt) else "an expression here"
