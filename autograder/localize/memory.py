"""Remembers what each search found, so that a function which many students hand in is searched once."""

import contextlib
import os
from collections.abc import Callable

_MAX_REMEMBERED = 1000
# Far longer than a search may take.
_WAITING_SECONDS = 150

# Returns what a search found, or None if that holds for no other student.
Search = Callable[[], bytes | None]


class Memory:
    def __init__(self) -> None:
        # Where the workers of a class keep their findings for each other. Student code cannot reach it.
        self.shared_folder: str | None = None
        self._found: dict[str, bytes] = {}

    def recall(self, digest: str, search: Search) -> bytes | None:
        """Return what was found for this digest, searching only if nobody has."""
        if digest in self._found:
            return self._found[digest]
        path = self.shared_folder and os.path.join(self.shared_folder, digest)
        found = _recall_from(path, search) if path else search()
        if len(self._found) >= _MAX_REMEMBERED:
            self._found.clear()
        if found is not None:
            self._found[digest] = found
        return found


def _recall_from(path: str, search: Search) -> bytes | None:
    """Return the finding in a file, first waiting for any worker that is making it."""
    import sqlite3

    # SQLite has a lock that works on every system, and that ends with the process which holds it.
    database = sqlite3.connect(path, timeout=_WAITING_SECONDS, isolation_level=None)
    with contextlib.closing(database):
        database.executescript(
            "PRAGMA synchronous = OFF; BEGIN IMMEDIATE; CREATE TABLE IF NOT EXISTS t (found)"
        )
        if row := database.execute("SELECT found FROM t").fetchone():
            return bytes(row[0])
        found = search()
        if found is not None:
            database.execute("INSERT INTO t VALUES (?)", [found])
            database.execute("COMMIT")
        return found


MEMORY = Memory()
