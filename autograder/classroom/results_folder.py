"""The class's folder: what lies where, one writer at a time, and no edit of staff's overwritten."""

import contextlib
import errno
import json
import os
import re
import sqlite3
import stat
import sys
import threading
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO

from autograder.classroom.database import Database, Written, digest_of
from autograder.classroom.records import Memory
from autograder.errors import AutograderError
from autograder.files import hidden, unhide, write_atomically

FORMAT_VERSION = 2
STUDENTS = "students"
RESULTS, FEEDBACK, SUBMISSION = "results.json", "feedback.html", "submission.html"
GRADES, GRADEBOOK, PROBLEMS, CHANGES = "grades.csv", "gradebook.csv", "problems.csv", "changes.csv"
REPORT, FEEDBACK_ZIP = "report.html", "feedback.zip"
SIMILARITY = ("similarity.csv", "similarity.html")
EARLIER_FEEDBACK = "feedback-before-upgrade"
STATE, VERSION_FILE = "state", "class.json"
# What every run writes anew about the whole class.
_CLASS_FILES = (GRADES, GRADEBOOK, PROBLEMS, REPORT, *SIMILARITY)
_SECRET_NAME, _DATABASE = "[0-9a-f]" * 32, "class.sqlite"
_HIDEOUT = "results"
_DRAFT = re.compile(r"\.[0-9a-f]{16}\.tmp")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Bytes of the lock file. A run holds both, and the marking site only the second.
_RUN_LOCK, _WRITE_LOCK = 0, 1
# The system's locks do not keep one process's threads apart.
_thread_lock = threading.Lock()


class ResultsFolder:
    """A class's folder, opened for writing. Names are relative to it."""

    def __init__(self, path: Path, database: Database, memory: Memory) -> None:
        self.path = path
        self.database = database
        self.memory = memory
        # The new names of the files that were moved aside, because someone had edited them.
        self.edits_kept: list[str] = []

    def student(self, name: str) -> Path:
        return self.path.joinpath(STUDENTS, name)

    def make_folders(self, students: Iterable[str]) -> None:
        for name in students:
            self.student(name).mkdir(parents=True, exist_ok=True)

    def write(self, name: str, content: bytes) -> None:
        """Write a file that staff may have edited. Their version stays until ours changes, then moves."""
        found, written, digest = self._digest(name), self.database.written(name), digest_of(content)
        if found and digest == written.latest and (found == digest or found not in written):
            return
        if found and found not in written:
            self._set_aside(name, found)
            found = ""
        self.database.note_written(name, Written(digest, found))
        write_atomically(self.path / name, content)

    def withdraw(self, student: str) -> None:
        """Take away what this program wrote for a student, and leave what staff put there or edited."""
        feedback = f"{STUDENTS}/{student}/{FEEDBACK}"
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            is_ours = self._digest(feedback) in self.database.written(feedback)
            _remove(self.student(student), (RESULTS, SUBMISSION, *[FEEDBACK] * is_ours))

    def withdraw_all_but(self, students: Collection[str]) -> None:
        """Also take away the files about the whole class, which a run writes last."""
        self.withdraw_class_files(_CLASS_FILES)
        _remove(self.path, (FEEDBACK_ZIP,))
        for name in os.listdir(self.path / STUDENTS):
            if name not in students:
                self.withdraw(name)

    def withdraw_class_files(self, names: Iterable[str]) -> None:
        for name in names:
            found = self._digest(name)
            if found and found not in self.database.written(name):
                self._set_aside(name, found)
            (self.path / name).unlink(missing_ok=True)

    def remove_empty_folders_but(self, students: Collection[str]) -> None:
        for name in os.listdir(self.path / STUDENTS):
            if name not in students:
                with contextlib.suppress(OSError):
                    self.student(name).rmdir()

    @contextlib.contextmanager
    def hiding_results(self) -> Iterator[None]:
        """Meanwhile, whatever depends on a grade is kept under a path that student code cannot guess."""
        home = self.path
        results = [home / STUDENTS, home / EARLIER_FEEDBACK, home / CHANGES, *home.glob("*-edited-*")]
        with hidden(home, filter(Path.exists, results), _HIDEOUT) as self.path:
            try:
                yield
            finally:
                self.path = home

    def _digest(self, name: str) -> str:
        """Return the digest of a file's content, or "" if there is no such file."""
        try:
            with open(os.path.join(self.path, name), "rb") as file:
                return digest_of(file.read())
        except FileNotFoundError:
            return ""

    def _set_aside(self, name: str, digest: str) -> None:
        old = Path(name)
        new = old.with_stem(f"{old.stem}-edited-{digest[:8]}")
        (self.path / old).replace(self.path / new)
        self.edits_kept.append(new.as_posix())


@contextlib.contextmanager
def open_for_run(path: Path, assignment: str, inputs: Collection[Path]) -> Iterator[ResultsFolder]:
    """`path` and `inputs` are resolved. The folder is closed to other users, and so to student code."""
    _check_place(path, inputs)
    with clear_errors(path):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.chmod(0o700)
        (path / STATE).mkdir(exist_ok=True)
        with _locked(path, is_run=True), contextlib.closing(_database_of_run(path, assignment)) as database:
            memory = database.memory() or Memory(assignment)
            check_assignment(path, memory.assignment, assignment)
            yield ResultsFolder(path, database, memory)


@contextlib.contextmanager
def open_to_rewrite(path: Path) -> Iterator[ResultsFolder]:
    with clear_errors(path), contextlib.closing(open_database(path)) as database, _locked(path, is_run=False):
        database.prepare_to_write()
        memory = database.memory()
        assert memory
        yield ResultsFolder(path, database, memory)


def open_database(path: Path) -> Database:
    """Return the database of a folder that this release has graded into."""
    version = format_of(path)
    if version is None:
        raise AutograderError(f"{path} holds no graded class. Make it with `autograder grade-class`.")
    try:
        database = _graded_database(path) if version == FORMAT_VERSION else None
    except sqlite3.OperationalError:
        database = _graded_database(path)  # A run may have started, and renamed its folder, just now.
    if not database:
        raise AutograderError(
            f"First run `autograder grade-class ASSIGNMENT --out {path}` with this release."
        )
    return database


def format_of(path: Path) -> int | None:
    """Return the version of the folder's format, or None if it holds no class."""
    file = path / STATE / VERSION_FILE
    try:
        version = int(json.loads(file.read_bytes())["format"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, TypeError, KeyError):
        raise AutograderError(f"{file} is damaged. Restore it, or choose another --out.") from None
    if version > FORMAT_VERSION:
        raise AutograderError(f"{file} has format {version}; upgrade ml-autograder to read it.")
    return version


def check_assignment(path: Path, held: str, given: str) -> None:
    if held != given:
        raise AutograderError(f"{path} holds the results of {held}. Choose another --out.")


@contextlib.contextmanager
def clear_errors(path: Path) -> Iterator[None]:
    """Turn a full disk or a damaged database into an error that says what to do."""
    again = "Nothing is lost: make room, and do the same again."
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise AutograderError(f"There is no room on the disk for {path}. {again}") from error
    except sqlite3.OperationalError as error:
        # SQLite reports a quota, and some writes to a full disk, as an error of input or output.
        raise AutograderError(f"Cannot write to {path} ({error}). Is the disk full? {again}") from error
    except sqlite3.DatabaseError as error:
        raise AutograderError(
            f"A database in {path} is damaged ({error}). Restore it from a copy."
        ) from error


def write_if_changed(path: Path, content: bytes) -> None:
    with contextlib.suppress(FileNotFoundError):
        if path.read_bytes() == content:
            return
    write_atomically(path, content)


def _check_place(path: Path, inputs: Collection[Path]) -> None:
    ours = [path / name for name in (*_CLASS_FILES, FEEDBACK_ZIP, CHANGES, STUDENTS, STATE)]
    for given in inputs:
        if any(given.is_relative_to(written) for written in ours):
            raise AutograderError(f"{given} is where this run writes. Move it, or choose another --out.")
        if path.is_relative_to(given) and path.parent != given:
            raise AutograderError(f"--out cannot be {given} or lie deep inside it. Choose another folder.")
    is_ours = (path / STATE / "lock").exists() or (path / STATE / VERSION_FILE).exists()
    if path.exists() and not is_ours:
        others = [found for found in path.iterdir() if found not in inputs and found.name[0] != "."]
        if others not in ([], [path / STATE]) or path.stat().st_mode & stat.S_ISVTX:
            raise AutograderError(f"{path} holds other files. --out needs a new or empty folder.")


def _database_of_run(path: Path, assignment: str) -> Database:
    """Return the folder's database, which is made, or brought up from format 1, if need be."""
    from autograder.classroom import upgrade

    version = format_of(path)
    database = Database(_newly_named_folder(path, may_be_new=version != FORMAT_VERSION) / _DATABASE)
    with contextlib.ExitStack() as on_error:
        on_error.callback(database.close)
        database.prepare_to_write()
        if version == 1:
            upgrade.take_in_format_1(path, assignment, database)
        if version != FORMAT_VERSION:
            # Last, so that after a kill before this the whole is done again.
            write_atomically(path / STATE / VERSION_FILE, json.dumps({"format": FORMAT_VERSION}))
        upgrade.remove_format_1_records(path)
        on_error.pop_all()
    return database


def _newly_named_folder(path: Path, may_be_new: bool) -> Path:
    """Return the database's folder, under a name that no student can have learnt.

    Student code may learn the size of a file whose path it knows. The database cannot move out of its way
    as the pages do, since the marking site reads it. A reader that has it open does not notice the new name.
    """
    renamed = path / STATE / os.urandom(16).hex()
    if may_be_new and not any((path / STATE).glob(_SECRET_NAME)):
        renamed.mkdir()
        return renamed
    folder = _database_folder(path)
    if not may_be_new and not (folder / _DATABASE).exists():
        raise AutograderError(f"{folder / _DATABASE} is gone. Restore it from a copy.")
    # Windows renames no folder that is in use, and confines no student code.
    return folder if sys.platform == "win32" else folder.rename(renamed)


def _database_folder(path: Path) -> Path:
    found = list((path / STATE).glob(_SECRET_NAME))
    if len(found) != 1:
        raise AutograderError(
            f"{path / STATE} must hold one folder, with {_DATABASE}. Restore it from a copy."
        )
    return found[0]


def _graded_database(path: Path) -> Database | None:
    """Return the database, or None if no run has yet put a class in it."""
    database = Database(_database_folder(path) / _DATABASE)
    with contextlib.ExitStack() as unless_returned:
        unless_returned.callback(database.close)
        if not database.has_key():
            return None
        unless_returned.pop_all()
    return database


@contextlib.contextmanager
def _locked(path: Path, is_run: bool) -> Iterator[None]:
    """A run waits for the marking site, which is quick. Nothing waits for a run."""
    with _thread_lock, open(path / STATE / "lock", "ab") as file:
        try:
            if is_run:
                _lock(file, _RUN_LOCK, wait=False)
            _lock(file, _WRITE_LOCK, wait=is_run)
        except (BlockingIOError, PermissionError):
            raise AutograderError(f"Another run is writing to {path}. Wait for it to end.") from None
        unhide(path, _HIDEOUT)
        _remove(path / STATE, ())
        yield


def _lock(file: IO[bytes], byte: int, wait: bool) -> None:
    """The system lifts the lock however the run ends, and forked workers do not inherit it."""
    if sys.platform == "win32":
        import msvcrt

        os.lseek(file.fileno(), byte, os.SEEK_SET)
        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.lockf(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)


def _remove(folder: Path, names: Collection[str]) -> None:
    """Remove these files, and the drafts that a killed run left behind."""
    for name in os.listdir(folder):
        if name in names or _DRAFT.fullmatch(name):
            (folder / name).unlink()
