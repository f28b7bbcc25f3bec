"""A failing case as text: a call to paste, then expected beside actual."""

import ast
import math
from functools import lru_cache
from typing import Any

import numpy as np

from autograder.judge.check_run import CheckRun, inert_arguments, value_at
from autograder.judge.compare import conform, leaves, wrong_entries, wrong_leaves
from autograder.judge.credits import Credit
from autograder.judge.mismatch import Differs, Mismatch, is_table, is_tensor
from autograder.judge.shape_errors import kind_of
from autograder.judge.tolerance import Rules
from autograder.key.model import Case, Check, Key, Task, TaskKind
from autograder.protocol import MAX_TEXT
from autograder.sandbox.answers import Oversized
from autograder.values.records import InColumn, Record
from autograder.values.references import Opaque

# In a call that is printed whole. A larger public case can be fetched instead.
_MAX_PUBLIC_NUMBERS, _MAX_HIDDEN_NUMBERS = 400, 5000
# With this, a public call fits within what Gradescope shows.
_CHARACTERS_PER_NUMBER = 20
_MAX_SHOWN_NUMBERS = 40
_MAX_SHOWN_CHARACTERS = 1500


def call_text(key: Key, task: Task, check: Check, case: Case) -> str:
    """Return Python that makes one of the check's calls again. A variable or a file has none."""
    if task.kind is not TaskKind.CALL:
        return ""
    lines = [_source_of(task.driver, key.public_source)] if task.driver else []
    most_numbers = _MAX_HIDDEN_NUMBERS if check.hidden else _MAX_PUBLIC_NUMBERS
    literals = _literals(case.arguments, case.keywords, most_numbers)
    if literals is None:
        outline = f"# Too large to print: {_outline(task, case)}"
        return outline if check.hidden else "\n".join([*lines, outline, *_fetching(task, check, case)])
    args, kwargs = list(literals[0]), dict(literals[1])
    # What the call changes gets a name, so that it can be looked at afterwards.
    for position, name in task.mutation.arguments if task.mutation else ():
        if position < len(args):
            lines.append(f"{name} = {args[position]}")
            args[position] = name
        elif name in kwargs:
            lines.append(f"{name} = {kwargs[name]}")
            kwargs[name] = name
    return "\n".join([*lines, _call(task, [*args, *(f"{name}={text}" for name, text in kwargs.items())])])


def printed_text(printed: str, heading: str = "It printed:") -> str:
    """Return what a call printed, if anything. A host keeps only the start of it."""
    if not printed.strip():
        return ""
    cut = "\n[cut: only the start is shown]" if len(printed.encode(errors="replace")) >= MAX_TEXT else ""
    return f"{heading}\n{printed.rstrip()}{cut}"


def _fetching(task: Task, check: Check, case: Case) -> list[str]:
    """Return lines that take a public case from the handout's checker, and make its call."""
    return [
        "from check import public_case",
        f"args, kwargs = public_case({task.name!r}, {check.name!r}, {check.cases.index(case)})",
        _call(task, ["*args", "**kwargs"]),
    ]


def _call(task: Task, arguments: list[str]) -> str:
    if task.driver is None:
        return f"{task.target.name}({', '.join(arguments)})"
    targets = [target.top_level.name for target in (task.target, *task.uses)]
    return f"{task.driver}({', '.join([*targets, *arguments])})"


def _outline(task: Task, case: Case) -> str:
    """Return the call with only the shapes of its arrays, for a case that is too large to paste."""

    def outlined(value: Any) -> Any:
        if type(value) is dict:
            return {name: outlined(item) for name, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(outlined, value))
        if isinstance(value, np.ndarray):
            return Opaque(f"{value.dtype} array of shape {value.shape}")
        return Opaque(value.description()) if isinstance(value, Record) else value

    args, kwargs = inert_arguments(case)
    # A driver's `*args` has one name for many arguments.
    are_named = len(args) <= len(task.parameters)
    prefixes = [f"{name}=" for name in task.parameters] if are_named else [""] * len(args)
    pairs = [*zip(prefixes, args, strict=False), *((f"{name}=", value) for name, value in kwargs.items())]
    return _call(task, [prefix + literal(outlined(value))[:200] for prefix, value in pairs])


# A class fails the same few cases again and again.
@lru_cache(maxsize=512)
def _literals(
    arguments: bytes, keywords: bytes, most_numbers: int
) -> tuple[list[str], dict[str, str]] | None:
    args, kwargs = inert_arguments(Case(arguments, b"", keywords=keywords))
    if _count_of_entries((args, kwargs)) > most_numbers:
        return None
    texts, named = [*map(literal, args)], {name: literal(value) for name, value in kwargs.items()}
    # A long text counts as one entry.
    length = sum(map(len, [*texts, *named.values()]))
    return None if length > _CHARACTERS_PER_NUMBER * most_numbers else (texts, named)


def _count_of_entries(value: Any) -> int:
    return sum(np.size(leaf) for _, leaf in leaves(value))


@lru_cache(maxsize=64)
def _source_of(name: str, source: str) -> str:
    *_, last = (node for node in ast.parse(source).body if getattr(node, "name", "") == name)
    return ast.get_source_segment(source, last) or ""


def literal(value: Any) -> str:
    """Return Python that makes the value again, to 13 digits: no case is so fragile as to need more."""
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
        return "{" + ", ".join(f"{_key_literal(name)}: {literal(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if type(value) is set and value:
        return "{" + ", ".join(sorted(map(literal, value))) + "}"
    if type(value) is tuple:
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    return repr(value)


def _key_literal(key: Any) -> str:
    return literal(key) if isinstance(key, Record | Opaque) else repr(key)


def _array_literal(array: Any) -> str:
    if type(array) is np.matrix:
        return f"np.asmatrix({_array_literal(np.asarray(array))})"
    if type(array) is not np.ndarray:
        return (
            f"np.ma.array({_array_literal(array.data)}, mask={literal(np.ma.getmaskarray(array).tolist())})"
        )
    kind = array.dtype.kind
    # Dates are written as text, and durations as counts of their unit.
    items = literal(array.astype({"M": str, "m": int}.get(kind, array.dtype)).tolist())
    if array.size and (kind == "U" or array.dtype in (np.float64, np.int64, np.bool_)):
        return f"np.array({items})"
    dtype = f"np.{array.dtype.type.__name__}" if kind in "biufc" else repr(array.dtype.str.lstrip("<|"))
    return f"np.array({items}, dtype={dtype})"


def comparison_text(run: CheckRun, index: int, credit: Credit, has_forms: bool = False) -> str:
    """Return what was expected beside what came. With `has_forms`, their shapes have been told already."""
    case, answer = run.pairs[index]
    actual, expected = answer.value, case.expected
    rules = credit.rules(case)
    try:
        actual, expected = credit.values(actual, case)
        conformed = conform(actual, expected, (), rules)
    except Mismatch as mismatch:
        if is_table(mismatch.expected):
            return _grids(mismatch.expected, mismatch.actual)
        if mismatch.kind in (Differs.DETACHED, Differs.DTYPE):
            return ""
        texts = _shown(expected), _shown(actual)
        if not has_forms:
            return _side_by_side("", *texts)
        # A value that is too large to show stands in angle brackets, which would only repeat its form.
        labelled = zip(("right values:", "your values: "), texts, strict=True)
        return "\n".join(f"{label} {text}" for label, text in labelled if not text.startswith("<"))
    judge = credit.judge
    if judge.function:
        # A score has no right answer to show, and a long one would be shown only by its shape.
        if judge.threshold is not None or _count_of_entries(expected) > _MAX_SHOWN_NUMBERS:
            return ""
        if is_table(expected):
            return _grids(expected, conformed, "one right answer is")
        return f"one right answer is {_shown(expected)}\ngot {_shown(conformed)}"
    path, mine, theirs = next(wrong_leaves(conformed, expected, rules))
    label = run.describe(credit.path + path).removeprefix("your ") + ": " if credit.path or path else ""
    if path and isinstance(path[-1], InColumn):
        from autograder.judge.table_examples import first_difference

        mine, theirs = value_at(conformed, path[:-1]), value_at(expected, path[:-1])
        return f"{_grids(theirs, mine)}\n{label}{first_difference(mine, theirs, path[-1], rules)}"
    if not isinstance(theirs, np.ndarray):
        return _side_by_side(label, _shown(theirs), _shown(mine))
    digits = 5 if wrong_entries(mine, theirs, Rules(max(rules.rtol, 1e-3))).any() else 12
    lines = [_side_by_side(label, _shown(theirs, digits), _shown(mine, digits))]
    if theirs.size > 6:
        where = tuple(map(int, np.argwhere(wrong_entries(mine, theirs, rules))[0]))
        entry = f"first difference, at {list(where)}: expected {theirs[where]:.8g}, got {mine[where]:.8g}"
        lines = [label + entry] if theirs.size > _MAX_SHOWN_NUMBERS else [*lines, entry]
    return "\n".join(lines)


def _grids(expected: Any, actual: Any, opening: str = "expected") -> str:
    from autograder.judge.table_examples import grid

    return f"{opening} {grid(expected)}\ngot {grid(actual) if is_table(actual) else _shown(actual)}"


def _side_by_side(label: str, expected: str, actual: str) -> str:
    if len(expected) + len(actual) < 60:
        return f"{label}expected {expected}, got {actual}"
    return f"{label.strip()}\nexpected {expected}\ngot      {actual}".lstrip()


def _shown(value: Any, digits: int = 5) -> str:
    """Return the value as short text, rounded, with anything large described in angle brackets."""

    def as_key(item: Any) -> Any:
        """Return the item rounded, but still fit to be a key, which a tensor's list of values is not."""
        if isinstance(item, Record):
            return Opaque("tensor" if is_tensor(item) else item.description())
        is_nested = type(item) in (tuple, frozenset) and len(item) <= _MAX_SHOWN_NUMBERS
        return tuple(map(as_key, item)) if is_nested else rounded(item)

    def rounded(item: Any) -> Any:
        if isinstance(item, Record):
            is_small = math.prod(side or 1 for side in item.shape) <= _MAX_SHOWN_NUMBERS
            return rounded(item.plain()) if is_small and not is_table(item) else Opaque(item.description())
        if isinstance(item, np.ndarray | np.generic):
            small = 0 < item.size <= _MAX_SHOWN_NUMBERS
            return rounded(item.tolist()) if small else Opaque(kind_of(item))
        if isinstance(item, dict | list | tuple | set | frozenset) and len(item) > _MAX_SHOWN_NUMBERS:
            return Opaque(kind_of(item))
        if isinstance(item, dict):
            return {as_key(name): rounded(inner) for name, inner in item.items()}
        if type(item) in (set, frozenset):
            return set(map(as_key, item))
        if type(item) in (list, tuple):
            return type(item)(map(rounded, item))
        if isinstance(item, int) and item.bit_length() > 200:
            return Opaque(kind_of(item))
        return float(f"{item:.{digits}g}") if isinstance(item, float) else item

    return literal(rounded(value)).replace("float('", "").replace("')", "")[:_MAX_SHOWN_CHARACTERS]
