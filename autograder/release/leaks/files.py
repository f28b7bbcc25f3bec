"""Opens a file that would be handed out: its archives, its text, its numbers and its columns."""

import contextlib
import csv
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.errors import RubricError
from autograder.intake import tars
from autograder.intake.archives import Archives, blame_student
from autograder.intake.tree import InMemory, Node, Unreadable

_MAX_DEPTH = 3
_MAX_UNPACKED_BYTES = 500_000_000
_NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")
# How far off a number is that was printed with two decimals.
_ROUNDING = 0.0051
# Room in a table for an index or a label beside each row.
_MAX_EXTRA_COLUMNS = 3
_MAX_COMPARED_ENTRIES = 200


class SearchedFile:
    """A file that is no archive."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.content = content
        # This also reads UTF-16, and code inside a notebook's JSON.
        self.text = re.sub(r"\\[nrt]", "\n", content.replace(b"\0", b"").decode(errors="replace"))

    @cached_property
    def numbers(self) -> NDArray[Any]:
        """Every number of a saved array or a text, in order."""
        if self._saved_array is not None and self._saved_array.dtype.kind in "biuf":
            return self._saved_array.astype(float).ravel()
        return np.fromiter((float(match[0]) for match in _NUMBER.finditer(self.text)), float)

    @cached_property
    def columns(self) -> list[Sequence[Any]]:
        """The columns of a saved array or a table, and all of the file's words as one more."""
        rows = []
        with contextlib.suppress(ValueError, csv.Error):
            if self._saved_array is not None:
                rows = self._saved_array.reshape(len(self._saved_array), -1).tolist()
            else:
                delimiter = max(",;\t ", key=self.text.partition("\n")[0].count)
                rows = [row for row in csv.reader(self.text.splitlines(), delimiter=delimiter) if row]
        return [*zip(*rows, strict=False), re.findall(r"[\w.+-]+", self.text)]

    def holds(self, array: NDArray[Any]) -> bool:
        """Return whether the file has the array's bytes, or lists its rows to two or more decimals."""
        return array.tobytes() in self.content or (array.size <= len(self.numbers) and self._lists(array))

    def _lists(self, array: NDArray[Any]) -> bool:
        entries = array.astype(float).ravel()
        width = array.size // len(array)
        # Those furthest from the mean come first, since they rule out the most places.
        compared = np.argsort(-np.abs(entries - entries.mean()))[:_MAX_COMPARED_ENTRIES]
        places_of_first = self._places_of(entries[compared[0]])
        for row_length in range(width, width + _MAX_EXTRA_COLUMNS + 1):
            offsets = compared // width * row_length + compared % width
            starts = places_of_first - offsets[0]
            starts = starts[(starts >= 0) & (starts + offsets.max() < len(self.numbers))]
            for offset, entry in zip(offsets, entries[compared], strict=True):
                if not len(starts):
                    break
                starts = starts[np.abs(self.numbers[starts + offset] - entry) <= _ROUNDING]
            if len(starts):
                return True
        return False

    def _places_of(self, number: float) -> NDArray[Any]:
        """Return the positions among the file's numbers of those that may be this one, rounded."""
        low, high = np.searchsorted(
            self.numbers, [number - _ROUNDING, number + _ROUNDING], sorter=self._order
        )
        return self._order[low:high]

    @cached_property
    def _order(self) -> NDArray[Any]:
        return np.argsort(self.numbers)

    @cached_property
    def _saved_array(self) -> NDArray[Any] | None:
        if self.content.startswith(np.lib.format.MAGIC_PREFIX):
            with contextlib.suppress(ValueError, EOFError):
                return np.atleast_1d(np.load(io.BytesIO(self.content), allow_pickle=False))
        return None


def is_distinctive(value: object) -> bool:
    """Return whether this is an array that no file holds by chance, as it may a few labels or a range."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf" or value.size < 6:
        return False
    entries = value.ravel().astype(float)
    if not np.isfinite(entries).all():
        return False
    are_whole = (entries == entries.round()).all()
    if are_whole and value.size < 24:
        return False
    steps = np.diff(entries)
    rises_and_falls = steps.min() < 0 < steps.max()
    return bool(rises_and_falls and len(np.unique(entries.round(1))) >= 6)


def unpacked(name: str, content: bytes, depth: int = 0) -> Iterator[SearchedFile]:
    """Yield the file, or all that it holds if it is compressed or an archive."""
    chunks = tars.decompressed(io.BytesIO(content))
    # Raw numbers may start with a block of zeros, as an empty tar does.
    is_tar = any(content[:512]) and tars.is_tar(io.BytesIO(content))
    is_zip = content.startswith(b"PK\3\4")
    if not (chunks or is_tar or is_zip):
        yield SearchedFile(name, content)
        return
    try:
        if depth == _MAX_DEPTH:
            raise Unreadable("is nested too deeply")
        if chunks:
            inner = _joined(chunks)
            # A compressed tar counts as one level.
            yield from unpacked(name, inner, depth if tars.is_tar(io.BytesIO(inner)) else depth + 1)
            return
        with contextlib.ExitStack() as stack:
            members = list(_files_in(Archives(stack, blame_student).open(InMemory(name, content))))
            _require_small(sum(member.size for member in members))
            for member in members:
                yield from unpacked(f"{name}/{member.path}", member.read(), depth + 1)
    except Unreadable as reason:
        raise RubricError(f"{name} cannot be searched for secrets: it {reason}.") from None


def _joined(chunks: Iterator[bytes]) -> bytes:
    whole = bytearray()
    try:
        for chunk in chunks:
            whole += chunk
            _require_small(len(whole))
    except (zlib.error, OSError, EOFError, ValueError):
        raise Unreadable("is damaged") from None
    return bytes(whole)


def _files_in(folder: Node) -> Iterator[Node]:
    for child in folder.children():
        yield from _files_in(child) if child.is_folder else [child]


def _require_small(size: int) -> None:
    if size > _MAX_UNPACKED_BYTES:
        raise Unreadable("is too large")
