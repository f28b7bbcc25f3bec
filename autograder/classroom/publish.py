"""Writes what students and staff read, from a class's records and marks. Nothing here runs student code."""

import json
from collections.abc import Iterable
from datetime import datetime, timezone
from pathlib import Path

from autograder.classroom import results_folder as files
from autograder.classroom.adjustments import doubts
from autograder.classroom.exports.model import Notice
from autograder.classroom.feedback_zip import write_feedback_zip
from autograder.classroom.findings import Findings, ScoreRow
from autograder.classroom.grades import Grade
from autograder.classroom.marking.store import read_marks
from autograder.classroom.pages.feedback import feedback_page
from autograder.classroom.pages.student import student_page
from autograder.classroom.records import Record, Student
from autograder.classroom.results_folder import ResultsFolder, open_to_rewrite, write_if_changed
from autograder.classroom.spreadsheets.gradebook import Gradebook
from autograder.classroom.stored import StoredClass
from autograder.classroom.summary import StudentScores, Summary, write_class_files
from autograder.grading import ungradable
from autograder.key.store import load_key
from autograder.submission import Ungradable


def rewrite(path: Path, publish: bool | None = None) -> Summary:
    """Bring a folder's grades and pages up to date with its marks. `publish` is remembered, unless None."""
    with open_to_rewrite(path) as folder:
        memory = folder.memory
        if publish is not None:
            memory.published = publish
        writer = Writer(folder, StoredClass(path, folder.database, memory, load_key(folder.database.key())))
        writer.start()
        folder.withdraw_class_files([files.GRADEBOOK])
        # A student whose folder was deleted is dropped by the next run, which a new folder would prevent.
        has_folders = (path / files.STUDENTS).exists()
        writer.write_stored(
            student
            for student in memory.students.values()
            if not has_folders or folder.student(student.folder).exists()
        )
        return writer.finish(None)


class Writer:
    """Writes each student's files as their grade is known, and last the files about the whole class."""

    def __init__(self, folder: ResultsFolder, stored: StoredClass) -> None:
        self._folder = folder
        self._stored = stored
        self.findings = Findings(ungradable(stored.key, Ungradable()))
        self._standings: dict[str, StudentScores] = {}
        self.notices: list[Notice] = []
        self._marks_read = datetime.now(timezone.utc).isoformat(timespec="microseconds")
        self._marks = read_marks(stored.path)

    def start(self, key: bytes | None = None) -> None:
        self._folder.memory.is_finished = False
        self._folder.database.remember(self._folder.memory, key)

    def write_stored(self, students: Iterable[Student]) -> None:
        for student in students:
            record = self._stored.current_record(student)
            self.write(student, record, self._stored.page(student.person.id) if record else b"")

    def write(self, student: Student, record: Record | None, page: bytes) -> None:
        """Write the files of a student, who has no record if they could not be graded."""
        id = student.person.id
        if not record:
            self.notices.append(Notice(id, self._why_ungraded(student)))
            self._folder.withdraw(student.folder)
        grade = self._stored.grade_from(record, student, self._marks.get(id, {}))
        if not grade:
            self.findings.rows.append(ScoreRow(student, {}))
            return
        own_folder = self._folder.student(student.folder)
        write_if_changed(own_folder / files.SUBMISSION, student_page(grade, page))
        feedback = feedback_page(grade, self._folder.memory.published)
        self._folder.write(f"{files.STUDENTS}/{student.folder}/{files.FEEDBACK}", feedback)
        results = json.dumps(grade.results(), allow_nan=False)
        write_if_changed(own_folder / files.RESULTS, results.encode() + b"\n")
        self.findings.add(grade, student)
        self._standings[id] = StudentScores.of(grade)
        if record:
            self._note_doubts(grade)

    def finish(self, gradebook: Gradebook | None) -> Summary:
        folder, memory = self._folder, self._folder.memory
        graded = [student for id, student in memory.students.items() if id in self._standings]
        write_feedback_zip(folder, graded)
        notices = [*self.notices, *memory.notices, *self._stored.deadlines.notices, *self._class_notices()]
        summary = write_class_files(folder, self._stored, self.findings, self._standings, gradebook, notices)
        memory.is_finished, memory.marks_read = True, self._marks_read
        folder.database.remember(memory)
        return summary

    def _why_ungraded(self, student: Student) -> str:
        fault = student.fault or self._folder.memory.faults.get(student.person.id)
        if fault:
            return f"Not graded, through no fault of theirs; the next run tries again. {fault}"
        if student.work:
            return "Not graded yet: the last run was stopped. Run grade-class again."
        return "Not graded: this folder does not hold their work. Give their export again."

    def _note_doubts(self, grade: Grade) -> None:
        id, report, memory = grade.person.id, grade.report, self._folder.memory
        replaced_total = None
        if grade.has_set_total and not grade.pending:
            replaced_total = memory.replaced_totals.setdefault(id, grade.subtotal)
        causes = list(doubts(grade, self._marks.get(id, {}), self.findings.maxima, replaced_total))
        if report.results and report.file is None:
            causes.append(f"The grader gave no points. {' '.join(report.notes)}")
        if not grade.is_regraded:
            causes.append("Not regraded: their earlier grade stands until their export is given again.")
        self.notices += [Notice(id, cause) for cause in causes]

    def _class_notices(self) -> Iterable[Notice]:
        memory = self._folder.memory
        for id in memory.overrides.keys() - memory.students.keys():
            yield Notice(id, "They have overrides, but no submission.")
        for name in self._folder.edits_kept:
            yield Notice(name, "Your edits are kept here. They change no grade; for that, use --overrides.")
