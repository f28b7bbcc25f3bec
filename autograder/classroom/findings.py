"""What a class got right and wrong. It is gathered a student at a time, so no Report stays in memory."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from autograder.classroom.exports.model import Person
from autograder.classroom.grades import TOTAL, Grade
from autograder.classroom.records import Student
from autograder.report.model import FIX_FIRST, INHERITED, NOT_STARTED, Report, Result, by_task

# The beginnings of the diagnoses that explain a mistake fully, so that no sample of it is needed.
_EXPLAINED = ("wrong-", "nothing-returned", "parts-swapped", "too-large", "changed-arguments")
# The mistake is in another task, and is counted there.
_CAUSED_ELSEWHERE = (FIX_FIRST, INHERITED)
# Python's own words, which may be in a result or in a note about loading.
_NO_PACKAGE = re.compile(r"ModuleNotFoundError: No module named '(\w+)")
# A student with less than this share of the marked points needs help.
_STRUGGLING = 0.6
_LOSSES_KEPT = 3


class Loss(NamedTuple):
    points: float
    task: str
    cause: str


class ScoreRow(NamedTuple):
    student: Student
    # By task, with the TOTAL. Empty for a student whom a fault or unread work left without a grade.
    scores: dict[str, float]
    overridden: tuple[str, ...] = ()
    has_submission: bool = False
    # The questions that are not marked yet. While there are any, the TOTAL is only the points so far.
    pending: tuple[str, ...] = ()
    # What went wrong with the submission as a whole.
    flags: tuple[str, ...] = ()
    # The largest first.
    losses: tuple[Loss, ...] = ()
    # Staff's overrides and any late penalty, in words.
    remarks: tuple[str, ...] = ()

    @property
    def person(self) -> Person:
        return self.student.person

    @property
    def order(self) -> tuple[list[Any], str]:
        """Return a key that sorts by id, with s2 before s10."""
        parts = re.split(r"([0-9]{1,30})", self.person.id.casefold())
        return [int(part) if at % 2 else part for at, part in enumerate(parts)], self.person.id


class Sample(NamedTuple):
    """One submission's code, and a public case that it fails."""

    code: str
    example: str
    handin: str

    @property
    def rank(self) -> tuple[bool, int, str]:
        """Return a key that sorts first those with a public case, and then the shortest code."""
        return not self.example, len(self.code), self.handin


@dataclass
class SameOutput:
    """Students whose code returns the same wrong values."""

    count: int = 0
    # The best two, from separate submissions.
    samples: list[Sample] = field(default_factory=list)

    def add(self, sample: Sample) -> None:
        self.count += 1
        by_handin = {each.handin: each for each in (*self.samples, sample)}
        self.samples = sorted(by_handin.values(), key=lambda each: each.rank)[:2]


@dataclass
class Mistake:
    """Students who went wrong in one way."""

    task: str
    # Empty if nothing explains it, and its students only share their wrong values.
    headline: str
    rows: list[ScoreRow] = field(default_factory=list)
    by_output: dict[Hashable, SameOutput] = field(default_factory=lambda: defaultdict(SameOutput))

    @property
    def commonest_output(self) -> SameOutput | None:
        """Return the largest group with the same wrong values, among those of two or more submissions."""
        groups = [group for group in self.by_output.values() if len(group.samples) > 1]
        return max(groups, key=lambda group: (group.count, group.samples), default=None)


class Findings:
    def __init__(self, blank: Report) -> None:
        self.title = blank.title
        # Each task's points, and the TOTAL's.
        self.maxima = {TOTAL: 0.0}
        self.extra_credit: set[str] = set()
        self._learn_tasks(blank)
        self.rows: list[ScoreRow] = []
        # By task, how many students are in each state, such as "passed".
        self.states: dict[str, Counter[str]] = defaultdict(Counter)
        self._mistakes: dict[tuple[str, str], Mistake] = {}

    @property
    def tasks(self) -> list[str]:
        return [task for task in self.maxima if task != TOTAL]

    @property
    def maximum(self) -> float:
        return self.maxima[TOTAL]

    @property
    def mistakes(self) -> list[Mistake]:
        """Return named mistakes, general causes and shared wrong answers in one ranking."""
        ranked = sorted(self._mistakes.items(), key=lambda pair: (-len(pair[1].rows), pair[0]))
        return [mistake for _, mistake in ranked if mistake.headline or mistake.commonest_output]

    @property
    def lowest_first(self) -> list[ScoreRow]:
        return sorted(self.rows, key=lambda row: (self.share_of(row), row.order))

    @property
    def struggling(self) -> list[ScoreRow]:
        graded = (row for row in self.lowest_first if row.scores)
        return [row for row in graded if row.flags or self.share_of(row) < _STRUGGLING]

    def share_of(self, row: ScoreRow) -> float:
        """Return the student's share of the points that are not still pending."""
        possible = self.possible_for(row)
        return row.scores.get(TOTAL, 0) / possible if possible > 0 else 1

    def possible_for(self, row: ScoreRow) -> float:
        return self.maximum - sum(self.maxima.get(task, 0) for task in row.pending)

    def add(self, grade: Grade, student: Student) -> None:
        report = grade.report
        if grade.is_regraded and not grade.by_task.keys() <= self.maxima.keys():
            self._learn_tasks(report)
        if grade.awaits_staff:
            causes = tuple(dict.fromkeys(grade.undecided.values()))
            self.rows.append(ScoreRow(student, {}, has_submission=True, flags=causes))
            return
        overridden = [task for task, override in grade.overrides.items() if override.changes_score]
        overridden += [
            task for task, mark in grade.marks.items() if mark.has_score and task in grade.computed
        ]
        row = ScoreRow(
            student,
            grade.scores,
            tuple(overridden),
            bool(report.results),
            () if grade.is_final else grade.pending,
            tuple(_flags(report)),
            tuple(sorted(_losses(grade), key=lambda loss: -loss.points)[:_LOSSES_KEPT]),
            tuple(_remarks(grade)),
        )
        self.rows.append(row)
        for task, results in grade.by_task.items():
            if task not in self.maxima:
                continue  # A grade that was not regraded may have tasks that are gone.
            self.states[task][_state(results, grade.scores.get(task), task in overridden)] += 1
            self._count_mistakes([result for result in results if _is_a_mistake(result)], row, report)

    def _count_mistakes(self, failed: list[Result], row: ScoreRow, report: Report) -> None:
        """Count each cause once, by the first check that it cost."""
        firsts: dict[str, Result] = {}
        for result in failed:
            firsts.setdefault(result.diagnosis or result.outcome, result)
        # If the first check has a diagnosis, a later one's bare "wrong" is most likely the same mistake.
        if failed and failed[0].diagnosis and failed[0].outcome == "wrong":
            firsts.pop("wrong", None)
        for cause, result in firsts.items():
            output = f"{result.check} {result.hidden} {result.fingerprint}"
            is_unexplained = cause == "wrong" and result.fingerprint
            headline = "" if is_unexplained else _headline(result, report)
            # Students are grouped by the rubric's mistake, or else by the message, or else by their values.
            name = cause if result.named else headline or output
            mistake = self._mistakes.setdefault((result.task, name), Mistake(result.task, headline))
            if mistake.rows and mistake.rows[-1] is row:
                continue  # This student is counted already.
            mistake.rows.append(row)
            if result.fingerprint and not cause.startswith(_EXPLAINED):
                sample = Sample(report.code.get(result.task, ""), result.example, row.student.handin)
                mistake.by_output[output].add(sample)

    def _learn_tasks(self, report: Report) -> None:
        """Note the points of any new task. An instructor's own suite may bring tests that the key lacks."""
        for task, results in by_task(report.results).items():
            self.maxima.setdefault(task, worth(results))
            if all(result.extra_credit for result in results):
                self.extra_credit.add(task)
        required = (self.maxima[task] for task in self.tasks if task not in self.extra_credit)
        self.maxima[TOTAL] = round(sum(required), 6)


def worth(results: Iterable[Result]) -> float:
    """Return one task's points, even if they are extra credit."""
    return round(sum(result.max_score for result in results), 6)


def unsigned(text: str, report: Report) -> str:
    """Return the text without the graded files' names, which are often the student's own."""
    for name in sorted(report.files, key=len, reverse=True):
        text = text.replace(name, "the file")
    return text


def _is_a_mistake(result: Result) -> bool:
    if result.passed or result.is_manual or result.visibility == "hidden":
        return False
    waits_for_values = result.is_loop_free and result.outcome == "wrong" and not result.diagnosis
    return not (waits_for_values or result.outcome in NOT_STARTED or result.diagnosis in _CAUSED_ELSEWHERE)


def _headline(result: Result, report: Report) -> str:
    if result.diagnosis == "syntax-error":
        return "A syntax error."
    return unsigned(result.message.partition("\n")[0], report)


def _flags(report: Report) -> Iterator[str]:
    """Yield what went wrong with the submission as a whole."""
    checks = [result for result in report.results if not result.is_manual]
    outcomes = {result.outcome for result in checks}
    if checks and not report.files:
        yield " ".join(["Nothing to grade.", *report.notes])
    elif "unattempted" in outcomes and outcomes.issubset(NOT_STARTED):
        yield "The handout's code is untouched."
    messages = [result.message for result in checks if not result.passed]
    texts = [*messages, *report.notes] if messages else []
    for package in sorted({name for text in texts for name in _NO_PACKAGE.findall(text)}):
        yield f"Imports `{package}`, a package that is missing here."


def _losses(grade: Grade) -> Iterator[Loss]:
    for task, results in grade.by_task.items():
        failed = next((result for result in results if not result.passed), None)
        if failed is None or failed.extra_credit or task not in grade.scores:
            continue
        lost = round(worth(results) - grade.scores[task], 6)
        if lost > 0:
            yield Loss(
                lost, task, "Marked by staff." if failed.is_manual else _headline(failed, grade.report)
            )


def _remarks(grade: Grade) -> Iterator[str]:
    for task, override in grade.overrides.items():
        yield " ".join(filter(None, [f"{task or 'total'}:", override.verdict, override.comment]))
    if grade.late and grade.late.notice:
        yield grade.late.notice


def _state(results: list[Result], score: float | None, is_by_hand: bool) -> str:
    """Return how one student did on one task, as the report's bars show it."""
    if score is None:
        return "pending"
    if is_by_hand or results[0].is_manual:
        has_passed = score >= worth(results)
    else:
        has_passed = all(result.passed for result in results)
    if has_passed:
        return "passed"
    if score > 0:
        return "partial"
    return "absent" if all(result.outcome in NOT_STARTED for result in results) else "failed"
