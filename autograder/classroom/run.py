"""One run over a class: store the export's work, grade what changed, and write what people read."""

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from autograder.authoring.model_answers import staff_key
from autograder.classroom.adjustments import (
    check_overrides,
    replace_extensions,
    replace_overrides,
    share_marks,
)
from autograder.classroom.database import Origin, digest_of
from autograder.classroom.exports.model import Export
from autograder.classroom.exports.read import open_export
from autograder.classroom.file_names import SUBMISSION, student_file
from autograder.classroom.marking.editions import with_earlier_edition
from autograder.classroom.publish import Outcome, Writer
from autograder.classroom.records import Memory, Record, Team, teams_of
from autograder.classroom.results_folder import ResultsFolder, open_for_run
from autograder.classroom.roster import KEPT, has_all_files, roster_of
from autograder.classroom.same_work import with_first_digests
from autograder.classroom.similarity.files import Work, similarity_files
from autograder.classroom.state import format_of
from autograder.classroom.stored import StoredClass
from autograder.classroom.summary import Summary
from autograder.classroom.times import read_zone
from autograder.classroom.workers.grader import Done, Job, Setup, engine
from autograder.classroom.workers.local import LocalWorkers
from autograder.classroom.workers.pool import Workers
from autograder.cores import usable_cores
from autograder.errors import AutograderError
from autograder.files import cache_folder
from autograder.key.model import Key
from autograder.key.policies import policies_of
from autograder.key.store import dump_key, load_key

if TYPE_CHECKING:
    from autograder.classroom.spreadsheets.gradebook import Gradebook

# Results are saved several at a time, which costs less for each. Workers have little work in hand
# meanwhile, so a batch is small. Results that come slowly are saved at once.
_BATCH_SIZE = 8
_BATCH_SECONDS = 0.1

# Takes the number of submissions to grade. Its context gives a function to call after each.
Progress = Callable[[int], contextlib.AbstractContextManager[Callable[[], None]]]
Say = Callable[[str], None]


@dataclass(frozen=True)
class Options:
    """The command's options. For one that is None or empty, the folder's memory applies."""

    assignment: Path
    export: Path | None
    out: Path
    jobs: int | None = None
    scheduler: str | None = None
    overrides: Sequence[Path] = ()
    groups: Sequence[Path] = ()
    gradebook: Path | None = None
    column: str | None = None
    due: str | None = None
    timezone: str | None = None
    extensions: Sequence[Path] = ()
    published: bool | None = None
    trust: bool = False

    @property
    def inputs(self) -> list[Path]:
        sheets = (*self.overrides, *self.groups, *self.extensions, self.gradebook)
        return [path.resolve() for path in (self.assignment, self.export, *sheets) if path]


class Counts(NamedTuple):
    """What a run read: the export, or without one the whole class."""

    # Empty with no export.
    platform: str
    submissions: int
    students: int
    # How many of those submissions had to be graded, and how many from earlier exports had to be too.
    graded: int
    regraded: int


def grade_class(options: Options, say: Say, progress: Progress) -> tuple[Counts, Summary]:
    """Grade whoever needs it and write the class's folder. Return what was read, and what came of it."""
    key, out = staff_key(options.assignment), options.out.resolve()
    if options.export and not options.export.exists():
        raise AutograderError(f"No such file or folder: {options.export.resolve()}")
    if not options.export and format_of(out) is None:
        raise AutograderError(f"{out} holds no class yet. Give the submissions after the assignment.")
    secrets = tuple(map(str, (*options.inputs, cache_folder(), out)))
    with open_for_run(out, key.name, options.inputs) as folder:
        if folder.database.has_key():
            key = with_earlier_edition(key, load_key(folder.database.key()))
        setup = Setup(dump_key(key), secrets, options.trust, engine(), key.packages)
        memory = folder.memory
        _take_settings(options, memory)
        dropped_extensions = replace_extensions(options.extensions, memory) if options.extensions else []
        given = _take_export(options, folder, key)
        gradebook = _take_gradebook(options, key, folder)
        memory.grader, memory.faults = digest_of(setup.key + setup.engine.encode()), {}
        to_grade = _plan(folder, key)
        stored = StoredClass(out, folder.database, memory, key)
        writer = Writer(folder, stored)
        writer.notices += dropped_extensions
        _take_overrides(options, memory, writer, say)
        _check_policies(options, stored, say)
        # Until the workers have proved their confinement, nothing of an earlier run is touched.
        with _workers(options, setup, len(to_grade), say) as workers:
            # First, since a student who is remembered but has no folder counts as dropped.
            folder.make_student_folders(student.folder for student in memory.students.values())
            writer.start(setup.key, gradebook.download if gradebook else None)
            _write_all_but(to_grade, folder, writer)
            if to_grade:
                with _out_of_reach(folder, workers), progress(len(to_grade)) as advance:
                    for batch in _batches(workers.run(_jobs(folder, to_grade)), advance):
                        writer.write(_keep(batch, to_grade, folder))
        summary = writer.finish(gradebook)
        folder.write(similarity_files(key, _works(stored)))
        folder.database.forget_unused(memory)
        return _counts(memory, given, to_grade), summary


def _take_settings(options: Options, memory: Memory) -> None:
    if options.published is not None:
        memory.published = options.published
    if options.groups:
        from autograder.classroom.spreadsheets.groups import read_groups

        memory.groups = read_groups(*options.groups)
    if options.timezone:
        try:
            read_zone(options.timezone)
        except ValueError as problem:
            raise AutograderError(f"--timezone: {problem}.") from None
        memory.timezone = options.timezone
    if options.due is not None:
        if not options.due:
            raise AutograderError("--due is empty. Give a time, or none to forget the due date.")
        memory.due = "" if options.due.lower() == "none" else options.due


def _take_export(options: Options, folder: ResultsFolder, key: Key) -> set[str] | None:
    """Store the export's work and add its students. Return their ids, or None if there is no export."""
    memory = folder.memory
    if not options.export:
        roster = roster_of(Export(memory.platform, [], []), "", folder, key)
        if not roster.students:
            raise AutograderError(f"{folder.path} holds no students. Give the submissions too.")
        memory.students = roster.students
        memory.notices = [notice for notice in memory.notices if notice.subject != KEPT] + roster.notices
        return None
    with open_export(options.export, key, folder.path, memory.students) as export:
        if memory.groups:
            from autograder.classroom.spreadsheets.groups import with_members

            export = with_members(export, memory.groups)
        roster = roster_of(export, str(options.export.resolve()), folder, key)
    share_marks(folder.path, memory.students, roster.students)
    memory.platform, memory.students = export.platform, roster.students
    memory.notices = [*export.notices, *roster.notices]
    return {person.id for person in export.people}


def _plan(folder: ResultsFolder, key: Key) -> list[Team]:
    """Return who is to be graded, and note whose earlier grade has to stand."""
    memory, origins = folder.memory, folder.database.origins()
    to_grade, memory.not_regraded = [], []
    for id, student in memory.students.items():
        origin = origins.get(id)
        if student.fault or origin == Origin(student.work, memory.grader):
            continue
        if has_all_files(student, folder.database, key):
            to_grade.append(student)
        elif origin and origin.work == student.work:
            memory.not_regraded.append(id)
    return teams_of(to_grade)


def _take_overrides(options: Options, memory: Memory, writer: Writer, say: Say) -> None:
    if options.overrides:
        writer.notices += replace_overrides(options.overrides, memory, writer.findings.maxima)
    elif memory.overrides:
        say(f"Using the overrides from the last --overrides, {memory.overrides_file} as it was then.")
    check_overrides(memory, writer.findings.maxima)


def _check_policies(options: Options, stored: StoredClass, say: Say) -> None:
    penalty, limit = policies_of(stored.key.policies)
    memory = stored.memory
    if options.due and memory.due and not stored.deadlines.timed:
        raise AutograderError(
            "--due needs to know when students handed in, and this class has no times. Gradescope's and "
            "Blackboard's exports have them, and so has Moodle's English worksheet, as --gradebook. "
            "Otherwise put them in a column 'submitted' of --extensions, or deduct with --overrides."
        )
    if penalty and not memory.due:
        say("Not applied: LatePenalty. Give --due to apply it.")
    if memory.due and not penalty:
        say("The rubric has no LatePenalty, so late work is marked in grades.csv but loses nothing.")
    if memory.due and not options.due:
        say(f"Using the due date from the last --due, {memory.due}.")
    if limit:
        say("Not applied: SubmissionLimit. It needs Gradescope's own metadata.")


def _take_gradebook(options: Options, key: Key, folder: ResultsFolder) -> "Gradebook | None":
    """Return the download that this run was given, if any. Note it in the memory, with Moodle's times."""
    if not options.gradebook:
        return None
    from autograder.classroom.spreadsheets.gradebook import Gradebook
    from autograder.classroom.spreadsheets.table import read_sheet

    memory, today = folder.memory, date.today().isoformat()
    people = [student.person for student in memory.students.values()]
    content = read_sheet(options.gradebook)
    if not memory.gradebook_file or content != folder.database.gradebook():
        memory.gradebook_day = today
    # A download from an earlier day may lack newer grades in its other columns.
    given_on = "" if memory.gradebook_day == today else memory.gradebook_day
    label = str(options.gradebook)
    gradebook = Gradebook(content, label, key, memory.platform, people, options.column, given_on)
    memory.gradebook_file, memory.gradebook_column = options.gradebook.name, options.column
    if memory.platform == "Moodle":
        # Moodle's export has no times, but its worksheet has.
        for id, submitted in gradebook.submission_times().items():
            memory.students[id] = memory.students[id]._replace(submitted=submitted)
        memory.granted = gradebook.granted_extensions()
    return gradebook


def _workers(
    options: Options, setup: Setup, count: int, say: Say
) -> contextlib.AbstractContextManager[Workers]:
    if options.scheduler:
        from autograder.classroom.workers.cluster import ClusterWorkers

        return ClusterWorkers(setup, options.scheduler, say)
    return LocalWorkers(setup, min(options.jobs or usable_cores(), count))


def _write_all_but(to_grade: list[Team], folder: ResultsFolder, writer: Writer) -> None:
    """Remove every grade that no longer holds, and write the files of those who need no grading."""
    students = folder.memory.students
    waiting = {student.person.id for team in to_grade for student in team}
    settled = [student for id, student in students.items() if id not in waiting]
    folder.withdraw_class_files()
    folder.withdraw_students_but({student.folder for student in settled})
    folder.remove_empty_folders_but({student.folder for student in students.values()})
    writer.write_stored(settled)


def _out_of_reach(folder: ResultsFolder, workers: Workers) -> contextlib.AbstractContextManager[None]:
    """Return a context that hides the results, if student code could otherwise learn their sizes."""
    # The folder is closed to other users, but only root can run student code as one.
    runs_as_us = os.name == "posix" and os.geteuid() != 0
    return folder.hiding_results() if runs_as_us and workers.reveal_file_sizes else contextlib.nullcontext()


def _jobs(folder: ResultsFolder, to_grade: list[Team]) -> Iterator[Job]:
    for number, team in enumerate(to_grade):
        upload = folder.database.upload(team[0].work)
        assert upload is not None
        yield Job(number, upload)


def _batches(results: Iterable[Done], advance: Callable[[], None]) -> Iterator[list[Done]]:
    """Yield the results in batches, and call `advance` as each result arrives."""
    batch, saved_at = [], -math.inf
    for done in results:
        advance()
        batch.append(done)
        if len(batch) == _BATCH_SIZE or time.monotonic() >= saved_at + _BATCH_SECONDS:
            yield batch
            batch, saved_at = [], time.monotonic()
    yield batch


def _keep(batch: list[Done], to_grade: list[Team], folder: ResultsFolder) -> list[Outcome]:
    """Store a record, or note the fault, for each member of each team. Return their outcomes."""
    memory, outcomes = folder.memory, []
    with folder.database.transaction():
        for done in batch:
            for student in to_grade[done.number]:
                record = None
                if done.report:
                    report = with_first_digests(done.report, student)
                    record = Record(student.upload, student.work, memory.grader, report, done.profile)
                    folder.database.keep_record(student.person.id, record, done.page)
                else:
                    memory.faults[student.person.id] = done.fault
                outcomes.append(Outcome(student, record, done.page))
    return outcomes


def _works(stored: StoredClass) -> Iterator[Work]:
    """Yield each graded submission once, however many students share it."""
    for team in teams_of(stored.students.values()):
        if record := stored.current_record(team[0]):
            ids = tuple(student.person.id for student in team)
            name = ", ".join(student.person.name for student in team if student.person.name)
            page = student_file(quote(team[0].folder, safe=""), SUBMISSION)
            yield Work(ids, name, record.profile, record.report, page)


def _counts(memory: Memory, given: set[str] | None, to_grade: list[Team]) -> Counts:
    ids = memory.students.keys() if given is None else given
    submissions = teams_of(memory.students[id] for id in ids)
    graded = sum(team[0].person.id in ids for team in to_grade)
    platform = "" if given is None else memory.platform
    return Counts(platform, len(submissions), len(ids), graded, len(to_grade) - graded)
