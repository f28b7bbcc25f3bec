"""A results.json as a student would see it, by Gradescope's documented rules of visibility."""

import html
import re
from textwrap import indent
from typing import Any

from autograder.report.text import printable


def student_view(results: dict[str, Any], published: bool) -> str:
    """Return the text that a student sees. If not `published`, the due date has not passed either."""
    allowed = ("visible", "after_due_date", "after_published") if published else ("visible",)
    tests = results.get("tests", [])
    shown = [test for test in tests if test.get("visibility", results["visibility"]) in allowed]
    lines = [results["output"], ""] if results["output"] else []
    for test in shown:
        mark = {"passed": "✓", "failed": "✗"}.get(test.get("status"), "-")
        points = f"  {test['score']:g}/{test.get('max_score', 0):g}" if "score" in test else ""
        lines.append(f"{mark} {test.get('number', '')} {test.get('name', '')}{points}")
        if test.get("output"):
            lines.append(indent(_as_text(test), "    "))
    lines += [f"Leaderboard, {entry['name']}: {entry['value']}" for entry in results.get("leaderboard", [])]
    is_complete = len(shown) == len(tests) and results["visibility"] in allowed
    total = f"{results['score']:g}" if is_complete else "not shown while any check is hidden"
    return printable("\n".join([*lines, "", f"Score: {total}"]))


def _as_text(test: dict[str, Any]) -> str:
    """Return a test's output. Only an answer's is HTML, of a few tags of our own."""
    output: str = test["output"]
    if test.get("output_format") != "html":
        return output
    return html.unescape(re.sub("<[^>]*>", "", re.sub("<img[^>]*>", "[picture]", output)))
