"""A submission as statements, with the place that each came from, and as files for a scratch folder."""

import posixpath
import sys
from collections.abc import Mapping
from functools import cached_property

from autograder.loading.graph import NameGraph
from autograder.loading.parsing import TokenBudget
from autograder.loading.statements import Page, Place, Statement, statements_of
from autograder.protocol import LOADED_AT_START
from autograder.submission import Source, Submission


class Program:
    def __init__(self, submission: Submission) -> None:
        self.submission = submission
        # Every statement that has been read so far. A statement's number is its position here.
        self.numbered: list[Statement] = []
        self.numbers: dict[Statement, int] = {}
        self._budget = TokenBudget()
        self._pages: dict[str, Page] = {}
        self._read: dict[tuple[str, bool], list[Statement]] = {}
        self.statements = self.statements_in(submission.path)

    @cached_property
    def graph(self) -> NameGraph:
        """Of the whole graded file."""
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
        return any(stem in statement.tried_imports for statement in self.numbered)

    def place(self, filename: str, line: int) -> Place | None:
        return self._pages[filename].place(line) if filename in self._pages else None

    def statement_at(self, filename: str, line: int) -> Statement | None:
        found = (s for s in self.numbered if s.page.filename == filename and s.first <= line <= s.last)
        return next(found, None)

    def scratch_files(self, given: Mapping[str, bytes]) -> dict[str, bytes]:
        """Return the student's files, and the assignment's `given` ones in the working folder."""
        folder = self.submission.working_folder
        files = {posixpath.join(folder, name): content for name, content in given.items()}
        folders = {parent for path in files for parent in _parents(path)}
        # Most submissions are one file that never looks for itself, and writing it takes time.
        names_itself = "__file__" in self.text or self.submission.path in self.text
        needs_code = len(self.sources) > 1 or names_itself or "/" in self.submission.path
        code = {path: _as_file(source) for path, source in self.sources.items() if needs_code}
        for path, content in (*code.items(), *self.submission.data.items()):
            parents = _parents(path)
            is_free = path not in files and path not in folders and files.keys().isdisjoint(parents)
            if is_free:
                files[path] = content
                folders.update(parents)
        return files


def _parents(path: str) -> list[str]:
    return [path[:position] for position, letter in enumerate(path) if letter == "/"]


def _as_file(source: Source) -> bytes:
    return "\n".join(cell.text for cell in source.cells).encode(errors="replace")
