"""One view of folders, archives and files in memory. Nothing is listed or read until it is asked for."""

import io
import os
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from operator import attrgetter
from pathlib import Path
from typing import IO

from autograder.intake import names


class Unreadable(Exception):
    """One file cannot be used. The message continues a sentence that starts with the file's name."""


class Unclear(Unreadable):
    """The file may well be right, but it has two readings, or a size or a format that is not read."""


class Node:
    """A file, a folder, or a link. Devices and pipes count as links."""

    __slots__ = ("path",)

    def __init__(self, path: str) -> None:
        self.path = path

    @property
    def name(self) -> str:
        return names.base_name(self.path)

    @property
    def is_folder(self) -> bool:
        return False

    @property
    def is_link(self) -> bool:
        return False

    @property
    def size(self) -> int:
        raise NotImplementedError

    @property
    def packed_size(self) -> int | None:
        """Return the bytes that a file takes up in its archive, or None if it is in no archive."""
        return None

    def children(self) -> Iterator["Node"]:
        raise NotImplementedError

    def open(self) -> AbstractContextManager[IO[bytes]]:
        raise NotImplementedError

    def read(self) -> bytes:
        with self.open() as file:
            return file.read(self.size)

    def with_own_links(self) -> "Node":
        """Return this node, in which a link to another of its own files counts as a file."""
        return self


class InMemory(Node):
    __slots__ = ("_content",)

    def __init__(self, path: str, content: bytes) -> None:
        super().__init__(tidy_path(path))
        self._content = content

    @property
    def size(self) -> int:
        return len(self._content)

    def open(self) -> IO[bytes]:
        return io.BytesIO(self._content)


class OnDisk(Node):
    """Its `path` is only its name. Siblings, which may be very many, share one string for their folder."""

    __slots__ = ("_folder", "_is_folder", "_is_link", "_links_within", "_name")

    def __init__(self, folder: str, path: str, is_folder: bool, is_link: bool, links_within: str) -> None:
        super().__init__(path)
        self._folder, self._is_folder, self._is_link = folder, is_folder, is_link
        self._links_within = links_within
        # Unzipping what Windows zipped can leave a whole path, with its backslashes, as one name.
        name = os.fsencode(tidy_path(path)).decode(errors="backslashreplace")
        self._name = path if name == path else name

    @classmethod
    def at(cls, path: Path) -> "OnDisk":
        return cls(str(path.parent), path.name, path.is_dir(), is_link=False, links_within="")

    @property
    def location(self) -> str:
        return os.path.join(self._folder, self.path)

    @property
    def name(self) -> str:
        return self._name

    @property
    def is_folder(self) -> bool:
        return self._is_folder

    @property
    def is_link(self) -> bool:
        return self._is_link

    @property
    def size(self) -> int:
        return os.stat(self.location).st_size

    def children(self) -> Iterator[Node]:
        folder = self.location
        with os.scandir(folder) as scan:
            for entry in scan:
                is_folder = entry.is_dir(follow_symlinks=False)
                is_plain = is_folder or entry.is_file(follow_symlinks=False) or self._is_own_link(entry.path)
                yield OnDisk(folder, entry.name, is_folder, not is_plain, self._links_within)

    def open(self) -> IO[bytes]:
        return open(self.location, "rb")

    def with_own_links(self) -> Node:
        return OnDisk(self._folder, self.path, self._is_folder, self._is_link, links_within=self.location)

    def _is_own_link(self, link: str) -> bool:
        if not self._links_within or not os.path.isfile(link):
            return False
        return Path(link).resolve().is_relative_to(Path(self._links_within).resolve())


class _Listed(Node):
    """A folder that is known only from the paths of its files, which are a range of a sorted list."""

    __slots__ = ("_files", "_range", "_start")

    def __init__(self, name: str, files: list[Node], positions: range, start: int) -> None:
        super().__init__(name)
        self._files, self._range = files, positions
        # Where, in each of those paths, the part below this folder starts.
        self._start = start

    @property
    def is_folder(self) -> bool:
        return True

    def children(self) -> Iterator[Node]:
        position = self._range.start
        while position < self._range.stop:
            file = self._files[position]
            slash = file.path.find("/", self._start)
            if slash < 0:
                yield file
                position += 1
                continue
            # "0" follows "/", so this sorts just after everything in the inner folder.
            after = file.path[:slash] + "0"
            end = bisect_left(self._files, after, position, self._range.stop, key=attrgetter("path"))
            yield _Listed(file.path[self._start : slash], self._files, range(position, end), slash + 1)
            position = end


def folder_of(name: str, files: Iterable[Node]) -> Node:
    """Return the folder that holds these files, each of which has a tidy path."""
    ordered = sorted((file for file in files if file.path), key=attrgetter("path"))
    return _Listed(name, ordered, range(len(ordered)), 0)


def tidy_path(path: str) -> str:
    """Return a relative path joined by `/`, with accents composed. macOS stores them apart."""
    is_plain_name = path.isascii() and "/" not in path and "\\" not in path and path != "."
    if is_plain_name:
        return path
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    tidy = "/".join(part for part in parts if part not in ("", "."))
    # An archive may list very many paths, so an unchanged one is not kept twice.
    return path if tidy == path else tidy
