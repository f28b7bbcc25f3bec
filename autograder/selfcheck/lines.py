"""Searches the kernel's code for the line at fault, which takes a process of its own."""

import atexit
from collections.abc import Collection, Mapping
from functools import cache

from autograder.grading.code import is_unexplained, planner_of
from autograder.judge.scoring import Scorer
from autograder.key.model import TaskKind
from autograder.report.model import Result
from autograder.sandbox.process import Process
from autograder.sandbox.sandboxes import Sandbox
from autograder.selfcheck.kernel_code import KernelCode
from autograder.selfcheck.saved import HandoutFolder


class _ReadySandbox(Sandbox):
    """Starts each host's successor once it is ready, so that the next search need not wait for imports."""

    def __init__(self) -> None:
        super().__init__(trust=True)
        # By its limit of memory.
        self._spare: dict[int, Process] = {}

    def close(self) -> None:
        self._close_spare()
        super().close()

    def start(self, megabytes: int, files: Mapping[str, bytes]) -> Process:
        host = super().start(megabytes, files)
        self._close_spare()
        self._spare[megabytes] = super()._launch(megabytes)
        return host

    def _launch(self, megabytes: int) -> Process:
        return self._spare.pop(megabytes, None) or super()._launch(megabytes)

    def _close_spare(self) -> None:
        while self._spare:
            self._spare.popitem()[1].close()


def with_lines(
    code: KernelCode,
    folder: HandoutFolder,
    scorer: Scorer,
    own_faults: Collection[str],
    results: Mapping[str, list[Result]],
) -> dict[str, list[Result]]:
    """Return the results by task, with the lines that a search finds. `scorer` is the one that gave them."""
    key = code.key
    checked = [task for task in key.tasks if task.name in results and task.kind is TaskKind.CALL]
    wrong = [task for task in checked if is_unexplained(task, results[task.name])]
    if not wrong or not key.find_lines:
        return dict(results)
    from autograder.grading.lines import LineSearch, public_runs
    from autograder.localize.locator import Graded, Load

    planner = planner_of(key, folder.with_cells(code.code_of(checked)))
    load = Load(planner.plain(), planner.program.graph, {})
    graded = [Graded(task, public_runs(task, scorer), load) for task in checked]
    search = LineSearch(_sandbox(key.host_modules), planner, graded, own_faults)
    return {**results, **search.with_lines(results, wrong)}


@cache
def _sandbox(modules: tuple[str, ...]) -> Sandbox:
    """Return the sandbox for hosts that import these modules, which lasts as long as the kernel."""
    sandbox = _ReadySandbox()
    sandbox.preload(modules)
    atexit.register(sandbox.close)
    return sandbox
