"""The names that a Python file leaves behind, worked out statement by statement."""

import ast
from typing import Any

from anchorfit.detectors.inert_config.expressions import FAILURES, Expressions
from anchorfit.detectors.inert_config.values import Imported, Unknown, known, spoil


class Statements(Expressions):
    def follow(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.budget.place = self.place(statement)
            self.budget.spend()
            try:
                self._follow(statement)
            except FAILURES as failure:
                self.give_up(statement, failure)

    def _follow(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets, source):
                value = self.value(source)
                for target in targets:
                    self.assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as source):
                self.assign(target, self.value(source))
            case ast.AugAssign(target, sign, source):
                self.assign(target, self._augmented(self.value(target), sign, self.value(source)))
            case ast.Expr(source):
                self.value(source)
            case ast.Delete(targets):
                for target in targets:
                    container, key = (self.names, target.id) if isinstance(target, ast.Name) else self.slot(target)
                    self.operations.items(container)
                    del container[key if isinstance(key, slice) else self.operations.scalar(key)]
            case ast.If(test, chosen, other):
                self.follow(chosen if self.operations.truth(self.value(test)) else other)
            case ast.For(target, source, body, []) if not self._jumps(statement):
                for item in self.operations.items(self.value(source)):
                    self.assign(target, item)
                    self.follow(body)
            case ast.Import(aliases):
                for alias in aliases:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    self._bind_import(alias.asname or module, module, statement)
            case ast.ImportFrom(module, aliases):
                for alias in aliases:
                    self._bind_import(alias.asname or alias.name, f"{module}.{alias.name}", statement)
            case ast.FunctionDef(name) | ast.ClassDef(name):
                self.definitions.append(statement)
                place = self.place(statement)
                self.names.put(name, Unknown(place, f"the definition of {name}"), place)
            case ast.Pass() | ast.Assert():
                pass
            case _:
                raise TypeError("not worked out")

    def _augmented(self, old: Any, sign: ast.operator, given: Any) -> Any:
        """`+=` and `*=` change a list in place."""
        if not isinstance(old, list):
            return self.operations.arithmetic(sign, old, given)
        old[:] = self.operations.arithmetic(sign, old, list(given) if isinstance(given, tuple) else known(given))
        return old

    def _jumps(self, loop: ast.For) -> bool:
        nodes = list(ast.walk(loop))
        self.budget.spend(len(nodes))
        return any(isinstance(node, ast.Break | ast.Continue) for node in nodes)

    def _bind_import(self, name: str, dotted: str, statement: ast.stmt) -> None:
        place = self.place(statement)
        cause = f"the import of {dotted}"
        if name == "*":
            spoil(self.names, Unknown(place, cause), self.budget)
        else:
            self.names.put(name, Imported(place, cause, dotted), place)
