"""Lists a tar. TarFile is not used, because it gives a header as much memory and time as that asks for."""

import gzip
import io
import re
import tarfile
from collections.abc import Iterator
from functools import partial
from typing import IO, Any, NamedTuple

from autograder.intake import limits
from autograder.intake.tree import Node, tidy_path

_CHUNK_BYTES = 1 << 18
# `xz -9` needs 65 MB.
_XZ_MEMORY = 80 * limits.MB
# A path comes early in an extended header. The rest holds attributes, which do not matter here.
_EXTENSION_BYTES = 8192
_PAX_PATH = re.compile(rb"(?m)^\d{1,4} path=(.*)$")
_EXTENSIONS = (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE, tarfile.XGLTYPE)
_MOST_EXTENSIONS = 4


class Header(NamedTuple):
    path: str
    is_folder: bool
    is_link: bool
    offset: int
    size: int


class Member(Node):
    __slots__ = ("_header", "_tar")

    def __init__(self, tar: IO[bytes], header: Header) -> None:
        super().__init__(tidy_path(header.path))
        self._tar, self._header = tar, header

    @property
    def is_link(self) -> bool:
        return self._header.is_link

    @property
    def size(self) -> int:
        return self._header.size

    @property
    def packed_size(self) -> int:
        return self._header.size

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Slice(self._tar, self._header.offset, self._header.size))


class _Slice(io.RawIOBase):
    def __init__(self, file: IO[bytes], offset: int, size: int) -> None:
        self._file, self._offset, self._end = file, offset, offset + size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._offset)
        chunk = self._file.read(min(len(buffer), self._end - self._offset, _CHUNK_BYTES))
        buffer[: len(chunk)] = chunk
        self._offset += len(chunk)
        return len(chunk)


def decompressed(file: IO[bytes]) -> Iterator[bytes] | None:
    """Return the content of a gzip, bzip2 or xz file in small chunks, or None for any other file."""
    file.seek(0)
    start = file.read(10)
    file.seek(0)
    if start.startswith(b"\x1f\x8b"):
        return iter(partial(gzip.GzipFile(fileobj=file, mode="rb").read, _CHUNK_BYTES), b"")
    if re.match(rb"BZh\d1AY&SY", start):
        # Like lzma, this is missing from some builds of Python, which can still read the other kinds.
        import bz2

        return iter(partial(bz2.BZ2File(file).read, _CHUNK_BYTES), b"")
    if start.startswith(b"\xfd7zXZ\0"):
        return _from_xz(file)
    return None


def _from_xz(file: IO[bytes]) -> Iterator[bytes]:
    """Yield the content in chunks. LZMAFile is not used, since it has no limit on memory."""
    import lzma

    decompressor = lzma.LZMADecompressor(memlimit=_XZ_MEMORY)
    while not decompressor.eof:
        packed = file.read(_CHUNK_BYTES) if decompressor.needs_input else b""
        if decompressor.needs_input and not packed:
            raise EOFError
        try:
            yield decompressor.decompress(packed, _CHUNK_BYTES)
        except lzma.LZMAError as error:
            raise ValueError("not xz, or past the limit") from error


def is_tar(file: IO[bytes]) -> bool:
    try:
        _info_at(file, 0)
    except ValueError:
        return False
    return True


def headers(tar: IO[bytes]) -> Iterator[Header]:
    """Yield each member's header. Raise ValueError if the tar is damaged."""
    end = tar.seek(0, io.SEEK_END)
    position, extensions, long_path = 0, 0, b""
    while position < end and (info := _info_at(tar, position)):
        offset = position + tarfile.BLOCKSIZE
        size = 0 if info.isdir() or info.issym() or info.islnk() or info.isdev() else info.size
        if size < 0 or offset + size > end or extensions > _MOST_EXTENSIONS:
            raise ValueError("a false header")
        position = offset + size + -size % tarfile.BLOCKSIZE
        if info.type in _EXTENSIONS:
            long_path = _path_in(info, tar.read(min(size, _EXTENSION_BYTES))) or long_path
            extensions += 1
            continue
        path = long_path.decode(errors="replace") or info.name
        is_plain_file = info.isreg() and info.type != tarfile.GNUTYPE_SPARSE
        yield Header(path, info.isdir(), not is_plain_file, offset, size)
        extensions, long_path = 0, b""


def _info_at(tar: IO[bytes], position: int) -> tarfile.TarInfo | None:
    """Return the header that starts here, or None for the empty block that ends a tar."""
    tar.seek(position)
    block = tar.read(tarfile.BLOCKSIZE)
    if block == bytes(tarfile.BLOCKSIZE):
        return None
    try:
        return tarfile.TarInfo.frombuf(block, "utf-8", "replace")
    except tarfile.HeaderError as error:
        raise ValueError("not a header") from error


def _path_in(extension: tarfile.TarInfo, content: bytes) -> bytes:
    """Return the path that an extended header gives to the next member, or nothing."""
    if extension.type == tarfile.GNUTYPE_LONGNAME:
        return content.partition(b"\0")[0]
    record = _PAX_PATH.search(content) if extension.type == tarfile.XHDTYPE else None
    return record[1] if record else b""
