"""A failing case as text: a call to paste, then expected beside actual."""

import ast
from functools import lru_cache
from typing import Any

import numpy as np

from autograder.judge.check_run import CheckRun
from autograder.judge.compare import (
    Mismatch,
    conform,
    leaves,
    map_arrays,
    part_of,
    wrong_entries,
    wrong_leaves,
)
from autograder.judge.shape_errors import kind_of
from autograder.judge.tolerance import Rules, rules_for
from autograder.key.model import Case
from autograder.sandbox.answers import Oversized
from autograder.values import wire
from autograder.values.records import Record
from autograder.values.references import Opaque

_MAX_PASTED_NUMBERS = {False: 400, True: 5000}
_MAX_SHOWN_NUMBERS = 40
_MAX_SHOWN_CHARACTERS = 1500


def call_text(run: CheckRun, case: Case) -> str:
    task = run.task
    arguments = _literals(case.arguments, _MAX_PASTED_NUMBERS[run.check.hidden])
    if arguments is None:
        outline = map_arrays(lambda array: Opaque(f"{array.dtype} array of shape {array.shape}"), case.args)
        named = zip(task.parameters, outline, strict=False)
        return f"{task.name}({', '.join(f'{name}={literal(value)[:200]}' for name, value in named)})"
    if task.driver is None:
        return f"{task.name}({', '.join(arguments)})"
    driver = _source_of(task.driver, run.key.public_source)
    return f"{driver}\n{task.driver}({', '.join([task.name, *arguments])})"


# A class fails the same few cases again and again.
@lru_cache(maxsize=512)
def _literals(arguments: bytes, most_numbers: int) -> list[str] | None:
    args = wire.decode_inert(arguments)
    return [*map(literal, args)] if sum(np.size(leaf) for _, leaf in leaves(args)) <= most_numbers else None


@lru_cache(maxsize=64)
def _source_of(name: str, source: str) -> str | None:
    *_, last = (node for node in ast.parse(source).body if getattr(node, "name", "") == name)
    return ast.get_source_segment(source, last)


def literal(value: Any) -> str:
    """Python that makes the value again, to 13 digits: no case is so fragile as to need more."""
    if isinstance(value, Oversized):
        return f"<{kind_of(value)}>"
    if isinstance(value, Opaque):
        return f"<{value.kind[:100]}>"
    if isinstance(value, Record):
        return value.source(literal)
    if isinstance(value, np.ndarray):
        return _array_literal(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return f"{_array_literal(np.asarray(value))}[()]"
    if isinstance(value, np.generic):
        return literal(value.item())
    if isinstance(value, float):
        return repr(float(f"{value:.13g}")) if np.isfinite(value) else f"float('{value}')"
    if type(value) is dict:
        return "{" + ", ".join(f"{name!r}: {literal(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if type(value) is tuple:
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    return repr(value)


def _array_literal(array: Any) -> str:
    if type(array) is np.matrix:
        return f"np.asmatrix({_array_literal(np.asarray(array))})"
    if type(array) is not np.ndarray:
        return (
            f"np.ma.array({_array_literal(array.data)}, mask={literal(np.ma.getmaskarray(array).tolist())})"
        )
    kind = array.dtype.kind
    items = literal(
        (array.astype(str) if kind == "M" else array.astype(int) if kind == "m" else array).tolist()
    )
    if array.size and (kind == "U" or array.dtype in (np.float64, np.int64, np.bool_)):
        return f"np.array({items})"
    dtype = f"np.{array.dtype.type.__name__}" if kind in "biufc" else repr(array.dtype.str.lstrip("<|"))
    return f"np.array({items}, dtype={dtype})"


def comparison_text(run: CheckRun, index: int, part: int | None) -> str:
    case, answer = run.pairs[index]
    actual, expected = answer.value, case.expected
    try:
        actual, expected = part_of(actual, case, part)
        conformed = conform(actual, expected)
    except Mismatch:
        return _side_by_side("", _shown(expected), _shown(actual))
    judge = run.check.judge.of(part)
    if judge.function:
        # A score has no right answer to show, and a long one would be shown only by its shape.
        if (
            judge.threshold is not None
            or sum(np.size(leaf) for _, leaf in leaves(expected)) > _MAX_SHOWN_NUMBERS
        ):
            return ""
        return f"one right answer is {_shown(expected)}\ngot {_shown(conformed)}"
    rules = rules_for(judge, case)
    path, mine, theirs = next(wrong_leaves(conformed, expected, rules))
    label = "" if part is None and not path else run.describe(path, part).removeprefix("your ") + ": "
    if not isinstance(theirs, np.ndarray):
        return _side_by_side(label, _shown(theirs), _shown(mine))
    digits = 5 if wrong_entries(mine, theirs, Rules(max(rules.rtol, 1e-3))).any() else 12
    lines = [_side_by_side(label, _shown(theirs, digits), _shown(mine, digits))]
    if theirs.size > 6:
        where = tuple(map(int, np.argwhere(wrong_entries(mine, theirs, rules))[0]))
        entry = f"first difference, at {list(where)}: expected {theirs[where]:.8g}, got {mine[where]:.8g}"
        lines = [label + entry] if theirs.size > _MAX_SHOWN_NUMBERS else [*lines, entry]
    return "\n".join(lines)


def _side_by_side(label: str, expected: str, actual: str) -> str:
    if len(expected) + len(actual) < 60:
        return f"{label}expected {expected}, got {actual}"
    return f"{label.strip()}\nexpected {expected}\ngot      {actual}".lstrip()


def _shown(value: Any, digits: int = 5) -> str:
    def rounded(item: Any) -> Any:
        if isinstance(item, Record):
            return Opaque(item.description())
        if isinstance(item, np.ndarray | np.generic):
            small = 0 < item.size <= _MAX_SHOWN_NUMBERS
            return rounded(item.tolist()) if small else Opaque(kind_of(item))
        if isinstance(item, dict | list | tuple | set | frozenset) and len(item) > _MAX_SHOWN_NUMBERS:
            return Opaque(kind_of(item))
        if isinstance(item, dict):
            return {rounded(name): rounded(inner) for name, inner in item.items()}
        if type(item) in (list, tuple):
            return type(item)(map(rounded, item))
        if isinstance(item, set | frozenset) or (isinstance(item, int) and item.bit_length() > 200):
            return Opaque(kind_of(item))
        return float(f"{item:.{digits}g}") if isinstance(item, float) else item

    return literal(rounded(value)).replace("float('", "").replace("')", "")[:_MAX_SHOWN_CHARACTERS]
