"""The code behind a kernel's names, and a runner for the functions that it now has."""

import ast
import linecache
import os
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from autograder.key.model import Key, Task, TaskKind
from autograder.loading.graph import NameGraph
from autograder.loading.parsing import Broken
from autograder.loading.program import Program
from autograder.loading.relevance import Relevance
from autograder.loading.statements import Place, Statement, statements_of
from autograder.sandbox.answers import Failure
from autograder.sandbox.local import LocalRunner
from autograder.sandbox.targets import TargetCode
from autograder.selfcheck.history import CELLS_RUN, CellHistory
from autograder.submission import Cell, Source, Submission
from autograder.values.references import Target


class KernelCode:
    def __init__(
        self, folder: Path, key: Key, namespace: Mapping[str, Any], history: CellHistory | None
    ) -> None:
        """Without a `history`, the namespace is a script's."""
        self.key = key
        self.namespace = namespace
        main = history.source() if history else _source(Path(namespace.get("__file__", "")))
        modules = {path.name: _source(path) for path in (*folder.glob("*.py"), *Path().glob("*.py"))}
        self.program = Program(Submission(main, path=CELLS_RUN, modules=modules))
        stops = {run.cell.number: run.stopped_at for run in history.runs} if history else {}
        tried = self.program.statements
        # Only the statements that took effect.
        self.graph = NameGraph([each for each in tried if _has_run(each, stops.get(each.page.cell))])
        self.targets = TargetCode(key, self.program, lambda: self.graph)

    def names_used_by(self, tasks: Collection[Task]) -> list[str]:
        roots = roots_of(tasks)
        read = (name for statement in self.graph.in_force(roots) for name in statement.names.reads)
        return sorted({*roots, *read})

    def code_of(self, tasks: Collection[Task]) -> Source:
        """Return only the statements that these tasks now rest on, each on its own lines of its cell."""
        needed = self.graph.in_force(roots_of(tasks))
        lines: dict[int | None, list[str]] = {}
        for statement in (each for each in self.graph.statements if each in needed):
            page, span = statement.page, slice(statement.first - 1, statement.last)
            lines.setdefault(page.cell, [""] * len(page.lines))[span] = page.lines[span]
        cells = tuple(Cell("\n".join(kept), number) for number, kept in lines.items())
        return Source(CELLS_RUN, cells, is_notebook=True)

    def failed_definitions(self, names: Collection[str]) -> Iterator[str]:
        """Yield a warning for each function whose latest version failed to run, and left an older one."""
        for name in names:
            tried = [binder for binder in self.program.graph.binders.get(name, ()) if binder.defines]
            if tried and name in self.graph.binders and tried[-1] not in self.graph.binders[name]:
                yield (
                    f"Warning: the last run of the cell with {name} failed, so an older {name} was checked. "
                    f"Mend that cell, and run it again.\n{tried[-1].place}"
                )

    def replaced_helpers(self, names: Collection[str]) -> Iterator[str]:
        """Yield a warning for each of the student's own names that something else has taken over."""
        for name in names:
            binders = self.graph.binders.get(name, [])
            own = [binder for binder in binders[:-1] if binder not in self._handout]
            if not own or name not in self.namespace or binders[-1].is_import:
                continue
            is_lessons = binders[-1] in self._handout
            is_result = any(binder.defines for binder in own) and not callable(self.namespace[name])
            if is_lessons or is_result:
                culprit = "the lesson's own" if is_lessons else "a variable called"
                yield (
                    f"Warning: {culprit} `{name}` has replaced your `{name}`. "
                    f"Rename one of them, and run the cell that defines yours again.\n{binders[-1].place}"
                )

    @cached_property
    def _handout(self) -> frozenset[Statement]:
        return Relevance(self.program, (), self.key.handout_code).handout


class KernelRunner(LocalRunner):
    def __init__(self, code: KernelCode) -> None:
        super().__init__(code.namespace, code.key)
        self._code = code.targets

    def is_stub(self, task: Task) -> bool:
        return self._code.is_stub(task)

    def place(self, filename: str, line: int) -> Place:
        place = super().place(filename, line)
        if os.path.isfile(filename):
            return place
        # The cell's number is not known, but its function says more.
        cell = Source(CELLS_RUN, (Cell("".join(linecache.getlines(filename))),), is_notebook=True)
        around = (statement for statement in statements_of(cell) if statement.first <= line <= statement.last)
        function = next((statement.defines for statement in around if statement.defines), None)
        where = f"the cell with {function}" if function else CELLS_RUN
        return place._replace(where=f"{where}, line {line}")

    def obstacle(self, task: Task) -> Failure | None:
        name = task.target.top_level.name
        if task.kind is TaskKind.CALL and name in self.namespace and not callable(self.namespace[name]):
            kind = type(self.namespace[name]).__name__
            advice = "Give that variable another name, and run the cell that defines the task again."
            return Failure("missing", None, f"{name} now holds a {kind}. {advice}")
        return super().obstacle(task) or self._code.ban_failure(task)

    def absence(self, target: Target) -> Failure:
        return Failure("missing", None, f"{target.name} is not defined yet. Run the cell that defines it.")


def roots_of(tasks: Collection[Task]) -> list[str]:
    """Return the top-level names that the tasks' checks ask for."""
    targets = (target for task in tasks for target in (task.target, *task.uses))
    return list(dict.fromkeys(target.top_level.name for target in targets))


def _has_run(statement: Statement, stopped_at: int | None) -> bool:
    if isinstance(statement.node, Broken):
        return False
    if stopped_at is None or statement.last < stopped_at:
        return True
    # A block that failed part of the way has bound some of its names.
    is_block = isinstance(statement.node, ast.For | ast.While | ast.If | ast.With | ast.Try)
    return is_block and statement.first <= stopped_at


def _source(path: Path) -> Source:
    linecache.checkcache(str(path))
    return Source(path.name, (Cell("".join(linecache.getlines(str(path)))),))
