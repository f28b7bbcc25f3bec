"""All that the comparison needs of one submission. A worker makes it, and the class's folder keeps it."""

import ast
import base64
import contextlib
import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograder.classroom.similarity.fragments import Kind, Reader
from autograder.classroom.similarity.listing import MAX_CHARACTERS, MAX_LINES, Block, code_of
from autograder.classroom.similarity.operations import code_for
from autograder.key.model import Key
from autograder.report.model import Report
from autograder.submission import Submission

# A fragment is one number. From its high bits to its low, they are its hash, its kind and its line.
LINE_BITS, KIND_BITS = 16, 2

Fragments = NDArray[np.int64]


class Excerpt(NamedTuple):
    """Lines of one file or cell. A fragment's line counts from 0 through all of a submission's excerpts."""

    # The graded function or class that these lines are, or serve.
    task: str
    place: str
    first_line: int
    # None for a docstring's, and for the handout's own comments.
    lines: list[str | None]


def profile_of(key: Key, submission: Submission) -> str:
    """Return the submission's fragments, and the code that they come from. It runs none of that code."""
    code = code_of(key, submission)
    listing = _Listing(_comment_lines(tuple(key.skeletons.values())))
    groups: list[_Group] = []
    for task, blocks in code.graded.items():
        listing.begin(task)
        reader = Reader(code.helpers, listing.show)
        # What was found before code proved too long or too deeply nested still counts.
        with contextlib.suppress(_TooMuchCode, RecursionError):
            reader.set_up(code.setup)
            for block in blocks:
                reader.read(block)
        reader.found[Kind.WORDS].update(listing.comments)
        groups += [_Group(task, kind, found) for kind, found in enumerate(reader.found)]
    encoded = base64.b64encode(_packed(groups).astype("<i8").tobytes()).decode()
    return f"{encoded} {json.dumps(listing.excerpts)}"


def fragments_in(profile: str) -> Fragments:
    return np.frombuffer(base64.b64decode(profile.partition(" ")[0]), "<i8")


def excerpts_in(profile: str) -> list[Excerpt]:
    return [Excerpt(*excerpt) for excerpt in json.loads(profile.partition(" ")[2] or "[]")]


def wrong_answers_in(report: Report) -> dict[int, str]:
    """Return a fragment, without a line, for each task that is wrong in a way that has no name."""
    named = {result.task for result in report.results if result.named}
    fingerprints: dict[str, str] = {}
    for result in report.results:
        if result.fingerprint and result.outcome == "wrong" and result.task not in named:
            fingerprints.setdefault(result.task, result.fingerprint)
    return {
        code_for(f"{task} {fingerprint}") << KIND_BITS | Kind.WRONG_ANSWER: task
        for task, fingerprint in fingerprints.items()
    }


class _Group(NamedTuple):
    task: str
    kind: int
    # Each fragment's line, by its hash.
    found: dict[int, int]


def _packed(groups: list[_Group]) -> Fragments:
    """The task is part of the hash, since what is rare in one task may be usual in another."""
    hashes = np.fromiter(chain.from_iterable(group.found for group in groups), np.int64)
    lines = np.fromiter(chain.from_iterable(group.found.values() for group in groups), np.int64)
    marks = np.array([code_for(group.task) << KIND_BITS | group.kind for group in groups], np.int64)
    return (hashes << KIND_BITS ^ marks.repeat([len(group.found) for group in groups])) << LINE_BITS | lines


class _Listing:
    """The code that is shown. Under each task are its own blocks, and the helpers that it calls."""

    def __init__(self, given_comments: frozenset[str]) -> None:
        self._given_comments = given_comments
        self.excerpts: list[Excerpt] = []
        self.comments: dict[int, int] = {}
        self._task = ""
        self._length = self._characters = 0
        self._offsets: dict[ast.stmt, int] = {}

    def begin(self, task: str) -> None:
        self._task, self._offsets, self.comments = task, {}, {}

    def show(self, block: Block) -> int:
        """Add the block, once. Return what turns a line's number in its file into that in the listing."""
        node = block.node
        if node not in self._offsets:
            whole = block.lines[node.lineno - 1 : node.end_lineno]
            lines: list[str | None] = [
                None if line.strip() in self._given_comments else line for line in whole
            ]
            self._characters += sum(map(len, whole))
            if self._length + len(lines) > MAX_LINES or self._characters > MAX_CHARACTERS:
                raise _TooMuchCode
            for number in _docstring_lines(node):
                lines[number - node.lineno] = None
            self._offsets[node] = self._length - node.lineno
            self.comments.update(_comments(lines, self._length))
            self.excerpts.append(Excerpt(self._task, block.place, node.lineno, lines))
            self._length += len(lines)
        return self._offsets[node]


class _TooMuchCode(Exception):
    pass


@lru_cache(maxsize=1)
def _comment_lines(skeletons: tuple[str, ...]) -> frozenset[str]:
    lines = (line.strip() for skeleton in skeletons for line in skeleton.split("\n"))
    return frozenset(line for line in lines if line.startswith("#"))


def _docstring_lines(node: ast.stmt) -> Iterator[int]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        first = node.body[0]
        if (
            isinstance(first, ast.Expr)
            and isinstance(first.value, ast.Constant)
            and first.lineno > node.lineno
        ):
            yield from range(first.lineno, (first.end_lineno or 0) + 1)
        for inner in node.body:
            yield from _docstring_lines(inner)


def _comments(lines: list[str | None], first: int) -> Iterator[tuple[int, int]]:
    for number, line in enumerate(lines, first):
        if line and "#" in line and (comment := "".join(line.partition("#")[2].lower().split()).strip("#")):
            yield code_for(f"#{comment}"), number
