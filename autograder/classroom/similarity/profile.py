"""All that the comparison needs of one submission. A worker makes it, and the class's folder keeps it."""

import base64
import contextlib
import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograder.classroom.similarity.compared_code import Block, Code, code_of
from autograder.classroom.similarity.digests import digests_of
from autograder.classroom.similarity.fragments import Reader
from autograder.classroom.similarity.hashes import Hashes, Kind, label_of, labelled, starts_a_run
from autograder.classroom.similarity.listing import Excerpt, Listing, TooMuchCode
from autograder.classroom.similarity.operations import hash_of
from autograder.judge.check_run import CheckRun
from autograder.key.model import Key
from autograder.submission import Submission

# As they are stored.
_HASH_TYPE, _LINE_TYPE = np.dtype("<u4"), np.dtype("<u2")
_LINE_BITS = 8 * _LINE_TYPE.itemsize
_UNUSED = "(other functions)"


class Fragments(NamedTuple):
    """A submission's distinct fragments."""

    hashes: Hashes
    # In the listing.
    lines: NDArray[np.uint16]


class _Handout(NamedTuple):
    comment_lines: frozenset[str]
    function_names: frozenset[str]


class _Found:
    """Fragments as they are found, in runs that each have one task and one kind."""

    def __init__(self) -> None:
        self._contents: list[int] = []
        self._lines: list[int] = []
        self._run_lengths: list[int] = []
        self._run_marks: list[int] = []

    def add_task(self, task: str, number: int, reader: Reader, comments: dict[int, int]) -> None:
        """Add the fragments of the task that was just read."""
        logic_mark, style_mark, wording_mark = _marks_of(task, number)
        # Each value holds a fragment for each depth.
        for at_one_depth in zip(*reader.logic, strict=False):
            self._add(logic_mark, at_one_depth, reader.logic.values())
        self._add(logic_mark, reader.links, reader.links.values())
        self._add(style_mark, reader.style, reader.style.values())
        self._add(style_mark, comments, comments.values())
        self._add(wording_mark, reader.wording, reader.wording.values())

    def distinct(self) -> Fragments:
        """Return each fragment once, with the first line that has it."""
        marks = np.array(self._run_marks, np.uint32).repeat(self._run_lengths)
        hashes = labelled(_numbers(self._contents), 0) ^ marks
        packed = np.sort(hashes.astype(np.int64) << _LINE_BITS | _numbers(self._lines))
        distinct = packed[starts_a_run(packed >> _LINE_BITS)]
        return Fragments((distinct >> _LINE_BITS).astype(_HASH_TYPE), distinct.astype(_LINE_TYPE))

    def _add(self, mark: int, contents: Collection[int], lines: Iterable[int]) -> None:
        self._contents += contents
        self._lines += lines
        self._run_lengths.append(len(contents))
        self._run_marks.append(mark)


def profile_of(key: Key, submission: Submission, runs: Iterable[CheckRun] = ()) -> str:
    """Return the submission's fragments, the digests of its answers, and its code. It runs none of that."""
    code = code_of(key, submission)
    handout = _read_handout(tuple(key.skeletons.values()))
    listing = Listing(handout.comment_lines)
    reader = Reader(code.helpers, handout.function_names, listing)
    reader.set_up(code.setup)
    numbers = {name.partition(".")[0]: number for number, name in enumerate(key.target_names)}
    found = _Found()
    for task, blocks in _blocks_by_task(code, reader, handout):
        listing.start_task(task)
        reader.start_task()
        # What was found before code proved too long or too deeply nested still counts.
        with contextlib.suppress(TooMuchCode, RecursionError):
            reader.read(blocks)
        found.add_task(task, numbers.get(task, hash_of(task)), reader, listing.comments)
    fragments = found.distinct()
    encoded = base64.b64encode(fragments.hashes.tobytes() + fragments.lines.tobytes()).decode()
    digests = base64.b64encode(digests_of(runs)).decode()
    return f"{encoded}:{digests} {json.dumps(listing.excerpts)}"


def fragments_in(profile: str) -> Fragments:
    content = base64.b64decode(profile.partition(" ")[0].partition(":")[0])
    count = len(content) // (_HASH_TYPE.itemsize + _LINE_TYPE.itemsize)
    hashes = np.frombuffer(content, _HASH_TYPE, count)
    return Fragments(hashes, np.frombuffer(content, _LINE_TYPE, count, offset=hashes.nbytes))


def digests_in(profile: str) -> bytes:
    return base64.b64decode(profile.partition(" ")[0].partition(":")[2])


def excerpts_in(profile: str) -> list[Excerpt]:
    return [Excerpt(*excerpt) for excerpt in json.loads(profile.partition(" ")[2] or "[]")]


def _blocks_by_task(code: Code, reader: Reader, handout: _Handout) -> Iterator[tuple[str, list[Block]]]:
    """Yield the graded code and then, once that is read, the student's functions that it never calls.

    A copier is apt to overlook those, such as a first attempt that the author left in the file.
    """
    yield from code.graded.items()
    known = reader.called_helpers | handout.function_names
    if unused := [block for name, block in code.helpers.items() if name not in known]:
        yield _UNUSED, unused


@lru_cache(maxsize=1_000)
def _marks_of(task: str, number: int) -> list[int]:
    """Return the bits that make a content into a fragment of this task's logic, style and wording."""
    labels = [label_of(number, kind) for kind in (Kind.LOGIC, Kind.STYLE, Kind.WORDING)]
    # The task is part of the content, since what is rare in one task may be usual in another.
    return list(labelled(_numbers([hash_of(task)]), _numbers(labels)).tolist())


def _numbers(numbers: list[int]) -> NDArray[np.int64]:
    return np.fromiter(numbers, np.int64, len(numbers))


@lru_cache(maxsize=1)
def _read_handout(skeletons: tuple[str, ...]) -> _Handout:
    text = "\n".join(skeletons)
    lines = (line.strip() for line in text.split("\n"))
    comment_lines = frozenset(line for line in lines if line.startswith("#"))
    return _Handout(comment_lines, frozenset(re.findall(r"\bdef +(\w+)", text)))
