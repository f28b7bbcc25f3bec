"""A class's memory, records and stored work, in SQLite. The marking site reads it while a run writes."""

import contextlib
import hashlib
import json
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from autograder.classroom.records import Memory, Record, memory_from, plain_report, report_from
from autograder.intake.gather import Upload
from autograder.submission import Undecided, Ungradable

_WAIT_SECONDS = 30
# Ids and names are JSON text, since one taken from a file's name need not be valid UTF-8.
_SCHEMA = """
BEGIN;
CREATE TABLE IF NOT EXISTS state (name TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE IF NOT EXISTS uploads (digest TEXT PRIMARY KEY, listing TEXT NOT NULL, wanted TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS files (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS records (
    id TEXT PRIMARY KEY, upload TEXT NOT NULL, work TEXT NOT NULL, grader TEXT NOT NULL,
    profile TEXT NOT NULL, report TEXT NOT NULL, page BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS written (name TEXT PRIMARY KEY, latest TEXT NOT NULL, previous TEXT NOT NULL);
COMMIT;
"""
# The first three set up a new file, which has nothing to lose, and so need not wait for the disk.
# Nor does a commit wait for it. That outlasts a kill, and a power cut leaves an earlier whole state.
_SETTINGS = """
PRAGMA synchronous = OFF;
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA wal_autocheckpoint = 2500;
"""


class Origin(NamedTuple):
    """What a record was made from."""

    work: str
    grader: str


class Omissions(NamedTuple):
    """The names of an upload's files that are not stored, and of those that were looked for."""

    left_out: list[str]
    looked_for: list[str]


class Written(NamedTuple):
    """Digests of a file that we wrote. A kill may have left the previous content in place."""

    latest: str = ""
    previous: str = ""


class Database:
    """One connection, which threads may share for reading."""

    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(
            path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def prepare_to_write(self) -> None:
        self._connection.executescript(_SETTINGS + _SCHEMA)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._run("BEGIN")
                yield

    def memory(self) -> Memory | None:
        text = self._state("memory")
        return memory_from(json.loads(text)) if text else None

    def has_key(self) -> bool:
        return bool(self._run("SELECT name FROM state WHERE name = 'key'"))

    def key(self) -> bytes:
        return bytes(self._state("key"))

    def gradebook(self) -> bytes:
        """Return the download that the memory names."""
        return bytes(self._state("gradebook"))

    def revision(self) -> int:
        return int(self._state("revision") or 0)

    def remember(self, memory: Memory, key: bytes | None = None, gradebook: bytes | None = None) -> None:
        """Store the memory, and with it any new key or gradebook download."""
        values = {
            "memory": json.dumps(vars(memory)),
            "key": key,
            "gradebook": gradebook,
            "revision": self.revision() + 1,
        }
        with self.transaction():
            for name, value in values.items():
                if value is not None:
                    self._run("REPLACE INTO state VALUES (?, ?)", name, value)

    def keep_upload(self, upload: Upload | Ungradable, wanted: Collection[str]) -> str:
        """Store an upload or its refusal, and return its digest. `wanted` names the files looked for."""
        if isinstance(upload, Ungradable):
            text = json.dumps({"problem": str(upload)})
        else:
            text = _listing(upload, self._keep_file)
        digest = digest_of(text.encode())
        self._run("REPLACE INTO uploads VALUES (?, ?, ?)", digest, text, json.dumps(list(wanted)))
        return digest

    def upload(self, digest: str) -> Upload | Ungradable | None:
        """Return the stored upload, or the reason for which it was refused."""
        # In one transaction, or a run could delete replaced work between its listing and its files.
        with self.transaction():
            rows = self._run("SELECT listing FROM uploads WHERE digest = ?", digest)
            if not rows:
                return None
            listing = json.loads(rows[0][0])
            if "problem" in listing:
                return Undecided(listing["problem"])  # Only a limit refuses an upload as it is gathered.
            files = {name: self._file(stored) for name, stored in listing["files"].items()}
            data = {name: self._file(stored) for name, stored in listing["data"].items()}
        return Upload(files, listing["unread"], data)

    def omissions(self, digest: str) -> Omissions:
        [(listing, wanted)] = self._run("SELECT listing, wanted FROM uploads WHERE digest = ?", digest)
        return Omissions(list(json.loads(listing).get("unread", ())), json.loads(wanted))

    def origins(self) -> dict[str, Origin]:
        """Return what each record was made from, by id."""
        rows = self._run("SELECT id, work, grader FROM records")
        return {json.loads(id): Origin(*origin) for id, *origin in rows}

    def record(self, id: str) -> Record | None:
        query = "SELECT upload, work, grader, report, profile FROM records WHERE id = ?"
        for upload, work, grader, report, profile in self._run(query, json.dumps(id)):
            return Record(upload, work, grader, report_from(json.loads(report)), profile)
        return None

    def page(self, id: str) -> bytes:
        """Return the HTML of the files that a student's record was made from."""
        rows = self._run("SELECT page FROM records WHERE id = ?", json.dumps(id))
        return bytes(rows[0][0]) if rows else b""

    def keep_record(self, id: str, record: Record, page: bytes) -> None:
        report = json.dumps(plain_report(record.report))
        values = json.dumps(id), record.upload, record.work, record.grader, record.profile, report, page
        self._run("REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", *values)

    def written(self, name: str) -> Written:
        rows = self._run("SELECT latest, previous FROM written WHERE name = ?", json.dumps(name))
        return Written(*rows[0]) if rows else Written()

    def note_written(self, name: str, written: Written) -> None:
        self._run("REPLACE INTO written VALUES (?, ?, ?)", json.dumps(name), *written)

    def forget_unused(self, memory: Memory) -> None:
        """Delete the records of dropped students, and the work that is now nobody's."""
        origins = self.origins()
        in_use = {student.work for student in memory.students.values()}
        in_use |= {origin.work for id, origin in origins.items() if id in memory.students}
        unused = {digest for (digest,) in self._run("SELECT digest FROM uploads")} - in_use
        with self.transaction():
            for id in origins.keys() - memory.students.keys():
                self._run("DELETE FROM records WHERE id = ?", json.dumps(id))
            for digest in unused:
                self._run("DELETE FROM uploads WHERE digest = ?", digest)
            if unused:
                self._forget_unused_files()

    def _forget_unused_files(self) -> None:
        unused = {digest for (digest,) in self._run("SELECT digest FROM files")}
        for (text,) in self._connection.execute("SELECT listing FROM uploads"):
            listing = json.loads(text)
            unused.difference_update(listing.get("files", {}).values(), listing.get("data", {}).values())
        for digest in unused:
            self._run("DELETE FROM files WHERE digest = ?", digest)

    def _keep_file(self, content: bytes) -> str:
        """Store a file, and return its digest. One that many hand in is stored once."""
        digest = digest_of(content)
        self._run("INSERT OR IGNORE INTO files VALUES (?, ?)", digest, content)
        return digest

    def _file(self, digest: str) -> bytes:
        [(content,)] = self._run("SELECT content FROM files WHERE digest = ?", digest)
        return bytes(content)

    def _state(self, name: str) -> Any:
        rows = self._run("SELECT value FROM state WHERE name = ?", name)
        return rows[0][0] if rows else None

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(statement, values).fetchall()


def _listing(upload: Upload, digest: Callable[[bytes], str]) -> str:
    files = {name: digest(content) for name, content in upload.files.items()}
    data = {name: digest(content) for name, content in upload.data.items()}
    return json.dumps({"files": files, "data": data, "unread": upload.unread})


def work_digest(upload: Upload) -> str:
    """Return the digest under which this upload would be stored."""
    return digest_of(_listing(upload, digest_of).encode())


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
