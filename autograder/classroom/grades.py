"""One student's grade: the grader's scores, then marks, then overrides, and last any deductions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from autograder.classroom.exports.model import Person
from autograder.classroom.marking.marks import Mark
from autograder.key.policies import LatePenalty
from autograder.report.model import Report, Result, by_task, earned
from autograder.report.results import to_results, with_notice
from autograder.report.text import printable

# In place of a task's name, the whole assignment.
TOTAL = ""


class Override(NamedTuple):
    """What staff's sheet says about one task, or about the total."""

    score: float | None
    comment: str
    points_off: float = 0
    percent_off: float = 0

    @property
    def changes_score(self) -> bool:
        return self.score is not None or self.points_off > 0 or self.percent_off > 0

    @property
    def remark(self) -> "Override":
        """Return the comment alone, with no change to the score."""
        return Override(None, self.comment)

    @property
    def verdict(self) -> str:
        """Return what staff did to the score, in sentences for the student."""
        sentences = []
        if self.score is not None:
            sentences.append(f"Staff set this score to {number(self.score)}.")
        if self.percent_off:
            sentences.append(f"Staff took off {number(self.percent_off)}%.")
        if self.points_off:
            sentences.append(f"Staff took off {number(self.points_off)} point{'s' * (self.points_off != 1)}.")
        return " ".join(sentences)

    def applied(self, score: float) -> float:
        """Return what becomes of `score`. A deduction stops at zero."""
        start = score if self.score is None else self.score
        # A suite may give a negative score.
        at_stake = max(start, 0)
        deduction = at_stake * self.percent_off / 100 + self.points_off
        return round(start - min(deduction, at_stake), 6)


NO_OVERRIDE = Override(None, "")


class Lateness(NamedTuple):
    """Work that came in after the student's due date."""

    submitted: datetime
    due: datetime
    # None if the rubric has none.
    penalty: LatePenalty | None

    @property
    def percent(self) -> float:
        return self.penalty.percent(self.submitted, self.due) if self.penalty else 0

    @property
    def notice(self) -> str:
        return self.penalty.notice(self.submitted, self.due) if self.penalty else ""

    def applied(self, score: float) -> float:
        return self.penalty.applied(score, self.submitted, self.due) if self.penalty else score


def number(score: float) -> str:
    """Return the score to six decimals, without trailing zeros."""
    return f"{score:.6f}".rstrip("0").rstrip(".")


@dataclass(frozen=True)
class Grade:
    person: Person
    # As the grader gave it, so every question in it is pending.
    report: Report
    # By task.
    overrides: Mapping[str, Override]
    # By task, those that were given to this very work.
    marks: Mapping[str, Mark] = field(default_factory=dict)
    late: Lateness | None = None
    # False for a grade that an earlier rubric or engine gave, so its tasks may be others.
    is_regraded: bool = True

    @cached_property
    def by_task(self) -> dict[str, list[Result]]:
        return by_task(self.report.results)

    @cached_property
    def computed(self) -> dict[str, float]:
        """The grader's score on each task that is not a question."""
        return {task: earned(results) for task, results in self.by_task.items() if not results[0].is_manual}

    @cached_property
    def task_scores(self) -> dict[str, float]:
        """The final score on each task, except the questions that are pending."""
        scores = dict(self.computed)
        for task, mark in self.marks.items():
            maximum = sum(result.max_score for result in self.by_task[task])
            if (score := mark.score(maximum, self.computed.get(task))) is not None:
                scores[task] = score
        for task, override in self.overrides.items():
            if task != TOTAL and (task in scores or override.score is not None):
                scores[task] = override.applied(scores.get(task, 0))
        return scores

    @cached_property
    def subtotal(self) -> float:
        """What the tasks add up to. With nothing from staff, it is exactly the total that `grade` gives."""
        added = sum(score - self.computed.get(task, 0) for task, score in self.task_scores.items())
        return round(self.report.score + added, 6)

    @cached_property
    def scores(self) -> dict[str, float]:
        """By task, with the TOTAL last. Unless the grade is final, that is only the points so far."""
        total = self._before_penalty
        return {**self.task_scores, TOTAL: self.late.applied(total) if self.late else total}

    @cached_property
    def pending(self) -> tuple[str, ...]:
        """The questions that have no score yet."""
        return tuple(task for task in self.by_task if task not in self.task_scores)

    @cached_property
    def undecided(self) -> dict[str, str]:
        """The cause for each task whose work was not all read, until it has full points or staff set it."""
        return {task: cause for task, cause in self.report.undecided.items() if not self._is_settled(task)}

    @property
    def awaits_staff(self) -> bool:
        """Whether there is no total until staff mend the upload or set a score."""
        return bool(self.undecided) and not self.has_set_total

    @property
    def has_set_total(self) -> bool:
        return self.overrides.get(TOTAL, NO_OVERRIDE).score is not None

    @property
    def is_final(self) -> bool:
        return not (self.pending or self.undecided) or self.has_set_total

    def results(self) -> dict[str, Any]:
        """Return results.json. Each change by staff is one more test, so the tests add up to the score."""
        report = self.report
        if self.marks or self.overrides:
            report = replace(report, results=tuple(map(self._marked, report.results)))
        results = to_results(report)
        results["tests"] += self._changes()
        if self.awaits_staff:
            results = with_notice(results, "This score is not a grade: some of the work could not be read.")
        return with_notice({**results, "score": self.scores[TOTAL]}, self.late.notice if self.late else "")

    @property
    def _before_penalty(self) -> float:
        return self.overrides.get(TOTAL, NO_OVERRIDE).applied(self.subtotal)

    def _is_settled(self, task: str) -> bool:
        is_typed = task in self.marks and self.marks[task].points is not None
        is_set = self.overrides.get(task, NO_OVERRIDE).score is not None
        score = max(self.computed.get(task, 0), self.task_scores.get(task, 0))
        return is_typed or is_set or score >= round(sum(result.max_score for result in self.by_task[task]), 6)

    def _marked(self, result: Result) -> Result:
        if result.is_manual and result.task in self.task_scores:
            return result.marked(self.task_scores[result.task], self._from_staff(result.task))
        return result

    def _from_staff(self, task: str) -> str:
        override = self.overrides.get(task, NO_OVERRIDE)
        feedback = self.marks[task].feedback if task in self.marks else ""
        return "\n".join(filter(None, [feedback, override.verdict, override.comment]))

    def _changes(self) -> Iterator[dict[str, Any]]:
        """Yield a test for each change by staff or the late penalty. A question's own test has its mark."""
        for task in {**self.marks, **self.overrides}:
            is_question = task in self.by_task and task not in self.computed
            if task != TOTAL and not is_question:
                difference = self.task_scores.get(task, 0) - self.computed.get(task, 0)
                yield _change(task, "from staff", "override", difference, self._from_staff(task))
        if TOTAL in self.overrides:
            difference = self._before_penalty - self.subtotal
            yield _change("total", "from staff", "override", difference, self._from_staff(TOTAL))
        if self.late and self.late.percent:
            difference = self.scores[TOTAL] - self._before_penalty
            yield _change("total", "late penalty", "late", difference, self.late.notice)


def _change(task: str, name: str, diagnosis: str, difference: float, output: str) -> dict[str, Any]:
    return {
        "name": f"{task}: {name}",
        "score": round(float(difference), 6),
        "max_score": 0.0,
        "status": "passed",
        "output": printable(output),
        "tags": [task, diagnosis],
        "visibility": "after_published",
        "extra_data": {"outcome": "passed", "diagnosis": diagnosis},
    }
