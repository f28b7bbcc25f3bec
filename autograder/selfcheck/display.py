"""Shows a check cell's verdicts, as text and as HTML."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

from autograder.report.text import printable
from autograder.selfcheck.history import CELLS_RUN
from autograder.selfcheck.verdicts import State, Verdict

# Mid-tones, which show on light and dark themes alike.
_COLOURS: dict[State, str] = {"passed": "#2e9e4f", "to fix": "#e0483e", "to do": "#8a8f98"}
_WARNING_COLOUR = "#d99100"
# Jupyter's own style breaks lines anywhere, even inside a number.
_TEXT_STYLE = "white-space:pre-wrap;word-break:normal;overflow-wrap:normal;overflow-x:auto"


class _Box(NamedTuple):
    colour: str
    heading: str
    detail: str


def show(
    namespace: Mapping[str, Any], verdicts: Sequence[Verdict], warnings: Sequence[str], footer: str = ""
) -> None:
    boxes = [_Box(_COLOURS[each.state], each.heading, _with_counts(each.feedback)) for each in verdicts]
    boxes += [_Box(_WARNING_COLOUR, "", _with_counts(printable(warning))) for warning in warnings]
    lines = [line for box in boxes for line in (box.heading, box.detail)]
    text = "\n".join(filter(None, [*lines, footer]))
    if "get_ipython" not in namespace:
        print(text)
        return
    page = "".join(_html(*box) for box in boxes)
    page += f'<div style="opacity:.7;font-size:90%;margin:4px 0">{escape(footer)}</div>'
    namespace["get_ipython"]().display_pub.publish({"text/plain": text, "text/html": page})


def _with_counts(text: str) -> str:
    """Return the text with each cell that was run named as it is in the notebook's margin."""
    return re.sub(rf"{CELLS_RUN}, cell (\d+)", r"the cell run as [\1]", text)


def _html(colour: str, heading: str, detail: str) -> str:
    """Return a box as HTML. Its detail is in <pre>, where Jupyter does not typeset formulas."""
    title = f'<b style="color:{colour};white-space:pre">{escape(heading)}</b>'
    body = f'<pre style="{_TEXT_STYLE};margin:2px 0;background:none">{_marked_up(detail)}</pre>'
    style = f"border-left:4px solid {colour};background:{colour}14;padding:4px 10px;margin:4px 0"
    return f'<div style="{style}">{title if heading else ""}{body if detail else ""}</div>'


def _marked_up(text: str) -> str:
    # A browser may break a line after the minus sign of 1e-05.
    html = re.sub(r"-?\b[\d.]+e-\d+", r'<span style="white-space:pre">\g<0></span>', escape(text))
    return re.sub(r"`([^`\n]+)`", r"<b>\1</b>", html)
