"""Which students' work is alike. It is evidence for staff to read, and no grade depends on it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from autograder.classroom.pages.render import render
from autograder.classroom.similarity.profile import (
    LINE_BITS,
    Fragments,
    fragments_in,
    profile_of,
    wrong_answers_in,
)
from autograder.classroom.similarity.ranking import Comparison, Pair
from autograder.classroom.similarity.side_by_side import TaskView, side_by_side
from autograder.classroom.spreadsheets.table import to_csv
from autograder.key.model import Key
from autograder.report.model import Report
from autograder.submission import Submission

# A quarter as many pairs are listed as there are students, but at least this many.
MIN_PAIRS = 50
MAX_PAIRS_ON_PAGE = 250
_HEADER = ("first", "second", "score", "tasks", "same wrong answers", "first's name", "second's name")


class Work(NamedTuple):
    """One hand-in. A group's members share one, and so are never paired."""

    ids: tuple[str, ...]
    name: str
    # From `profile_of`, or empty if there is no code to compare.
    profile: str
    report: Report
    # The relative URL of their page, from the class's folder.
    page: str = ""


class _Entry(NamedTuple):
    """A Work without its Report, which is too large to keep for a whole class."""

    ids: tuple[str, ...]
    name: str
    profile: str
    page: str
    # The task of each fragment that stands for a wrong answer.
    wrong_answers: dict[int, str]


class _Match(NamedTuple):
    score: int
    people: tuple[_Entry, _Entry]
    tasks: list[TaskView]
    same_wrong_answers: list[str]


def similarity_files(key: Key, works: Iterable[Work]) -> dict[str, bytes]:
    """Return the table of pairs and the page that shows them, by their files' names."""
    entries = [_Entry(w.ids, w.name, w.profile, w.page, wrong_answers_in(w.report)) for w in works]
    entries.sort(key=lambda entry: entry.ids)
    skeleton = _skeleton_fragments(key)
    comparison = Comparison(_own_fragments(entry, skeleton) for entry in entries)
    rows: list[tuple[str, ...]] = [_HEADER]
    shown: list[_Match] = []
    for pair in comparison.best_pairs(max(MIN_PAIRS, len(entries) // 4)):
        match = _match(pair, entries, comparison)
        rows.append(_row(match))
        if len(shown) < MAX_PAIRS_ON_PAGE:
            shown.append(match)
    compared = sum(bool(entry.profile) for entry in entries)
    page = render("similarity.html", title=key.title, matches=shown, listed=len(rows) - 1, compared=compared)
    return {"similarity.csv": to_csv(rows), "similarity.html": page}


def _skeleton_fragments(key: Key) -> Fragments:
    if key.student_files:
        skeleton = Submission.of_files(key.skeletons)
    else:
        skeleton = Submission.of_text(f"{key.module}.py", "\n".join(key.skeletons.values()))
    return np.unique(fragments_in(profile_of(key, skeleton)) >> LINE_BITS)


def _own_fragments(entry: _Entry, skeleton: Fragments) -> Fragments:
    fragments = fragments_in(entry.profile) >> LINE_BITS
    is_given = np.searchsorted(skeleton, fragments, "right") > np.searchsorted(skeleton, fragments)
    return np.concatenate([fragments[~is_given], np.fromiter(entry.wrong_answers, np.int64)])


def _match(pair: Pair, entries: list[_Entry], comparison: Comparison) -> _Match:
    first, second = entries[pair.first], entries[pair.second]
    evidence = comparison.evidence(pair)
    wrong = [task for fragment, task in first.wrong_answers.items() if fragment in evidence]
    tasks = side_by_side(first.profile, second.profile, evidence)
    return _Match(round(100 * pair.score), (first, second), tasks, wrong)


def _row(match: _Match) -> tuple[str, ...]:
    """A group goes by its first member's id."""
    first, second = match.people
    tasks, wrong = " ".join(task.name for task in match.tasks), " ".join(match.same_wrong_answers)
    return first.ids[0], second.ids[0], str(match.score), tasks, wrong, first.name, second.name
