"""Python source as HTML. Pygments would take longer to colour a submission than it takes to grade it."""

import keyword
import re

from markupsafe import Markup

from autograder.report.text import printable

_STRING = r"""\"\"\"[\s\S]*?(?:\"\"\"|\Z)|'''[\s\S]*?(?:'''|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
_KEYWORD = "|".join(keyword.kwlist)
# A quick test that spares the three alternatives at most places.
_MAY_START = r"""(?=[#"']|\b[a-zFNT][a-z])"""
TOKEN = re.compile(rf"{_MAY_START}(?:(?P<comment>#.*)|(?P<string>{_STRING})|(?P<keyword>{_KEYWORD})\b)")


def highlight(code: str) -> Markup:
    """Return the code with a span around each comment, string and keyword."""
    # Quotation marks are harmless between tags, and the pattern needs them.
    text = printable(code).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return Markup(TOKEN.sub(lambda token: f'<span class="{token.lastgroup}">{token[0]}</span>', text))
