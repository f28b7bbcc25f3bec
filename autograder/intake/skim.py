"""Reads chosen parts of a large JSON file. Decoding all of one can take forty times its size in memory."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from autograder.intake import limits

# A dict stands for an object of which those keys are wanted, a list for an array, and None for any value.
Shape = dict[str, "Shape"] | list["Shape"] | None

# Up to this size, decoding a whole file is quicker than skimming it, and takes little memory.
_SMALL_BYTES = limits.MB
# The patterns are compiled on first use. Each repeat is bounded, since the matcher records every turn.
_SPACE = rb"[ \t\r\n]*"
_STRING_PART = rb'(?s)[^"\\]*(?:\\.[^"\\]*){0,1000}'
_UNTIL_A_BRACKET = rb'(?s)(?:[^"\[\]{}]+|"[^"\\]*(?:\\.[^"\\]*){0,20}"){0,500}'
_WORD = rb"[\w.+-]+"
_LONGEST_KEY = 100
# What a wanted value or an array's item costs, in steps. Unlike a skipped one, it takes memory.
_KEPT = 10


class Damaged(ValueError):
    def __init__(self, lineno: int) -> None:
        super().__init__(f"The JSON breaks at line {lineno}.")
        self.lineno = lineno


def load(content: bytes, shape: Shape, steps: limits.Allowance) -> Any:
    """Return all of a small JSON file, or the skimmed parts of a large one."""
    return load_whole(content) if len(content) <= _SMALL_BYTES else skim(content, shape, steps)


def load_whole(content: bytes) -> Any:
    # Editors leave real tabs and line ends in strings, which strict JSON forbids.
    return json.loads(content.decode(json.detect_encoding(content), "replace"), strict=False)


def skim(content: bytes, shape: Shape, steps: limits.Allowance) -> Any:
    """Return the parts of the JSON that `shape` names. Each value is a memoryview, for `decoded`."""
    encoding = json.detect_encoding(content)
    if not encoding.startswith("utf-8"):
        text, recoded = io.TextIOWrapper(io.BytesIO(content), encoding, "replace"), io.BytesIO()
        while chunk := text.read(limits.MB):
            recoded.write(chunk.encode())
        content = recoded.getvalue()
    return _Skimmer(content, steps).read(shape)


def decoded(value: Any) -> Any:
    """Return a skimmed value as Python's. Any other value is returned as it is."""
    if isinstance(value, memoryview):
        return json.loads(str(value, "utf-8", "replace"), strict=False)
    return value


class _Skimmer:
    def __init__(self, content: bytes, steps: limits.Allowance) -> None:
        self._content, self._view, self._steps = content, memoryview(content), steps
        self._compiled = {text: re.compile(text) for text in (_SPACE, _STRING_PART, _UNTIL_A_BRACKET, _WORD)}
        self._at = 3 if content.startswith(b"\xef\xbb\xbf") else 0

    def read(self, shape: Shape) -> Any:
        self._steps.spend(_KEPT)
        if isinstance(shape, list):
            return [self.read(shape[0]) for _ in self._items(b"[", b"]")]
        if shape is None:
            # A wanted value is flat, so that decoding it takes little memory.
            return self._skip(deepest=1)
        found = {}
        for _ in self._items(b"{", b"}"):
            key = str(self._skip(deepest=0)[1:-1][:_LONGEST_KEY], "utf-8", "replace")
            self._expect(b":")
            if key in shape:
                found[key] = self.read(shape[key])
            else:
                self._skip()
        return found

    def _items(self, opening: bytes, closing: bytes) -> Iterator[None]:
        """Yield at the start of each item, which the caller must pass."""
        self._expect(opening)
        if self._peek() != closing:
            yield
            while self._peek() == b",":
                self._at += 1
                yield
        self._expect(closing)

    def _skip(self, deepest: float = float("inf")) -> memoryview:
        """Pass one value, and return its bytes."""
        self._peek()
        start, depth = self._at, 0
        while True:
            self._steps.spend(1)
            mark = self._content[self._at : self._at + 1]
            if mark == b'"':
                self._skip_string()
            elif mark in (b"[", b"{", b"]", b"}"):
                depth += 1 if mark in b"[{" else -1
                self._at += 1
            else:
                self._pass(_WORD if depth == 0 or not mark else _UNTIL_A_BRACKET)
            if not 0 <= depth <= deepest:
                raise self._damaged()
            if depth == 0:
                return self._view[start : self._at]
            self._pass(_UNTIL_A_BRACKET)

    def _skip_string(self) -> None:
        self._at += 1
        while self._content[self._at : self._at + 1] != b'"':
            start = self._at
            self._pass(_STRING_PART)
            if self._at == start:
                raise self._damaged()
        self._at += 1

    def _pass(self, pattern: bytes) -> None:
        match = self._compiled[pattern].match(self._content, self._at)
        if not match:
            raise self._damaged()
        self._at = match.end()

    def _peek(self) -> bytes:
        self._pass(_SPACE)
        return self._content[self._at : self._at + 1]

    def _expect(self, mark: bytes) -> None:
        if self._peek() != mark:
            raise self._damaged()
        self._at += 1

    def _damaged(self) -> Damaged:
        return Damaged(self._content.count(b"\n", 0, self._at) + 1)
