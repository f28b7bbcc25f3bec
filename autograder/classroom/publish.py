"""Writes what students and staff read, from a class's records and marks. Nothing here runs student code."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from autograder.classroom import file_names
from autograder.classroom.adjustments import doubts, edited_sheets
from autograder.classroom.exports.model import Notice
from autograder.classroom.feedback_zip import write_feedback_zip
from autograder.classroom.file_names import student_file
from autograder.classroom.findings import Findings, ScoreRow
from autograder.classroom.grades import Grade
from autograder.classroom.marking.marks import Mark
from autograder.classroom.marking.store import read_marks
from autograder.classroom.pages.feedback import feedback_page
from autograder.classroom.pages.student import student_page
from autograder.classroom.records import Record, Student
from autograder.classroom.results_folder import ResultsFolder, open_to_rewrite
from autograder.classroom.stored import StoredClass
from autograder.classroom.summary import StudentScores, Summary, write_class_files
from autograder.errors import AutograderError
from autograder.grading import ungradable
from autograder.intake.names import listed
from autograder.key.store import load_key
from autograder.submission import Ungradable

if TYPE_CHECKING:
    from autograder.classroom.spreadsheets.gradebook import Gradebook

# One commit serves this many students, whose pages are all in memory meanwhile.
_BATCH_SIZE = 10


def rewrite(path: Path, publish: bool | None = None) -> Summary:
    """Bring a folder's grades and pages up to date with its marks. `publish` is remembered, unless None."""
    with open_to_rewrite(path) as folder:
        memory = folder.memory
        if publish is not None:
            memory.published = publish
        writer = Writer(folder, StoredClass(path, folder.database, memory, load_key(folder.database.key())))
        writer.start()
        folder.withdraw([file_names.GRADEBOOK])
        # A student whose folder was deleted is dropped by the next run, which a new folder would prevent.
        students = [student for student in memory.students.values() if folder.has_student(student.folder)]
        writer.write_stored(students)
        return writer.finish()


def _why_undecided(grade: Grade) -> str:
    causes = " ".join(dict.fromkeys(grade.undecided.values()))
    return (
        f"No total, since their work could not be chosen, read or run. {causes} "
        "Mend their files in the export and give it again. Or set their total, "
        f"or {listed(list(grade.undecided))}, with --overrides."
    )


class Outcome(NamedTuple):
    """What became of one student's work."""

    student: Student
    # None if it could not be graded.
    record: Record | None
    # Their files as HTML.
    page: bytes


class Writer:
    """Writes each student's files as their grade is known, and last the files about the whole class."""

    def __init__(self, folder: ResultsFolder, stored: StoredClass) -> None:
        self._folder = folder
        self._stored = stored
        self.findings = Findings(ungradable(stored.key, Ungradable()))
        self.notices: list[Notice] = []
        # By id, for those who have a grade.
        self._scores: dict[str, StudentScores] = {}
        self._marks_read = datetime.now(timezone.utc).isoformat(timespec="microseconds")
        self._marks: dict[str, dict[str, Mark]] = {}

    def start(self, key: bytes | None = None, gradebook: bytes | None = None) -> None:
        """Save the folder's memory, with any new key or gradebook download."""
        self._folder.memory.is_finished = False
        self._folder.database.remember(self._folder.memory, key, gradebook)
        # Reading moves marks to a renamed task, so the key with the new name must be saved first.
        self._marks = read_marks(self._stored.path, self._stored.key.former_names)

    def write_stored(self, students: Sequence[Student]) -> None:
        """Write these students' files from the records that the folder holds."""
        for start in range(0, len(students), _BATCH_SIZE):
            self.write([self._stored_outcome(student) for student in students[start : start + _BATCH_SIZE]])

    def write(self, outcomes: Sequence[Outcome]) -> None:
        folder = self._folder
        graded = [(outcome, grade) for outcome in outcomes if (grade := self._add_to_class(outcome))]
        for (student, _, page), grade in graded:
            folder.overwrite(student_file(student.folder, file_names.SUBMISSION), student_page(grade, page))
        feedback = {
            student_file(student.folder, file_names.FEEDBACK): feedback_page(grade, folder.memory.published)
            for (student, _, _), grade in graded
        }
        folder.write(feedback)
        for (student, _, _), grade in graded:
            results = json.dumps(grade.results(), allow_nan=False) + "\n"
            folder.overwrite(student_file(student.folder, file_names.RESULTS), results.encode())

    def finish(self, gradebook: "Gradebook | None" = None) -> Summary:
        """Write the class's files. Without a new gradebook download, the last one is filled in."""
        folder, memory = self._folder, self._folder.memory
        write_feedback_zip(folder, (student for id, student in memory.students.items() if id in self._scores))
        gradebook = gradebook or self._remembered_gradebook()
        notices = [*self.notices, *memory.notices, *self._stored.deadlines.notices, *self._class_notices()]
        summary = write_class_files(folder, self._stored, self.findings, self._scores, gradebook, notices)
        memory.is_finished, memory.marks_read = True, self._marks_read
        folder.database.remember(memory)
        return summary

    def _stored_outcome(self, student: Student) -> Outcome:
        record = self._stored.current_record(student)
        return Outcome(student, record, self._stored.page(student.person.id) if record else b"")

    def _add_to_class(self, outcome: Outcome) -> Grade | None:
        """Count a student in the class's figures and notices. Return their grade, if they have one."""
        student, record, _ = outcome
        id = student.person.id
        if not record:
            self.notices.append(Notice(id, self._why_ungraded(student)))
            self._folder.withdraw_student(student.folder)
        grade = self._stored.grade_from(record, student, self._marks.get(id, {}))
        if not grade:
            self.findings.rows.append(ScoreRow(student, {}))
            return None
        self.findings.add(grade, student)
        self._scores[id] = StudentScores.of(grade)
        if record:
            self._note_doubts(grade)
        return grade

    def _remembered_gradebook(self) -> "Gradebook | None":
        memory = self._folder.memory
        if not memory.gradebook_file:
            return None
        from autograder.classroom.spreadsheets.gradebook import Gradebook

        try:
            return Gradebook(
                self._folder.database.gradebook(),
                memory.gradebook_file,
                self._stored.key,
                memory.platform,
                [student.person for student in memory.students.values()],
                memory.gradebook_column,
                given_on=memory.gradebook_day,
            )
        except AutograderError as error:
            cause = f"Not written: the last --gradebook no longer fits, so give it again. {error}"
            self.notices.append(Notice(file_names.GRADEBOOK, cause))
            return None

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
        if grade.has_set_total:
            replaced_total = memory.replaced_totals.setdefault(id, grade.subtotal)
        causes = list(doubts(grade, self._marks.get(id, {}), self.findings.maxima, replaced_total))
        if grade.awaits_staff:
            causes.append(_why_undecided(grade))
        elif report.results and not report.files and not report.undecided:
            causes.append(f"The grader gave no points. {' '.join(report.notes)}")
        if not grade.is_regraded:
            causes.append("Not regraded: their earlier grade stands until their export is given again.")
        self.notices += [Notice(id, cause) for cause in causes]

    def _class_notices(self) -> Iterable[Notice]:
        memory = self._folder.memory
        for id in memory.overrides.keys() - memory.students.keys():
            yield Notice(id, "They have overrides, but no submission.")
        yield from edited_sheets(memory)
        for name in self._folder.edits_kept:
            yield Notice(name, "Your edits are kept here. They change no grade; for that, use --overrides.")
