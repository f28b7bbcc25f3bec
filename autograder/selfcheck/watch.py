"""Follows a notebook's cells, and steps in when one fails for a reason that its traceback does not give."""

import contextlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from autograder.errors import AutograderError
from autograder.grading import with_main_file
from autograder.key.model import Key, Task, TaskKind
from autograder.key.store import load_key
from autograder.loading.program import Program
from autograder.sandbox.targets import TargetCode
from autograder.selfcheck import KEY_FILE
from autograder.selfcheck.display import show
from autograder.selfcheck.history import CellHistory
from autograder.selfcheck.kernel_code import KernelCode, roots_of
from autograder.selfcheck.sandboxes import sandbox_of_kernel
from autograder.submission import Submission


class Watch:
    def __init__(self, shell: Any, folder: Path) -> None:
        self.history = CellHistory(shell)
        self._shell = shell
        self._folder = folder
        # The text of each cell that needs an unfinished task, and the names that it would have set.
        self._waiting: dict[str, set[str]] = {}
        shell.events.register("post_run_cell", self._after_cell)

    def _after_cell(self, result: Any) -> None:
        if not result or not result.info.store_history:
            return
        self._waiting.pop(result.info.raw_cell, None)
        error = result.error_in_exec
        if not isinstance(error, Exception):
            return
        key = load_key((self._folder / KEY_FILE).read_bytes())
        code = KernelCode(self._folder, key, self._shell.user_ns, self.history)
        number = self.history.runs[-1].cell.number
        cell = [statement for statement in code.program.statements if statement.page.cell == number]
        read = {name for statement in cell for name in statement.names.reads}
        reached = read.union(*(statement.names.reads for statement in code.graph.needed_for(read)))
        warnings = list(code.replaced_helpers(code.names_used_by(key.tasks)))
        if self._waits_for_a_task(error, key, code, reached):
            # Imports and definitions that have run are fit for use, whatever failed after them.
            usable = {each for each in code.graph.statements if each.is_import or each.defines}
            unset = {name for statement in cell if statement not in usable for name in statement.binds}
            self._waiting[result.info.raw_cell] = unset
            # The front end runs the cells that are queued only if this one counts as a success.
            result.error_in_exec = None
            warnings.append("This cell needs a task that is not finished. Run it again once that is done.")
        if warnings:
            show(self._shell.user_ns, [], warnings)

    def _waits_for_a_task(self, error: Exception, key: Key, code: KernelCode, reached: set[str]) -> bool:
        """Return whether an unfinished task explains the error, in a cell that uses the `reached` names."""
        if isinstance(error, NotImplementedError) or any(names & reached for names in self._waiting.values()):
            return True
        tasks = [task for task in key.tasks if task.kind is not TaskKind.FILE]
        if isinstance(error, NameError) and error.name in roots_of(tasks):
            return True
        # A starter returns something, and what then goes wrong may be anything.
        if key.student_files:
            return any(self._has_starter_left(path, key, tasks) for path in key.student_files)
        return any(code.targets.is_stub(task) for task in tasks if task.target.top_level.name in reached)

    def _has_starter_left(self, path: str, key: Key, tasks: Sequence[Task]) -> bool:
        file = self._folder / path
        text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
        program = Program(with_main_file(key, Submission.of_files({path: text}), path))
        return any(map(TargetCode(key, program, lambda: program.graph).is_stub, tasks))


@cache
def watch(shell: Any, folder: Path) -> Watch:
    """Return the shell's Watch, which the first call starts."""
    # Packages are then imported while the student reads on. Any problem is for the first check to report.
    with contextlib.suppress(AutograderError, OSError):
        if modules := load_key((folder / KEY_FILE).read_bytes()).host_modules:
            sandbox_of_kernel(modules)
    return Watch(shell, folder)
