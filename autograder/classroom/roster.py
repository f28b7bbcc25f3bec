"""Everyone whom a class's folder is about: the export's students, and those of earlier exports."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from autograder.classroom.database import Database, digest_of
from autograder.classroom.exports.model import Export, Handin, Notice, Person
from autograder.classroom.records import Student
from autograder.classroom.results_folder import ResultsFolder
from autograder.classroom.same_work import LARGE_PDFS, digest_without_large_pdfs, tied_to_earlier
from autograder.classroom.upgrade import is_read_as_in_format_1
from autograder.errors import AutograderError
from autograder.intake import answer_files, names
from autograder.intake.gather import Upload
from autograder.key.model import Key
from autograder.key.questions import ANSWERS_FILE
from autograder.submission import Ungradable

# The subject of the notice about students who are not in the export.
KEPT = "Kept from earlier exports"
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]|^[. ]|[. ]$')
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_NAME_BYTES = 120
# Commits are frequent because, until one, all that was stored also takes room in SQLite's log.
_HANDINS_IN_A_COMMIT = 50
_LATER_WORK_STAYS = (
    "This export has an earlier version of their work, so the later one still counts. "
    "To go back to this one, delete their folder in students/ and run again."
)


class Roster(NamedTuple):
    # By id.
    students: dict[str, Student]
    notices: list[Notice]


class _Stored(NamedTuple):
    """A hand-in whose files are stored under the digest `work`, unless there was a fault."""

    handin: Handin
    upload: Upload | None = None
    work: str = ""
    fault: str = ""


def roster_of(export: Export, source: str, folder: ResultsFolder, key: Key) -> Roster:
    """Return the class with this export added, whose work is stored on the way. `source` is its path."""
    memory = folder.memory
    absent, notices = _absent(export, folder)
    if absent and export.handins:
        if memory.platform != export.platform:
            # One platform's ids could be other students' on another.
            raise AutograderError(
                f"{folder.path} holds students of a {memory.platform} export, "
                f"and this is a {export.platform} one. Choose another --out."
            )
        cause = f"{names.listed(sorted(absent), most=30)}. To drop one, delete their folder in students/."
        notices.append(Notice(KEPT, cause))
    earlier_names = {id: student.folder for id, student in memory.students.items()}
    folders = folder_names((person.id for person in export.people), earlier_names)
    by_handin = {student.handin: student for student in memory.students.values()}
    students = {}
    for start in range(0, len(export.handins), _HANDINS_IN_A_COMMIT):
        with folder.database.transaction():
            for handin in export.handins[start : start + _HANDINS_IN_A_COMMIT]:
                stored = _store(handin, folder.database, key)
                for person in handin.people:
                    earlier = memory.students.get(person.id)
                    student = _student(person, folders[person.id], stored, source)
                    # Someone who joins a group shares what is known about its work.
                    if known := earlier or by_handin.get(handin.label):
                        student = tied_to_earlier(student, known, stored.upload, folder.database, key)
                    if earlier:
                        student = _with_history(student, earlier)
                    is_older = earlier and _is_older(student, earlier, stored.upload)
                    if earlier and is_older and folder.has_student(earlier.folder):
                        student = earlier
                        notices.append(Notice(person.id, _LATER_WORK_STAYS))
                    elif earlier and person.id in memory.overrides and _has_changed(student, earlier):
                        notices.append(Notice(person.id, _change_notice(earlier, stored.upload)))
                    students[person.id] = student
    return Roster({**students, **absent}, notices)


def has_all_files(student: Student, database: Database, key: Key) -> bool:
    """Return whether the stored work holds all that this key asks for. A mended rubric may ask for more."""
    if not student.work:
        return False
    left_out, looked_for = database.omissions(student.work)
    new = set(_wanted(key)).difference(looked_for)
    return not any(_may_be(name, wanted) for wanted in new for name in left_out)


def folder_names(ids: Iterable[str], earlier: Mapping[str, str]) -> dict[str, str]:
    """Return each id's folder, whose name suits every system and differs from the rest in more than case."""
    folders = dict(earlier)
    taken = {name.casefold() for name in folders.values()}
    for id in sorted(set(ids) - folders.keys()):
        name = _safe_name(id)
        suffix = digest_of(id.encode(errors="surrogatepass"))[:8]
        if name != id or not name:
            name = f"{name}~{suffix}"
        while name.casefold() in taken:
            name = f"{name}~{suffix}"
        taken.add(name.casefold())
        folders[id] = name
    return folders


def _safe_name(id: str) -> str:
    name = _UNSAFE.sub("_", id).encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
    return f"_{name}" if _RESERVED_ON_WINDOWS.fullmatch(name) else name


def _absent(export: Export, folder: ResultsFolder) -> tuple[dict[str, Student], list[Notice]]:
    """Return the earlier students who are not in the export but stay, and a notice for each who does not."""
    ids, labels = {person.id for person in export.people}, {handin.label for handin in export.handins}
    absent, notices = {}, []
    for id, student in folder.memory.students.items():
        if id in ids:
            continue
        if student.handin in labels:
            notices.append(Notice(id, f"Dropped: {student.handin} now belongs to others."))
        elif not folder.has_student(student.folder):
            notices.append(Notice(id, "Dropped: they are in neither the export nor students/."))
        else:
            absent[id] = student
    return absent, notices


def _store(handin: Handin, database: Database, key: Key) -> _Stored:
    looked_for = [*_wanted(key), LARGE_PDFS] if key.questions else _wanted(key)
    try:
        upload = handin.upload(key)
    except Ungradable as problem:
        return _Stored(handin, work=database.keep_upload(problem, looked_for))
    except (AutograderError, OSError) as error:
        return _Stored(handin, fault=str(error))
    return _Stored(handin, upload, database.keep_upload(upload, looked_for))


def _student(person: Person, folder: str, stored: _Stored, source: str) -> Student:
    handin, _, work, fault = stored
    return Student(person, handin.late, handin.label, folder, handin.time, work, work, fault, source)


def _with_history(student: Student, earlier: Student) -> Student:
    """Return the student with the versions that were replaced, and with the time of work that was not."""
    if student.upload == earlier.upload:
        return student._replace(submitted=student.submitted or earlier.submitted, replaced=earlier.replaced)
    return student._replace(replaced={**earlier.replaced, earlier.work: earlier.export})


def _has_changed(student: Student, earlier: Student) -> bool:
    return earlier.upload not in ("", student.upload)


def _is_older(student: Student, current: Student, upload: Upload | None) -> bool:
    """Return whether this work's export was given before, and another export has replaced the work since."""
    if not student.work or not current.work or student.upload == current.upload:
        return False
    exports = (current.replaced.get(work) for work in (student.work, digest_without_large_pdfs(upload)))
    was_given_before = student.export in exports
    return was_given_before and current.export != student.export


def _wanted(key: Key) -> list[str]:
    """Return the names that decide which files of an upload are read."""
    written = [ANSWERS_FILE] if key.questions else []
    return [f"{key.module}.py", *key.student_files, *key.expected.answer_files, *written]


def _may_be(name: str, wanted: str) -> bool:
    """Return whether a file with this name could be taken for the wanted one."""
    titles = {names.base_name(path).lower().partition(".")[0] for path in (name, wanted)}
    return len(titles) == 1 or bool(answer_files.fit(name, wanted))


def _change_notice(earlier: Student, upload: Upload | None) -> str:
    if earlier.work or (upload and is_read_as_in_format_1(upload)):
        return "Their submission changed, and their overrides still apply."
    return "Their overrides still apply. Release 0.1 kept too little to tell if this is the same work."
