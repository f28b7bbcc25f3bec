"""Has the grader search the kernel's code for the line at fault, which takes a process of its own."""

from collections.abc import Mapping, Sequence

from autograder.grading import grade
from autograder.key.model import TaskKind
from autograder.report.model import Result, by_task
from autograder.sandbox.sandboxes import Sandbox
from autograder.selfcheck.kernel_code import KernelCode
from autograder.selfcheck.saved import Folder


def with_lines(
    code: KernelCode, folder: Folder, sandbox: Sandbox, results: Mapping[str, list[Result]]
) -> dict[str, list[Result]]:
    """Return the results by task, with the grader's in their place where those add a line."""
    key = code.key
    calls = (task for task in key.tasks if task.kind is TaskKind.CALL and task.name in results)
    wrong = [task for task in calls if any(map(_may_get_a_line, results[task.name]))]
    if not wrong or not key.find_lines:
        return dict(results)
    submission = folder.with_cells(code.code_of(wrong))
    graded = by_task(grade(key, submission, sandbox, [task.name for task in wrong]).results)
    located = {
        name: found
        for name, found in graded.items()
        if any(result.line for result in found) and _outcomes(found) == _outcomes(results[name])
    }
    return {**results, **located}


def _may_get_a_line(result: Result) -> bool:
    return result.outcome in ("wrong", "error") and not result.named and not result.is_loop_free


def _outcomes(results: Sequence[Result]) -> list[str]:
    return [result.outcome for result in results]
