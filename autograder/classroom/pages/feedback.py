"""The page that goes to one student."""

from dataclasses import replace

from autograder.classroom.grades import TOTAL, Grade
from autograder.classroom.pages.render import render
from autograder.classroom.pages.tasks import shown_task
from autograder.report.model import Result, earned, possible


def feedback_page(grade: Grade, published: bool) -> bytes:
    """Until grades are published, nothing on it depends on a mark or a hidden check, as an override may."""
    report = grade.report
    shown = [result for result in report.results if _is_shown(result, published)]
    complete = published or (bool(shown) and len(shown) == len(report.results) and not report.pending)
    if not published:
        grade = replace(grade, marks={})
    if not complete:
        remarks = {task: override.remark for task, override in grade.overrides.items() if override.comment}
        grade = replace(grade, overrides=remarks)
    tasks = []
    for name, results in grade.by_task.items():
        checks = [result for result in results if _is_shown(result, published)]
        has_word_from_staff = name in grade.overrides or name in grade.marks
        if checks or (has_word_from_staff and any(result.visibility != "hidden" for result in results)):
            tasks.append(shown_task(grade, name, checks))
    checked = [result for result in shown if not result.is_manual]
    unmarked = possible(result for result in report.results if result.task in grade.pending)
    is_total = complete and grade.is_final
    return render(
        "feedback.html",
        title=report.title,
        grade=grade,
        tasks=tasks,
        # When nothing passed, a note is the likeliest cause.
        notes_lead=not any(result.passed for result in checked),
        overall=grade.overrides.get(TOTAL),
        is_total=is_total,
        score=grade.scores[TOTAL] if complete else earned(checked),
        maximum=report.max_score - (0 if is_total else unmarked) if complete else possible(checked),
        withholds=not published and (not shown or len(shown) < len(report.results)),
        withheld=report.max_score - possible(shown),
        unmarked=0 if is_total else unmarked,
        unlisted=published and possible(shown) < report.max_score,
    )


def _is_shown(result: Result, published: bool) -> bool:
    if result.visibility == "hidden":
        return False
    return published or (not result.hidden and result.visibility in (None, "visible"))
