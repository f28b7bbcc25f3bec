"""What a class's folder remembers, and how that is written as JSON."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from autograder.classroom.exports.model import Notice, Person
from autograder.classroom.grades import Override
from autograder.errors import AutograderError
from autograder.report.model import LeaderboardEntry, Report, Result, WrittenAnswer

# By id and task.
Overrides = dict[str, dict[str, Override]]
# Each field of a Result with its default. No value equals the one for a field that has none.
_DEFAULTS = [(name, Result._field_defaults.get(name, ...)) for name in Result._fields]


class Student(NamedTuple):
    person: Person
    # As the platform marks it, or None where it does not.
    late: bool | None
    # The label of their Handin, which a group shares.
    handin: str
    folder: str
    # When they handed in, if the export says.
    submitted: str = ""
    # The digest under which their files are stored. Empty if they are not.
    work: str = ""
    # Their `work` when these files were first stored, even by release 0.1. A mark on code is tied to it.
    upload: str = ""
    # Why their part of the export could not be read.
    fault: str = ""
    # The path of the export that their work came from.
    export: str = ""
    # By `work`, the export of each earlier version that has been replaced.
    replaced: Mapping[str, str] = {}
    # For a `work` or an answer, the digest that it had before its large PDFs were stored. Marks bear that.
    first_digests: Mapping[str, str] = {}
    # The `work` of each earlier version whose large PDFs were never stored.
    without_pdfs: Sequence[str] = ()


# The students who share one submission.
Team = list[Student]


def teams_of(students: Iterable[Student]) -> list[Team]:
    """Return the students grouped by the submission that they share."""
    teams: dict[tuple[str, str], Team] = {}
    for student in students:
        teams.setdefault((student.handin, student.work), []).append(student)
    return list(teams.values())


class Record(NamedTuple):
    """A Report, with digests of the files and of the key and engine that it came from."""

    upload: str
    work: str
    grader: str
    report: Report
    # What the search for similar work needs of their code.
    profile: str = ""


class Extension(NamedTuple):
    """One student's own times, as staff wrote them."""

    due: str = ""
    days: float = 0
    hours: float = 0
    submitted: str = ""


@dataclass
class Memory:
    """What one run leaves for the next."""

    assignment: str
    platform: str = ""
    # By id.
    students: dict[str, Student] = field(default_factory=dict)
    # A digest of the last run's key and engine.
    grader: str = ""
    # The ids whose earlier grade stands, because the files to grade again are not stored.
    not_regraded: list[str] = field(default_factory=list)
    # By id, what went wrong on our side in the last run.
    faults: dict[str, str] = field(default_factory=dict)
    # About the last export.
    notices: list[Notice] = field(default_factory=list)
    # The scores that the last finished run gave, by id and task.
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    overrides: Overrides = field(default_factory=dict)
    overrides_file: str = ""
    # For "--overrides" and "--extensions", the digest of each file as it was given, by its path.
    sheet_digests: dict[str, dict[str, str]] = field(default_factory=dict)
    # By id, what the tasks added up to when an override first set the total.
    replaced_totals: dict[str, float] = field(default_factory=dict)
    # By group and id, each member's name.
    groups: dict[str, dict[str, str]] = field(default_factory=dict)
    due: str = ""
    timezone: str = ""
    # By id as staff wrote it, since the student may not have handed in yet.
    extensions: dict[str, Extension] = field(default_factory=dict)
    # By id, the due dates that Moodle's worksheet gives single students.
    granted: dict[str, str] = field(default_factory=dict)
    published: bool = False
    # Whether the files that people read are all written. During a run, or after a kill, they are not.
    is_finished: bool = False
    # When those files last took in the marks, in ISO 8601.
    marks_read: str = ""
    # The last --gradebook, when it was given, and its --column. The database has its content.
    gradebook_file: str = ""
    gradebook_day: str = ""
    gradebook_column: str | None = None

    def check_assignment(self, assignment: str, folder: Path) -> None:
        if assignment != self.assignment:
            raise AutograderError(f"{folder} holds the results of {self.assignment}. Choose another --out.")


def memory_from(plain: dict[str, Any]) -> Memory:
    memory = Memory(**plain)
    memory.students = {
        id: Student(Person(*person), *rest) for id, (person, *rest) in plain["students"].items()
    }
    memory.overrides = {
        id: {task: Override(*override) for task, override in given.items()}
        for id, given in memory.overrides.items()
    }
    memory.notices = [Notice(*notice) for notice in memory.notices]
    memory.extensions = {id: Extension(*extension) for id, extension in memory.extensions.items()}
    return memory


def plain_report(report: Report) -> dict[str, Any]:
    """Return the report as JSON can hold it. Its results leave out their defaults."""
    results = [
        {name: value for (name, default), value in zip(_DEFAULTS, result, strict=True) if value != default}
        for result in report.results
    ]
    return {**vars(report), "results": results}


def report_from(plain: dict[str, Any]) -> Report:
    if "file" in plain:
        plain = _from_earlier_release(plain)
    results = (Result(**{**found, "tags": tuple(found.get("tags", ()))}) for found in plain["results"])
    parts: dict[str, Any] = {
        "results": tuple(results),
        "files": tuple(plain["files"]),
        "notes": tuple(plain["notes"]),
        "leaderboard": tuple(LeaderboardEntry(*entry) for entry in plain["leaderboard"]),
        "answers": {name: WrittenAnswer(*answer) for name, answer in plain.get("answers", {}).items()},
    }
    return Report(**{**plain, **parts})


def _from_earlier_release(stored: dict[str, Any]) -> dict[str, Any]:
    """Return today's fields of a report that names one `file`."""
    plain = dict(stored)
    file = plain.pop("file")
    plain["files"] = [file] if file else []
    if cause := _earlier_refusal(stored):
        missing = (found["task"] for found in plain["results"] if found["outcome"] == "missing")
        plain["undecided"] = dict.fromkeys(missing, cause)
    return plain


def _earlier_refusal(plain: dict[str, Any]) -> str:
    """Return why work was not chosen or read, which an earlier release stored only as a note."""
    cause = plain["notes"][0] if plain["file"] is None and plain["notes"] else ""
    held_no_work = cause.startswith("Nothing to grade.") or " is an empty " in cause
    return "" if held_no_work else cause
