"""What a cell printed, with the colours of its terminal codes, as HTML."""

import re
from typing import NamedTuple

from markupsafe import escape

from autograder.report.text import printable

_CODE = re.compile(r"\x1b\[([\d;?]*)([A-Za-z])")
# The theme has only the colours that tell failure from success.
_COLOURS = {"31": "ansi-red-fg", "32": "ansi-green-fg", "91": "ansi-red-fg", "92": "ansi-green-fg"}
# The numbers that follow one of these pick a colour from a palette.
_FROM_A_PALETTE = ("38", "48")


class _Style(NamedTuple):
    """Each field is a CSS class, or empty."""

    colour: str = ""
    weight: str = ""


def terminal_html(text: str) -> str:
    pieces, style, position = [], _Style(), 0
    for code in _CODE.finditer(text):
        pieces.append(_styled(text[position : code.start()], style))
        position = code.end()
        if code[2] == "m":
            style = _changed(style, code[1])
    return "".join([*pieces, _styled(text[position:], style)])


def _styled(text: str, style: _Style) -> str:
    html, classes = str(escape(printable(text))), " ".join(filter(None, style))
    return f'<span class="{classes}">{html}</span>' if html and classes else html


def _changed(style: _Style, settings: str) -> _Style:
    for setting in (number.lstrip("0") for number in settings.split(";")):
        if not setting:
            style = _Style()
        elif setting in ("1", "22"):
            style = style._replace(weight="ansi-bold" if setting == "1" else "")
        elif re.fullmatch(r"[39]\d", setting):
            style = style._replace(colour=_COLOURS.get(setting, ""))
        if setting in _FROM_A_PALETTE:
            break
    return style
