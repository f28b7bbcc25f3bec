"""The table of the pairs whose work is most alike, and the page that shows them."""

from collections.abc import Iterable
from typing import NamedTuple

from autograder.classroom.pages.render import render
from autograder.classroom.similarity.answer_view import AnswerView
from autograder.classroom.similarity.code_view import CodeView
from autograder.classroom.similarity.hashes import Hashes
from autograder.classroom.similarity.operations import hash_of
from autograder.classroom.similarity.profile import digests_in, fragments_in, profile_of
from autograder.classroom.similarity.ranking import best_pairs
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
    # The tasks in which the two round alike, and few others do.
    same_bits: list[str]


def similarity_files(key: Key, works: Iterable[Work]) -> dict[str, bytes]:
    """Return the table of pairs and the page that shows them, by their files' names."""
    entries = [_Entry(w.ids, w.name, w.profile, w.page, _unnamed_wrong_answers(w.report)) for w in works]
    entries.sort(key=lambda entry: entry.ids)
    code = CodeView([fragments_in(entry.profile).hashes for entry in entries], _handout_hashes(key))
    answers = AnswerView([digests_in(entry.profile) for entry in entries])
    rows: list[tuple[str, ...]] = [_HEADER]
    shown: list[_Match] = []
    for pair in best_pairs(code, answers, max(_MIN_PAIRS, len(entries) // 4)):
        match = _match(key, pair, entries, code, answers)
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


def _match(key: Key, pair: Pair, entries: list[_Entry], code: CodeView, answers: AnswerView) -> _Match:
    first, second = entries[pair.first], entries[pair.second]
    tasks = side_by_side(
        marked_excerpts(first.profile, code.evidence(pair.first, pair.second)),
        marked_excerpts(second.profile, code.evidence(pair.second, pair.first)),
    )
    same_wrong = [task for task, own in first.wrong_answers.items() if own == second.wrong_answers.get(task)]
    hashed_names = answers.tasks_with_same_rare_bits(pair.first, pair.second)
    same_bits = [task.name for task in key.tasks if hash_of(task.name) in hashed_names]
    return _Match(min(round(100 * pair.score), 100), (first, second), tasks, same_wrong, same_bits)


def _row(match: _Match) -> tuple[str, ...]:
    """A group goes by its first member's id."""
    first, second = match.people
    tasks = " ".join(task.name for task in match.tasks)
    same_wrong = " ".join(match.same_wrong_answers)
    return first.ids[0], second.ids[0], str(match.score), tasks, same_wrong, first.name, second.name
