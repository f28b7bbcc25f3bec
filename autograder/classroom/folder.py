"""The results folder: what lies where, what is remembered between runs, and one run at a time."""

import contextlib
import hashlib
import json
import os
import re
import stat
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from autograder.errors import AutograderError
from autograder.files import hidden, unhide, write_atomically
from autograder.report.model import LeaderboardEntry, Report, Result

FORMAT_VERSION = 1
RESULTS, FEEDBACK, SUBMISSION = "results.json", "feedback.html", "submission.html"
GRADES, GRADEBOOK, REPORT, PROBLEMS, CHANGES = (
    "grades.csv",
    "gradebook.csv",
    "report.html",
    "problems.csv",
    "changes.csv",
)
_STATE, _MEMORY = "state", "class.json"
_HIDEOUT = "results"
_DRAFT = re.compile(r"\.[0-9a-f]{16}\.tmp")


class Record(NamedTuple):
    """A Report, with digests of the upload and of the key and engine that it came from."""

    upload: str
    grader: str
    report: Report


@dataclass
class Memory:
    """What one run leaves for the next."""

    assignment: str
    platform: str = ""
    # Each one a roster's Student.
    students: list[Any] = field(default_factory=list)
    # The scores that the last finished run gave, by id and task.
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    # By id and task, a score and a comment.
    overrides: dict[str, dict[str, Any]] = field(default_factory=dict)
    overrides_file: str = ""
    # By group and id, each member's name.
    groups: dict[str, dict[str, str]] = field(default_factory=dict)
    # A digest of each file about the whole class, as it was written.
    written: dict[str, str] = field(default_factory=dict)


class Folder:
    def __init__(self, path: Path, assignment: str) -> None:
        self.path = path
        self._memory_file = path / _STATE / _MEMORY
        self.memory = Memory(assignment)
        if self._memory_file.exists():
            try:
                self.memory = Memory(**_load(self._memory_file))
            except (ValueError, TypeError, KeyError):
                raise AutograderError(
                    f"{self._memory_file} is damaged. Delete it, and pass any --overrides and --groups again."
                ) from None
        if self.memory.assignment != assignment:
            raise AutograderError(
                f"{path} holds the results of {self.memory.assignment}. Choose another --out."
            )

    def remember(self) -> None:
        _dump(self._memory_file, vars(self.memory))

    def record(self, id: str) -> Record | None:
        try:
            plain = _load(self._record_file(id))
            report = plain["report"]
            results = (
                Result(**{**found, "tags": tuple(found.get("tags", ()))}) for found in report["results"]
            )
            report.update(
                results=tuple(results),
                notes=tuple(report["notes"]),
                leaderboard=tuple(LeaderboardEntry(*standing) for standing in report["leaderboard"]),
            )
            return Record(plain["upload"], plain["grader"], Report(**report))
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            return None  # Grading again makes a new one.

    def keep(self, id: str, record: Record) -> None:
        defaults = Result._field_defaults
        results = [
            {
                name: value
                for name, value in zip(Result._fields, result, strict=True)
                if value != defaults.get(name, ...)
            }
            for result in record.report.results
        ]
        plain = {"id": id, **record._asdict(), "report": {**vars(record.report), "results": results}}
        _dump(self._record_file(id), plain)

    def student(self, name: str) -> Path:
        return self.path.joinpath("students", name)

    def withdraw(self, name: str, pages: Collection[str] = (RESULTS, FEEDBACK, SUBMISSION)) -> None:
        """Takes away what this program wrote for a student, and leaves anything that staff put there."""
        folder = self.student(name)
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            _remove(folder, pages)
            if not os.listdir(folder):
                folder.rmdir()

    def withdraw_all_but(self, names: Collection[str]) -> None:
        """Also takes away the files about the whole class, which a run writes last."""
        _remove(self.path, (GRADES, GRADEBOOK, REPORT, PROBLEMS))
        with contextlib.suppress(FileNotFoundError):
            for name in os.listdir(self.path / "students"):
                if name not in names:
                    self.withdraw(name)

    def write(self, name: str, content: bytes) -> None:
        write_atomically(self.path / name, content)
        self.memory.written[name] = hashlib.sha256(content).hexdigest()

    def set_edits_aside(self) -> list[Path]:
        """Renames the spreadsheets that someone has typed into, and returns their new paths."""
        moved = []
        for name in (GRADES, GRADEBOOK, PROBLEMS, CHANGES):
            if (path := self.path / name).exists():
                digest = hashlib.sha256(path.read_bytes()).hexdigest()
                if digest != self.memory.written.get(name):
                    moved.append(path.replace(path.with_stem(f"{path.stem}-edited-{digest[:8]}")))
        return moved

    @contextlib.contextmanager
    def hiding_results(self) -> Iterator[None]:
        """Meanwhile, whatever depends on a grade is kept under a path that student code cannot guess."""
        home = self.path
        sheets = [home / CHANGES, *home.glob("*-edited-*.csv")]
        results = [home / "students", *(home / _STATE).glob("*.json"), *sheets]
        with hidden(home, filter(Path.exists, results), _HIDEOUT) as self.path:
            try:
                yield
            finally:
                self.path = home

    def _record_file(self, id: str) -> Path:
        return self.path.joinpath(_STATE, f"{digest_of(id)}.json")


@contextlib.contextmanager
def open_folder(path: Path, assignment: str, inputs: Collection[Path]) -> Iterator[Folder]:
    """`path` and `inputs` are resolved. The folder is closed to other users, and so to student code."""
    ours = [path / name for name in (GRADES, GRADEBOOK, REPORT, PROBLEMS, CHANGES, "students", _STATE)]
    for given in inputs:
        if any(given.is_relative_to(written) for written in ours):
            raise AutograderError(f"{given} is where this run writes. Move it, or choose another --out.")
        if path.is_relative_to(given) and path.parent != given:
            raise AutograderError(f"--out cannot be {given} or lie deep inside it. Choose another folder.")
    lock = path / _STATE / "lock"
    if path.exists() and not lock.exists() and not lock.with_name(_MEMORY).exists():
        others = [found for found in path.iterdir() if found not in inputs and found.name[0] != "."]
        if others not in ([], [lock.parent]) or path.stat().st_mode & stat.S_ISVTX:
            raise AutograderError(f"{path} holds other files. --out needs a new or empty folder.")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.chmod(0o700)
    lock.parent.mkdir(exist_ok=True)
    with open(lock, "ab") as held:
        try:
            _lock(held.fileno())
        except (BlockingIOError, PermissionError):
            raise AutograderError(f"Another run is writing to {path}. Wait for it to end.") from None
        unhide(path, _HIDEOUT)
        _remove(lock.parent, ())
        yield Folder(path, assignment)


def write_if_changed(path: Path, content: bytes) -> None:
    with contextlib.suppress(FileNotFoundError):
        if path.read_bytes() == content:
            return
    write_atomically(path, content)


def _lock(descriptor: int) -> None:
    """The system lifts the lock however the run ends, and forked workers do not inherit it."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove(folder: Path, names: Collection[str]) -> None:
    """With the drafts that a killed run left behind."""
    for name in os.listdir(folder):
        if name in names or _DRAFT.fullmatch(name):
            (folder / name).unlink()


def digest_of(id: str) -> str:
    return hashlib.sha256(id.encode(errors="surrogatepass")).hexdigest()[:32]


def _dump(path: Path, plain: dict[str, Any]) -> None:
    write_atomically(path, json.dumps({"format": FORMAT_VERSION, **plain}))


def _load(path: Path) -> dict[str, Any]:
    plain: dict[str, Any] = dict(json.loads(path.read_bytes()))
    if (version := plain.pop("format")) != FORMAT_VERSION:
        raise AutograderError(f"{path} has format {version}; upgrade ml-autograder to read it.")
    return plain
