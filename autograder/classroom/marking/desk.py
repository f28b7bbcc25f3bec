"""What all of the site's requests share: the class as it stands, and the way to show a page."""

import threading
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, cast

import flask
import jinja2

from autograder.classroom.marking.answers import Index
from autograder.classroom.marking.forms import FULL, points_text
from autograder.classroom.marking.queue import Claims
from autograder.classroom.marking.store import Store, open_store
from autograder.classroom.pages.render import environment
from autograder.classroom.stored import open_class, revision


class Desk:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.claims = Claims()
        self._reading = threading.Lock()
        self._revision = revision(folder)
        self._index = _read_class(folder)

    def index(self) -> Index:
        """Return the class, which is read again if a run has changed it."""
        with self._reading:
            if (latest := revision(self.folder)) != self._revision:
                self._index = _read_class(self.folder)
                self._revision = latest
            return self._index

    def files_are_behind(self, store: Store) -> bool:
        """Return whether anything was marked since the grades and pages were written."""
        return store.last_change() > self.index().stored.memory.marks_read


class Visit:
    """One request, from a marker whose link has been checked."""

    def __init__(self, desk: Desk, store: Store, marker: str) -> None:
        self.desk = desk
        self.store = store
        self.marker = marker
        self.index = desk.index()
        self.stored = self.index.stored

    def has_file(self, name: str) -> bool:
        return (self.desk.folder / name).exists()

    def page(self, template: str, **values: Any) -> bytes:
        values |= {"visit": self, "title": self.stored.key.title}
        return _environment().get_template(template).render(values).encode(errors="replace")


def current_visit() -> Visit:
    return cast(Visit, flask.g.visit)


def _read_class(folder: Path) -> Index:
    """Return the class. A question that never had an item gets the two that all of them need."""
    index = Index(open_class(folder))
    with open_store(folder) as store, store.transaction():
        store.follow_renames(index.stored.key.former_names)
        with_items = {edit.item.task for edit in store.edits()}
        for question in index.stored.key.questions:
            if question.name not in with_items:
                store.add_item(question.name, "Correct", FULL, author="")
                store.add_item(question.name, "No credit", 0, author="")
    return index


def _local_time(time: str) -> str:
    moment = datetime.fromisoformat(time).astimezone()
    return f"{moment.day} {moment:%b %H:%M}"


@cache
def _environment() -> jinja2.Environment:
    """The site's templates may use those of the pages."""
    pages = environment()
    own = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    site = pages.overlay(loader=jinja2.ChoiceLoader([own, cast(jinja2.BaseLoader, pages.loader)]))
    site.filters = {**pages.filters, "local_time": _local_time, "points": points_text}
    return site
