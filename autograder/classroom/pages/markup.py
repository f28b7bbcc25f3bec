"""Markdown, TeX and HTML that a student wrote, as HTML that can neither run nor fetch anything."""

import re
import threading
from functools import lru_cache

import nh3
from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML
from mistune import import_plugin  # type: ignore[attr-defined]
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from autograder.classroom.pages.render import highlight
from autograder.report.text import printable

# The converter recurses without a limit, so a longer formula, or a macro, could overflow the stack.
_MAX_FORMULA = 3_000
_DEFINES_A_MACRO = re.compile(r"\\([a-z]*(command|def|environment)|(future)?let\b)")
_tex = LatexToMathML(allow_unreliable_rendering=True, ignore_unknown_commands=True, fancy_error=False)

_HTML_TAGS = re.findall(
    r"\w+",
    """b blockquote br caption center code dd del details div dl dt em figcaption figure font h1 h2 h3 h4 h5
    h6 hr i img ins kbd li mark ol p pre s small span strong sub summary sup table tbody td tfoot th thead
    tr tt u ul""",
)
_MATH_TAGS = re.findall(
    r"\w+",
    """math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace
    msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover""",
)
_MATH_ATTRIBUTES = re.findall(
    r"\w+",
    """accent accentunder columnspan depth display displaystyle form height largeop linethickness lspace
    mathvariant maxsize minsize movablelimits notation rspace scriptlevel stretchy style symmetric width""",
)
_MATH_STYLES = {"text-align", "justify-items", "padding-left", "padding-right", "width", "color"}
_MATH_STYLES |= {f"border-{side}" for side in ("top", "right", "bottom", "left")}
_DOLLARS = re.compile(r"(\$\$?)([^$]+)\1")
_TAG = re.compile(r"\s*</?([a-zA-Z0-9]+)")


def _only_embedded_pictures(tag: str, attribute: str, value: str) -> str | None:
    return None if attribute == "src" and not value.startswith("data:image/") else value


_cleaner = nh3.Cleaner(
    tags={*_HTML_TAGS, *_MATH_TAGS},
    attributes={
        "*": set(),
        "img": {"src", "alt"},
        "ol": {"start"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
        **dict.fromkeys(_MATH_TAGS, frozenset(_MATH_ATTRIBUTES)),
    },
    attribute_filter=_only_embedded_pictures,
    set_tag_attribute_values={"img": {"alt": "[picture]"}, "details": {"open": ""}},
    allowed_classes={"span": {"keyword", "string", "comment"}},
    filter_style_properties=_MATH_STYLES,
    url_schemes={"data"},
)


def cleaned(html: str) -> Markup:
    return Markup(printable(_cleaner.clean(printable(html.replace("\r\n", "\n")))))


# Most cells come from the handout, and are the same for the whole class.
@lru_cache(maxsize=256)
def markdown_html(source: str) -> Markup:
    with _parsing:
        return cleaned(_parser.render(printable(source.replace("\r\n", "\n"))))


def _formula(tex: str, is_block: bool) -> str:
    """Return the formula as MathML, or else as it was typed."""
    typed = f"<code>{escape(tex)}</code>"
    if len(tex) > _MAX_FORMULA or _DEFINES_A_MACRO.search(tex):
        return typed
    try:
        return _tex.convert_with_local_state(tex, displaystyle=is_block)
    except LatexError:
        return typed


def _is_formatting(html: str) -> bool:
    """The cleaner would drop any other tag, and `x <y and z> 0` is part of an answer."""
    tag = _TAG.match(html)
    return tag[1].lower() in _HTML_TAGS if tag else html.lstrip().startswith("<!--")


class _Renderer(IPythonRenderer):
    """Leaves nothing to follow or to fetch. What it returns still has to be cleaned."""

    def text(self, text: str) -> str:
        # An entity such as &le; means its character, as it does in Jupyter.
        return text.replace("<", "&lt;").replace(">", "&gt;")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return f"<u>{text}</u> ({escape(url)})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return f"[picture: {text or escape(url)}]"

    def inline_html(self, html: str) -> str:
        return html if _is_formatting(html) else str(escape(html))

    def block_html(self, html: str) -> str:
        if not _is_formatting(html):
            return self.block_error(html)
        # Jupyter sets formulas inside HTML too.
        return _DOLLARS.sub(lambda found: _formula(found[2], is_block=found[1] == "$$"), html)

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre>{highlight(code)}</pre>"

    def block_error(self, text: str) -> str:
        return f"<pre>{escape(text)}</pre>"

    def inline_math(self, body: str) -> str:
        return _formula(body, is_block=False)

    def block_math(self, body: str) -> str:
        return _formula(body, is_block=True)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")


_parser = MarkdownWithMath(
    _Renderer(escape=False, exclude_anchor_links=True), plugins=map(import_plugin, ("strikethrough", "table"))
)
_parsing = threading.Lock()
