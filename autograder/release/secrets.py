"""What a handout must not hold, in forms that can be searched for."""

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from keyword import iskeyword
from pathlib import Path
from textwrap import indent
from typing import Any, NamedTuple

from autograder.authoring.handed_out import StudentFile
from autograder.authoring.labels import Labels
from autograder.authoring.vocabulary import Assignment
from autograder.key.model import Key

# With fewer names and numbers than this, anyone might write the same line.
_DISTINCTIVE = 8
_LIBRARIES = ("np", "pd", "torch")
# Brackets, commas, dots, quotes and comment signs are left out, so that layout makes no difference.
_TOKEN = re.compile(r"\w+|[-+*/@%=<&|~^\[\]]")


class Passage(NamedTuple):
    what: str
    tokens: str
    # Set for a body so short that it counts only under the header of this function.
    under: str = ""


class Secrets(NamedTuple):
    seed: int
    passages: list[Passage]
    key: Key
    # By the name of the file that they score.
    labels: dict[str, Labels]


def tokens_of(text: str) -> str:
    return f" {' '.join(_TOKEN.findall(text))} "


def solution_passages(files: Iterable[StudentFile]) -> list[Passage]:
    passages: list[Passage] = []
    for file in files:
        for node in ast.parse(file.solution).body:
            passages += _passages(node, f"solution code ({file.path}, line {{}})", file.withheld.__contains__)
    return passages


def secrets_of(assignment: Assignment, folder: Path, key: Key, files: list[StudentFile]) -> Secrets:
    passages = solution_passages(files)
    handed_out = [*(ast.parse(file.skeleton) for file in files), *map(ast.parse, key.given.values())]
    given = {(function, text) for tree in handed_out for function, _, text in _lines_by_function(tree)}
    specs = assignment.tasks.values()
    mistakes = _with_parts(mistake.function for spec in specs for mistake in spec.mistakes.values())
    conventions = _with_parts(function for spec in specs for function in spec.accepted.values())
    for function in (*conventions, *mistakes):
        kind = "solution code" if function in conventions else "a mistake's code"
        lines, first = inspect.getsourcelines(function.__code__)
        tree = ast.increment_lineno(ast.parse("if 1:\n" + indent("".join(lines), " ")), first - 2)
        what = f"{kind} ({Path(function.__code__.co_filename).name}, line {{}})"
        passages += _passages(tree.body[0], what, _beyond(given, tree))
    for path in sorted(folder.glob("alternatives/**/[!.]*.py")):
        what = f"solution code ({path.relative_to(folder).as_posix()}, line {{}})"
        for node in ast.parse(path.read_bytes(), path).body:
            passages += _passages(node, what, _beyond(given, node), 2 * _DISTINCTIVE)
    labels = {spec.target.name: spec.labels for spec in specs if spec.labels}
    return Secrets(assignment.seed, passages, key, labels)


def _beyond(given: set[tuple[str, str]], tree: ast.AST) -> Callable[[int], bool]:
    """Alternatives and mistakes repeat what the skeleton gives, such as an `__init__`, which is no secret."""
    lines = _lines_by_function(tree)
    repeated = {number for function, number, text in lines if given & {(function, text), ("", text)}}
    return lambda number: number not in repeated


def _lines_by_function(tree: ast.AST) -> Iterator[tuple[str, int, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            yield from ((node.name, *line) for line in _lines(node))
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr) and node.col_offset == 0:
            yield from (("", *line) for line in _lines(node))


def _with_parts(definitions: Iterable[Callable[..., Any]]) -> list[Callable[..., Any]]:
    """Return each function or class's methods, and the functions of their own file that they call."""
    parts = (vars(one).values() if inspect.isclass(one) else [one] for one in definitions)
    found = [part for group in parts for part in group if inspect.isfunction(part)]
    for function in found:
        called = (function.__globals__.get(name) for name in function.__code__.co_names)
        own = (f for f in called if inspect.isfunction(f) and f.__globals__ is function.__globals__)
        found += [other for other in own if other not in found]
    # The methods that a dataclass generates have no file.
    return [f for f in found if f.__name__ != "<lambda>" and Path(f.__code__.co_filename).is_file()]


def _passages(
    tree: ast.stmt, what: str, is_secret: Callable[[int], bool], least: int = _DISTINCTIVE
) -> Iterator[Passage]:
    """The shortest distinctive run from each line on, and each function's whole body."""
    lines = [(number, text) for number, text in _lines(tree) if is_secret(number)]
    for start, (number, text) in enumerate(lines):
        # What a line computes gives it away, whatever becomes of the value.
        run = re.sub(r"^(?:return |\w+ = )", "", text)
        for _, following in lines[start + 1 : start + least]:
            run += f" {following}" if _weight(run) < least else ""
        if _weight(run) >= least:
            yield Passage(what.format(number), tokens_of(run))
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            body = [line for part in node.body for line in _lines(part) if is_secret(line[0])]
            if body:
                yield Passage(what.format(body[0][0]), tokens_of(" ".join(t for _, t in body)), node.name)


def _lines(node: ast.AST) -> Iterator[tuple[int, str]]:
    """Logical lines with their numbers, less what a stub has too: headers of functions, strings, imports."""
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Raise() | ast.Expr(value=ast.Constant()):
            return
        case ast.FunctionDef() | ast.ClassDef() | ast.If(test=ast.Constant()):
            pass
        case ast.stmt():
            yield node.lineno, ast.unparse(node).partition("\n")[0]
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _lines(child)


def _weight(code: str) -> int:
    words = re.findall(r"\d+\.\d+|\w+", code)
    return sum(word not in _LIBRARIES and not (iskeyword(word) and word.islower()) for word in words)
