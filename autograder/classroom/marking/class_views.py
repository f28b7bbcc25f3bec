"""The pages about the whole class and about one student, and publishing."""

import flask
from flask import request
from werkzeug.wrappers import Response

from autograder.classroom import file_names as files
from autograder.classroom.findings import Findings, ScoreRow, worth
from autograder.classroom.grades import Grade
from autograder.classroom.marking import forms
from autograder.classroom.marking.answers import answer_in, handle_of
from autograder.classroom.marking.desk import Visit, current_visit
from autograder.classroom.marking.queue import Queue
from autograder.classroom.marking.store import ConflictError, Seen
from autograder.classroom.pages.feedback import feedback_page
from autograder.classroom.pages.student import student_values
from autograder.classroom.publish import rewrite
from autograder.classroom.records import Student
from autograder.errors import AutograderError
from autograder.grading import ungradable
from autograder.submission import Ungradable

_DONE = ("", 204)
_SIMILARITY_TABLE, _SIMILARITY_PAGE = files.SIMILARITY
_DOWNLOADS = (files.GRADES, files.GRADEBOOK, files.FEEDBACK_ZIP, files.PROBLEMS, _SIMILARITY_TABLE)

views = flask.Blueprint("class", __name__)


@views.get("/")
def overview() -> bytes:
    visit = current_visit()
    queues = [Queue(task, visit.store.marks(task.name)) for task in visit.index.tasks.values()]
    return visit.page(
        "overview.html",
        questions=[queue for queue in queues if queue.task.is_question],
        code=[queue for queue in queues if queue.piles and not queue.task.is_question],
        downloads=_downloads(visit),
    )


@views.get("/students")
def every_student() -> bytes:
    visit = current_visit()
    marks = visit.store.by_student()
    findings = Findings(ungradable(visit.stored.key, Ungradable()))
    for id, student in visit.stored.students.items():
        if grade := visit.stored.grade(student, marks.get(id, {})):
            findings.add(grade, student)
        else:
            findings.rows.append(ScoreRow(student, {}))
    return visit.page("students.html", findings=findings, handle_of=handle_of)


@views.get("/student")
def one_student() -> bytes:
    visit = current_visit()
    student = _student(visit)
    submission = visit.index.submissions[handle_of(student)]
    histories = {task: visit.store.history(task, student.person.id) for task in visit.index.tasks}
    grade = _grade(visit, student)
    record = visit.stored.record(student.person.id)
    return visit.page(
        "one_student.html",
        **student_values(grade, visit.stored.page(student.person.id)),
        student=student,
        handle=handle_of(student),
        partners=[member for member in submission.students if member != student],
        histories=histories,
        versions=lambda task: [_version(visit, task, member) for member in submission.students],
        digest=lambda task: record and answer_in(record, submission, grade.by_task[task]).digest,
    )


@views.post("/regrade")
def regrade() -> tuple[str, int]:
    visit, form = current_visit(), request.form
    student = _student(visit)
    submission = visit.index.submissions[handle_of(student)]
    record = visit.stored.record(student.person.id)
    task = form["task"]
    results = [result for result in record.report.results if result.task == task] if record else []
    if not record or not results:
        flask.abort(404, "They have no such task.")
    answer, versions = answer_in(record, submission, results), form.getlist("version", type=int)
    if answer.digest != form["digest"] or len(versions) != len(submission.students):
        raise ConflictError("Their work changed a moment ago. Load the page again.")
    score = forms.read_score(form["score"], worth(results))
    comment = forms.read_text(form["comment"], "A comment", forms.MAX_COMMENT)
    own_items = {id for id, item in visit.store.items().items() if item.task == task}
    items = [id for id in form.getlist("item", type=int) if id in own_items]
    ids = (member.person.id for member in submission.students)
    seen = {
        id: Seen(answer.digest, version, answer.computed) for id, version in zip(ids, versions, strict=True)
    }
    visit.store.save(task, seen, visit.marker, items, score, comment)
    return _DONE


@views.post("/files")
def write_files() -> tuple[str, int]:
    publish = {"publish": True, "withdraw": False}.get(request.form.get("action", ""))
    rewrite(current_visit().desk.folder, publish)
    return _DONE


@views.post("/markers")
def add_marker() -> str:
    """Return the new marker's secret. Nobody is shown that of a marker who is already there."""
    store, name = current_visit().store, forms.read_name(request.form["name"])
    with store.transaction():
        if name in store.markers():
            raise AutograderError(f"{name} has a link already. `autograder mark` prints it when it starts.")
        store.add_marker(name)
    return store.markers()[name]


@views.get(f"/<any('{files.REPORT}', '{_SIMILARITY_PAGE}'):name>")
def written_page(name: str) -> bytes:
    return _read(current_visit(), name)


@views.get("/download/<name>")
def download(name: str) -> Response:
    visit = current_visit()
    if name not in _downloads(visit):
        flask.abort(404, "There is no such file.")
    if visit.desk.files_are_behind(visit.store):
        raise ConflictError("There are newer marks than this file holds. Update the files first.")
    return flask.send_file(visit.desk.folder / name, as_attachment=True)


@views.get(f"/students/<folder>/<any('{files.FEEDBACK}', '{files.SUBMISSION}'):name>")
def linked_page(folder: str, name: str) -> Response:
    """The report and the similarity page link here."""
    students = (student for student in current_visit().stored.students.values() if student.folder == folder)
    student = next(students, None) or flask.abort(404, "There is no such student.")
    page = "feedback" if name == files.FEEDBACK else "student"
    return flask.redirect(f"../../{page}?who={handle_of(student)}")


@views.get("/feedback")
def feedback() -> bytes:
    """The student's own page, as it is or will be once published."""
    visit = current_visit()
    return feedback_page(_grade(visit, _student(visit)), published=True)


def _student(visit: Visit) -> Student:
    return visit.index.students.get(request.args["who"]) or flask.abort(404, "There is no such student.")


def _grade(visit: Visit, student: Student) -> Grade:
    grade = visit.stored.grade(student, visit.store.by_student().get(student.person.id, {}))
    return grade or flask.abort(404, "This student has no grade now. The class's problems.csv says why.")


def _version(visit: Visit, task: str, student: Student) -> int:
    history = visit.store.history(task, student.person.id)
    return history[0].version if history else 0


def _downloads(visit: Visit) -> list[str]:
    return list(filter(visit.has_file, _DOWNLOADS))


def _read(visit: Visit, name: str) -> bytes:
    try:
        return (visit.desk.folder / name).read_bytes()
    except FileNotFoundError:
        flask.abort(404, f"There is no {name} now. A grading run writes it when it ends.")
