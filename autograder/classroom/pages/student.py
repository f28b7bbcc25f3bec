"""Staff's page about one student: their work beside its scores and causes, hidden ones too."""

from typing import Any

from markupsafe import Markup

from autograder.classroom.grades import Grade
from autograder.classroom.pages.render import render
from autograder.classroom.pages.tasks import shown_task

# Stands for the work, which may be megabytes, while the rest is rendered. No printable text has it.
_PLACEHOLDER = b"\0"


def student_page(grade: Grade, work: bytes) -> bytes:
    """Return the page. `work` is their files as HTML, from `submission_page`."""
    page = render("student.html", title=grade.report.title, **student_values(grade, _PLACEHOLDER))
    return page.replace(_PLACEHOLDER, work, 1)


def student_values(grade: Grade, work: bytes) -> dict[str, Any]:
    """Return what the page's parts need, which the marking site shows too."""
    tasks = [shown_task(grade, name, results, is_for_staff=True) for name, results in grade.by_task.items()]
    return {"grade": grade, "tasks": tasks, "work": Markup(work.decode(errors="replace"))}
