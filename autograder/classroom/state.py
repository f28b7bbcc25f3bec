"""A class's state/ folder: the version of its format, and where its database lies."""

import contextlib
import errno
import json
import os
import re
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path

from autograder.classroom import upgrade
from autograder.classroom.database import Database
from autograder.classroom.file_names import STATE, VERSION_FILE
from autograder.errors import AutograderError
from autograder.files import write_atomically

FORMAT_VERSION = 2
_DATABASE = "class.sqlite"
_SECRET_NAME = re.compile("[0-9a-f]{32}")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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


def database_for_run(path: Path, assignment: str) -> Database:
    """Return the folder's database, which is made, or brought up from format 1, if need be."""
    version = format_of(path)
    database = Database(_newly_named_folder(path, may_be_new=version != FORMAT_VERSION) / _DATABASE)
    with contextlib.ExitStack() as on_error:
        on_error.callback(database.close)
        database.prepare_to_write()
        if version == 1:
            upgrade.take_in_format_1(path, assignment, database)
        if version != FORMAT_VERSION:
            # The version is written last, so that a conversion that was killed starts again.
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
    if may_be_new and not _secret_folders(path):
        renamed.mkdir()
        return renamed
    folder = _database_folder(path)
    if not may_be_new and not (folder / _DATABASE).exists():
        raise AutograderError(f"{folder / _DATABASE} is gone. Restore it from a copy.")
    # Windows renames no folder that is in use, and confines no student code.
    return folder if sys.platform == "win32" else folder.rename(renamed)


def _secret_folders(path: Path) -> list[Path]:
    return [found for found in (path / STATE).iterdir() if _SECRET_NAME.fullmatch(found.name)]


def _database_folder(path: Path) -> Path:
    found = _secret_folders(path)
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
