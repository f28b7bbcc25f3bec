"""The table of the pairs whose work is most alike, and the page that shows them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from autograder.classroom.pages.render import render
from autograder.classroom.similarity.hashes import Hashes, Kind, label_of, labelled
from autograder.classroom.similarity.operations import hash_of
from autograder.classroom.similarity.profile import fragments_in, profile_of
from autograder.classroom.similarity.ranking import Comparison
from autograder.classroom.similarity.scores import Pair
from autograder.classroom.similarity.side_by_side import TaskView, marked_excerpts, side_by_side
from autograder.classroom.spreadsheets.table import to_csv
from autograder.key.model import Key
from autograder.report.model import Report
from autograder.submission import Submission

# A quarter as many pairs are listed as there are students, but at least this many.
_MIN_PAIRS = 50
_MAX_PAIRS_ON_PAGE = 250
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
    # The fingerprint of what each task returned, where that is wrong and no known mistake explains it.
    wrong_answers: dict[str, str]


class _Match(NamedTuple):
    score: int
    people: tuple[_Entry, _Entry]
    tasks: list[TaskView]
    same_wrong_answers: list[str]


def similarity_files(key: Key, works: Iterable[Work]) -> dict[str, bytes]:
    """Return the table of pairs and the page that shows them, by their files' names."""
    entries = [_Entry(w.ids, w.name, w.profile, w.page, _unnamed_wrong_answers(w.report)) for w in works]
    entries.sort(key=lambda entry: entry.ids)
    comparison = Comparison(list(map(_hashes_of, entries)), _handout_hashes(key))
    rows: list[tuple[str, ...]] = [_HEADER]
    shown: list[_Match] = []
    for pair in comparison.best_pairs(max(_MIN_PAIRS, len(entries) // 4)):
        match = _match(pair, entries, comparison)
        rows.append(_row(match))
        if len(shown) < _MAX_PAIRS_ON_PAGE:
            shown.append(match)
    compared = sum(bool(entry.profile) for entry in entries)
    page = render("similarity.html", title=key.title, matches=shown, listed=len(rows) - 1, compared=compared)
    return {"similarity.csv": to_csv(rows), "similarity.html": page}


def _unnamed_wrong_answers(report: Report) -> dict[str, str]:
    named = {result.task for result in report.results if result.named}
    fingerprints: dict[str, str] = {}
    for result in report.results:
        if result.fingerprint and result.outcome == "wrong" and result.task not in named:
            fingerprints.setdefault(result.task, result.fingerprint)
    return fingerprints


def _handout_hashes(key: Key) -> Hashes:
    if key.student_files:
        skeleton = Submission.of_files(key.skeletons)
    else:
        skeleton = Submission.of_text(f"{key.module}.py", "\n".join(key.skeletons.values()))
    return fragments_in(profile_of(key, skeleton)).hashes


def _hashes_of(entry: _Entry) -> Hashes:
    """Return the fragments of the wrong answers, and after them those of the code."""
    code = fragments_in(entry.profile).hashes
    if not entry.wrong_answers:
        return code
    answers = [hash_of(f"{task} {fingerprint}") for task, fingerprint in entry.wrong_answers.items()]
    return np.concatenate([labelled(np.array(answers, np.int64), label_of(0, Kind.WRONG_ANSWER)), code])


def _match(pair: Pair, entries: list[_Entry], comparison: Comparison) -> _Match:
    first, second = entries[pair.first], entries[pair.second]
    firsts, seconds = (
        comparison.evidence(pair.first, pair.second),
        comparison.evidence(pair.second, pair.first),
    )
    same_wrong = [task for position, task in enumerate(first.wrong_answers) if firsts[position]]
    tasks = side_by_side(
        marked_excerpts(first.profile, firsts[len(first.wrong_answers) :]),
        marked_excerpts(second.profile, seconds[len(second.wrong_answers) :]),
    )
    return _Match(min(round(100 * pair.score), 100), (first, second), tasks, same_wrong)


def _row(match: _Match) -> tuple[str, ...]:
    """A group goes by its first member's id."""
    first, second = match.people
    tasks = " ".join(task.name for task in match.tasks)
    same_wrong = " ".join(match.same_wrong_answers)
    return first.ids[0], second.ids[0], str(match.score), tasks, same_wrong, first.name, second.name
