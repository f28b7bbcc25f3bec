"""The page that goes to one student."""

from dataclasses import replace

from autograder.classroom.grades import TOTAL, Grade
from autograder.classroom.pages.render import render
from autograder.classroom.pages.tasks import shown_task
from autograder.report.model import Result, earned, possible


def feedback_page(grade: Grade, published: bool) -> bytes:
    """Return the page. Until it is published, nothing on it depends on a mark or a hidden check."""
    report = grade.report
    shown = [result for result in report.results if _is_shown(result, published)]
    shows_every_check = bool(shown) and len(shown) == len(report.results)
    complete = published or (shows_every_check and not report.pending)
    if grade.marks and not published:
        grade = replace(grade, marks={})
    has_visible_loss = any(
        r.task in grade.undecided and r.score < r.max_score for r in shown if not r.is_manual
    )
    awaits_staff = grade.awaits_staff and (complete or has_visible_loss)
    if grade.overrides and not complete:
        # An override's score may tell how the hidden checks went.
        remarks = {task: override.remark for task, override in grade.overrides.items() if override.comment}
        grade = replace(grade, overrides=remarks)
    tasks = []
    for name, results in grade.by_task.items():
        checks = [result for result in results if _is_shown(result, published)]
        has_word_from_staff = name in grade.overrides or name in grade.marks
        if checks or (has_word_from_staff and any(result.visibility != "hidden" for result in results)):
            tasks.append(shown_task(grade, name, checks))
    checked = [result for result in shown if not result.is_manual]
    is_total = complete and grade.is_final
    unmarked = 0 if is_total else possible(result for task in grade.pending for result in grade.by_task[task])
    withheld = report.max_score - possible(shown)
    return render(
        "feedback.html",
        title=report.title,
        grade=grade,
        tasks=tasks,
        # When nothing passed, a note is the likeliest cause.
        notes_lead=not any(result.passed for result in checked),
        overall=grade.overrides.get(TOTAL),
        is_total=is_total,
        awaits_staff=awaits_staff,
        score=grade.scores[TOTAL] if complete else earned(checked),
        maximum=report.max_score - unmarked if complete else possible(checked),
        withholds=not published and not shows_every_check,
        withheld=withheld,
        unmarked=unmarked,
        unlisted=published and withheld > 0,
    )


def _is_shown(result: Result, published: bool) -> bool:
    if result.visibility == "hidden":
        return False
    return published or (not result.hidden and result.visibility in (None, "visible"))
