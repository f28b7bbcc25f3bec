"""A Report as plain text, which the terminal, the self-check and results.json share."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from textwrap import indent

from autograder.report.model import FOLLOWS_THROUGH, Report, Result, by_task, earned, possible

# Control characters could drive a terminal, lone surrogates cannot be encoded, and NUL breaks Gradescope.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def points(results: Sequence[Result]) -> str:
    """Return words such as "7/10". Points that staff have yet to give stand apart, and are never a zero."""
    if pending := [result for result in results if result.is_pending]:
        known = [result for result in results if not result.is_pending]
        waiting = f"{possible(pending):g} pending"
        return f"{points(known)} so far, {waiting}" if known else waiting
    extra = sum(result.max_score for result in results if result.extra_credit)
    if extra and not possible(results):
        return f"{earned(results):g}/{extra:g} extra credit"
    return f"{earned(results):g}/{possible(results):g}"


def feedback(result: Result, show_hidden: bool = False) -> str:
    example = result.example if show_hidden or not result.hidden else ""
    return printable("\n".join(filter(None, [result.message, example])))


def task_feedback(results: Sequence[Result], show_hidden: bool = False) -> str:
    """Return each cause in one task once, with the checks that it cost and the first case that shows it."""
    paragraphs = []
    shown = ""
    public_failures = {result.check for result in results if not result.passed and not result.hidden}
    for alike in _failures_by_cause(results):
        first = alike[0]
        adds_nothing = first.hidden and first.check in public_failures and not first.named
        if adds_nothing and not show_hidden:
            continue
        abridged = first._replace(example=_without_opening_of(shown, first.example))
        paragraphs.append(_label(alike, results) + feedback(abridged, show_hidden))
        if first.example and (show_hidden or not first.hidden):
            shown = first.example
        if show_hidden and not first.hidden:
            paragraphs += [f"[hidden] {printable(r.example)}" for r in alike if r.hidden and r.example][:1]
    # Points that were earned by follow-through say so.
    paragraphs += dict.fromkeys(printable(r.message) for r in results if r.diagnosis == FOLLOWS_THROUGH)
    return "\n".join(paragraphs)


def _without_opening_of(earlier: str, example: str) -> str:
    """Return the example without a driver's source, if the one before it has just shown that."""
    lines = example.split("\n")
    pairs = zip(earlier.split("\n"), lines, strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return "\n".join(["(as above)", *lines[shared:]]) if shared > 1 else example


def _failures_by_cause(results: Sequence[Result]) -> list[list[Result]]:
    causes: dict[str | None, list[Result]] = {}
    values_fail = any(not (result.passed or result.is_loop_free or result.hidden) for result in results)
    for result in results:
        waits_for_values = result.is_loop_free and result.outcome == "wrong" and not result.diagnosis
        if not result.passed and not (waits_for_values and values_fail):
            cause = result.diagnosis if result.named else result.message.partition("\n")[0]
            causes.setdefault(cause, []).append(result)
    return list(causes.values())


def _label(alike: Sequence[Result], results: Sequence[Result]) -> str:
    """Return the names of the checks that one cause cost, unless it cost every check of values."""
    checks = list(dict.fromkeys(result.check for result in alike))
    costs_all_values = all(result.check in checks for result in results if not result.is_loop_free)
    if costs_all_values and not all(result.is_loop_free for result in alike):
        checks = []
    words = ["hidden", *checks] if alike[0].hidden else checks
    return f"[{', '.join(words)}] " if words else ""


def report_text(
    report: Report, show_hidden: bool = False, paint: Callable[[str, bool], str] | None = None
) -> str:
    """Return the whole Report. `paint(heading, passed)` may colour each task's heading."""
    lines = [printable(f"{report.title}: {report.listed_files}" if report.files else report.title), ""]
    for task, results in by_task(report.results).items():
        if results[0].is_pending:
            lines += [printable(f"… {task}  {points(results)}"), indent(feedback(results[0]), "  ")]
            continue
        passed = all(result.passed for result in results)
        heading = printable(f"{'✓' if passed else '✗'} {task}  {points(results)}")
        lines.append(paint(heading, passed) if paint else heading)
        if said := task_feedback(results, show_hidden):
            lines.append(indent(said, "  "))
    for note in report.notes:
        lines += ["", printable(note).replace("\n", "\n  ")]
    lines.append("")
    lines += [printable(f"Leaderboard, {entry.name}: {entry.value}") for entry in report.leaderboard]
    hidden = [result for result in report.results if result.hidden]
    split = f" (public {points(report.public)}, hidden {points(hidden)})" if hidden else ""
    return "\n".join([*lines, f"Score: {points(report.results)}{split}"])
