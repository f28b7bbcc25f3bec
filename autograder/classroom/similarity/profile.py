"""All that the comparison needs of one submission. A worker makes it, and the class's folder keeps it."""

import base64
import contextlib
import json
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograder.classroom.similarity.compared_code import code_of
from autograder.classroom.similarity.fragments import Reader
from autograder.classroom.similarity.listing import Excerpt, Listing, TooMuchCode
from autograder.classroom.similarity.operations import DEPTH, Value, hash_of
from autograder.key.model import Key
from autograder.submission import Submission

# As they are stored. A class of 10,000 has a few million distinct fragments, so few share a hash by chance.
_HASH_TYPE, _LINE_TYPE = np.dtype("<u4"), np.dtype("<u2")
_LINE_BITS = 8 * _LINE_TYPE.itemsize

Hashes = NDArray[np.uint32]


class Fragments(NamedTuple):
    """A submission's distinct fragments."""

    # Even for logic, and odd for style.
    hashes: Hashes
    # In the listing.
    lines: NDArray[np.uint16]


class _Handout(NamedTuple):
    comment_lines: frozenset[str]
    function_names: frozenset[str]


class _Found(NamedTuple):
    """The line of each fragment in one task."""

    task: str
    logic: dict[Value, int]
    style: dict[int, int]


def profile_of(key: Key, submission: Submission) -> str:
    """Return the submission's fragments, and the code that they come from. It runs none of that code."""
    code = code_of(key, submission)
    handout = _read_handout(tuple(key.skeletons.values()))
    listing = Listing(handout.comment_lines)
    reader = Reader(code.helpers, handout.function_names, listing)
    reader.set_up(code.setup)
    found = []
    for task, blocks in code.graded.items():
        listing.start_task(task)
        reader.start_task()
        # What was found before code proved too long or too deeply nested still counts.
        with contextlib.suppress(TooMuchCode, RecursionError):
            for block in blocks:
                reader.read(block)
        found.append(_Found(task, reader.logic, reader.style | listing.comments))
    fragments = _distinct_fragments(found)
    encoded = base64.b64encode(fragments.hashes.tobytes() + fragments.lines.tobytes()).decode()
    return f"{encoded} {json.dumps(listing.excerpts)}"


def fragments_in(profile: str) -> Fragments:
    content = base64.b64decode(profile.partition(" ")[0])
    count = len(content) // (_HASH_TYPE.itemsize + _LINE_TYPE.itemsize)
    hashes = np.frombuffer(content, _HASH_TYPE, count)
    return Fragments(hashes, np.frombuffer(content, _LINE_TYPE, count, offset=hashes.nbytes))


def excerpts_in(profile: str) -> list[Excerpt]:
    return [Excerpt(*excerpt) for excerpt in json.loads(profile.partition(" ")[2] or "[]")]


def is_style(hashes: Hashes) -> NDArray[np.bool_]:
    return (hashes & 1).astype(bool)


def starts_a_run(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return which values differ from the one before."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _distinct_fragments(found: list[_Found]) -> Fragments:
    """Return each fragment once, with the first line that has it."""
    logic = _numbers(chain.from_iterable(chain.from_iterable(task.logic for task in found)))
    logic_lines = _numbers(chain.from_iterable(task.logic.values() for task in found)).repeat(DEPTH)
    style = _numbers(chain.from_iterable(task.style for task in found))
    style_lines = _numbers(chain.from_iterable(task.style.values() for task in found))
    # The task is part of the hash, since what is rare in one task may be usual in another.
    tasks = _numbers(hash_of(task.task) for task in found)
    logic ^= tasks.repeat([DEPTH * len(task.logic) for task in found])
    style ^= tasks.repeat([len(task.style) for task in found])
    hashes = np.concatenate([logic << 1, style << 1 | 1]) & 0xFFFF_FFFF
    packed = np.sort(hashes << _LINE_BITS | np.concatenate([logic_lines, style_lines]))
    distinct = packed[starts_a_run(packed >> _LINE_BITS)]
    return Fragments((distinct >> _LINE_BITS).astype(_HASH_TYPE), distinct.astype(_LINE_TYPE))


def _numbers(numbers: Iterable[int]) -> NDArray[np.int64]:
    return np.fromiter(numbers, np.int64)


@lru_cache(maxsize=1)
def _read_handout(skeletons: tuple[str, ...]) -> _Handout:
    text = "\n".join(skeletons)
    lines = (line.strip() for line in text.split("\n"))
    comment_lines = frozenset(line for line in lines if line.startswith("#"))
    return _Handout(comment_lines, frozenset(re.findall(r"\bdef +(\w+)", text)))
