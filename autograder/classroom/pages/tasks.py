"""One task of one student, as their own page and staff's page about them show it."""

from typing import NamedTuple

from autograder.classroom.findings import worth
from autograder.classroom.grades import Grade, Override
from autograder.classroom.marking.marks import Mark
from autograder.report.model import NO_ANSWER, Result, WrittenAnswer, earned
from autograder.report.text import task_feedback


class ShownTask(NamedTuple):
    name: str
    # None while a question waits for its mark.
    score: float | None
    maximum: float
    extra_credit: bool
    passed: bool
    checks: list[Result]
    feedback: str
    override: Override | None
    mark: Mark | None
    # None for code.
    answer: WrittenAnswer | None

    @property
    def hidden_loss(self) -> float:
        return round(sum(check.max_score - check.score for check in self.checks if check.hidden), 6)


def shown_task(grade: Grade, name: str, checks: list[Result], is_for_staff: bool = False) -> ShownTask:
    """`checks` are those of the task's results that the reader may see."""
    results, override, mark = grade.by_task[name], grade.overrides.get(name), grade.marks.get(name)
    is_question = results[0].is_manual
    is_by_hand = is_question or bool(override and override.changes_score) or bool(mark and mark.has_score)
    score = grade.scores.get(name) if is_by_hand else earned(checks)
    maximum = worth(results if is_by_hand else checks)
    passed = score is not None and score >= maximum if is_by_hand else all(check.passed for check in checks)
    if is_question:
        answer = grade.report.answers.get(name, NO_ANSWER)
        return ShownTask(name, score, maximum, False, passed, [], "", override, mark, answer)
    feedback = explanation(checks, is_for_staff)
    return ShownTask(
        name, score, maximum, results[0].extra_credit, passed, checks, feedback, override, mark, None
    )


def explanation(checks: list[Result], is_for_staff: bool = False) -> str:
    """Return the causes. A page lists each check's points, so those for loop-free code need theirs too."""
    text = task_feedback(checks, show_hidden=is_for_staff)
    for check in checks:
        cause = check.message.partition("\n")[0]
        if check.is_loop_free and not check.passed and cause not in text:
            text += f"\n[{check.check}] {cause}"
    return text
