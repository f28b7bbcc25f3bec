"""A submission as statements, with the place that each came from, and as files for a scratch folder."""

import ast
import posixpath
import re
import sys
from collections.abc import Mapping
from functools import cached_property

from autograder.loading.graph import NameGraph
from autograder.loading.parsing import TokenBudget
from autograder.loading.statements import Page, Place, Statement, statements_of
from autograder.protocol import LOADED_AT_START
from autograder.submission import Source, Submission

# The names under which Jupyter keeps what cells gave.
_OUTPUT_NAME = re.compile(r"_{1,3}|_\d+|Out")


class Program:
    def __init__(self, submission: Submission) -> None:
        self.submission = submission
        # Every statement that has been read so far. A statement's number is its position here.
        self.numbered: list[Statement] = []
        self.numbers: dict[Statement, int] = {}
        self._budget = TokenBudget()
        self._pages: dict[str, Page] = {}
        self._read: dict[tuple[str, bool], list[Statement]] = {}
        # What the first so many of `numbered` import within a `try`.
        self._tried_imports: set[str] = set()
        self._searched_for_tries = 0
        self.statements = self.statements_in(submission.path)

    @cached_property
    def graph(self) -> NameGraph:
        """The graph of all the graded file's statements."""
        return NameGraph(self.statements)

    @cached_property
    def sources(self) -> dict[str, Source]:
        """The student's code by path. A notebook can also be imported, so it has a module's path too."""
        others = self.submission.modules
        notebooks = {path.removesuffix(".ipynb") + ".py": source for path, source in others.items()}
        return {**notebooks, **others, self.submission.path: self.submission.main}

    @cached_property
    def text(self) -> str:
        return "\n".join(cell.text for source in self.sources.values() for cell in source.cells)

    @cached_property
    def import_names(self) -> dict[str, str]:
        """The path of each other module, by its dotted name from the graded file's folder or one above."""
        found: dict[str, str] = {}
        folders = self.submission.path.split("/")[:-1]
        modules = [path for path in self.sources if path.endswith(".py") and path != self.submission.path]
        for depth in range(len(folders), -1, -1):
            prefix = "".join(f"{folder}/" for folder in folders[:depth])
            for path in modules:
                if path.startswith(prefix):
                    name = path.removeprefix(prefix).removesuffix(".py").removesuffix("/__init__")
                    found.setdefault(name.replace("/", "."), path)
        return found

    @cached_property
    def own_words(self) -> set[str]:
        """Every word that an import of one of the student's own modules could start with."""
        paths = (path for path in self.sources if path != self.submission.path)
        return {"", *(part.removesuffix(".py") for path in paths for part in path.split("/"))}

    @cached_property
    def outputs(self) -> dict[Statement, int]:
        """The expressions that end cells, each with its cell's count, if a notebook reads their values."""
        main = self.submission.main
        if not main.is_notebook:
            return {}
        names = (name for statement in self.statements for name in statement.names.reads)
        if not any(_OUTPUT_NAME.fullmatch(name) for name in names):
            return {}
        running = (cell.number for cell in main.cells if (cell.typed or cell.text).strip())
        counts = {number: count for count, number in enumerate(running, 1)}
        last = {statement.page.cell: statement for statement in self.statements}
        return {s: counts[cell] for cell, s in last.items() if _shows_its_value(s)}

    @property
    def clashes(self) -> list[str]:
        """The student's modules that have the name of one of Python's own, and lie where they hide it."""
        folder = self.submission.working_folder
        if posixpath.join(folder, "__init__.py") in self.sources:
            return []
        beside = (name for name, path in self.import_names.items() if posixpath.dirname(path) == folder)
        return sorted(name for name in beside if name in sys.stdlib_module_names - LOADED_AT_START)

    def statements_in(self, path: str, as_script: bool = False) -> list[Statement]:
        """Return the statements of one of `sources`. A file is parsed only when it is first needed."""
        if (path, as_script) not in self._read:
            statements = statements_of(self.sources[path], f"{len(self._read)}.", as_script, self._budget)
            self._read[path, as_script] = statements
            for statement in statements:
                self.numbers[statement] = len(self.numbered)
                self.numbered.append(statement)
                self._pages[statement.page.filename] = statement.page
        return self._read[path, as_script]

    def is_optional(self, path: str) -> bool:
        """Return whether code that has been read so far imports this file within a `try`."""
        stem = posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))
        for statement in self.numbered[self._searched_for_tries :]:
            self._tried_imports |= statement.tried_imports
        self._searched_for_tries = len(self.numbered)
        return stem in self._tried_imports

    def place(self, filename: str, line: int) -> Place | None:
        return self._pages[filename].place(line) if filename in self._pages else None

    def statement_at(self, filename: str, line: int) -> Statement | None:
        found = (s for s in self.numbered if s.page.filename == filename and s.first <= line <= s.last)
        # Of several on one line, an inert one is the least likely to have been running.
        return min(found, key=lambda statement: statement.is_inert, default=None)

    def scratch_files(self, given: Mapping[str, bytes]) -> dict[str, bytes]:
        """Return the student's files, and the assignment's `given` ones in the working folder."""
        folder = self.submission.working_folder
        files = {posixpath.join(folder, name): content for name, content in given.items()}
        folders = {parent for path in files for parent in _parents(path)}
        code = {path: _as_file(source) for path, source in self.sources.items()}
        for path, content in (*code.items(), *self.submission.data.items()):
            parents = _parents(path)
            is_free = path not in files and path not in folders and files.keys().isdisjoint(parents)
            if is_free:
                files[path] = content
                folders.update(parents)
        return files


def _shows_its_value(statement: Statement) -> bool:
    if not isinstance(statement.node, ast.Expr) or statement.is_magic:
        return False
    rest_of_line = statement.page.lines[statement.last - 1].encode()[statement.node.end_col_offset :]
    return not rest_of_line.lstrip().startswith(b";")


def _parents(path: str) -> list[str]:
    return [path[:position] for position, letter in enumerate(path) if letter == "/"]


def _as_file(source: Source) -> bytes:
    return "\n".join(cell.text for cell in source.cells).encode(errors="replace")
