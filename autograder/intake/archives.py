"""Opens zips and tars as folders, within limits. No member is ever written out under its own name."""

import contextlib
import errno
import io
import stat
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from autograder.intake import limits, names, tars
from autograder.intake.tree import Node, Unreadable, folder_of, tidy_path

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)
_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_INDEX_RECORD = b"PK\1\2"

# Given a member's path and what is wrong with it, the error to raise. It says whose fault that is.
Blame = Callable[[str, str], Exception]


class PastLimit(Unreadable):
    """An archive may be sound, but is too large to open."""


def blame_student(path: str, reason: str) -> Exception:
    return Unreadable(reason)


class Archives:
    """Opens archives that share one set of limits, and that stay open as long as `stack` does."""

    def __init__(self, stack: contextlib.ExitStack, blame: Blame, uploads: int = 1) -> None:
        """The limits are those of one upload, times `uploads`."""
        self._stack, self._blame = stack, blame
        self._most_entries = self._entries_left = limits.ARCHIVE_ENTRIES * uploads
        self._index_bytes_left = limits.INDEX_BYTES * uploads
        self._unpacked_bytes_left = limits.UNPACKED_BYTES * uploads

    def open(self, file: Node) -> Node:
        """Return the archive as a folder. Its content decides whether it is a zip or a tar."""
        if file.packed_size is None:
            source = self._stack.enter_context(file.open())
        else:
            source = self._unpacked(_chunks(file), file.packed_size)
        if pieces := tars.decompressed(source):
            source = self._unpacked(_undamaged(pieces), file.size)
        with _damage_as(Unreadable("is damaged, or is not a zip or a tar")):
            members = self._tar_members(source) if tars.is_tar(source) else self._zip_members(source)
        return folder_of(file.name, members)

    def _unpacked(self, chunks: Iterable[bytes], packed_size: int) -> IO[bytes]:
        """Return a temporary file with no name. Listing needs to seek, and memory is too small."""
        room = min(self._unpacked_bytes_left, limits.UNPACKED_FREELY + limits.UNPACKED_RATIO * packed_size)
        copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        for chunk in chunks:
            self._unpacked_bytes_left -= len(chunk)
            if copy.tell() + len(chunk) > room:
                copy.close()
                raise PastLimit(f"unpacks to more than its limit of {max(room, 0) // limits.MB} MB")
            copy.write(chunk)
        copy.flush()
        return copy

    def _spend(self, entries: int, index_bytes: int) -> None:
        if entries > self._entries_left or index_bytes > self._index_bytes_left:
            raise PastLimit(f"lists too much: it is past the limit of {self._most_entries:,} files")
        self._entries_left -= entries
        self._index_bytes_left -= index_bytes

    def _tar_members(self, source: IO[bytes]) -> list[Node]:
        members: list[Node] = []
        for header in tars.headers(source):
            self._spend(1, len(header.path))
            if not header.is_folder:
                members.append(tars.Member(source, header))
        return members

    def _zip_members(self, source: IO[bytes]) -> list[Node]:
        # ZipFile parses the whole index on opening, and has no public way to ask for its size first.
        end = zipfile._EndRecData(source)  # type: ignore[attr-defined]
        index_bytes = end[zipfile._ECD_SIZE] if end else 0  # type: ignore[attr-defined]
        self._spend(0, index_bytes)
        if end:
            # The number of entries that a zip declares may be false, so they are counted.
            source.seek(max(0, end[zipfile._ECD_LOCATION] - index_bytes - 100))  # type: ignore[attr-defined]
            self._spend(source.read(index_bytes + 100).count(_INDEX_RECORD), 0)
        archive = self._stack.enter_context(zipfile.ZipFile(source))
        files = (info for info in archive.infolist() if not info.filename.endswith(("/", "\\")))
        return [_ZipMember(archive, info, self._blame) for info in files]


class _ZipMember(Node):
    __slots__ = ("_archive", "_blame", "_info")

    def __init__(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo, blame: Blame) -> None:
        path = info.filename
        if not info.flag_bits & _UTF8_NAME and not path.isascii():
            # Many tools write UTF-8 names without the flag that says so.
            with contextlib.suppress(UnicodeError):
                path = path.encode("cp437").decode()
        super().__init__(tidy_path(path))
        self._archive, self._info, self._blame = archive, info, blame

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self._info.external_attr >> 16)

    @property
    def size(self) -> int:
        return self._info.file_size

    @property
    def packed_size(self) -> int:
        return self._info.compress_size

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        path = names.shown(self.path)
        if self._info.flag_bits & _ENCRYPTED:
            raise self._blame(path, "is locked with a password")
        # zipfile bounds the output of these two methods only.
        if self._info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._blame(path, "is compressed by an unusual method, where Deflate is the usual one")
        with _damage_as(self._blame(path, "is damaged")), self._archive.open(self._info) as member:
            yield member

    def read(self) -> bytes:
        # In one call, zipfile would hold the content twice. It stops at the size that the index declares.
        content = io.BytesIO()
        content.writelines(_chunks(self))
        return content.getvalue()


def _chunks(file: Node) -> Iterator[bytes]:
    with file.open() as content:
        while chunk := content.read(limits.MB):
            yield chunk


def _undamaged(chunks: Iterator[bytes]) -> Iterator[bytes]:
    with _damage_as(Unreadable("is damaged")):
        yield from chunks


@contextlib.contextmanager
def _damage_as(problem: Exception) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        # A false offset gives EINVAL. Any other error from the system is the machine's fault.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise problem from error
