"""Searches the kernel's code for the line at fault, which takes a process of its own."""

from collections.abc import Collection, Mapping

from autograder.grading.code import is_unexplained, planner_of
from autograder.judge.scoring import Scorer
from autograder.key.model import TaskKind
from autograder.report.model import Result
from autograder.selfcheck.kernel_code import KernelCode
from autograder.selfcheck.sandboxes import sandbox_of_kernel
from autograder.selfcheck.saved import HandoutFolder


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
    search = LineSearch(sandbox_of_kernel(key.host_modules), planner, graded, own_faults)
    return {**results, **search.with_lines(results, wrong)}
