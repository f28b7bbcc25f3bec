"""One task of one student, as their own page and staff's page about them show it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup

from autograder.classroom.findings import worth
from autograder.classroom.grades import Grade, Override
from autograder.classroom.marking.marks import Mark
from autograder.classroom.pages.render import environment
from autograder.report.model import NO_ANSWER, Result, WrittenAnswer, earned
from autograder.report.text import task_feedback


class ShownTask(NamedTuple):
    name: str
    # None while a question waits for its mark.
    score: float | None
    maximum: float
    extra_credit: bool
    passed: bool
    checks: tuple[Result, ...]
    override: Override | None
    mark: Mark | None
    # None for code.
    answer: WrittenAnswer | None
    is_for_staff: bool

    @property
    def hidden_loss(self) -> float:
        return round(sum(max(check.max_score - check.score, 0) for check in self.checks if check.hidden), 6)

    @property
    def feedback(self) -> str:
        return explanation(self.checks, self.is_for_staff)

    @property
    def html(self) -> Markup:
        if self.answer:
            return _section(self)
        return _shared_section(self)  # type: ignore[arg-type]  # Only an answer cannot be hashed.


def shown_task(grade: Grade, name: str, checks: list[Result], is_for_staff: bool = False) -> ShownTask:
    """Return the task as one reader sees it. `checks` are those of its results that they may see."""
    results, override, mark = grade.by_task[name], grade.overrides.get(name), grade.marks.get(name)
    answer = grade.report.answers.get(name, NO_ANSWER) if results[0].is_manual else None
    is_by_hand = answer or (override and override.changes_score) or (mark and mark.has_score)
    if is_by_hand:
        score, maximum = grade.scores.get(name), worth(results)
        passed = score is not None and score >= maximum
    else:
        score, maximum = earned(checks), worth(checks)
        passed = all(check.passed for check in checks)
    extra_credit = results[0].extra_credit
    return ShownTask(
        name, score, maximum, extra_credit, passed, tuple(checks), override, mark, answer, is_for_staff
    )


def _section(task: ShownTask) -> Markup:
    return Markup(environment().get_template("task_section.html").render(task=task))


# Much of a class has the very same results on a task.
_shared_section = lru_cache(maxsize=512)(_section)


def explanation(checks: Sequence[Result], is_for_staff: bool = False) -> str:
    """Return the causes of lost points, including those of the checks for loop-free code."""
    text = task_feedback(checks, show_hidden=is_for_staff)
    for check in checks:
        cause = check.message.partition("\n")[0]
        if check.is_loop_free and not check.passed and cause not in text:
            text += f"\n[{check.check}] {cause}"
    return text
