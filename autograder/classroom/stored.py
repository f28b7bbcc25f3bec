"""A class as its folder holds it, with no export: the students, their records, and their grades."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from autograder.classroom.database import Database
from autograder.classroom.grades import NO_OVERRIDE, TOTAL, Grade
from autograder.classroom.late import Deadlines
from autograder.classroom.marking.marks import Mark
from autograder.classroom.records import Memory, Record, Student
from autograder.classroom.state import clear_errors, open_database
from autograder.intake.gather import Upload
from autograder.intake.names import is_pdf
from autograder.key.model import Key
from autograder.key.policies import policies_of
from autograder.key.store import load_key
from autograder.report.model import NO_ANSWER, Report


class StoredClass:
    """Threads may share one. While a run is under way, its records are current but its `memory` is not."""

    def __init__(self, path: Path, database: Database, memory: Memory, key: Key) -> None:
        self.path = path
        self.memory = memory
        self.key = key
        self.students = memory.students
        self.deadlines = Deadlines(memory, policies_of(key.policies)[0])
        self._database = database
        self._not_regraded = set(memory.not_regraded)

    def close(self) -> None:
        self._database.close()

    def record(self, id: str) -> Record | None:
        """Return a student's latest record, even if it is about to be replaced."""
        return self._database.record(id)

    def page(self, id: str) -> bytes:
        """Return the HTML of the files that a student's record was made from."""
        return self._database.page(id)

    def pdfs(self, work: str) -> list[bytes]:
        """Return the PDFs in a stored upload, without those that the assignment itself hands out."""
        upload = self._database.upload(work)
        data = upload.data if isinstance(upload, Upload) else {}
        found = (data[name] for name in sorted(data) if is_pdf(name))
        return [content for content in found if content not in self.key.data.values()]

    def current_record(self, student: Student) -> Record | None:
        """Return the record that gives a student's grade, or None if theirs is out of date."""
        record = self.record(student.person.id)
        if not record or student.fault or record.work != student.work:
            return None
        is_current = record.grader == self.memory.grader or student.person.id in self._not_regraded
        return record if is_current else None

    def grade(self, student: Student, marks: Mapping[str, Mark]) -> Grade | None:
        """Return a student's grade with the marks that fit their work, or None if they have no grade."""
        return self.grade_from(self.current_record(student), student, marks)

    def grade_from(self, record: Record | None, student: Student, marks: Mapping[str, Mark]) -> Grade | None:
        """Return the grade that this record gives. Without one, only a total that staff set is a grade."""
        id = student.person.id
        overrides, late = self.memory.overrides.get(id, {}), self.deadlines.late.get(id)
        if record:
            valid = {task: mark for task, mark in marks.items() if mark.digest == _digest_for(task, record)}
            is_regraded = id not in self._not_regraded
            return Grade(student.person, record.report, overrides, valid, late, is_regraded)
        if overrides.get(TOTAL, NO_OVERRIDE).score is not None:
            return Grade(student.person, Report(self.key.title, ()), overrides, late=late)
        return None


def open_class(path: Path) -> StoredClass:
    """Return the class in a folder. This takes no lock, so a run may go on beside it."""
    with clear_errors(path):
        database = open_database(path)
        with database.transaction():
            memory, key = database.memory(), database.key()
        assert memory
        return StoredClass(path, database, memory, load_key(key))


def revision(path: Path) -> int:
    """Return a number that changes as each run or rewrite starts, and as it ends."""
    with clear_errors(path), contextlib.closing(open_database(path)) as database:
        return database.revision()


def _digest_for(task: str, record: Record) -> str | None:
    """Return the digest that a mark on this task must bear, or None if the record has no such task."""
    for result in record.report.results:
        if result.task == task:
            return record.report.answers.get(task, NO_ANSWER).digest if result.is_manual else record.upload
    return None
