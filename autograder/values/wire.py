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

from autograder.values.codecs import BY_TAG, Level, take_apart
from autograder.values.numeric import DTYPE_CODES, NUMERIC_DTYPES, is_numeric_array
from autograder.values.records import Record, TooLarge

__all__ = [
    "MALFORMED",
    "MAX_DEPTH",
    "DamagedMessage",
    "NotData",
    "TooLarge",
    "decode",
    "decode_inert",
    "encode",
    "is_numeric_array",
    "tree_of",
]

MAX_DEPTH = 32
_HEADER = struct.Struct("<IQ")
_JSON_SCALARS = {float, bool, type(None)}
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

# Given a value that would need a codec, returns what to write: the value itself, or a simpler one.
Convert = Callable[[Any], Any]
# Given what a codec made, returns the value to use: for a reference, the one that it stands for.
Resolve = Callable[[Any], Any]


class DamagedMessage(ValueError):
    """The bytes are not a message."""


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


def decode(message: bytes | memoryview, level: Level = Level.ANSWER, resolve: Resolve | None = None) -> Any:
    """Return the message's value, with fresh and writable arrays, or raise `DamagedMessage`.

    Tensors, tables and sparse matrices are real in what the grader wrote, and otherwise records.
    """
    if level is Level.FROM_GRADER and resolve is None:
        resolve = _restored
    try:
        checksum, length = _HEADER.unpack_from(message)
        # What the grader wrote has not been near student code, and a key is checked whole when it is read.
        if level is not Level.FROM_GRADER and zlib.crc32(memoryview(message)[_HEADER.size :]) != checksum:
            raise ValueError("the checksum differs")
        blobs_start = _HEADER.size + length
        tree, end = _from_json(str(message[_HEADER.size : blobs_start], "ascii"))
        reader = _Reader(message, blobs_start, level, resolve)
        value = reader.value(tree, 0)
        if end != length or reader.position != len(message):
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


class _Writer:
    def __init__(self, room: float, convert: Convert | None) -> None:
        self.room = room
        self.convert = convert
        self.blobs: list[bytes] = []

    def tree(self, value: Any, depth: int, is_converted: bool = False) -> Any:
        kind = type(value)
        if kind in _JSON_SCALARS or (kind is int and value.bit_length() < 64):
            return value
        if depth > MAX_DEPTH:
            raise TooLarge("it is nested too deeply")
        if is_numeric_array(value):
            self._spend(value.nbytes)
            self.blobs.append(value.tobytes())
            return ["array" if kind is np.ndarray else "scalar", DTYPE_CODES[value.dtype], *value.shape]
        if kind is tuple or kind is list:
            return self._container(kind.__name__, value, depth)
        if kind is str:
            self._spend(len(value))
            return value
        if kind is bytes:
            self._spend(len(value))
            self.blobs.append(value)
            return ["bytes", len(value)]
        if self.convert and not is_converted:
            return self.tree(self.convert(value), depth, is_converted=True)
        if isinstance(value, np.ndarray) and value.nbytes > self.room:
            raise TooLarge("it is too large")
        found = take_apart(value)
        if found is None:
            raise NotData(value)
        codec, parts = found
        return self._container(codec.tag, parts, depth)

    def _container(self, tag: str, items: Any, depth: int) -> list[Any]:
        self._spend(2 * len(items))
        # A table's column of text is such a list, and is its own tree.
        if tag == "list" and depth < MAX_DEPTH and {*map(type, items)} <= _TEXT_OR_NONE:
            self._spend(sum(map(len, filter(None, items))))
            return [tag, *items]
        return [tag, *[self.tree(item, depth + 1) for item in items]]

    def _spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge("it is too large")


class _Reader:
    def __init__(
        self, message: bytes | memoryview, position: int, level: Level, resolve: Resolve | None
    ) -> None:
        self.message = message
        # Where the bytes of the next array start.
        self.position = position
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
            return self._bytes(*items)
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
        # NumPy refuses sides that are not whole numbers, and an array that the message is too short for.
        array: Any = np.ndarray(shape, NUMERIC_DTYPES[code], self.message, self.position)
        # It takes -1 for "as many as there are".
        if array.shape != shape or len(shape) > MAX_DEPTH:
            raise ValueError("a malformed shape")
        self.position += array.nbytes
        # A forged boolean may hold any byte.
        return array.view(np.uint8).astype(bool) if code == "|b1" else array.copy()

    def _bytes(self, size: int) -> bytes:
        start, self.position = self.position, self.position + size
        if not start <= self.position <= len(self.message):
            raise ValueError("bytes are missing")
        return bytes(self.message[start : self.position])
