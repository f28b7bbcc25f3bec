"""Writing to a class's folder: one writer at a time, and no edit of staff's overwritten."""

import contextlib
import os
import re
import stat
import sys
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

from autograder.classroom import file_names
from autograder.classroom.database import Database, Written, digest_of
from autograder.classroom.file_names import STATE, STUDENTS, student_file
from autograder.classroom.records import Memory
from autograder.classroom.state import clear_errors, database_for_run, open_database
from autograder.errors import AutograderError
from autograder.files import hidden, unhide, write_atomically

_HIDING_LABEL = "results"
_DRAFT = re.compile(r"\.[0-9a-f]{16}\.tmp")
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

    def has_student(self, folder: str) -> bool:
        """Return False if staff deleted this student's folder, which drops them.

        Deleting all of students/ only asks for new pages.
        """
        return os.path.exists(self._place(STUDENTS, folder)) or not os.path.exists(self._place(STUDENTS))

    def make_student_folders(self, folders: Iterable[str]) -> None:
        (self.path / STUDENTS).mkdir(exist_ok=True)
        for folder in set(folders).difference(self._student_folders()):
            os.makedirs(self._place(STUDENTS, folder), exist_ok=True)

    def read(self, name: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""
        try:
            with open(self._place(name), "rb", buffering=0) as file:
                return file.read()
        except FileNotFoundError:
            return None

    def overwrite(self, name: str, content: bytes) -> None:
        """Write a file that is not for staff to edit, unless it has this content already."""
        if self.read(name) != content:
            write_atomically(self._place(name), content)

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write files that staff may have edited. Their version stays until ours changes, then moves."""
        # Noted first, so that after a kill neither version of a file is taken for an edit.
        with self.database.transaction():
            changed = [name for name, content in files.items() if self._prepare_to_write(name, content)]
        for name in changed:
            write_atomically(self._place(name), files[name])

    def withdraw_student(self, folder: str) -> None:
        """Remove what this program wrote for a student, and leave what staff put there or edited."""
        place, feedback = self._place(STUDENTS, folder), student_file(folder, file_names.FEEDBACK)
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            present = os.listdir(place)
            ours = [file_names.RESULTS, file_names.SUBMISSION, *filter(_DRAFT.fullmatch, present)]
            if file_names.FEEDBACK in present and self._digest(feedback) in self.database.written(feedback):
                ours.append(file_names.FEEDBACK)
            for name in set(ours).intersection(present):
                os.unlink(os.path.join(place, name))

    def withdraw_students_but(self, folders: Collection[str]) -> None:
        for folder in self._student_folders():
            if folder not in folders:
                self.withdraw_student(folder)

    def withdraw(self, names: Iterable[str]) -> None:
        """Remove these files. One that staff edited is moved aside."""
        for name in names:
            found = self._digest(name)
            if found and found not in self.database.written(name):
                self._set_aside(name, found)
            (self.path / name).unlink(missing_ok=True)

    def withdraw_class_files(self) -> None:
        """Remove the files about the whole class, which a run writes last."""
        self.withdraw(file_names.CLASS_FILES)
        (self.path / file_names.FEEDBACK_ZIP).unlink(missing_ok=True)
        _remove_drafts(self.path)

    def remove_empty_folders_but(self, folders: Collection[str]) -> None:
        for folder in self._student_folders():
            if folder not in folders:
                with contextlib.suppress(OSError):
                    os.rmdir(self._place(STUDENTS, folder))

    @contextlib.contextmanager
    def hiding_results(self) -> Iterator[None]:
        """Keep whatever depends on a grade under a path that student code cannot guess."""
        home = self.path
        names = STUDENTS, file_names.EARLIER_FEEDBACK, file_names.CHANGES
        results = [*(home / name for name in names), *home.glob("*-edited-*")]
        with hidden(home, filter(Path.exists, results), _HIDING_LABEL) as self.path:
            try:
                yield
            finally:
                self.path = home

    def _place(self, *parts: str) -> str:
        # A Path takes longer to build than most of these files take to read.
        return os.path.join(self.path, *parts)

    def _student_folders(self) -> list[str]:
        return os.listdir(self.path / STUDENTS)

    def _digest(self, name: str) -> str:
        """Return the digest of a file's content, or "" if there is no such file."""
        content = self.read(name)
        return "" if content is None else digest_of(content)

    def _prepare_to_write(self, name: str, content: bytes) -> bool:
        """Return whether the file has to be written. If so, note its digest, and move any edit aside."""
        found, written, digest = self._digest(name), self.database.written(name), digest_of(content)
        is_edited = bool(found) and found not in written
        if digest == written.latest and (found == digest or is_edited):
            return False
        if is_edited:
            self._set_aside(name, found)
        self.database.note_written(name, Written(digest, previous="" if is_edited else found))
        return True

    def _set_aside(self, name: str, digest: str) -> None:
        old = Path(name)
        new = old.with_stem(f"{old.stem}-edited-{digest[:8]}")
        (self.path / old).replace(self.path / new)
        self.edits_kept.append(new.as_posix())


@contextlib.contextmanager
def open_for_run(path: Path, assignment: str, inputs: Collection[Path]) -> Iterator[ResultsFolder]:
    """Yield the folder, closed to other users and so to student code. `path` and `inputs` are resolved."""
    _check_place(path, inputs)
    with clear_errors(path):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.chmod(0o700)
        (path / STATE).mkdir(exist_ok=True)
        with _locked(path, is_run=True), contextlib.closing(database_for_run(path, assignment)) as database:
            memory = database.memory() or Memory(assignment)
            memory.check_assignment(assignment, path)
            yield ResultsFolder(path, database, memory)


@contextlib.contextmanager
def open_to_rewrite(path: Path) -> Iterator[ResultsFolder]:
    with clear_errors(path), contextlib.closing(open_database(path)) as database, _locked(path, is_run=False):
        database.prepare_to_write()
        memory = database.memory()
        assert memory
        yield ResultsFolder(path, database, memory)


def _check_place(path: Path, inputs: Collection[Path]) -> None:
    """Refuse a folder in which the run would overwrite or hide someone's own files."""
    names = *file_names.CLASS_FILES, file_names.FEEDBACK_ZIP, file_names.CHANGES, STUDENTS, STATE
    ours = [path / name for name in names]
    for given in inputs:
        if any(given.is_relative_to(written) for written in ours):
            raise AutograderError(f"{given} is where this run writes. Move it, or choose another --out.")
        if path.is_relative_to(given) and path.parent != given:
            raise AutograderError(f"--out cannot be {given} or lie deep inside it. Choose another folder.")
    is_ours = any((path / STATE / name).exists() for name in (file_names.LOCK, file_names.VERSION_FILE))
    if path.exists() and not is_ours:
        others = [found for found in path.iterdir() if found not in inputs and found.name[0] != "."]
        is_shared_like_tmp = path.stat().st_mode & stat.S_ISVTX
        if others not in ([], [path / STATE]) or is_shared_like_tmp:
            raise AutograderError(f"{path} holds other files. --out needs a new or empty folder.")


@contextlib.contextmanager
def _locked(path: Path, is_run: bool) -> Iterator[None]:
    """Hold the folder's lock. A run waits for the marking site, which is quick. Nothing waits for a run."""
    with _thread_lock, open(path / STATE / file_names.LOCK, "ab") as file:
        try:
            if is_run:
                _lock(file, _RUN_LOCK, wait=False)
            _lock(file, _WRITE_LOCK, wait=is_run)
        except (BlockingIOError, PermissionError):
            raise AutograderError(f"Another run is writing to {path}. Wait for it to end.") from None
        unhide(path, _HIDING_LABEL)
        _remove_drafts(path / STATE)
        yield


def _lock(file: IO[bytes], byte: int, wait: bool) -> None:
    """Lock one byte. The system lifts the lock however the run ends, and workers do not inherit it."""
    if sys.platform == "win32":
        import msvcrt

        os.lseek(file.fileno(), byte, os.SEEK_SET)
        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.lockf(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)


def _remove_drafts(folder: Path) -> None:
    """Remove the half-written files that a killed run left behind."""
    for name in filter(_DRAFT.fullmatch, os.listdir(folder)):
        (folder / name).unlink()
