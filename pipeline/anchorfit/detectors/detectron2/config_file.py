"""A YAML config with its _BASE_ files, merged as Detectron2 merges them."""

import ast
import os
import warnings
from typing import Any

import yaml

from anchorfit.core.files import parse_yaml
from anchorfit.detectors.inert_config.entry import Entry
from anchorfit.detectors.inert_config.expressions import Expressions, parse
from anchorfit.detectors.inert_config.limits import Budget, Place
from anchorfit.detectors.inert_config.values import Table, Unknown, merge

_TAG = "tag:yaml.org,2002:"
_EVAL = (f"{_TAG}python/object/apply:eval", f"{_TAG}python/object/apply:builtins.eval")
_SEQUENCES = (f"{_TAG}seq", f"{_TAG}python/tuple", f"{_TAG}python/list")
_SCALARS = tuple(_TAG + kind for kind in ("str", "int", "float", "bool", "null"))


def load(path: str, budget: Budget) -> Table:
    with budget.reading(path) as text:
        own = parse_yaml(path, text, lambda text: _Document(path, text, budget).table())
        named = Entry(own, own.place)["_BASE_"]
        own.pop("_BASE_", None)
        config = Table(own.place)
        if named.given:
            for base in named.one_or_more():
                budget.place = base.place
                merge(config, load(_base_path(base, path), budget), budget)
        merge(config, own, budget)
        return config


def _base_path(base: Entry, path: str) -> str:
    if "://" in base.text():
        raise base.error("is a URL, and anchorfit downloads nothing: save that file, and name it by its path")
    return os.path.join(os.path.dirname(path), os.path.expanduser(base.text()))


class _Document:
    def __init__(self, path: str, text: str, budget: Budget) -> None:
        self.path, self.budget = path, budget
        self.loader: Any = yaml.CSafeLoader(text)

    def table(self) -> Table:
        root = self.loader.get_single_node()
        table = self._value(root) if root else None
        if not isinstance(table, Table):
            raise Place(self.path).error("is not a Detectron2 config: it has no keys")
        return table

    def _place(self, node: Any) -> Place:
        return Place(self.path, node.start_mark.line + 1)

    def _value(self, node: Any) -> Any:
        place = self.budget.place = self._place(node)
        self.budget.spend()
        if isinstance(node, yaml.MappingNode) and node.tag == f"{_TAG}map":
            self.loader.flatten_mapping(node)
            table = Table(place)
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    table.put(key.value, _decoded(self._value(value)), self._place(key))
            return table
        if isinstance(node, yaml.SequenceNode) and node.tag in _SEQUENCES:
            return [self._value(item) for item in node.value]
        if isinstance(node, yaml.ScalarNode) and node.tag in _SCALARS:
            return self.loader.construct_object(node)
        if isinstance(node, yaml.SequenceNode) and node.tag in _EVAL:
            match node.value:
                case [yaml.ScalarNode(value=source) as argument]:
                    return self._evaluated(source, self._place(argument))
        return Unknown(place, f"the tag {node.tag.replace(_TAG, '!!')}")

    def _evaluated(self, source: str, place: Place) -> Any:
        self.budget.spend(len(source))
        match parse(source.strip(), place).body:
            case [ast.Expr(expression)]:
                return Expressions(self.path, self.budget).value(expression)
        raise place.error("the argument of eval is not an expression")


def _decoded(value: Any) -> Any:
    """Text that spells a Python literal, such as (640, 672), stands for it."""
    if not isinstance(value, str):
        return value
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(value)
    except (SyntaxError, ValueError, TypeError, MemoryError):
        return value
