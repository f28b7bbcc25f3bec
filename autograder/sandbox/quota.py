"""How much one host may keep in its scratch folder, and whether the disk has room for that."""

import contextlib
import errno
import os
import stat
import sys
import time
from collections.abc import Iterator, Mapping

from autograder.errors import AutograderError

# Beyond the files that the host is given. Folders count as files.
MAX_BYTES = 256 * 2**20
MAX_FILES = 10_000
MAX_FILE_BYTES = 64 * 2**20
# With a large library loaded, listing a host's mappings takes a seventh of a tick.
_SECONDS_BETWEEN_MAPPINGS = 0.5


class Quota:
    def __init__(self, scratch: str, given: Mapping[str, bytes], folders: int) -> None:
        """`scratch` holds the `given` files, in so many `folders`."""
        self._scratch = scratch
        self._max_bytes = MAX_BYTES + sum(map(len, given.values()))
        self._max_files = MAX_FILES + len(given) + folders
        # When the mappings were last listed, and the room that the disk had then.
        self._listed_at = time.monotonic()
        self._free_bytes_then, _ = _free_space(scratch)

    def is_exceeded(self, pid: int | None) -> bool:
        """Return whether the host keeps too much. `pid` is None when it is not running.

        Raises `AutograderError` if the disk cannot hold the rest of the quota. A write may then fail through
        no fault of the student's, so nothing that this host answers can be trusted.
        """
        free_bytes, free_files = _free_space(self._scratch)
        with_mapped = self._are_mappings_due(free_bytes, free_files)
        if with_mapped:
            self._listed_at, self._free_bytes_then = time.monotonic(), free_bytes
        sizes = {} if pid is None else _deleted_files(pid, self._scratch, with_mapped)
        try:
            for found in _walk(self._scratch):
                sizes[found.st_ino] = found.st_size if stat.S_ISREG(found.st_mode) else 0
                if len(sizes) > self._max_files:
                    return True
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG:
                return True  # Folders are nested too deep to measure.
            raise AutograderError(f"Cannot measure {self._scratch}: {error.strerror}.") from None
        bytes_left = self._max_bytes - sum(sizes.values())
        files_left = self._max_files - len(sizes)
        if bytes_left < 0:
            return True
        if free_bytes < bytes_left or free_files < files_left:
            raise disk_is_short(self._scratch)
        return False

    def check_disk(self) -> None:
        """Raise `AutograderError` if the disk cannot hold the rest of the quota. No host may be running."""
        if not self._is_roomy(*_free_space(self._scratch)):
            self.is_exceeded(None)

    def _is_roomy(self, free_bytes: int, free_files: int) -> bool:
        return free_bytes >= self._max_bytes and free_files >= self._max_files

    def _are_mappings_due(self, free_bytes: int, free_files: int) -> bool:
        """Return whether to look for files that are only mapped: now and then, or if the disk fills."""
        is_filling = self._free_bytes_then - free_bytes >= MAX_FILE_BYTES
        is_time = time.monotonic() - self._listed_at >= _SECONDS_BETWEEN_MAPPINGS
        return is_time or is_filling or not self._is_roomy(free_bytes, free_files)


def disk_is_short(scratch: str) -> AutograderError:
    return AutograderError(
        f"The disk of {os.path.dirname(scratch)} is too full: student code needs room for "
        f"{MAX_BYTES // 2**20} MB in {MAX_FILES:,} files. Free some, or set TMPDIR to a roomier place."
    )


def _free_space(folder: str) -> tuple[int, int]:
    """Return the bytes and the number of files that the disk has room for, as far as the system tells."""
    if sys.platform == "win32":
        return sys.maxsize, sys.maxsize
    disk = os.statvfs(folder)
    free_bytes = disk.f_bavail * disk.f_frsize if disk.f_blocks else sys.maxsize
    return free_bytes, disk.f_favail if disk.f_files else sys.maxsize


def _walk(top: str) -> Iterator[os.stat_result]:
    """Yield the status of everything under `top`, while the host goes on changing it."""
    folders = [top]
    while folders:
        folder = folders.pop()
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            if not os.access(folder, os.R_OK | os.X_OK):
                os.chmod(folder, 0o700)
            with os.scandir(folder) as entries:
                for entry in entries:
                    with contextlib.suppress(FileNotFoundError):
                        yield os.lstat(entry.path)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)


def _deleted_files(pid: int, scratch: str, with_mapped: bool) -> dict[int, int]:
    """Return, by inode, the size of each deleted file still open or mapped. Only Linux tells."""
    sizes: dict[int, int] = {}
    if sys.platform != "linux":
        return sizes
    with contextlib.suppress(OSError), _as_owner_of(f"/proc/{pid}"):
        # Threads share their files, but one that has ended shows none.
        threads = (f"/proc/{pid}/task/{name}" for name in os.listdir(f"/proc/{pid}/task"))
        for thread in threads:
            with contextlib.suppress(OSError):
                if os.listdir(f"{thread}/fd"):
                    mapped = _mapped_files(thread, scratch) if with_mapped else {}
                    return mapped | _open_files(thread)
    return sizes


def _open_files(thread: str) -> dict[int, int]:
    sizes = {}
    for name in os.listdir(f"{thread}/fd"):
        with contextlib.suppress(FileNotFoundError):
            found = os.stat(f"{thread}/fd/{name}")
            if stat.S_ISREG(found.st_mode) and found.st_nlink == 0:
                sizes[found.st_ino] = found.st_size
    return sizes


def _mapped_files(thread: str, scratch: str) -> dict[int, int]:
    """Return the deleted files that are mapped, each at the largest size, since the kernel tells none."""
    name = os.fsencode(os.path.basename(scratch))
    with open(f"{thread}/maps", "rb") as maps:
        deleted = [line for line in maps if line.endswith(b" (deleted)\n") and name in line]
    return {int(line.split()[4]): MAX_FILE_BYTES for line in deleted}


@contextlib.contextmanager
def _as_owner_of(path: str) -> Iterator[None]:
    """Use files as their owner, in this thread. A container's root may not inspect others' processes."""
    import ctypes

    libc, owner = ctypes.CDLL(None), os.stat(path)
    libc.setfsgid(owner.st_gid)
    libc.setfsuid(owner.st_uid)
    try:
        yield
    finally:
        libc.setfsuid(os.geteuid())
        libc.setfsgid(os.getegid())
