"""Markdown, TeX and HTML that a student wrote, as HTML that can neither run nor fetch anything."""

import re
import threading
from functools import lru_cache

import nh3
from markupsafe import Markup, escape
from mistune import HTMLRenderer, create_markdown

from autograder.classroom.pages.formulas import hide_formulas, restore_formulas, typeset_formulas
from autograder.classroom.pages.highlight import highlight
from autograder.report.text import printable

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
    """Return the HTML with only the tags and attributes that are allowed."""
    return Markup(printable(_cleaner.clean(printable(html.replace("\r\n", "\n")))))


# Most cells come from the handout, and are the same for the whole class.
@lru_cache(maxsize=256)
def markdown_html(source: str) -> Markup:
    markdown = hide_formulas(printable(source.replace("\r\n", "\n")))
    with _parsing:
        return cleaned(typeset_formulas(str(_parse(markdown))))


def _is_formatting(html: str) -> bool:
    """Return whether this starts with an allowed tag. Anything else is text, such as `x <y and z> 0`."""
    tag = _TAG.match(html)
    return tag[1].lower() in _HTML_TAGS if tag else html.lstrip().startswith("<!--")


class _Renderer(HTMLRenderer):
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
        return html if _is_formatting(html) else self.block_error(html)

    def codespan(self, text: str) -> str:
        return f"<code>{escape(restore_formulas(text))}</code>"

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre>{highlight(restore_formulas(code))}</pre>"

    def block_error(self, text: str) -> str:
        return f"<pre>{escape(restore_formulas(text))}</pre>"


_parse = create_markdown(renderer=_Renderer(escape=False), plugins=["strikethrough", "table"])
_parsing = threading.Lock()
