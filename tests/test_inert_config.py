"""The evaluator that both frameworks' configs go through: it agrees with Python, or says that it does not know."""

import ast
import random
import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anchorfit.core.errors import FileError
from anchorfit.detectors.inert_config.limits import Budget, Place
from anchorfit.detectors.inert_config.statements import Statements
from anchorfit.detectors.inert_config.values import Unknown


def worked_out(text):
    file = Statements("my.py", Budget(Place("my.py")))
    file.follow(ast.parse(text).body)
    return file.names


def run(text, **names):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(text, names)
    return names


def agrees(ours, real):
    """Whatever is known is right."""
    if isinstance(ours, Unknown):
        return True
    if isinstance(ours, dict):
        keys_agree = isinstance(real, dict) and (ours.keys() <= real.keys() if ours.rest else list(ours) == list(real))
        return keys_agree and all(agrees(value, real[key]) for key, value in ours.items())
    if isinstance(ours, list | tuple):
        if any(isinstance(item, Unknown) for item in ours):
            return True  # nothing is taken from such a list
        return type(ours) is type(real) and len(ours) == len(real) and all(map(agrees, ours, real))
    return type(ours) is type(real) and ours == real


LEAVES = {"N": ["0", "1", "3", "-2", "0.5", "2.75", "1e3", "True", "x"], "L": ["[x, 2]", "list(range(9, 0, -4))"]}
GRAMMAR = {
    "N": [
        *(f"(N {sign} N)" for sign in ("+", "-", "*", "/", "//", "%", "<", "==", "and", "or")),
        *("(N) ** 2", "(N) ** -1", "-(N)", "abs(N)", "int(N)", "float(N)", "round(N)", "round(N, 1)", "min(N, N)"),
        *("len(L)", "sum(L)", "max(L)", "L[0]", "L[-1]", "(N if not N else N)", "dict(a=N, **{'b': N})['b']"),
    ],
    "L": [
        *("[N, N]", "(L + L * 2)", "[*L[1:], *reversed(L)]", "[N for x in L if N]", "list(tuple(L))"),
        *("[i * x for i, x in enumerate(sorted(L))]", "[x + y for x, y in zip(L, L) for _ in range(2)]"),
    ],
}
"""N stands for a number, and L for a list of numbers."""


def random_expression(seed):
    rng, text = random.Random(seed), "[N, L]"
    for forms in (GRAMMAR, GRAMMAR, GRAMMAR, LEAVES)[seed % 3 :]:
        text = re.sub("[NL]", lambda symbol, forms=forms: rng.choice(forms[symbol[0]]), text)
    return text


@settings(max_examples=400)
@given(st.integers(0, 2**32).map(random_expression))
def test_an_expression_has_the_value_that_python_gives_it(expression):
    text = f"x = 7\nvalue = {expression}"
    ours = worked_out(text)
    try:
        real = run(text)
    except (ArithmeticError, LookupError, ValueError):
        return
    assert repr(ours["value"]) == repr(real["value"])
    assert ours["x"] == 7


PLAIN = [
    *("a['n'] = 5", "a['list'].append(b['n'])", "b = a", "b = dict(a, n=2)", "b = copy.deepcopy(a)", "c = a['list']"),
    *("c += [4]", "c = c + [6]", "c[0] = 9", "a.update(n=len(c), list=c)", "a, b = b, a", "b = a.copy()"),
    *("for n in (1, 2): c.insert(0, n)", "if 'n' in a and a['n'] > 1: c = [0]", "b['text'] = f'{a[\"n\"]}x'"),
    *("c.extend(k for k in range(2))", "a.pop('text', None)", "c = [a.get('missing', 3)]"),
]
HIDDEN = [
    *("change(a)", "change(b['list'])", "change([c])", "if secret: a['n'] = 8", "if secret: b = a", "c.reverse()"),
    *("(a if secret else b)['n'] = 3", "a[key] = 4", "def f(): c.append(1)\nf()", "while len(c) < 4: c.append(2)"),
    *("try: b['n'] = 6\nexcept KeyError: pass", "a.update(outside)", "b = dict(outside, list=c)", "a['n'] = secret"),
    *("globals()['c'] = [5]", "for n in [1, 2]:\n  c.append(n)\n  break", "a.setdefault('new', 1)", "c += more"),
    *("g = lambda: c.append(7)\ng()", "(c := [8])", "del a[key]; a['n'] = 1", "h = c.append\nh(3)"),
    *("def f(): c.append(1)\nrepeat = f\nrepeat()", "c[secret - 1] = 2", "def f(): c.append(1)\nc = [2]\nf()"),
]
START = "import copy\na = dict(n=1, list=[1])\nb = {'n': 0, 'list': [2, 3]}\nc = [5, 6]\n"


def change(value):
    if isinstance(value, dict):
        value["n"] = 11
    else:
        (value[0] if isinstance(value[0], list) else value).append(12)


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PLAIN), max_size=8))
def test_statements_leave_what_python_leaves(lines):
    text = START + "\n".join(lines)
    ours, real = worked_out(text), run(text)
    assert [repr(ours[name]) for name in "abc"] == [repr(real[name]) for name in "abc"]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PLAIN + HIDDEN), max_size=6))
def test_code_that_is_not_followed_never_gives_a_wrong_value(lines):
    text = START + "\n".join(lines)
    real = run(text, change=change, secret=1, key="n", outside={"n": 7}, more=[1, 2])
    ours = worked_out(text)
    assert all(agrees(ours.get(name, ours.rest), real[name]) for name in "abc")


def test_what_is_not_followed_costs_only_what_it_touches():
    names = worked_out(
        "import os\nkeys = dict(a=[1], b=[2], c=3)\nroot = os.path.join(os.environ['HOME'], str(keys['c']))\n"
        "if root: keys['b'].append(3)\nprint(keys)"
    )
    assert (names["keys"]["a"], names["keys"]["c"]) == ([1], 3)
    assert names["keys"]["b"] == [names["root"]]
    assert names["root"].place == Place("my.py", 3)


@pytest.mark.parametrize(
    "text",
    [
        "10 ** 10 ** 10",
        "[0] * 10 ** 9",
        "10 ** 9 * 'text'",
        "range(10 ** 30)",
        "round(1, -10 ** 9)",
        "[0 for a in range(999) for b in range(999) for c in range(999)]",
        "n = 3\nfor _ in range(99): n *= n",
        "text = 'ab'\nfor _ in range(99): text = f'{text}{text}'",
        "items = [0]\nfor _ in range(99): items.extend(items)",
        "import copy\npair = [0]\nfor _ in range(60): pair = [pair, pair]\ncopy.deepcopy(pair)",
        "pair = (0,)\nfor _ in range(60): pair = (pair, pair)\nunknown(pair)",
    ],
)
def test_runaway_work_is_refused_with_its_line(text):
    with pytest.raises(FileError, match=r"my.py, line \d: .* over the limit of"):
        worked_out(text)


@pytest.mark.parametrize(
    "use", ["pair == pair", "{pair: 1}", "pair in [pair]", "f'{pair}'", "'%s' % pair", "max(pair)"]
)
def test_a_value_that_is_huge_when_expanded_is_never_expanded(use):
    names = worked_out(f"pair = (0,)\nfor _ in range(12): pair = (pair, pair)\nvalue = {use}")
    assert isinstance(names["value"], Unknown)
