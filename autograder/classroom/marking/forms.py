"""Reads what markers type."""

import math
import re

from autograder.classroom.grades import number
from autograder.errors import AutograderError

# An item that is worth the whole task, even after the rubric changes what that is.
FULL = math.inf
MAX_COMMENT = 20_000
MAX_LABEL = 1_000
MAX_NAME = 60
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)")


def read_score(typed: str, maximum: float) -> float | None:
    """Return a typed score, or None if the box was left empty."""
    if not typed.strip():
        return None
    score = _read_number(typed)
    if score is None or not 0 <= score <= maximum:
        raise AutograderError(f"A score is a number from 0 to {number(maximum)}.")
    return score


def read_points(typed: str, maximum: float) -> float | None:
    """Return an item's points, or None for a remark."""
    if not typed.strip():
        return None
    if typed.strip().casefold() == "full":
        return FULL
    points = _read_number(typed)
    if points is None or abs(points) > maximum:
        most = number(maximum)
        raise AutograderError(
            f'An item\'s points are a number from -{most} to {most}, "full", or left empty.'
        )
    if points == 0 and math.copysign(1, points) < 0:
        return FULL  # Where markers deduct, "-0" is how they write "correct".
    return points


def points_text(points: float | None) -> str:
    """Return an item's points as they would be typed."""
    if points is None:
        return ""
    return "full" if points == FULL else number(points)


def read_text(typed: str, what: str, limit: int, is_required: bool = False) -> str:
    text = typed.replace("\r\n", "\n").strip()
    if is_required and not text:
        raise AutograderError(f"{what} cannot be empty.")
    if len(text) > limit:
        raise AutograderError(f"{what} can have at most {limit:,} characters.")
    return text


def read_name(typed: str) -> str:
    name = read_text(typed, "A marker's name", MAX_NAME, is_required=True)
    if not name.isprintable():
        raise AutograderError("A marker's name must be one line of ordinary characters.")
    return name


def _read_number(typed: str) -> float | None:
    text = typed.strip().replace("−", "-")
    return round(float(text.replace(",", ".")), 6) if _NUMBER.fullmatch(text) else None
