"""Recognizes the code of the solution, an alternative, a convention or a mistake, whatever its layout."""

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from keyword import iskeyword
from pathlib import Path
from typing import Any, NamedTuple

from autograder.authoring.handed_out import StudentFile
from autograder.authoring.source import LogicalLine, does_nothing, logical_lines
from autograder.authoring.vocabulary import Assignment
from autograder.key.model import Key
from autograder.release.leaks.files import SearchedFile

# With fewer names and numbers than this, anyone might write the same line.
_MIN_WORDS = 8
# An alternative is written to be different, and may well share a line with a lesson's experiment.
_MIN_WORDS_OF_AN_ALTERNATIVE = 16
_LIBRARIES = ("np", "pd", "torch")
# Round brackets, commas, dots, quotes and comment signs are left out, so that layout makes no difference.
_TOKEN = re.compile(r"\w+|[-+*/@%=<&|~^\[\]]")
# How far under its header a function's body is looked for: past a long docstring, in characters of tokens.
_MAX_DISTANCE_FROM_HEADER = 3000

Function = Callable[..., Any]


class Passage(NamedTuple):
    description: str
    tokens: str
    # Set for a whole body, which may be so short that it counts only under the header of this function.
    function: str = ""


def code_in(file: SearchedFile, passages: Sequence[Passage], is_notebook: bool) -> str | None:
    """Return words for the first of the passages that the file holds."""
    may_be_code = re.search(r"[=(\[@*]", file.text)
    if not may_be_code:
        return None
    # In the notebook, the prose that follows a stub is not its body.
    passages = [passage for passage in passages if not (is_notebook and passage.function)]
    # Code may be commented out, or have comments between its lines.
    for text in dict.fromkeys([file.text, re.sub("#.*", "", file.text)]):
        tokens = _tokens_of(text)
        for passage in passages:
            if passage.tokens in tokens and (not passage.function or _is_under_header(passage, tokens)):
                return passage.description
    return None


def solution_passages(files: Iterable[StudentFile]) -> list[Passage]:
    passages: list[Passage] = []
    for file in files:
        for statement in ast.parse(file.solution).body:
            lines = [line for line in _code_lines(statement) if line.node.lineno in file.withheld]
            passages += _passages(lines, "solution code", file.path)
    return passages


def rubric_passages(
    assignment: Assignment, folder: Path, key: Key, files: Iterable[StudentFile]
) -> list[Passage]:
    """Return the passages of the accepted conventions, the mistakes and the alternatives."""
    handed_out = [*(ast.parse(file.skeleton) for file in files), *map(ast.parse, key.given.values())]
    given = {(_function_of(line), line.code) for tree in handed_out for line in _code_lines(tree)}

    def secret_lines(statement: ast.stmt) -> list[LogicalLine]:
        """Return all but those that repeat what students are given, such as an `__init__` or a constant."""
        lines = _code_lines(statement)
        return [
            line for line in lines if given.isdisjoint([(_function_of(line), line.code), ("", line.code)])
        ]

    passages: list[Passage] = []
    tasks = assignment.tasks.values()
    conventions = (function for task in tasks for function in task.accepted.values())
    mistakes = (mistake.function for task in tasks for mistake in task.mistakes.values())
    for kind, functions in (("solution code", conventions), ("a mistake's code", mistakes)):
        for path, definition in _definitions(_with_helpers(functions)):
            passages += _passages(secret_lines(definition), kind, path.name)
    for path in sorted(folder.glob("alternatives/**/[!.]*.py")):
        name = path.relative_to(folder).as_posix()
        for statement in ast.parse(path.read_bytes(), path).body:
            passages += _passages(
                secret_lines(statement), "solution code", name, _MIN_WORDS_OF_AN_ALTERNATIVE
            )
    return passages


def _with_helpers(definitions: Iterable[Function]) -> list[Function]:
    """Return each function or class's methods, and the functions of their own file that they call."""
    groups = (
        vars(definition).values() if inspect.isclass(definition) else [definition]
        for definition in definitions
    )
    functions = [member for group in groups for member in group if inspect.isfunction(member)]
    for function in functions:  # The list grows meanwhile.
        for called in map(function.__globals__.get, function.__code__.co_names):
            if not inspect.isfunction(called) or called in functions:
                continue
            if called.__globals__ is function.__globals__:
                functions.append(called)
    return list(functions)


def _definitions(functions: Iterable[Function]) -> Iterator[tuple[Path, ast.FunctionDef]]:
    """Yield the file and the `def` of each function that has them, as a lambda or a generated one has not."""

    @cache
    def by_first_line(path: Path) -> dict[int, ast.FunctionDef]:
        nodes = ast.walk(ast.parse(path.read_bytes())) if path.is_file() else ()
        definitions = (node for node in nodes if isinstance(node, ast.FunctionDef))
        return {_first_line(node): node for node in definitions}

    for function in functions:
        path = Path(function.__code__.co_filename)
        if definition := by_first_line(path).get(function.__code__.co_firstlineno):
            yield path, definition


def _first_line(function: ast.FunctionDef) -> int:
    return function.decorator_list[0].lineno if function.decorator_list else function.lineno


def _passages(
    lines: list[LogicalLine], kind: str, file: str, min_words: int = _MIN_WORDS
) -> Iterator[Passage]:
    """Yield the shortest distinctive run from each line on, and each function's whole body."""

    def description(line: LogicalLine) -> str:
        return f"{kind} ({file}, line {line.node.lineno})"

    for start, line in enumerate(lines):
        # What a line computes gives it away, whatever becomes of the value.
        run = re.sub(r"^(?:return |\w+ = )", "", line.code)
        for following in lines[start + 1 : start + min_words]:
            if _count_words(run) >= min_words:
                break
            run += f" {following.code}"
        if _count_words(run) >= min_words:
            yield Passage(description(line), _tokens_of(run))
    for scope in dict.fromkeys(line.scope for line in lines if line.scope):
        body = [line for line in lines if line.scope[: len(scope)] == scope]
        yield Passage(description(body[0]), _tokens_of(" ".join(line.code for line in body)), scope[-1])


def _code_lines(node: ast.AST) -> list[LogicalLine]:
    """Return the node's lines, less what a stub has too: imports, docstrings, `raise` and `def`."""
    in_stubs = ast.Import | ast.ImportFrom | ast.Raise | ast.FunctionDef | ast.ClassDef
    lines = logical_lines(node)
    return [line for line in lines if not isinstance(line.node, in_stubs) and not does_nothing(line.node)]


def _function_of(line: LogicalLine) -> str:
    return line.scope[-1] if line.scope else ""


def _is_under_header(passage: Passage, tokens: str) -> bool:
    below_headers = tokens.split(f" def {passage.function} ")[1:]
    bodies = (below[:_MAX_DISTANCE_FROM_HEADER].partition(" def ")[0] for below in below_headers)
    return any(passage.tokens in f" {body} " for body in bodies)


def _tokens_of(text: str) -> str:
    return f" {' '.join(_TOKEN.findall(text))} "


def _count_words(code: str) -> int:
    """Return how many names and numbers the code has. True, False and None count, but no other keyword."""
    words = re.findall(r"\d+\.\d+|\w+", code)
    return sum(word not in _LIBRARIES and not (iskeyword(word) and word.islower()) for word in words)
