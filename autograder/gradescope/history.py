"""What became of a student's earlier submissions.

Gradescope may hand back only the latest results, so each run's `extra_data` passes on what it knew.
"""

from datetime import datetime, timezone
from typing import Any, NamedTuple

from autograder.gradescope.metadata import MetadataError, Previous
from autograder.key.policies import SubmissionLimit, moment
from autograder.report.results import Status, status_of, with_notice


class SubmissionHistory(NamedTuple):
    """A student's earlier submissions, oldest first, each with what became of it."""

    entries: list[tuple[Previous, Status]]

    @property
    def graded(self) -> list[datetime]:
        return [entry.time for entry, status in self.entries if status == "graded"]

    def passed_on(self, results: dict[str, Any]) -> dict[str, Any]:
        """Return the results with this history in their `extra_data`, for the next run to read."""
        earlier = {_name(entry.time): status for entry, status in self.entries}
        return {**results, "extra_data": {**results["extra_data"], "earlier": earlier}}

    def carried_forward(self, blank: dict[str, Any], now: datetime) -> dict[str, Any]:
        """Return the latest grade again. `blank` lists the checks, in case only its score is known."""
        latest = next(entry for entry, status in reversed(self.entries) if status in ("graded", "refused"))
        if latest.score is None:
            raise MetadataError("Gradescope's submission_metadata.json gives no score to carry forward.")
        results = latest.results if latest.results.get("tests") else _score_only(blank)
        default = results.get("visibility", "visible")
        # Kept apart from this run's notices, which would otherwise pile up with each refusal.
        output = _extra(latest).get("carried_output", results.get("output", ""))
        carried = {
            **blank,
            "score": latest.score,
            "output": output,
            "visibility": "visible" if results["tests"] else "after_published",
            "tests": [{"visibility": default, **test} for test in results["tests"]],
            "leaderboard": results.get("leaderboard", []),
            "extra_data": {"status": "refused", "carried_output": output},
        }
        notice = f"Your score is carried forward from your submission of {moment(self.graded[-1], now)}."
        return with_notice(carried, notice)


def history_of(previous: list[Previous], limit: SubmissionLimit) -> SubmissionHistory:
    """Return each submission's status: its own, a later run's record of it, or else what the limit implies.

    No score is consulted, since students see the count and a score includes hidden points.
    """
    recorded: dict[str, Status] = {}
    for entry in previous:
        recorded |= _extra(entry).get("earlier", {})
    is_record_lost = bool(previous) and _failed_outright(previous[-1])
    history = SubmissionHistory([])
    for entry in previous:
        status = _own_status(entry) or recorded.get(_name(entry.time))
        if status is None and is_record_lost:
            status = "fault"  # It may have been one, and the student gets the benefit of the doubt.
        elif status is None:
            status = "graded" if len(limit.used(history.graded, entry.time)) < limit.count else "refused"
        history.entries.append((entry, status))
    return history


def _failed_outright(entry: Previous) -> bool:
    """Return whether a run ended before it could pass on its history."""
    return _own_status(entry) == "fault" and "earlier" not in _extra(entry)


def _own_status(entry: Previous) -> Status | None:
    if entry.autograder_error:
        return "fault"
    # At its own time limit, Gradescope puts a zero without tests in place of our results.
    is_replaced = "output" in entry.results and not entry.results.get("tests")
    return status_of(entry.results) or ("fault" if is_replaced else None)


def _extra(entry: Previous) -> dict[str, Any]:
    return entry.results["extra_data"] if status_of(entry.results) else {}


def _name(time: datetime) -> str:
    return time.astimezone(timezone.utc).isoformat()


def _score_only(blank: dict[str, Any]) -> dict[str, Any]:
    """Return results for a grade of which only the score is known.

    They list every check as hidden. With none hidden, Gradescope would show a total that has hidden points.
    """
    output = "See that submission for its checks."
    unknown = {"output": output, "visibility": "after_published"}
    kept = ("name", "number", "tags")
    return {
        "output": output,
        "tests": [{name: test[name] for name in kept} | unknown for test in blank["tests"]],
    }
