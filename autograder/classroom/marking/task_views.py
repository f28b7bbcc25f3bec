"""Marking one task, an answer at a time. The page's script swaps in the parts that these return."""

import json
import secrets
from collections import Counter
from functools import partial
from typing import Any

import flask
from flask import request

from autograder.classroom.findings import unsigned
from autograder.classroom.marking import forms
from autograder.classroom.marking.answers import Answer, Task
from autograder.classroom.marking.desk import Visit, current_visit
from autograder.classroom.marking.queue import Pile, Queue
from autograder.classroom.marking.store import ConflictError, Seen
from autograder.classroom.pages.tasks import explanation
from autograder.classroom.records import Record
from autograder.errors import AutograderError
from autograder.report.model import NO_ANSWER

# How many other versions of code with the same output are offered for reading.
_VERSIONS_SHOWN = 5

views = flask.Blueprint("task", __name__)


@views.get("/task")
def whole_page() -> bytes:
    visit = current_visit()
    values = _chosen(visit, secrets.token_hex(8))
    questions = {question.name: question for question in visit.stored.key.questions}
    return visit.page("task.html", question=questions.get(request.args["task"]), **values)


@views.get("/answer")
def answer_parts() -> bytes:
    visit = current_visit()
    return visit.page("answer_parts.html", **_chosen(visit, request.args["tab"]))


@views.get("/pdf")
def pdf() -> flask.Response:
    visit = current_visit()
    answer = _task(visit).answers.get(request.args["at"]) or flask.abort(404, "There is no such answer.")
    pdfs = dict(enumerate(_pdfs(visit, answer)))
    content = pdfs.get(request.args.get("number", 0, int)) or flask.abort(404, "There is no such PDF.")
    # Only the page's script shows it, so that the PDF never learns an address with the marker's secret.
    return flask.Response(content, mimetype="application/octet-stream")


@views.post("/mark")
def save_mark() -> bytes:
    visit, form = current_visit(), request.form
    task = _task(visit)
    score = forms.read_score(form.get("score", ""), task.maximum)
    comment = forms.read_text(form.get("comment", ""), "A comment", forms.MAX_COMMENT)
    seen = _read_seen(task, form["seen"])
    with visit.store.transaction():
        in_use = {id for id, item in visit.store.items().items() if item.task == task.name}
        items = form.getlist("item", type=int)
        if not in_use.issuperset(items):
            raise ConflictError("Someone has just removed that item. Yours was not saved.")
        if "label" in form:
            label = forms.read_text(form["label"], "An item", forms.MAX_LABEL, is_required=True)
            points = forms.read_points(form["points"], task.maximum)
            items.append(visit.store.add_item(task.name, label, points, visit.marker))
        visit.store.save(task.name, seen, visit.marker, items, score, comment)
    return visit.page("mark_parts.html", **_chosen(visit, request.args["tab"]))


@views.get("/items")
def item_editor() -> bytes:
    visit = current_visit()
    task = _task(visit)
    edits = [edit for edit in visit.store.edits() if edit.item.task == task.name]
    latest = {edit.item.id: edit for edit in edits}
    uses = Counter(item.id for mark in visit.store.marks(task.name).values() for item in mark.items)
    changes = [edit for edit in reversed(edits) if edit.author]
    return visit.page("item_editor.html", latest=latest.values(), uses=uses, changes=changes)


@views.post("/items")
def save_items() -> bytes:
    visit, form = current_visit(), request.form
    task = _task(visit)
    with visit.store.transaction():
        # A row is named by the version that the marker saw, so one that they left alone is no edit.
        for edit in visit.store.edits():
            row = edit.item.version
            if edit.item.task != task.name or f"label-{row}" not in form:
                continue
            label = forms.read_text(form[f"label-{row}"], "An item", forms.MAX_LABEL, is_required=True)
            item = edit.item._replace(label=label)
            if (typed := form[f"points-{row}"]) != forms.points_text(item.points):
                item = item._replace(points=forms.read_points(typed, task.maximum))
            removed = f"removed-{row}" in form
            if (item, removed) != (edit.item, edit.removed):
                visit.store.edit_item(item, visit.marker, removed)
    return visit.page("mark_parts.html", **_chosen(visit, request.args["tab"]))


@views.get("/answers")
def every_answer() -> bytes:
    visit = current_visit()
    task = _task(visit)
    return visit.page("answers.html", task=task, queue=Queue(task, visit.store.marks(task.name)))


def _task(visit: Visit) -> Task:
    return visit.index.tasks.get(request.args["task"]) or flask.abort(404, "There is no such task.")


def _read_seen(task: Task, text: str) -> dict[str, Seen]:
    """Return, by student, what the page says that it showed."""
    seen = {}
    try:
        for handle, digest, versions in json.loads(text):
            answer = task.answers.get(handle)
            if answer is None or answer.digest != digest or len(versions) != len(answer.students):
                raise ConflictError("This answer changed a moment ago. Yours was not saved.")
            for student, version in zip(answer.students, versions, strict=True):
                seen[student.person.id] = Seen(digest, int(version), answer.computed)
    except (ValueError, TypeError):
        raise AutograderError("The page sent something unreadable. Load it again.") from None
    return seen


def _chosen(visit: Visit, tab: str) -> dict[str, Any]:
    """Choose the answer that the request asks for, claim it, and return what the templates show of it."""
    task = _task(visit)
    queue, claims = Queue(task, visit.store.marks(task.name)), visit.desk.claims
    handle = request.args.get("at", "")
    with claims.lock:
        others = claims.of_others(tab, task.name)
        position = None if "next" in request.args else queue.position_of(handle)
        if position is not None:
            pile, answer = queue.piles[position], task.answers[handle]
        elif free := _free_piles(queue.unmarked_after(handle), others, visit.marker):
            pile, answer = free[0], free[0].first
        else:
            claims.release(tab)
            state = {"task": task.name, "tab": tab, "at": "", "previous": _handle_at(queue, -1)}
            return {"task": task, "queue": queue, "answer": None, "state": state}
        claims.claim(tab, visit.marker, task.name, answer.likeness)
    holder = others.get(answer.likeness)
    return {**_shown(visit, queue, pile, answer, tab), "holder": None if holder == visit.marker else holder}


def _free_piles(piles: list[Pile], others: dict[Any, str], marker: str) -> list[Pile]:
    """Return the piles that no tab has open, or else those in this marker's tabs, which may be closed."""
    unclaimed = [pile for pile in piles if pile.first.likeness not in others]
    return unclaimed or [pile for pile in piles if others[pile.first.likeness] == marker]


def _shown(visit: Visit, queue: Queue, pile: Pile, answer: Answer, tab: str) -> dict[str, Any]:
    task, position = queue.task, queue.position_of(answer.handle) or 0
    report = _record(visit, answer).report
    others = [other for other in pile.answers if other is not answer]
    state = {
        "task": task.name,
        "tab": tab,
        "at": answer.handle,
        "previous": _handle_at(queue, position - 1),
        "following": _handle_at(queue, position + 1),
        # This answer first, for a marker who wants it alone.
        "seen": [_seen(queue, each) for each in (answer, *others)],
        "items": [item.id for item in pile.mark.items] if pile.mark else [],
    }
    shows_names = "names" in request.args
    results = [result for result in report.results if result.task == task.name]
    feedback = "" if task.is_question else explanation(results, is_for_staff=True)
    code = report.code.get(task.name, "")
    sampled = () if task.is_question else others[:_VERSIONS_SHOWN]
    versions = dict.fromkeys(_record(visit, other).report.code.get(task.name, "") for other in sampled)
    twins = (other for other in queue.piles if other.first.likeness == answer.likeness and other is not pile)
    return {
        "task": task,
        "queue": queue,
        "pile": pile,
        "answer": answer,
        "position": position,
        "state": state,
        "shows_names": shows_names,
        "written": report.answers.get(task.name, NO_ANSWER),
        "pdfs": partial(_pdfs, visit, answer),
        "results": results,
        "feedback": feedback if shows_names else unsigned(feedback, report),
        "code": code,
        "versions": [version for version in versions if version != code],
        "items": [item for item in visit.store.items().values() if item.task == task.name],
        "history": visit.store.history(task.name, answer.students[0].person.id),
        "twin": next((twin for twin in twins if twin.is_marked), None),
    }


def _seen(queue: Queue, answer: Answer) -> tuple[str, str, list[int]]:
    marks = (queue.marks.get(student.person.id) for student in answer.students)
    return answer.handle, answer.digest, [mark.version if mark else 0 for mark in marks]


def _handle_at(queue: Queue, position: int) -> str:
    return queue.piles[position % len(queue.piles)].first.handle if queue.piles else ""


def _record(visit: Visit, answer: Answer) -> Record:
    record = visit.stored.record(answer.students[0].person.id)
    return record or flask.abort(404, "This student has just been dropped.")


def _pdfs(visit: Visit, answer: Answer) -> list[bytes]:
    return visit.stored.pdfs(_record(visit, answer).work)
