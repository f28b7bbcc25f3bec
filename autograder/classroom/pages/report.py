"""The page for the next lecture."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from autograder.classroom.exports.model import Notice
from autograder.classroom.findings import Findings, SameOutput
from autograder.classroom.grades import TOTAL
from autograder.classroom.pages.highlight import TOKEN
from autograder.classroom.pages.render import render

_BINS = 10
_DROP_LINE = "\0"


def report_page(findings: Findings, notices: list[Notice]) -> bytes:
    graded = [row for row in findings.rows if row.scores]
    # So that all totals are out of the same points, a question counts only once it is marked for everyone.
    unmarked = [task for task in findings.tasks if findings.states[task]["pending"]]
    maximum = findings.maximum - sum(findings.maxima[task] for task in unmarked)
    totals = [max(row.scores[TOTAL] - sum(row.scores.get(task, 0) for task in unmarked), 0) for row in graded]
    bins = Counter(_bin(total, maximum) for total in totals)
    return render(
        "report.html",
        title=findings.title,
        findings=findings,
        notices=notices,
        unmarked=unmarked,
        count=len(totals),
        maximum=maximum,
        median=_median(totals or [0]),
        mean=sum(totals) / max(len(totals), 1),
        bins=[bins[at] for at in range(_BINS + 1)],
        has_names=any(row.person.name for row in findings.rows),
        link=lambda row, page: f"students/{quote(row.student.folder, safe='')}/{page}.html",
        anonymous_code=_anonymous_code,
        case=_case,
        TOTAL=TOTAL,
    )


def _bin(total: float, maximum: float) -> int:
    """Return the histogram's bar for a total. Full marks have a bar of their own."""
    if not maximum:
        return 0
    return min(max(int(round(_BINS * total / maximum, 6)), 0), _BINS)


def _median(values: Sequence[float]) -> float:
    ordered, middle = sorted(values), len(values) // 2
    return (ordered[middle] + ordered[-1 - middle]) / 2


def _anonymous_code(group: SameOutput) -> str:
    """Return the best sample without comments and docstrings, where students sign their names.

    Any other string is shown only if a second submission has it too.
    """
    code, other = (sample.code for sample in group.samples)
    shared = {token["string"].strip("'\"") for token in TOKEN.finditer(other) if token["string"]}

    def kept(token: re.Match[str]) -> str:
        if not token["string"]:
            return token["keyword"] or ""
        before = code[code.rfind("\n", 0, token.start()) + 1 : token.start()]
        after = code[token.end() :].partition("\n")[0].partition("#")[0]
        is_docstring = before.strip().lower() in ("", "r", "u", "f") and not after.strip()
        if is_docstring:
            return _DROP_LINE
        return token[0] if token[0].strip("'\"") in shared else '"..."'

    cleaned = TOKEN.sub(kept, code)
    lines = [line.rstrip() for line in cleaned.split("\n") if line.strip() and _DROP_LINE not in line]
    # A method arrives with its class's indent.
    return textwrap.dedent("\n".join(lines))


def _case(group: SameOutput) -> str:
    """Return the public case without what the student's code printed."""
    return group.samples[0].example.partition("\nIt printed:")[0]
