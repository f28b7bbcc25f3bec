"""Opens a folder of format 1, which release 0.1 wrote: JSON files in state/, and no stored work."""

import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path

from autograder.classroom import file_names
from autograder.classroom.database import Database, Written, digest_of
from autograder.classroom.grades import Grade
from autograder.classroom.records import Memory, Record, Student, memory_from, report_from
from autograder.errors import AutograderError
from autograder.files import write_atomically
from autograder.intake import names
from autograder.intake.gather import Upload

_RECORD_FILE = re.compile(r"[0-9a-f]{32}\.json")
_PUBLISHED_SCORE = b'<p class="score">Score: '


def take_in_format_1(path: Path, assignment: str, database: Database) -> None:
    """Copy what a folder of format 1 remembers, and its grades, into the database."""
    file = path / file_names.STATE / file_names.VERSION_FILE
    try:
        plain = json.loads(file.read_bytes())
        written = plain.pop("written")
        del plain["format"]
        memory = memory_from({**plain, "students": {row[0][0]: row for row in plain["students"]}})
    except (ValueError, TypeError, LookupError):
        raise AutograderError(f"{file} is damaged. Restore it, or choose another --out.") from None
    memory.check_assignment(assignment, path)
    with database.transaction():
        for name, digest in written.items():
            database.note_written(name, Written(digest))
        for student in memory.students.values():
            _keep_feedback(path, student, database)
        for file in _record_files(path):
            _take_in_record(file, path, memory, database)
    database.remember(memory)


def remove_format_1_records(path: Path) -> None:
    for file in _record_files(path):
        file.unlink()


def format_1_digest(upload: Upload) -> str:
    """Return the digest that release 0.1 gave these files. Of data files it read only the names."""
    reasons = dict.fromkeys(upload.data.keys() - upload.files.keys(), "") | dict(upload.unread)
    contents = {**upload.files, **{f"{name} [unread]": reason.encode() for name, reason in reasons.items()}}
    digest = hashlib.sha256()
    for name, content in sorted(contents.items()):
        digest.update(f"{name!a} {len(content)}\n".encode())
        digest.update(content)
    return digest.hexdigest()


def is_read_as_in_format_1(upload: Upload) -> bool:
    """Return whether `format_1_digest` is exact. Archives and unnamed code are read otherwise now."""
    has_archive = any(names.is_archive(part) for name in upload.names for part in name.split("/"))
    return not has_archive and not any(map(names.may_be_code, upload.names))


def _record_files(path: Path) -> list[Path]:
    return [file for file in (path / file_names.STATE).iterdir() if _RECORD_FILE.fullmatch(file.name)]


def _keep_feedback(path: Path, student: Student, database: Database) -> None:
    """Keep a copy of a student's page, since format 1 does not tell which ones staff edited."""
    name = file_names.student_file(student.folder, file_names.FEEDBACK)
    if page := _content(path / name):
        write_atomically(path / file_names.EARLIER_FEEDBACK / f"{student.folder}.html", page)
        database.note_written(name, Written(previous=digest_of(page)))


def _take_in_record(file: Path, path: Path, memory: Memory, database: Database) -> None:
    try:
        plain = json.loads(file.read_bytes())
        student, report = memory.students[plain["id"]], report_from(plain["report"])
    except (ValueError, TypeError, KeyError):
        return  # It is damaged, or a dropped student's.
    own_folder = path / file_names.STUDENTS / student.folder
    page = _content(own_folder / file_names.SUBMISSION)
    if not page:
        return  # It was withdrawn, since they handed in again.
    graded = f"Graded {report.listed_files}."
    report = replace(report, notes=tuple(note for note in report.notes if note != graded))
    body = page.partition(b"</h1>")[2].rpartition(b"</body>")[0]
    database.keep_record(student.person.id, Record(plain["upload"], "", plain["grader"], report), body)
    memory.students[student.person.id] = student._replace(upload=plain["upload"])
    grade = Grade(student.person, report, memory.overrides.get(student.person.id, {}))
    if grade.has_set_total:
        memory.replaced_totals[student.person.id] = grade.subtotal
    # Only the pages tell whether grades were published.
    if any(result.hidden for result in report.results):
        memory.published |= _PUBLISHED_SCORE in _content(own_folder / file_names.FEEDBACK)


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""
