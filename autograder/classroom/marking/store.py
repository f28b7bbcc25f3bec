"""The marks of a class, in SQLite. No mark or item is overwritten, so each has its whole history."""

import contextlib
import json
import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timezone
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from autograder.classroom.marking.marks import Item, Mark
from autograder.errors import AutograderError

FILE_NAME = "marks.sqlite"
FORMAT_VERSION = 1
_WAIT_SECONDS = 30

_TABLES = (
    "CREATE TABLE markers (name TEXT PRIMARY KEY, secret TEXT NOT NULL UNIQUE)",
    """CREATE TABLE items (
        version INTEGER PRIMARY KEY, id INTEGER NOT NULL, task TEXT NOT NULL, label TEXT NOT NULL,
        points REAL, removed INTEGER NOT NULL, author TEXT NOT NULL, time TEXT NOT NULL
    )""",
    # A student's id is JSON text, since one taken from a file's name need not be valid UTF-8.
    """CREATE TABLE marks (
        version INTEGER PRIMARY KEY, task TEXT NOT NULL, student TEXT NOT NULL, digest TEXT NOT NULL,
        items TEXT NOT NULL, points REAL, comment TEXT NOT NULL, author TEXT NOT NULL, time TEXT NOT NULL,
        computed REAL
    )""",
    "CREATE INDEX marks_by_answer ON marks (task, student, version)",
)


class ConflictError(AutograderError):
    """Someone else saved first, and the marker has not seen what they saved."""


class Seen(NamedTuple):
    """What a marker had on screen for one student."""

    digest: str
    # Of their mark, or 0 if they had none.
    version: int
    # The grader's score. None for a written answer.
    computed: float | None = None


class Edit(NamedTuple):
    """One version of an item."""

    item: Item
    removed: bool
    author: str
    time: str


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._database = connection

    def markers(self) -> dict[str, str]:
        """Return each marker's secret, by name."""
        return dict(self._database.execute("SELECT name, secret FROM markers ORDER BY rowid"))

    def add_marker(self, name: str) -> None:
        """A marker who is already there keeps their secret."""
        self._database.execute("INSERT OR IGNORE INTO markers VALUES (?, ?)", (name, secrets.token_hex(16)))

    def remove_marker(self, name: str) -> None:
        self._database.execute("DELETE FROM markers WHERE name = ?", (name,))

    def edits(self) -> list[Edit]:
        """Return every version of every item, oldest first."""
        rows = self._database.execute("SELECT * FROM items ORDER BY version")
        return [
            Edit(Item(id, task, label, points, version), bool(removed), author, time)
            for version, id, task, label, points, removed, author, time in rows
        ]

    def items(self) -> dict[int, Item]:
        """Return the items in use by id, oldest first."""
        latest = {edit.item.id: edit for edit in self.edits()}
        return {id: edit.item for id, edit in latest.items() if not edit.removed}

    def add_item(self, task: str, label: str, points: float | None, author: str) -> int:
        """Return the new item's id."""
        with self.transaction():
            (id,) = self._database.execute("SELECT coalesce(max(id), 0) + 1 FROM items").fetchone()
            self._insert_item(Item(id, task, label, points, 0), False, author)
        return int(id)

    def edit_item(self, item: Item, author: str, removed: bool = False) -> None:
        """Save an item, which bears the version that the marker saw."""
        with self.transaction():
            last = [edit for edit in self.edits() if edit.item.id == item.id][-1]
            if last.item.version != item.version:
                raise ConflictError(f"{last.author} changed this item a moment ago. Yours was not saved.")
            self._insert_item(item, removed, author)

    def marks(self, task: str) -> dict[str, Mark]:
        """Return the latest mark on a task, by student."""
        # Few different lists of items are in use, and this runs for each answer that is shown.
        items_in = cache(partial(_items_in, self.items()))
        # With max(), SQLite takes the other columns from the row that has it.
        rows = self._database.execute(
            "SELECT student, digest, items, points, comment, author, time, max(version), computed"
            " FROM marks WHERE task = ? GROUP BY student",
            (task,),
        )
        return {_id_in(student): Mark(digest, items_in(ids), *rest) for student, digest, ids, *rest in rows}

    def by_student(self) -> dict[str, dict[str, Mark]]:
        """Return the latest marks by student and task, without those that were cleared."""
        found: dict[str, dict[str, Mark]] = {}
        for (task,) in self._database.execute("SELECT DISTINCT task FROM marks").fetchall():
            for student, mark in self.marks(task).items():
                if not mark.is_empty:
                    found.setdefault(student, {})[task] = mark
        return found

    def history(self, task: str, student: str) -> list[Mark]:
        """Return every mark that an answer has had, newest first, each with its items as they were then."""
        rows = self._database.execute(
            "SELECT digest, items, points, comment, author, time, version, computed"
            " FROM marks WHERE task = ? AND student = ? ORDER BY version DESC",
            (task, json.dumps(student)),
        ).fetchall()
        edits = self.edits()
        marks = []
        for digest, ids, *rest in rows:
            mark = Mark(digest, (), *rest)
            items_then = {edit.item.id: edit.item for edit in edits if edit.time <= mark.time}
            marks.append(mark._replace(items=_items_in(items_then, ids)))
        return marks

    def save(
        self,
        task: str,
        students: Mapping[str, Seen],
        author: str,
        items: Sequence[int] = (),
        points: float | None = None,
        comment: str = "",
    ) -> None:
        """Give these students one mark: all of them, or none if any has a mark that was not seen."""
        with self.transaction():
            content = (json.dumps(sorted(set(items))), points, comment, author, _now())
            for student, seen in students.items():
                answer = (task, json.dumps(student))
                version, other = self._database.execute(
                    "SELECT max(version), author FROM marks WHERE task = ? AND student = ?", answer
                ).fetchone()
                if (version or 0) != seen.version:
                    raise ConflictError(f"{other} marked this a moment ago. Yours was not saved.")
                self._database.execute(
                    "INSERT INTO marks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (*answer, seen.digest, *content, seen.computed),
                )

    def follow_renames(self, former_names: Mapping[str, str]) -> None:
        """Move the marks and items of each task that was renamed to today's name, with their history."""
        with self.transaction():
            for former, name in former_names.items():
                self._database.execute("UPDATE marks SET task = ? WHERE task = ?", (name, former))
                self._database.execute("UPDATE items SET task = ? WHERE task = ?", (name, former))

    def last_change(self) -> str:
        """Return when a marker last saved a mark or an item, or "" if none ever did."""
        times = "SELECT time FROM marks UNION ALL SELECT time FROM items WHERE author != ''"
        return self._database.execute(f"SELECT max(time) FROM ({times})").fetchone()[0] or ""

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep other writers out. Once the outermost one ends, what it wrote is on the disk."""
        if self._database.in_transaction:
            yield
            return
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def _insert_item(self, item: Item, removed: bool, author: str) -> None:
        self._database.execute(
            "INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (item.id, item.task, item.label, item.points, removed, author, _now()),
        )


@contextlib.contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """Open the marks in a class's folder, and make the file if there is none."""
    path = folder / FILE_NAME
    try:
        # The default journal, since a write-ahead log does not work on a network's disk.
        with contextlib.closing(
            sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
        ) as database:
            database.execute("PRAGMA synchronous = EXTRA")
            store = Store(database)
            if _version(database) == 0:
                with store.transaction():
                    _create(database)
            if (version := _version(database)) != FORMAT_VERSION:
                raise AutograderError(f"{path} has format {version}; upgrade ml-autograder to read it.")
            yield store
    except sqlite3.DatabaseError as error:
        raise AutograderError(f"The marks in {path} cannot be used: {error}.") from error


def read_marks(folder: Path, former_names: Mapping[str, str] = {}) -> dict[str, dict[str, Mark]]:
    """Return a class's marks by student and task, once they have followed the renames in its stored key."""
    if not (folder / FILE_NAME).exists():
        return {}
    with open_store(folder) as store, store.transaction():
        store.follow_renames(former_names)
        return store.by_student()


def _create(database: sqlite3.Connection) -> None:
    if _version(database) != 0:
        return  # Another process got there first.
    for statement in _TABLES:
        database.execute(statement)
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _items_in(items: Mapping[int, Item], ids: str) -> tuple[Item, ...]:
    return tuple(items[id] for id in json.loads(ids) if id in items)


@cache
def _id_in(text: str) -> str:
    return str(json.loads(text))


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="microseconds")
