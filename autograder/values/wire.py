"""The data-only format of keys, requests and replies.

A message is a checksum, the length of a JSON tree, that tree, then the raw bytes of its arrays in order.
In the tree, JSON's scalars stand for themselves and all else is a list that starts with a tag.
Decoding builds only the types of `codecs`, so a hostile message can be wrong but cannot run.
"""

import json
import math
import struct
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from autograder.values.codecs import BY_TAG, NUMERIC_DTYPES, Level, take_apart
from autograder.values.records import Record

MAX_DEPTH = 32
_HEADER = struct.Struct("<IQ")
_DTYPE_CODES = {dtype: code for code, dtype in NUMERIC_DTYPES.items()}
_SCALAR_TYPES = {np.dtype(code).type for code in "?bhilqBHILQefdFD"}
_TEXT_OR_NONE = {str, type(None)}
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_from_json = json.JSONDecoder().raw_decode
MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    ArithmeticError,
    AttributeError,
    RecursionError,
    struct.error,
)

# Given a value, returns what to write: the value itself, a simpler one, or a reference.
Convert = Callable[[Any], Any]
# Given what a codec made, returns the value to use: for a reference, the one that it stands for.
Resolve = Callable[[Any], Any]


class DamagedMessage(ValueError):
    """The bytes are not a message."""


class TooLarge(ValueError):
    """The value is past the limit of size or of nesting."""


class NotData(TypeError):
    """The value has no codec, so it would not arrive as it is."""

    def __init__(self, value: Any) -> None:
        is_array = type(value) is np.ndarray
        super().__init__(f"an array of {value.dtype}" if is_array else f"a {type(value).__name__}")


def encode(value: Any, limit: float = math.inf, convert: Convert | None = None) -> bytes:
    """Return a message that decodes to the same types and values, or raise `NotData`.

    Raises `TooLarge` before doing work in proportion to a value past `limit` bytes.
    """
    writer = _Writer(limit, convert)
    tree = _to_json(writer.tree(value, 0)).encode()
    checksum = zlib.crc32(tree)
    for blob in writer.blobs:
        checksum = zlib.crc32(blob, checksum)
    message = b"".join([_HEADER.pack(checksum, len(tree)), tree, *writer.blobs])
    if len(message) > limit:
        raise TooLarge("it is too large")
    return message


def decode(message: bytes, level: Level = Level.ANSWER, resolve: Resolve | None = None) -> Any:
    """Return the message's value, with fresh and writable arrays, or raise `DamagedMessage`.

    Tensors, tables and sparse matrices are real in what the grader wrote, and otherwise records.
    """
    if level is Level.FROM_GRADER and resolve is None:
        resolve = _restored
    try:
        checksum, length = _HEADER.unpack_from(message)
        body = memoryview(message)[_HEADER.size :]
        # What the grader wrote has not been near student code, and a key is checked whole when it is read.
        if level != Level.FROM_GRADER and zlib.crc32(body) != checksum:
            raise ValueError("the checksum differs")
        tree, end = _from_json(str(body[:length], "ascii"))
        reader = _Reader(body[length:], level, resolve)
        value = reader.value(tree, 0)
        if end != length or len(reader.blobs):
            raise ValueError("bytes are left over")
    except MALFORMED as error:
        raise DamagedMessage(str(error)) from None
    return value


def decode_inert(message: bytes) -> Any:
    """Return the value of a message that the grader wrote, with records, so that no library is imported."""
    return decode(message, Level.FROM_GRADER, lambda value: value)


def tree_of(message: bytes) -> bytes:
    """Return the JSON of a message that the grader wrote, which names the dtype of each array."""
    _, length = _HEADER.unpack_from(message)
    return message[_HEADER.size : _HEADER.size + length]


def _restored(value: Any) -> Any:
    return value.restored() if isinstance(value, Record) else value


def is_numeric_array(value: Any) -> bool:
    """Return whether `value` is a plain array or NumPy scalar of a usual numeric type."""
    kind = type(value)
    return (kind is np.ndarray and value.dtype in _DTYPE_CODES) or kind in _SCALAR_TYPES


class _Writer:
    def __init__(self, room: float, convert: Convert | None) -> None:
        self.room = room
        self.convert = convert
        self.blobs: list[bytes] = []

    def tree(self, value: Any, depth: int) -> Any:
        if self.convert and not _is_json_number(value):
            value = self.convert(value)
        if _is_json_number(value):
            return value
        if depth > MAX_DEPTH:
            raise TooLarge("it is nested too deeply")
        kind = type(value)
        if kind is tuple or kind is list:
            return self._container(kind.__name__, value, depth)
        if kind is str:
            self._spend(len(value))
            return value
        if kind is bytes:
            self._spend(len(value))
            self.blobs.append(value)
            return ["bytes", len(value)]
        if isinstance(value, np.ndarray):
            self._require(value.nbytes)
        if is_numeric_array(value):
            self._spend(value.nbytes)
            self.blobs.append(value.tobytes())
            return ["array" if kind is np.ndarray else "scalar", _DTYPE_CODES[value.dtype], *value.shape]
        found = take_apart(value)
        if found is None:
            raise NotData(value)
        codec, parts = found
        return self._container(codec.tag, parts, depth)

    def _container(self, tag: str, items: Any, depth: int) -> list[Any]:
        self._spend(2 * len(items))
        # A table's column of text is such a list, and is its own tree.
        if tag == "list" and not self.convert and depth < MAX_DEPTH and {*map(type, items)} <= _TEXT_OR_NONE:
            self._spend(sum(map(len, filter(None, items))))
            return [tag, *items]
        return [tag, *[self.tree(item, depth + 1) for item in items]]

    def _require(self, size: int) -> None:
        if size > self.room:
            raise TooLarge("it is too large")

    def _spend(self, size: int) -> None:
        self._require(size)
        self.room -= size


def _is_json_number(value: Any) -> bool:
    """None and booleans count too."""
    kind = type(value)
    return value is None or kind is float or kind is bool or (kind is int and value.bit_length() < 64)


class _Reader:
    def __init__(self, blobs: memoryview, level: Level, resolve: Resolve | None) -> None:
        self.blobs = blobs
        self.level = level
        self.resolve = resolve

    def value(self, tree: Any, depth: int) -> Any:
        if type(tree) is not list:
            if type(tree) is dict:
                raise ValueError("an untagged object")
            return tree
        if depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        tag, *items = tree
        if tag == "array":
            return self._array(*items)
        if tag == "scalar":
            return self._array(*items)[()]
        if tag == "bytes":
            return bytes(self._take(*items))
        parts = [self.value(item, depth + 1) if type(item) in (list, dict) else item for item in items]
        if tag == "tuple":
            return tuple(parts)
        if tag == "list":
            return parts
        codec = BY_TAG[tag]
        if codec.level > self.level:
            raise ValueError(f"a {tag} is not accepted here")
        value = codec.rebuild(*parts)
        return self.resolve(value) if self.resolve else value

    def _array(self, code: str, *shape: int) -> Any:
        if len(shape) > MAX_DEPTH or {*map(type, shape)} - {int} or min(shape, default=0) < 0:
            raise ValueError("a malformed shape")
        dtype = NUMERIC_DTYPES[code]
        array: Any = np.ndarray(shape, dtype, self._take(math.prod(shape) * dtype.itemsize))
        # A forged boolean may hold any byte.
        return array.view(np.uint8).astype(bool) if dtype.kind == "b" else array.copy()

    def _take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.blobs):
            raise ValueError("bytes are missing")
        taken, self.blobs = self.blobs[:size], self.blobs[size:]
        return taken
