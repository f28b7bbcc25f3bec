"""What grading found. Every renderer starts from here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# The last two are for a question, before and after staff mark it.
Outcome = Literal[
    "passed", "wrong", "unattempted", "missing", "error", "timeout", "memory", "pending", "marked"
]
NOT_STARTED = ("unattempted", "missing")

# Diagnoses of a task that calls a failing one. It is right otherwise, and earns its points or does not.
FOLLOWS_THROUGH, INHERITED = "follow-through", "inherited"
# Or else nobody can tell.
FIX_FIRST = "fix-first"
GRADER_FAULT = "grader-fault"


class Result(NamedTuple):
    """One check of one task."""

    task: str
    check: str
    hidden: bool
    score: float
    max_score: float
    outcome: Outcome
    diagnosis: str | None = None
    # The cause. For a hidden check it holds neither inputs nor text that student code made up.
    message: str = ""
    # The smallest failing case. For a hidden check this is for staff only.
    example: str = ""
    # Whether `diagnosis` is one of the rubric's mistakes, as opposed to a general one.
    named: bool = False
    # Equal for students who returned the same wrong values.
    fingerprint: str | None = None
    extra_credit: bool = False
    # Set by an instructor's own suite; otherwise they follow from the fields above.
    number: str | None = None
    visibility: str | None = None
    tags: tuple[str, ...] = ()
    is_loop_free: bool = False
    # Where the fault is, if that is known. In a notebook the line counts from the top of its cell.
    file: str | None = None
    cell: int | None = None
    line: int | None = None
    # What a public check's first case printed, if there is no `example` to show it. For the self-checks.
    printed: str = ""

    @property
    def passed(self) -> bool:
        return self.outcome == "passed" or (self.outcome == "marked" and self.score >= self.max_score)

    @property
    def was_attempted(self) -> bool:
        return self.outcome not in NOT_STARTED

    @property
    def is_pending(self) -> bool:
        """Whether staff have yet to mark it. Its `score` is then no score, and must not be shown as one."""
        return self.outcome == "pending"

    @property
    def is_manual(self) -> bool:
        return self.outcome in ("pending", "marked")

    def marked(self, score: float, comment: str = "") -> "Result":
        """Return a question's result with the points that staff gave."""
        return self._replace(outcome="marked", score=score, message=comment)


class WrittenAnswer(NamedTuple):
    """What a student wrote or plotted for one question. Every field is plain JSON."""

    # As nbformat 4 has them, with each text as one string. None of it is safe as HTML. Empty if blank.
    cells: list[dict[str, Any]]
    # Equal for equal answers, whoever gave them and wherever they lie.
    digest: str
    # Such as "knn.ipynb, cells 12, 13".
    place: str = ""
    # What the marker and the student should know, such as that a part was too large to keep.
    note: str = ""


NO_ANSWER = WrittenAnswer([], "blank")


class LeaderboardEntry(NamedTuple):
    """A leaderboard value."""

    name: str
    value: float | str
    order: str = "desc"


@dataclass(frozen=True, repr=False)
class Report:
    """The results of one submission."""

    title: str
    results: tuple[Result, ...]
    # The files that were graded. There are none when the upload held nothing to grade.
    files: tuple[str, ...] = ()
    # Sentences for the student. None depends on a hidden case.
    notes: tuple[str, ...] = ()
    leaderboard: tuple[LeaderboardEntry, ...] = ()
    # The student's own source of each task that failed.
    code: Mapping[str, str] = field(default_factory=dict)
    # By question.
    answers: Mapping[str, WrittenAnswer] = field(default_factory=dict)
    # By task, why some work for it could not be chosen, read or run. Any lost points may have been earned.
    undecided: Mapping[str, str] = field(default_factory=dict)

    @property
    def listed_files(self) -> str:
        return ", ".join(self.files)

    @property
    def score(self) -> float:
        return earned(self.results)

    @property
    def max_score(self) -> float:
        return possible(self.results)

    @property
    def pending(self) -> tuple[Result, ...]:
        """The questions that staff have yet to mark. While there are any, `score` is not the total."""
        return tuple(result for result in self.results if result.is_pending)

    @property
    def public(self) -> tuple[Result, ...]:
        return tuple(result for result in self.results if not result.hidden and not result.is_manual)


def earned(results: Iterable[Result]) -> float:
    return round(sum(result.score for result in results), 6)


def possible(results: Iterable[Result]) -> float:
    return round(sum(result.max_score for result in results if not result.extra_credit), 6)


def by_task(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.task, []).append(result)
    return groups
