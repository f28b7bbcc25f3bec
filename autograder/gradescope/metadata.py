"""Reads submission_metadata.json, in the shape that Gradescope documents and the shape that it sends."""

import contextlib
import json
import math
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from autograder.errors import AutograderError


class MetadataError(AutograderError):
    """A policy needs something that the metadata does not give."""


class Previous(NamedTuple):
    time: datetime
    score: float | None
    autograder_error: bool
    # Empty where Gradescope leaves them out, as it may for all but the latest.
    results: dict[str, Any]


class Metadata:
    """The file's fields. Each is parsed only when a policy needs it, so a fault in another does no harm."""

    def __init__(self, fields: Any) -> None:
        self._fields = fields

    @classmethod
    def read(cls, path: Path) -> "Metadata":
        with _reading("the file"):
            return cls(json.loads(path.read_bytes()))

    @property
    def submitted(self) -> datetime:
        with _reading("created_at"):
            return _time(self._fields["created_at"])

    @property
    def due(self) -> datetime:
        """The student's own due date. A group shares one score, so it has the latest of its members'."""
        with _reading("due_date"):
            users = self._fields.get("users") or [{}]
            own = [(user.get("assignment") or {}).get("due_date") for user in users]
            return max(_time(date or self._fields["assignment"]["due_date"]) for date in own)

    @property
    def previous(self) -> list[Previous]:
        """The submissions before this one, oldest first. On a regrade, the file lists later ones too."""
        submitted = self.submitted
        with _reading("previous_submissions"):
            entries = sorted(map(_previous, self._fields["previous_submissions"]), key=lambda one: one.time)
        return [entry for entry in entries if entry.time < submitted]


@contextlib.contextmanager
def _reading(part: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise MetadataError(f"Gradescope's submission_metadata.json is unreadable ({part}).") from error


def _time(text: str) -> datetime:
    # Unlike Python 3.10's fromisoformat, this takes -0700 and Z as well as -07:00.
    time = datetime.strptime(text, "%Y-%m-%dT%H:%M:%S.%f%z" if "." in text else "%Y-%m-%dT%H:%M:%S%z")
    if time.tzinfo is None:  # From Python 3.15, %z also matches nothing.
        raise ValueError("a time without a zone")
    return time


def _previous(entry: dict[str, Any]) -> Previous:
    results = _without_nulls(entry.get("results") or {})
    if "tests" in results:
        results["tests"] = list(map(_without_nulls, results["tests"]))
    score = results.get("score", entry.get("score"))
    if score is not None:
        score = float(score)
        if not math.isfinite(score):
            raise ValueError("a score is not finite")
    return Previous(_time(entry["submission_time"]), score, bool(entry.get("autograder_error")), results)


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that were really given: Gradescope hands back all the others as null."""
    return {name: value for name, value in fields.items() if value is not None}
