"""A Python config with its bases, merged as MMEngine merges them."""

import ast
import os
import sys
from importlib.machinery import PathFinder
from typing import Any

from anchorfit.detectors.inert_config.entry import Entry
from anchorfit.detectors.inert_config.expressions import Template, parse
from anchorfit.detectors.inert_config.limits import Budget, Place
from anchorfit.detectors.inert_config.operations import DELETE_KEY
from anchorfit.detectors.inert_config.statements import Statements
from anchorfit.detectors.inert_config.values import Table, Unknown, copied, merge

_BASE = "_base_"


def load(path: str, budget: Budget) -> Table:
    path = os.path.abspath(path)
    with budget.reading(path) as text:
        if not path.lower().endswith(".py"):
            raise Place(path).error("is a base that is not Python, and anchorfit reads MMDetection's .py configs only")
        statements = parse(text, Place(path)).body
        file = Statements(path, budget)
        base = Table(Place(path), inherited=True)
        for statement in filter(_names_bases, statements):
            assert isinstance(statement, ast.Assign)
            base = _bases(Entry(file.value(statement.value), file.place(statement), (_BASE,)), budget)
            break
        file.names.put(_BASE, base, base.place)
        for statement in statements:
            if _reads_bases(statement):
                assert isinstance(statement, ast.With)
                _import_bases(statement, file)
            elif not _names_bases(statement):
                file.follow([statement])

        def filled_in(value: Any) -> Any:
            if not isinstance(value, Template):
                return value
            return copied(file.value(value.reference), budget)

        own = Table(file.names.place)
        own.rest = file.names.rest
        for name, value in list(file.names.items()):
            if name != _BASE and not name.startswith("__"):
                own.put(name, copied(value, budget, leaf=filled_in), file.names.places[name])
        merge(base, own, budget, delete_key=DELETE_KEY)
        return copied(base, budget, inherited=True)


def in_import_style(path: str, text: str) -> bool:
    """Whether MMEngine reads the file in its newer style, which a config with `_base_` cannot inherit from."""
    statements = parse(text, Place(path)).body
    if any(map(_names_bases, statements)):
        return False
    modules = [alias.name for line in statements if isinstance(line, ast.Import) for alias in line.names]
    modules += [line.module or "" for line in statements if isinstance(line, ast.ImportFrom)]
    packages = {module.partition(".")[0] for module in modules} - {"mmengine", *sys.stdlib_module_names}
    return bool(packages) or any(map(_reads_bases, statements))


def _names_bases(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name("_base_"), *_]):
            return True
    return False


def _reads_bases(statement: ast.stmt) -> bool:
    match statement:
        case ast.With([ast.withitem(ast.Call(ast.Name("read_base")))]):
            return True
    return False


def _bases(named: Entry, budget: Budget) -> Table:
    """All that the files in `_base_` define."""
    together = Table(Place(named.place.file), inherited=True)
    if named.value == []:
        return together
    for entry in named.one_or_more():
        package, scoped, inside = entry.text().partition("::")
        if scoped:
            path = os.path.join(_installed(package, entry.place), ".mim", "configs", inside)
        else:
            path = os.path.join(os.path.dirname(entry.place.file), entry.text())
        budget.place = entry.place
        base = load(path, budget)
        if twice := together.keys() & base.keys():
            raise entry.error(f"defines {min(twice)} as an earlier base does, which MMDetection refuses")
        merge(together, base, budget)
    return together


def _import_bases(block: ast.With, file: Statements) -> None:
    """`with read_base():` holds imports, whose names are taken from other configs."""
    for statement in block.body:
        place = file.budget.place = file.place(statement)
        if not isinstance(statement, ast.ImportFrom) or not statement.module:
            raise place.error("under read_base(), each line must be `from module import ...`")
        parts = statement.module.split(".")
        if statement.level:
            folder = os.path.join(os.path.dirname(file.file), *[".."] * (statement.level - 1))
        else:
            folder = _installed(parts.pop(0), place)
        base = load(os.path.join(folder, *parts) + ".py", file.budget)
        for alias in statement.names:
            if alias.name == "*":
                file.names.rest = file.names.rest or base.rest
                for name, value in base.items():
                    file.names.put(name, value, base.places[name])
            else:
                missing = Unknown(place, f"the name {alias.name}")
                file.names.put(alias.asname or alias.name, base.get(alias.name, missing), place)


def _installed(package: str, place: Place) -> str:
    """The folder of a package, which is looked for and not imported."""
    found = PathFinder.find_spec(package) if package.isidentifier() else None
    if not found or not found.submodule_search_locations:
        raise place.error(
            f"its base is in the package {package}, which is not installed beside anchorfit: install it there, "
            "or give the config that MMDetection saves in its work_dir"
        )
    return next(iter(found.submodule_search_locations))
