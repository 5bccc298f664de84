"""Jinja2, set up for the pages in templates/. Every value is escaped, so users' text stays text."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from anchorfit.core.text import counted, printable
from anchorfit.report.advice import Command
from anchorfit.report.tables import cell_text


def render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode(errors="backslashreplace")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("anchorfit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": cell_text, "counted": counted, "printable": printable, "sentence": _sentence}
    environment.tests["command"] = lambda line: isinstance(line, Command)
    return environment


def _sentence(line: str) -> str:
    """A line of the terminal as a sentence. A first word that is a file's name or a key keeps its case."""
    text = printable(line.strip())
    if re.match(r"(?!anchorfit|darknet)(a|[a-z]{2,})[ ,]", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", ":", ")")) and not re.search(r"\w \([^()]*\)$", text) else f"{text}."
