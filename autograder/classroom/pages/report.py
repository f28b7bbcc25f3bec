"""The page for the next lecture."""

import re
import statistics
import textwrap
from collections import Counter
from urllib.parse import quote

from autograder.classroom.exports.model import Notice
from autograder.classroom.findings import Findings
from autograder.classroom.grades import TOTAL
from autograder.classroom.pages.render import TOKEN, render

_BINS = 10
_SAMPLE_LINES = 24


def report_page(findings: Findings, notices: list[Notice]) -> bytes:
    maximum = findings.maxima[TOTAL]
    totals = [row.scores[TOTAL] for row in findings.rows if row.scores]
    # Full marks have a bar of their own.
    bins = Counter(
        min(max(int(round(_BINS * total / maximum, 6)), 0), _BINS) if maximum else 0 for total in totals
    )
    return render(
        "report.html",
        title=findings.title,
        findings=findings,
        notices=notices,
        count=len(totals),
        maximum=maximum,
        median=statistics.median(totals or [0]),
        mean=statistics.fmean(totals or [0]),
        bins=[bins[at] for at in range(_BINS + 1)],
        has_names=any(row.person.name for row in findings.rows),
        link=lambda row, page: f"students/{quote(row.student.folder, safe='')}/{page}.html",
        sample=_sample,
        TOTAL=TOTAL,
    )


def _sample(code: str) -> str:
    """Without comments, where students sign their names, and without the handout's docstring."""

    def kept(token: re.Match[str]) -> str:
        line_so_far = code[code.rfind("\n", 0, token.start()) + 1 : token.start()]
        is_docstring = token[0].startswith(('"""', "'''")) and line_so_far.strip() in ("", "r")
        return "\0" if is_docstring else "" if token["comment"] else token[0]

    lines = [line.rstrip() for line in TOKEN.sub(kept, code).split("\n") if line.strip() and "\0" not in line]
    # A method arrives with its class's indent.
    shown = textwrap.dedent("\n".join(lines[:_SAMPLE_LINES]))
    return shown + "\n    ..." * (len(lines) > _SAMPLE_LINES)
