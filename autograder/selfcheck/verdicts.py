"""The public results of one task, as both self-checks show them."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from autograder.key.model import Task
from autograder.report.model import Result, by_task
from autograder.report.text import points, printable, task_feedback

State = Literal["passed", "to fix", "to do"]
MARKS: dict[State, str] = {"passed": "✓", "to fix": "✗", "to do": "○"}
NOT_STARTED = "Not started yet."


class Verdict(NamedTuple):
    task: str
    state: State
    points: str
    feedback: str

    @property
    def heading(self) -> str:
        return f"{MARKS[self.state]} {self.task}  {self.points}"


def verdicts_of(results: Iterable[Result]) -> dict[str, Verdict]:
    return {
        task: Verdict(task, _state(found), points(found), _feedback(found))
        for task, found in by_task(results).items()
    }


def hidden_reminder(tasks: Iterable[Task]) -> str:
    worth = sum(task.hidden_points for task in tasks)
    return f"Hidden checks{f' worth {worth:g} more' if worth else ''} remain on Gradescope."


def _feedback(results: Sequence[Result]) -> str:
    said = task_feedback(results)
    # A failing case comes with its own prints.
    if not results[0].printed or any(result.example for result in results):
        return said
    from autograder.judge.examples import printed_text

    printed = printed_text(results[0].printed, "On the first public case, it printed:")
    return "\n".join(filter(None, [said, printable(printed)]))


def _state(results: Sequence[Result]) -> State:
    if all(result.passed for result in results):
        return "passed"
    return "to do" if all(result.outcome == "unattempted" for result in results) else "to fix"
