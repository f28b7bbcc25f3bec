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
from autograder.protocol import LOADED_AT_START, SCRATCH_PATTERN
from autograder.submission import Source, Submission

# The names under which Jupyter keeps what cells gave, and what they held.
_OUTPUT_NAME = r"_{1,3}|_\d+|Out"
_INPUT_NAME = r"_i{1,3}|_ih|In"
_ASKS_FOR_FILE = ("inspect", "co_filename", "extract_stack", "extract_tb")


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
        if not self._reads_any(_OUTPUT_NAME):
            return {}
        last = {statement.page.cell: statement for statement in self.statements}
        return {s: self.cell_counts[s] for s in last.values() if _shows_its_value(s)}

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The text of each cell that runs, if a notebook reads it."""
        return tuple(self._running_cells.values()) if self._reads_any(_INPUT_NAME) else ()

    @cached_property
    def cell_counts(self) -> dict[Statement, int]:
        """For each of the graded file's statements, its cell's number among those that run."""
        counts = {number: count for count, number in enumerate(self._running_cells, 1)}
        return {statement: counts.get(statement.page.cell, 0) for statement in self.statements}

    @cached_property
    def named_files(self) -> tuple[str, ...]:
        """The modules that are one page each, if any code may ask a frame or a function for its file."""
        if not any(word in self.text for word in _ASKS_FOR_FILE):
            return ()
        modules = {path: source for path, source in self.sources.items() if not source.is_notebook}
        return tuple(path for path, source in modules.items() if len(source.cells) == 1)

    @cached_property
    def _running_cells(self) -> dict[int | None, str]:
        texts = {cell.number: cell.typed or cell.text for cell in self.submission.main.cells}
        return {number: text.rstrip("\n") for number, text in texts.items() if text.strip()}

    def _reads_any(self, pattern: str) -> bool:
        if not self.submission.main.is_notebook:
            return False
        return any(map(re.compile(pattern).fullmatch, self._names_read))

    @cached_property
    def _names_read(self) -> set[str]:
        return {name for statement in self.statements for name in statement.names.reads}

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
        page = self._page_named(filename)
        return page.place(line) if page else None

    def statement_at(self, filename: str, line: int) -> Statement | None:
        page = self._page_named(filename)
        on_page = (s for s in self.numbered if page and s.page.filename == page.filename)
        found = (s for s in on_page if s.first <= line <= s.last)
        # Of several on one line, an inert one is the least likely to have been running.
        return min(found, key=lambda statement: statement.is_inert, default=None)

    def _page_named(self, filename: str) -> Page | None:
        """Return the page of a code object's file name, which for `named_files` is a path in the host."""
        if filename in self._pages:
            return self._pages[filename]
        in_scratch = re.fullmatch(f"{SCRATCH_PATTERN}(.+)", filename.replace("\\", "/"))
        path = in_scratch[1] if in_scratch else ""
        statements = self._read.get((path, False)) or self._read.get((path, True))
        return statements[0].page if statements and path in self.named_files else None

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
