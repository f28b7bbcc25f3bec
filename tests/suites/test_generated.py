"""Generated tests use generated student code, and must see just what they see in plain Python."""

import random
from functools import partial

import pytest

from tests.suites.paragraphs import one_suite
from tests.suites.support import graded, plain

# Both sides have these. `show` tells which parts are the same object, as well as what they hold.
COMMON = """
import copy, random
from collections import Counter, OrderedDict, deque
import numpy as np
def parts(x):
    if isinstance(x, dict): return list(x.values())
    if isinstance(x, (list, tuple, deque)): return list(x)
    return [x.held] if hasattr(x, "held") else []
def inner(x, n): return parts(x)[n % len(parts(x))] if parts(x) else x
def change(x, y, n):
    if isinstance(x, np.ndarray): x[...] = x * 2 % 7 + n
    elif isinstance(x, (list, deque)): x.append(y) if n % 3 or not x else x.pop()
    elif isinstance(x, dict): x[n % 3] = y
    elif isinstance(x, set): x ^= {n}
    elif hasattr(x, "held"): x.held = y
def show(x, seen):
    if isinstance(x, (int, float, str, type(None))): return repr(x)
    if isinstance(x, tuple): return [show(part, seen) for part in x]
    for position, earlier in enumerate(seen):
        if earlier is x: return position
    seen.append(x)
    if isinstance(x, np.ndarray): return str(x.dtype), x.shape, x.ravel()[:9].tolist(), float(x.sum())
    keys = sorted(x) if isinstance(x, set) else list(x) if isinstance(x, dict) else ()
    return type(x).__name__, keys, [show(part, seen) for part in parts(x)]
"""
VALUES = [
    *("n", "n / 4", "'text %d' % n", "None", "[y, n]", "[]", "(y, [n])", "{0: y}", "{n}", "deque([y], 3)"),
    *("OrderedDict(a=y)", "np.arange(6).reshape(2, 3) + n", "np.ones((400, 400))", "np.float32([n, 1])"),
    *("np.random.randn(3)", "random.random()", "Box(y)", "Box(y)"),
]
# What a method of the student's may do with its arguments `x`, `y` and `n`, and a function `f` of the test's.
EFFECTS = [
    *("self.held = x", "change(x, y, n)", "change(self.held, x, n)", "change(inner(x, n), self.held, n)"),
    *("y = f(self.held)", "f(x)", "print(n)", "KEPT[n % 2] = x", "change(KEPT[n % 2], y, n)"),
    "if n % 4 == 0: raise Odd(n)",
]
RESULTS = ["x", "self", "self.held", "inner(x, n)", "KEPT[n % 2]", "copy.copy(y)", "window(x)", *VALUES]
STEPS = [
    *["pool[{a}] = boxes[{b} % 2].method_{m}(pool[{b}], pool[{c}], {n}, touch)"] * 5,
    "y, n = pool[{b}], {n}; pool[{a}] = {value}",
    "pool[{a}] = Own(pool[{b}])",
    "pool[{a}] = inner(pool[{b}], {n})",
    "change(pool[{a}], pool[{b}], {n})",
    "change(inner(pool[{a}], {n}), pool[{b}], {n})",
    "boxes[{a} % 2].held = pool[{b}]",
    "pool[{a}] = boxes[{b} % 2].held",
    "pool[{a}] = boxes[{b} % 2] + pool[{c}]",
]
TOP = f"""{COMMON}
import hashlib
from m import Box, Odd
class Own:
    def __init__(self, held): self.held = held
def touch(x):
    change(x, 0, 1)
    return [x]
def trace(seed, steps):
    random.seed(seed); np.random.seed(seed)
    pool, boxes, seen = [[], {{}}, np.zeros(4), 1], [Box(None), Box([])], []
    for step in steps:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try: step(pool, boxes)
            except Odd as error: print(error.args)
        seen.append(hashlib.md5(repr((show([pool, boxes], []), printed.getvalue())).encode()).hexdigest()[:4])
    print(*seen)
"""


def student_code(rng):
    lines = [COMMON, "KEPT = [None, None]", "class Odd(ValueError): pass"]
    lines += ["def window(x): return x[::-1] if isinstance(x, np.ndarray) else x"]
    lines += ["class Box:", "    def __init__(self, held): self.held = held"]
    lines += ["    def __add__(self, other): return [self.held, other]"]
    for number in range(12):
        lines.append(f"    def method_{number}(self, x, y, n, f):")
        lines += [f"        {effect}" for effect in rng.sample(EFFECTS, 2)]
        lines.append(f"        return {rng.choice(RESULTS)}")
    return "\n".join(lines)


def paragraph(rng, number):
    lines = [f"# case {number}"]
    for position in range(30):
        places = {name: rng.randrange(4) for name in "abc"}
        step = rng.choice(STEPS).format(
            m=rng.randrange(12), n=rng.randrange(9), value=rng.choice(VALUES), **places
        )
        lines.append(f"def step_{position}(pool, boxes): {step}")
    return "\n".join([*lines, f"trace({number}, [{', '.join(f'step_{n}' for n in range(30))}])"])


@pytest.mark.parametrize("seed", range(3))
def test_every_step_leaves_what_plain_python_leaves(tmp_path, seed):
    rng = random.Random(seed)
    upload = {"m.py": student_code(rng)}
    files = one_suite(TOP, "\n\n".join(paragraph(rng, number) for number in range(10)))
    ours, theirs = (
        [(test["score"], test["output"].split()) for test in grader(tmp_path, files, upload)["tests"]]
        for grader in (graded, partial(plain, seconds=300))
    )
    assert ours == theirs
    assert [(score, len(steps)) for score, steps in ours] == [(1, 30)] * 10
