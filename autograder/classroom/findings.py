"""What a class got right and wrong. It is gathered a student at a time, so no Report stays in memory."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from autograder.classroom.exports.model import Person
from autograder.classroom.grades import TOTAL, Grade
from autograder.classroom.records import Student
from autograder.report.model import Report, Result, by_task

# How diagnoses begin that leave staff nothing to find out.
_EXPLAINED = ("wrong-", "nothing-returned", "parts-swapped", "too-large", "changed-arguments")


class Row(NamedTuple):
    student: Student
    # By task, with the TOTAL. Empty for a student whom a fault left without a grade.
    scores: dict[str, float]
    overridden: tuple[str, ...] = ()
    has_submission: bool = False

    @property
    def person(self) -> Person:
        return self.student.person

    @property
    def order(self) -> tuple[list[Any], str]:
        """By id, with s2 before s10."""
        parts = re.split(r"([0-9]{1,30})", self.person.id.casefold())
        return [int(part) if at % 2 else part for at, part in enumerate(parts)], self.person.id


@dataclass
class Group:
    """Students who went wrong in one way."""

    task: str
    headline: str
    rows: list[Row] = field(default_factory=list)
    # From the member with the shortest code, which is the easiest to read.
    code: str = ""
    example: str = ""
    _rank: tuple[Any, ...] = ()

    def add(self, row: Row, example: str, code: str) -> None:
        if self.rows and self.rows[-1] is row:
            return
        self.rows.append(row)
        rank = (not example, len(code), row.person.id)
        if not self._rank or rank < self._rank:
            self._rank, self.code, self.example = rank, code, example


class Findings:
    def __init__(self, blank: Report) -> None:
        self.title = blank.title
        # Each task's points, and the TOTAL's.
        self.maxima = {TOTAL: 0.0}
        self.extra_credit: set[str] = set()
        self._learn_tasks(blank)
        self.rows: list[Row] = []
        self.states: dict[str, Counter[str]] = defaultdict(Counter)
        self._named: dict[tuple[str, str], Group] = {}
        self._general: dict[tuple[str, str], Group] = {}
        self._alike: dict[tuple[str, str], Group] = {}

    @property
    def tasks(self) -> list[str]:
        return [task for task in self.maxima if task != TOTAL]

    @property
    def mistakes(self) -> list[Group]:
        """Those that the rubric names."""
        return _commonest(self._named)

    @property
    def diagnoses(self) -> list[Group]:
        """Causes that the grader knows by itself, such as a wrong shape or a loop."""
        return _commonest(self._general)

    @property
    def alike(self) -> list[Group]:
        """The same wrong answer from separate submissions, which the rubric has no hint for."""
        return [
            group for group in _commonest(self._alike) if len({row.student.handin for row in group.rows}) > 1
        ]

    def add(self, grade: Grade, student: Student) -> None:
        report = grade.report
        overridden = tuple(task for task, override in grade.overrides.items() if override.changes_score)
        row = Row(student, grade.scores if grade.is_final else {}, overridden, bool(report.results))
        self.rows.append(row)
        if grade.is_regraded and not grade.computed.keys() <= self.maxima.keys():
            self._learn_tasks(report)
        for task, results in grade.by_task.items():
            if task not in self.maxima or task not in grade.computed:
                continue
            state = _state(results, grade.scores[task], self.maxima[task], task in overridden)
            self.states[task][state] += 1
            failed = [result for result in results if not result.passed and result.visibility != "hidden"]
            if failed:
                self._group(task, failed, row, report)

    def _group(self, task: str, failed: list[Result], row: Row, report: Report) -> None:
        def join(groups: dict[tuple[str, str], Group], name: str, result: Result) -> None:
            group = groups.setdefault((task, name), Group(task, _headline(result, report)))
            group.add(row, result.example, report.code.get(task, ""))

        for cause, result in {(r.diagnosis or r.outcome): r for r in reversed(failed)}.items():
            if result.named:
                join(self._named, cause, result)
            elif cause not in ("wrong", "missing", "unattempted", "fix-first"):
                join(self._general, _headline(result, report), result)
        first = next((result for result in failed if result.fingerprint), None)
        if first and not (first.diagnosis or "").startswith(_EXPLAINED):
            join(self._alike, f"{first.check} {first.hidden} {first.fingerprint}", first)

    def _learn_tasks(self, report: Report) -> None:
        """An instructor's own suite may bring tests that the key does not list."""
        for task, results in by_task(report.results).items():
            self.maxima.setdefault(task, round(sum(result.max_score for result in results), 6))
            if all(result.extra_credit for result in results):
                self.extra_credit.add(task)
        required = (self.maxima[task] for task in self.tasks if task not in self.extra_credit)
        self.maxima[TOTAL] = round(sum(required), 6)


def _headline(result: Result, report: Report) -> str:
    """Without the file's name, which is often the student's own."""
    line = "A syntax error." if result.diagnosis == "syntax-error" else result.message.partition("\n")[0]
    for name in sorted(report.file.split(", ") if report.file else (), key=len, reverse=True):
        line = line.replace(name, "your file")
    return line


def _state(results: list[Result], score: float, maximum: float, overridden: bool) -> str:
    if score >= maximum if overridden else all(result.passed for result in results):
        return "passed"
    if score > 0:
        return "partial"
    return "absent" if all(result.outcome in ("unattempted", "missing") for result in results) else "failed"


def _commonest(groups: dict[tuple[str, str], Group]) -> list[Group]:
    return [group for _, group in sorted(groups.items(), key=lambda pair: (-len(pair[1].rows), pair[0]))]
