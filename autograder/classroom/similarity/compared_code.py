"""The code of a submission that is compared: what the tasks grade, and the helpers that it may call."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from autograder.key.model import Key, TaskKind
from autograder.loading.parsing import UNREADABLE, TokenBudget, parse, parse_whole
from autograder.submission import Source, Submission, module_of

# Several times the largest real solution. Code past either is not compared.
MAX_CHARACTERS, MAX_LINES = 300_000, 20_000
_TOP_LEVEL = "(top level)"
_DEFINES = re.compile(r"^(?:def|class|import|from) |\blambda\b", re.MULTILINE)


class Block(NamedTuple):
    """A top-level statement, and all the lines of its file or cell."""

    node: ast.stmt
    lines: list[str]
    # Such as "knn.ipynb, cell 4".
    place: str


class Code(NamedTuple):
    # By the name of the function or class that is graded.
    graded: dict[str, list[Block]]
    helpers: dict[str, Block]
    # Imports and constants, which give meaning to names in the rest.
    setup: list[ast.stmt]


def code_of(key: Key, submission: Submission) -> Code:
    has_variables = any(task.kind is TaskKind.VARIABLE for task in key.tasks)
    targets = {name.partition(".")[0] for name in key.target_names}
    called = {task.target.name for task in key.tasks if task.kind is TaskKind.CALL}
    code = Code({}, {}, [])
    for block in _blocks(key, submission, has_variables):
        node = block.node
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            # A suite may test more than the names that it imports.
            if node.name in targets or not key.tasks:
                code.graded[node.name] = [block]
            else:
                code.helpers[node.name] = block
        elif isinstance(node, ast.Import | ast.ImportFrom) or _is_constant(node):
            code.setup.append(node)
        elif (name := _assigned_name(node)) in called:
            code.graded[name] = [block]
        elif has_variables:
            code.graded.setdefault(_TOP_LEVEL, []).append(block)
    return code


def _is_constant(node: ast.stmt) -> bool:
    if not isinstance(node, ast.Assign) or not isinstance(node.value, ast.Constant):
        return False
    return all(isinstance(target, ast.Name) for target in node.targets)


def _assigned_name(node: ast.stmt) -> str | None:
    """Return the name in a statement such as `predict = my_predict`, or None for any other statement."""
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
        return node.targets[0].id
    return None


def _blocks(key: Key, submission: Submission, has_variables: bool) -> Iterator[Block]:
    characters_left, lines_left = MAX_CHARACTERS, MAX_LINES
    for source in _sources(key, submission):
        for cell in source.cells:
            is_wanted = has_variables or _DEFINES.search(cell.text)
            if not is_wanted or cell.text in key.handout_code:
                continue
            lines = cell.text[:characters_left].split("\n")[:lines_left]
            text = "\n".join(lines)
            characters_left, lines_left = characters_left - len(text), lines_left - len(lines)
            place = f"{source.name}, cell {cell.number}" if cell.number else source.name
            yield from (Block(node, lines, place) for node in _statements(text))


def _sources(key: Key, submission: Submission) -> list[Source]:
    """Return the student's modules that the graded files import, and then those files."""
    modules = submission.modules
    graded = [modules[path] for path in key.student_files if path in modules] or [submission.main]
    others = {path: modules[path] for path in modules if path not in (*key.student_files, *key.given)}
    if not others:
        return graded
    text = "\n".join(cell.text for source in graded for cell in source.cells)
    import_lines = re.findall(r"(?m)^[ \t]*(?:import|from) .*", text)
    imported = set(re.findall(r"\w+", " ".join(import_lines)))
    helpers = [source for path, source in others.items() if module_of(path).rpartition(".")[2] in imported]
    return [*helpers, *graded]


def _statements(text: str) -> list[ast.stmt]:
    """Return those that parse. The grader's own parser is slower, and is needed only after an error."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return list(parse_whole(text))
        except UNREADABLE:
            return [node for node in parse(text, TokenBudget()) if isinstance(node, ast.stmt)]
