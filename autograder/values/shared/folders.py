"""Notices what changes in a folder, and makes the same changes in the other side's.

Python's functions are imported by name here, because a test may patch them in the student's modules.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from io import BufferedWriter, FileIO
from os import fstat, makedirs, rmdir, scandir, unlink
from os.path import dirname, join
from time import time_ns

from autograder.values.shared.obstacles import CannotCross, Obstacle

# A change is a path, with the file's contents, or with one of these.
FOLDER, GONE = "folder", "gone"
Change = tuple[str, bytes | str]
MAX_BYTES = 200 * 2**20
# A file can change again within one tick of the file system's clock, and keep its time.
_TICK_NANOSECONDS = 20 * 10**6
_IGNORED = ("__pycache__", ".pytest_cache", ".hypothesis")


class Folder:
    def __init__(self, root: str, is_ignored: Callable[[str], bool] = lambda path: False) -> None:
        self.root = root
        self._is_ignored = is_ignored
        # By path from the root, joined by `/`: a file's stamp, or None for a folder.
        self.stamps: dict[str, tuple[int, ...] | None] = {}
        # The hashes of files that were too new for their stamps to be trusted.
        self._recent: dict[str, int] = {}
        self.changed()

    def changed(self) -> list[str]:
        """Return the paths that were made, changed or deleted since the last call."""
        now = time_ns()
        before, self.stamps = self.stamps, dict(self._walk(""))
        recent, self._recent = self._recent, {}
        found = [path for path in reversed(before) if path not in self.stamps]
        for path, stamp in self.stamps.items():
            is_recent = stamp is not None and now - stamp[0] < _TICK_NANOSECONDS
            is_hashed = stamp is not None and stamp[1] <= MAX_BYTES and (is_recent or path in recent)
            digest = hash(self.contents(path)) if is_hashed else 0
            if is_recent:
                self._recent[path] = digest
            if before.get(path, ()) != stamp or recent.get(path, digest) != digest:
                found.append(path)
        return found

    def forget_all_but(self, files: Iterable[str]) -> None:
        """Have all other files count as new."""
        kept = set(files)
        self.stamps = {path: stamp for path, stamp in self.stamps.items() if path in kept or stamp is None}

    def contents(self, path: str) -> bytes | str:
        if self.stamps.get(path, ()) is None:
            return FOLDER
        try:
            with FileIO(join(self.root, path)) as file:
                if fstat(file.fileno()).st_size > MAX_BYTES:
                    raise CannotCross(Obstacle.FILE)
                return file.readall()
        except OSError:
            return GONE

    def apply(self, changes: Iterable[Change]) -> None:
        """Make the changes, which then count as seen. Raises `OSError` if a file cannot be written."""
        for path, contents in changes:
            place = join(self.root, path)
            if contents == GONE:
                with contextlib.suppress(OSError):
                    (rmdir if self.stamps.get(path, ()) is None else unlink)(place)
            elif isinstance(contents, bytes):
                makedirs(dirname(place), exist_ok=True)
                with BufferedWriter(FileIO(place, "w")) as file:
                    file.write(contents)
            else:
                makedirs(place, exist_ok=True)
        self.changed()

    def _walk(self, folder: str) -> Iterator[tuple[str, tuple[int, ...] | None]]:
        try:
            with scandir(f"{self.root}/{folder}") as listing:
                entries = list(listing)
        except OSError:
            return
        for entry in entries:
            path = folder + entry.name
            if entry.name in _IGNORED or self._is_ignored(path):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield path, None
                yield from self._walk(f"{path}/")
            elif entry.is_file(follow_symlinks=False):
                with contextlib.suppress(OSError):
                    status = entry.stat()
                    yield path, (status.st_mtime_ns, status.st_size, status.st_ino)
