"""A Report as Gradescope's results.json."""

import json
from pathlib import Path
from typing import Any, Literal, get_args

from autograder.files import write_atomically
from autograder.report.model import NO_ANSWER, Report, Result, WrittenAnswer, by_task, possible
from autograder.report.text import feedback, points, printable

# Gradescope cuts each output at 100,000 characters, from the middle.
MAX_OUTPUT = 10_000
# What became of a run: graded, nothing to grade, over the submission limit, or the grader's own failure.
Status = Literal["graded", "empty", "refused", "fault"]
_SETTINGS = {
    # The default for the top level renders HTML, and student text must stay text.
    "output_format": "text",
    "test_output_format": "text",
    "test_name_format": "text",
    "visibility": "visible",
    "stdout_visibility": "hidden",
}


def to_results(report: Report) -> dict[str, Any]:
    groups = list(by_task(report.results).values())
    # Padded, because Gradescope does not say whether it sorts numbers as text.
    width, inner = len(str(len(groups))), len(str(max(map(len, groups), default=0)))
    results = {
        "score": report.score,
        "output": _bounded(_summary(report)),
        **_SETTINGS,
        "extra_data": {"status": "graded" if report.files else "empty"},
        "tests": [
            _test(result, report, f"{task:0{width}}.{check:0{inner}}")
            for task, group in enumerate(groups, 1)
            for check, result in enumerate(group, 1)
        ],
    }
    if report.leaderboard:
        results["leaderboard"] = [entry._asdict() for entry in report.leaderboard]
    return results


def fault_results(cause: str = "") -> dict[str, Any]:
    """Return the results of a run that failed. Gradescope needs a score, so they say that it is none."""
    sentences = (
        "NOT GRADED: the autograder failed, which is not your fault.",
        cause,
        "The 0 shown is not your grade, and this did not use up a submission.",
        "Please tell the course staff, who can see the cause and grade this submission again.",
    )
    output = " ".join(filter(None, sentences))
    return {"score": 0, "output": output, **_SETTINGS, "extra_data": {"status": "fault"}, "tests": []}


def status_of(results: dict[str, Any]) -> Status | None:
    """Return the run's status, or None for results that something else wrote."""
    extra = results.get("extra_data")
    status: Status | None = extra.get("status") if isinstance(extra, dict) else None
    return status if status in get_args(Status) else None


def with_notice(results: dict[str, Any], notice: str) -> dict[str, Any]:
    return {**results, "output": "\n\n".join(filter(None, [notice, results["output"]]))}


def write_results(results: dict[str, Any], path: Path) -> None:
    write_atomically(path, json.dumps(results, allow_nan=False) + "\n")


def _summary(report: Report) -> str:
    lines = [f"Graded {report.listed_files}."] if report.files else []
    if any(result.hidden for result in report.results):
        remaining = possible(result for result in report.results if result.hidden)
        when = _when_shown(
            {result.visibility or "after_published" for result in report.results if result.hidden}
        )
        # Gradescope shows this text both before and after it shows the hidden checks.
        lines.append(
            f"Public checks: {points(report.public)} points. "
            f"Hidden checks are worth {remaining:g} more{when}."
        )
    if report.pending:
        lines.append(
            f"Staff mark questions worth {possible(report.pending):g} more. Those points are pending."
        )
    return "\n\n".join(filter(None, ["\n".join(lines), *report.notes]))


def _when_shown(visibilities: set[str]) -> str:
    if "hidden" in visibilities:
        return ""
    if visibilities == {"after_due_date"}:
        return ", and appear after the due date"
    if "after_due_date" in visibilities:
        return ". Some appear after the due date, and the rest when grades are published"
    return ", and appear when grades are published"


def _test(result: Result, report: Report, number: str) -> dict[str, Any]:
    if result.is_manual:
        return _question(result, report.answers.get(result.task, NO_ANSWER), number)
    kinds = ["hidden" if result.hidden else "public", *(["extra credit"] if result.extra_credit else [])]
    # Only an instructor's own suite sets a visibility, and its tests keep their names.
    name = result.check if result.visibility else f"{result.task}: {result.check} ({', '.join(kinds)})"
    return {
        "name": printable(name if result.check else result.task)[:500],
        "number": result.number or number,
        "score": result.score,
        "max_score": 0.0 if result.extra_credit else result.max_score,
        "status": "passed" if result.passed else "failed",
        "output": _bounded(feedback(result)),
        "tags": [result.task, *result.tags],
        "visibility": result.visibility or ("after_published" if result.hidden else "visible"),
        "extra_data": {"outcome": result.outcome, "diagnosis": result.diagnosis, **_place(result)},
    }


def _question(result: Result, answer: WrittenAnswer, number: str) -> dict[str, Any]:
    """Return a question's entry. It has no score until marked, as Gradescope's manual question has that."""
    from autograder.report.answers import answer_html

    test = {
        "name": f"{result.task}: answer ({result.max_score:g} marked by staff)",
        "number": number,
        "output": answer_html(feedback(result), answer),
        "output_format": "html",
        "tags": [result.task],
        "visibility": "visible",
        "extra_data": {"outcome": result.outcome, "diagnosis": None, "points": result.max_score},
    }
    if result.is_pending:
        return test if answer.cells else {**test, "status": "failed"}
    status = "passed" if result.passed else "failed"
    marks = {"score": result.score, "max_score": result.max_score, "status": status}
    return {**test, **marks, "visibility": "after_published"}


def _place(result: Result) -> dict[str, Any]:
    place = {"file": result.file, "cell": result.cell, "line": result.line}
    return {name: value for name, value in place.items() if value is not None}


def _bounded(text: str) -> str:
    return printable(text if len(text) <= MAX_OUTPUT else text[:MAX_OUTPUT] + "\n[cut]")
