"""The templates' environment, and the filters that they use."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from autograder.classroom.grades import number
from autograder.classroom.pages.highlight import highlight
from autograder.report.model import Result
from autograder.report.text import printable

if TYPE_CHECKING:
    import jinja2

_IN_BACKTICKS = re.compile(r"`([^`]+)`")
# A browser would break such a number after its sign.
_WITH_EXPONENT = re.compile(r"\de[-+]\d")


def render(template: str, **values: Any) -> bytes:
    return environment().get_template(template).render(values).encode(errors="replace")


def _cells_html(cells: Iterable[Mapping[str, Any]]) -> Markup:
    # It is slow to import, and a class with no questions never needs it.
    from autograder.classroom.pages.notebook import cells_html

    return cells_html(cells)


def _markdown_html(text: str) -> Markup:
    return _cells_html([{"cell_type": "markdown", "source": text}])


def _prose(text: str) -> Markup:
    """Return a message, with what is between backticks as code."""
    return Markup(_IN_BACKTICKS.sub(r"<code>\1</code>", str(escape(printable(text)))))


def _feedback_html(feedback: str, checks: Iterable[Result]) -> Markup:
    """Return a task's feedback, in which causes stand out and cases stay as they are."""
    messages = [printable(check.message).split("\n") for check in checks]
    causes = tuple(lines[0] for lines in messages if lines[0])
    advice = {line for lines in messages for line in lines[1:]}
    parts = []
    for line in printable(feedback).split("\n"):
        if line.endswith(causes):
            parts.append(f'<b class="cause">{_prose(line)}</b>')
        else:
            html = _prose(line) if line in advice else escape(line)
            parts.append(_WITH_EXPONENT.sub(r'<span class="whole">\g<0></span>', str(html)) + "\n")
    return Markup("".join(parts))


def _printable_if_text(value: Any) -> Any:
    return printable(value) if type(value) is str else value


@cache
def environment() -> "jinja2.Environment":
    # Imported only now, so that a run's workers are already grading meanwhile.
    import jinja2

    from autograder.classroom.pages.template_cache import TemplateCache

    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        bytecode_cache=TemplateCache(settings=Path(__file__).read_text("utf-8")),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        finalize=_printable_if_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        highlight=highlight,
        prose=_prose,
        feedback=_feedback_html,
        cells=_cells_html,
        markdown=_markdown_html,
        number=lambda score: number(round(score, 2)),
    )
    return pages
