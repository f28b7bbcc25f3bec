"""Has the grader search the kernel's code for the line at fault, which takes a process of its own."""

from collections.abc import Mapping, Sequence

from autograder.grading import grade
from autograder.grading.code import is_unexplained
from autograder.report.model import Result, by_task
from autograder.sandbox.sandboxes import Sandbox
from autograder.selfcheck.kernel_code import KernelCode
from autograder.selfcheck.saved import Folder


def with_lines(
    code: KernelCode, folder: Folder, sandbox: Sandbox, results: Mapping[str, list[Result]]
) -> dict[str, list[Result]]:
    """Return the results by task, with the grader's in their place where those add a line."""
    key = code.key
    wrong = [task for task in key.tasks if is_unexplained(task, results.get(task.name, ()))]
    if not wrong or not key.find_lines:
        return dict(results)
    submission = folder.with_cells(code.code_of(wrong))
    graded = by_task(grade(key, submission, sandbox, [task.name for task in wrong]).results)
    return {**results, **{name: found for name, found in graded.items() if _says_more(found, results[name])}}


def _says_more(graded: Sequence[Result], own: Sequence[Result]) -> bool:
    """Return whether the grader finds the same outcomes, and has further lines to quote."""
    pairs = list(zip(graded, own, strict=True))
    is_alike = all(new.outcome == old.outcome for new, old in pairs)
    return is_alike and any(
        new.line and new.message.count("\n") > old.message.count("\n") for new, old in pairs
    )
