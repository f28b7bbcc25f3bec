"""The policies that a rubric may name. They depend on the metadata alone, so a regrade changes nothing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from autograder.errors import RubricError

_A_CENTURY_OF_HOURS = 876_000


@dataclass(frozen=True)
class LatePenalty:
    """Takes a share of the score for each 24 hours begun since the due date and its grace period."""

    percent_per_day: float
    grace_minutes: float = 0
    max_percent: float = 100

    def __post_init__(self) -> None:
        _require(self.percent_per_day, 0, 100, "percent_per_day must be from 0 to 100")
        _require(self.max_percent, 0, 100, "max_percent must be from 0 to 100")
        _require(self.grace_minutes, 0, 60 * _A_CENTURY_OF_HOURS, "grace_minutes must be zero or more")

    def days(self, submitted: datetime, due: datetime) -> int:
        return max(
            0, math.ceil((submitted - due - timedelta(minutes=self.grace_minutes)) / timedelta(days=1))
        )

    def percent(self, submitted: datetime, due: datetime) -> float:
        return min(self.max_percent, self.percent_per_day * self.days(submitted, due))

    def applied(self, score: float, submitted: datetime, due: datetime) -> float:
        """Return what is left of `score`."""
        # A suite may give a negative score, which being late must not raise.
        return round(score - max(score, 0) * self.percent(submitted, due) / 100, 6)

    def notice(self, submitted: datetime, due: datetime) -> str:
        """Return words for the student. They give no points, which would tell the hidden total."""
        if submitted <= due:
            return ""
        dates = f"You submitted at {moment(submitted, due)}; your due date was {moment(due, due)}."
        grace = f"grace period of {counted(self.grace_minutes, 'minute')}"
        if not (days := self.days(submitted, due)):
            return f"{dates} That is within the {grace}, so there is no late penalty."
        return (
            f"Late penalty: {self.percent(submitted, due):g}% of your score. {dates} That counts as "
            f"{counted(days, 'day')} late{f' after a {grace}' if self.grace_minutes else ''}, at "
            f"{self.percent_per_day:g}% for each day begun, up to {self.max_percent:g}%. "
            "The points shown for checks are before this penalty."
        )


@dataclass(frozen=True)
class SubmissionLimit:
    """Grades at most `count` submissions in all, or in any span of `hours`."""

    count: int
    hours: float | None = None

    def __post_init__(self) -> None:
        if type(self.count) is not int or self.count < 1:
            raise RubricError("a SubmissionLimit's count must be a whole number, 1 or more")
        if self.hours is not None:
            _require(self.hours, 1e-9, _A_CENTURY_OF_HOURS, "hours must be above zero, or left out")

    def used(self, graded: Sequence[datetime], now: datetime) -> list[datetime]:
        """Return the graded submissions that count against one made `now`."""
        return [time for time in graded if self.hours is None or now - time < timedelta(hours=self.hours)]

    def notice(self, used: Sequence[datetime], now: datetime) -> str:
        """Return words for a student whose submission follows those `used`, the oldest first."""
        span = "" if self.hours is None else f" in any {counted(self.hours, 'hour')}"
        if len(used) < self.count:
            return f"This is graded submission {len(used) + 1} of the {self.count} allowed{span}."
        refusal = f"This submission was not graded: the limit is {counted(self.count, 'submission')}{span}."
        if self.hours is None:
            return refusal
        # A second later, because times are shown without their fraction.
        opens = used[-self.count] + timedelta(hours=self.hours, seconds=1)
        return f"{refusal} You can submit again from {moment(opens, now)}."


def policies_of(stored: Mapping[str, Mapping[str, Any]]) -> tuple[LatePenalty | None, SubmissionLimit | None]:
    """Return the policies that `Key.policies` stores."""
    late, limit = stored.get(LatePenalty.__name__), stored.get(SubmissionLimit.__name__)
    if unknown := stored.keys() - {LatePenalty.__name__, SubmissionLimit.__name__}:
        raise RubricError(f"{min(unknown)} is not a policy. There are LatePenalty and SubmissionLimit.")
    return LatePenalty(**late) if late else None, SubmissionLimit(**limit) if limit else None


def moment(time: datetime, zone_of: datetime) -> str:
    return f"{time.astimezone(zone_of.tzinfo):%Y-%m-%d %H:%M:%S %z}"


def counted(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def _require(value: object, least: float, most: float, message: str) -> None:
    if not (isinstance(value, int | float) and least <= value <= most):
        raise RubricError(message)
