"""Makes every mutant of a reference's solution code."""

import ast
import contextlib
import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from autograder.authoring.handed_out import StudentFile, variables_in
from autograder.authoring.source import first_line_of, statements_in
from autograder.key.model import Key, Task
from autograder.localize.slips import edits_of, is_opaque
from autograder.verify.reach import SolutionReach, is_open_ended, names_set_by
from autograder.verify.work import solution_texts

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
# A top-level statement, then each node on the way down to one inside it.
_Lineage = tuple[ast.AST, ...]


class Mutant(NamedTuple):
    function: str
    # Such as "n - 1 -> n + 1". It has no line number, so that an excuse outlives edits elsewhere.
    change: str
    path: str
    line: int
    diff: str
    # The mutated file, without the statements that `tasks` do not need.
    source: str
    # One of these must catch it.
    tasks: tuple[str, ...]
    # It changes only the type of some flags, which a judge ignores. So it needs no excuse if it survives.
    may_survive: bool = False


def identity(function: str, change: str) -> tuple[str, str]:
    """Return what matches a mutant with its excuse. Versions of Python differ in spacing and brackets."""
    return function, re.sub(r"[\s()]", "", change).replace('"', "'")


def mutants_of(files: list[StudentFile], key: Key) -> list[Mutant]:
    reach = SolutionReach(key, solution_texts(files))
    return _with_unique_changes([mutant for file in files for mutant in _mutants_in(file, key, reach)])


def _mutants_in(file: StudentFile, key: Key, reach: SolutionReach) -> Iterator[Mutant]:
    body = ast.parse(file.solution).body
    _drop_docstrings(body)
    texts = {top: ast.unparse(top) for top in body}
    imported = {found.bound for statement in statements_in(file.solution) for found in statement.imports}
    for top in body:
        # A call of a library's function, such as `plt.plot(x)`, changes no graded value.
        names = [name for name in names_set_by(top) if name not in imported or isinstance(top, _DEFINITIONS)]
        if not names:
            continue
        seen = {texts[top]}
        for lineage, change in _changes((top,), file.withheld):
            member = _member_of(lineage)
            affected = reach.tasks_for(file.path, set(names), member)
            tasks = [task for task in affected if not is_open_ended(task)]
            text = ast.unparse(top)
            if not tasks or text in seen:
                continue
            seen.add(text)
            kept = _needed(body, top, tasks, file.path, key, reach)
            yield Mutant(
                function=f"{names[0]}.{member}" if member else names[0],
                change=change,
                path=file.path,
                line=getattr(lineage[-1], "lineno", 0),
                diff=_diff(texts[top], text),
                source="\n".join(text if other is top else texts[other] for other in kept),
                tasks=tuple(task.name for task in tasks),
                may_survive=_casts_flags(lineage[-1]),
            )


def _member_of(lineage: _Lineage) -> str:
    """Return the name of the method or attribute that the node is in, or "" outside a class."""
    names = names_set_by(lineage[1]) if isinstance(lineage[0], ast.ClassDef) else []
    return names[0] if names else ""


def _casts_flags(node: ast.AST) -> bool:
    """Return whether this is a cast of a comparison, such as `(p > 0.5).astype(int)`."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Compare(), attr="astype")):
            return True
    return False


def _needed(
    body: list[ast.stmt], mutated: ast.stmt, tasks: list[Task], path: str, key: Key, reach: SolutionReach
) -> list[ast.stmt]:
    """Return the statements that a mutant must run. Each that is left out saves time."""
    if key.student_files:
        return body  # Another file may import any of it.
    names = {name for task in tasks for name in reach.names_for(task, path)}
    if not variables_in(path, key):
        return [top for top in body if not isinstance(top, _DEFINITIONS) or top.name in names]
    # A file that computes variables may be slow, so it is cut after the last statement that matters.
    targets = {task.target.top_level.name for task in tasks}
    setting = (top for top in body if not names.isdisjoint(names_set_by(top)))
    mentioning = (top for top in body if any(getattr(node, "id", "") in targets for node in ast.walk(top)))
    end = 1 + max(map(body.index, (mutated, *setting, *mentioning)))
    return body[:end]


def _changes(lineage: _Lineage, marked: Collection[int]) -> Iterator[tuple[_Lineage, str]]:
    """Make each edit of the `marked` lines under a node, and yield its place and its description.

    The edit is in the tree until the next one is asked for.
    """
    parent = lineage[-1]
    for node in list(ast.iter_child_nodes(parent)):
        if is_opaque(node, parent):
            continue
        here = (*lineage, node)
        if getattr(node, "lineno", None) in marked:
            shown = next(filter(_is_recognizable, reversed(here)), here[0])
            for edit in edits_of(node, parent):
                before = first_line_of(shown)
                with _replaced(parent, node, edit):
                    yield here, f"{before} -> {first_line_of(edit if shown is node else shown)}"
        yield from _changes(here, marked)


def _is_recognizable(node: ast.AST) -> bool:
    """Return whether a reader could find the node by its text alone, unlike a bare number."""
    is_signed_number = isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant)
    is_fragment = isinstance(node, ast.Constant | ast.Slice | ast.Tuple | ast.keyword | ast.arguments)
    return not is_signed_number and not is_fragment


@contextlib.contextmanager
def _replaced(parent: ast.AST, node: ast.AST, edit: ast.AST) -> Iterator[None]:
    fields = dict(ast.iter_fields(parent))
    for name, value in fields.items():
        if isinstance(value, list):
            setattr(parent, name, [edit if item is node else item for item in value])
        elif value is node:
            setattr(parent, name, edit)
    try:
        yield
    finally:
        vars(parent).update(fields)


def _with_unique_changes(mutants: list[Mutant]) -> list[Mutant]:
    """Return the mutants with a line's text or a number added to any change that occurs twice.

    One excuse must not cover both.
    """
    repeats = Counter(identity(mutant.function, mutant.change) for mutant in mutants)
    so_far: Counter[tuple[str, str]] = Counter()
    named = []
    for mutant in mutants:
        change = mutant.change
        if repeats[identity(mutant.function, change)] > 1:
            change += f" in {mutant.diff.splitlines()[0][2:]}"
        name = identity(mutant.function, change)
        so_far[name] += 1
        if so_far[name] > 1:
            change += f" #{so_far[name]}"
        named.append(mutant._replace(change=change))
    return named


def _drop_docstrings(body: list[ast.stmt]) -> None:
    """Remove the docstrings, which are most of a solution's text and would be parsed for each mutant."""
    for node in (node for top in body for node in ast.walk(top)):
        if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) and len(node.body) > 1:
            del node.body[0]


def _diff(before: str, after: str) -> str:
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0))[2:]
    return "\n".join(f"{line[0]} {line[1:].strip()}" for line in lines if line[0] in "+-")
