"""The page that goes to one student."""

from typing import NamedTuple

from autograder.classroom.grades import TOTAL, Grade, Override
from autograder.classroom.pages.render import render
from autograder.report.model import Result, earned, possible
from autograder.report.text import task_feedback


class _Task(NamedTuple):
    name: str
    score: float
    maximum: float
    extra_credit: bool
    passed: bool
    checks: list[Result]
    feedback: str
    override: Override | None

    @property
    def causes(self) -> tuple[str, ...]:
        """The lines of the feedback that stand out."""
        return tuple(filter(None, (check.message.partition("\n")[0] for check in self.checks)))


def feedback_page(grade: Grade, published: bool) -> bytes:
    """Until grades are published, nothing on it depends on a hidden check, as a score from staff may."""
    report = grade.report
    shown = [result for result in report.results if _is_shown(result, published)]
    complete = grade.is_final and (published or (bool(shown) and len(shown) == len(report.results)))
    overrides = {task: it if complete else it.remark for task, it in grade.overrides.items()}
    overrides = {task: it for task, it in overrides.items() if it.comment or it.changes_score}
    tasks = []
    for name, results in grade.by_task.items():
        checks = [result for result in results if _is_shown(result, published)]
        override = overrides.get(name)
        if not checks and (not override or all(result.visibility == "hidden" for result in results)):
            continue
        by_hand = override is not None and override.changes_score and name in grade.scores
        score = grade.scores[name] if by_hand else earned(checks)
        maximum = sum(result.max_score for result in (results if by_hand else checks))
        right = all(result.passed for result in checks)
        passed = score >= round(maximum, 6) if by_hand else right
        feedback = "" if right else task_feedback(checks)
        tasks.append(_Task(name, score, maximum, results[0].extra_credit, passed, checks, feedback, override))
    maximum = report.max_score if complete else possible(shown)
    return render(
        "feedback.html",
        title=report.title,
        person=grade.person,
        report=report,
        tasks=tasks,
        notes=(*report.notes, grade.late.notice) if grade.late and grade.late.notice else report.notes,
        overall=overrides.get(TOTAL),
        complete=complete,
        score=grade.scores[TOTAL] if complete else earned(shown),
        maximum=maximum,
        remaining=report.max_score - maximum,
        unlisted=published and possible(shown) < report.max_score,
    )


def _is_shown(result: Result, published: bool) -> bool:
    if result.visibility == "hidden":
        return False
    return published or (not result.hidden and result.visibility in (None, "visible"))
