"""Which tasks a file has filled in, itself or through the student's other files."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from autograder.intake import names
from autograder.intake.layout import module_paths, precedence
from autograder.intake.sources import File
from autograder.loading.statements import attempted, statements_of
from autograder.submission import Definition, Source

_IMPORT = re.compile(
    r"^from +(?P<dots>\.{0,50})(?P<module>\w[\w.]{0,999}) +import *(?P<names>\([^()]*\)|(?:.*\\\n){0,999}.*)"
    r"""|^__run__\((?P<quote>['"])(?P<script>.{1,999}?)(?P=quote)""",
    re.MULTILINE,
)
_DEFINITION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)
_DEEPEST_IMPORT = 20


class _Import(NamedTuple):
    """A `from ... import`, or a `%run`."""

    # Where the other file may be, from the folder that is searched.
    paths: list[str]
    # None stands for every name.
    tasks: frozenset[str] | None


class Progress:
    def __init__(
        self, files: list[File], module: str, tasks: Collection[str], definitions: Iterable[Definition]
    ) -> None:
        self._starters = [definition for definition in definitions if definition.starter]
        self._tasks = frozenset(tasks)
        self._known: dict[int, frozenset[str]] = {}
        self._files_at: dict[str, list[File]] = {}
        for file in files:
            for path in module_paths(file, module) if names.is_code(file.path) else ():
                self._files_at.setdefault(path, []).append(file)

    def own(self, file: File) -> frozenset[str]:
        """Return the tasks that the file fills in without any other file."""
        filled = self._tasks.intersection(attempted(file.source))
        return filled - _untouched(file.source, self._starters) if filled and self._starters else filled

    def filled(self, file: File, depth: int = 0) -> frozenset[str]:
        """Return the tasks that the file fills in, itself or through what it imports."""
        if id(file) in self._known:
            return self._known[id(file)]
        # Known early, so that modules which import each other come to an end.
        filled = self._known[id(file)] = self.own(file)
        text = file.text
        defined_here = self._tasks_of(match[1] for match in _DEFINITION.finditer(text))
        for statement in self._imports(text) if depth < _DEEPEST_IMPORT else ():
            if other := self._find(statement.paths, file):
                filled_there = self.filled(other, depth + 1)
                taken = (filled_there if statement.tasks is None else statement.tasks) - defined_here
                filled = (filled - taken) | (taken & filled_there)
        self._known[id(file)] = filled
        return filled

    def _tasks_of(self, top_level_names: Iterable[str]) -> frozenset[str]:
        """Return the tasks with these names, and the methods of the classes among them."""
        wanted = set(top_level_names)
        return frozenset(task for task in self._tasks if task.partition(".")[0] in wanted)

    def _imports(self, text: str) -> Iterator[_Import]:
        for match in _IMPORT.finditer(text):
            if script := match["script"]:
                yield _Import([script, f"{script}.py"], None)
                continue
            stem = "../" * (len(match["dots"]) - 1) + match["module"].replace(".", "/")
            paths = [f"{stem}/__init__.py", f"{stem}.py", f"{stem}.ipynb"]
            if "*" in match["names"]:
                yield _Import(paths, None)
            elif tasks := self._tasks_of(word[0] for word in re.finditer(r"\w+", match["names"])):
                # A package that was uploaded as loose files has lost its folder.
                may_be_loose = "/" not in stem and not match["dots"]
                yield _Import([*paths, "__init__.py"] if may_be_loose else paths, tasks)

    def _find(self, paths: list[str], importer: File) -> File | None:
        """Return the first of these files in the importer's folder, or in the nearest one around it."""
        folders = module_paths(importer, "")[0].split("/")[:-1]
        for depth in range(len(folders), -1, -1):
            for path in paths:
                there = self._files_at.get(posixpath.normpath("/".join([*folders[:depth], path])), [])
                if others := [file for file in there if file is not importer]:
                    return min(others, key=lambda file: precedence(file, importer))
        return None


def _untouched(source: Source, starters: list[Definition]) -> set[str]:
    """Return the names whose last definition is still the starter's, which may well return something."""
    from autograder.loading.reach import is_same_code

    nodes: dict[str, ast.stmt] = {}
    for statement in statements_of(source):
        if isinstance(statement.node, ast.stmt):
            nodes |= dict.fromkeys(statement.binds, statement.node)
        if isinstance(statement.node, ast.ClassDef):
            methods = (member for member in statement.node.body if isinstance(member, ast.FunctionDef))
            nodes |= {f"{statement.node.name}.{method.name}": method for method in methods}
    present = (starter for starter in starters if starter.name in nodes)
    return {starter.name for starter in present if is_same_code(nodes[starter.name], starter.starter)}
