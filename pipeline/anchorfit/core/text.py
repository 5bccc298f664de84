"""Small pieces of text."""

import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence


def printable(text: str) -> str:
    """Users' text on one line, with nothing that a terminal would act on."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def plural(number: int, noun: str) -> str:
    if number == 1:
        return noun
    return f"{noun}es" if noun.endswith(("x", "s")) else f"{noun}s"


def counted(number: int, noun: str) -> str:
    """1 box; 1,200 boxes"""
    return f"{number:,} {plural(number, noun)}"


def listed(items: Sequence[object]) -> str:
    """8, 16 and 32"""
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last


def strides_text(strides: Sequence[int]) -> str:
    """stride 8; strides 8 and 16"""
    return f"{plural(len(strides), 'stride')} {listed(strides)}"


def assignments(values: Mapping[str, object]) -> str:
    """k=9 thr=4"""
    return " ".join(f"{key}={value}" for key, value in values.items())


def command_line(words: Sequence[object]) -> str:
    """Quoted for this system's shell."""
    quote = _quoted_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _quoted_for_windows(word: str) -> str:
    """`subprocess.list2cmdline` quotes only spaces, but cmd and PowerShell also act on signs such as `&` and `(`."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    return subprocess.list2cmdline([f" {word}"]).replace(" ", "", 1)
