"""One run over a class: find what changed, grade that, and write what staff and students read."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from autograder.authoring.cache import cached_key
from autograder.classroom import folder as files
from autograder.classroom.exports.model import Handin, Notice
from autograder.classroom.exports.read import open_export
from autograder.classroom.findings import Findings, Row
from autograder.classroom.folder import Folder, Record, open_folder, write_if_changed
from autograder.classroom.grades import TOTAL, Grade
from autograder.classroom.pages.feedback import feedback_page
from autograder.classroom.pages.submission import submission_page
from autograder.classroom.roster import Roster, Student, roster_of
from autograder.classroom.sheets.gradebook import Gradebook
from autograder.classroom.sheets.groups import read_groups, with_members
from autograder.classroom.sheets.overrides import Overrides
from autograder.classroom.sheets.table import read_sheet
from autograder.classroom.staff import overrides_in_force
from autograder.classroom.summary import Summary, write_class_files
from autograder.classroom.workers.grader import Done, Job, Setup, Workers, engine
from autograder.classroom.workers.local import LocalWorkers
from autograder.cores import usable_cores
from autograder.errors import AutograderError
from autograder.files import cache_folder, write_atomically
from autograder.grading import ungradable
from autograder.intake.gather import Upload
from autograder.intake.names import listed
from autograder.key.model import Key
from autograder.key.store import dump_key
from autograder.report.model import Report
from autograder.submission import Ungradable

# Given how many there are to grade, a context in which to call once for each.
Progress = Callable[[int], contextlib.AbstractContextManager[Callable[[], None]]]


@dataclass(frozen=True)
class Options:
    assignment: Path
    export: Path
    out: Path
    jobs: int | None = None
    scheduler: str | None = None
    overrides: Path | None = None
    groups: Path | None = None
    gradebook: Path | None = None
    column: str | None = None
    published: bool = False
    trust: bool = False


def grade_class(options: Options, say: Callable[[str], None], progress: Progress) -> Summary:
    key, out = cached_key(options.assignment), options.out.resolve()
    given = (options.assignment, options.export, options.overrides, options.groups, options.gradebook)
    inputs = [path.resolve() for path in given if path]
    secrets = tuple(map(str, (*inputs, cache_folder(), out)))
    setup = Setup(dump_key(key), secrets, options.trust, engine(), key.packages)
    with open_export(options.export, key, out) as export, open_folder(out, key.name, inputs) as folder:
        findings, memory = Findings(ungradable(key, Ungradable())), folder.memory
        if options.groups:
            memory.groups = read_groups(options.groups)
        export = with_members(export, memory.groups)
        roster = roster_of(export, folder)
        overrides, doubts = overrides_in_force(options.overrides, memory, roster.students, findings.maxima)
        gradebook = _gradebook(options, key, export.platform, roster)
        if overrides and not options.overrides:
            say(f"Using the overrides from the last --overrides, {memory.overrides_file} as it was then.")
        if key.policies:
            say(f"Not applied: {' and '.join(key.policies)}. Policies need Gradescope's own metadata.")
        grader = hashlib.sha256(setup.key + setup.engine.encode()).hexdigest()
        run = _Run(key, grader, roster, folder, overrides, findings, options.published)
        due = [handin for handin in export.handins if not run.is_current(handin)]
        # Until the workers have proved their confinement, nothing of an earlier run is touched.
        with _workers(options, setup, len(due), say) as workers:
            for path in folder.set_edits_aside():
                say(f"Your edits are kept in {path}. They change no grade; for that, use --overrides.")
            memory.platform, memory.students = export.platform, list(roster.students.values())
            folder.remember()
            run.refresh(due)
            if due:
                with _out_of_reach(folder, workers), progress(len(due)) as advance:
                    for done in workers.run(run.jobs(due, advance)):
                        run.take(due[done.number], done)
                        advance()
        notices = [*run.notices, *export.notices, *roster.notices, *doubts]
        return write_class_files(folder, export, findings, gradebook, notices, graded=len(due))


def _out_of_reach(folder: Folder, workers: Workers) -> contextlib.AbstractContextManager[None]:
    """The folder is closed to other users, but only root can run student code as one."""
    runs_as_us = os.name == "posix" and os.geteuid() != 0
    return folder.hiding_results() if runs_as_us and workers.reveal_file_sizes else contextlib.nullcontext()


def _gradebook(options: Options, key: Key, platform: str, roster: Roster) -> Gradebook | None:
    """Never remembered: uploading an old download would undo newer grades in its other columns."""
    if not options.gradebook:
        return None
    people = [student.person for student in roster.students.values()]
    return Gradebook(
        read_sheet(options.gradebook), str(options.gradebook), key, platform, people, options.column
    )


def _workers(
    options: Options, setup: Setup, count: int, say: Callable[[str], None]
) -> contextlib.AbstractContextManager[Workers]:
    if options.scheduler:
        from autograder.classroom.workers.cluster import ClusterWorkers

        return ClusterWorkers(setup, options.scheduler, say)
    return LocalWorkers(setup, min(options.jobs or usable_cores(), count))


@dataclass
class _Run:
    key: Key
    # A digest of the key and the engine.
    grader: str
    roster: Roster
    folder: Folder
    overrides: Overrides
    findings: Findings
    published: bool
    notices: list[Notice] = field(default_factory=list)
    # Of each upload that is being graded.
    _digests: dict[int, str] = field(default_factory=dict)

    def is_current(self, handin: Handin) -> bool:
        records = [self._record(self.roster.students[person.id]) for person in handin.people]
        try:
            return all(records) and {r and r.upload for r in records} == {_digest(handin.upload(self.key))}
        except (Ungradable, AutograderError, OSError):
            return False

    def refresh(self, due: list[Handin]) -> None:
        """Takes away every grade that no longer holds, before a kill can leave it standing."""
        waiting = {person.id for handin in due for person in handin.people}
        settled = [student for id, student in self.roster.students.items() if id not in waiting]
        self.folder.withdraw_all_but({student.folder for student in settled})
        for student in settled:
            if record := self._record(student):
                self._present(student, record.report)
            else:
                self.folder.withdraw(student.folder, (files.RESULTS, files.FEEDBACK))
                cause = "Their grade is out of date. Run again on an export that holds them, or delete"
                self._leave_ungraded(student, f"{cause} students/{student.folder} to drop them.")
        if absent := sorted(student.person.id for student in self.roster.absent):
            cause = f"{listed(absent, most=30)}. To drop one, delete their folder in students/."
            self.notices.append(Notice("Kept from earlier exports", cause))

    def jobs(self, due: list[Handin], advance: Callable[[], None]) -> Iterator[Job]:
        for number, handin in enumerate(due):
            try:
                upload = handin.upload(self.key)
            except Ungradable as problem:
                self._digests[number] = ""
                page = submission_page(self.key.title, Upload({}, {}, {}), None)
                self.take(handin, Done(number, ungradable(self.key, problem), page))
            except (AutograderError, OSError) as error:
                self.take(handin, Done(number, fault=str(error)))
            else:
                self._digests[number] = _digest(upload)
                yield Job(number, upload)
                continue
            advance()

    def take(self, handin: Handin, done: Done) -> None:
        digest = self._digests.pop(done.number, "")
        for person in handin.people:
            student = self.roster.students[person.id]
            if done.report is None:
                cause = "Not graded, through no fault of theirs; the next run tries again."
                self._leave_ungraded(student, f"{cause} {done.fault}")
                continue
            if (
                person.id in self.overrides
                and (old := self.folder.record(person.id))
                and old.upload != digest
            ):
                self.notices.append(
                    Notice(person.id, "Their submission changed, and their overrides still apply.")
                )
            write_atomically(self.folder.student(student.folder) / files.SUBMISSION, done.page)
            self._present(student, done.report)
            # Last, so that a record vouches for the files before it.
            self.folder.keep(person.id, Record(digest, self.grader, done.report))

    def _record(self, student: Student) -> Record | None:
        """Their record, if it was made with this key and engine and has not been withdrawn."""
        has_page = (self.folder.student(student.folder) / files.SUBMISSION).exists()
        record = self.folder.record(student.person.id) if has_page else None
        return record if record and record.grader == self.grader else None

    def _leave_ungraded(self, student: Student, cause: str) -> None:
        self.notices.append(Notice(student.person.id, cause))
        total = self.overrides.get(student.person.id, {}).get(TOTAL)
        if total and total.score is not None:
            self._present(student, Report(self.key.title, ()))
        else:
            self.findings.rows.append(Row(student, {}))

    def _present(self, student: Student, report: Report) -> None:
        grade = Grade(student.person, report, self.overrides.get(student.person.id, {}))
        folder = self.folder.student(student.folder)
        write_if_changed(
            folder / files.RESULTS, json.dumps(grade.results(), allow_nan=False).encode() + b"\n"
        )
        write_if_changed(folder / files.FEEDBACK, feedback_page(grade, self.published))
        self.findings.add(grade, student)
        if report.results and report.file is None:
            self.notices.append(
                Notice(student.person.id, f"The grader gave no points. {' '.join(report.notes)}")
            )


def _digest(upload: Upload) -> str:
    digest = hashlib.sha256()
    reasons = {name: reason.encode() for name, reason in upload.unread.items()}
    for kind, contents in (("", upload.files), ("data ", upload.data), ("unread ", reasons)):
        for name, content in contents.items():
            digest.update(f"{kind}{name!a} {len(content)}\n".encode())
            digest.update(content)
    return digest.hexdigest()
