"""Markdown and terminal codes as HTML."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from autograder.classroom.pages.markup import markdown_html
from autograder.classroom.pages.terminal import terminal_html

HANDOUTS = sorted(Path(__file__).parents[2].glob("assignments/*/*.ipynb"))
AWKWARD = [
    "`$HOME` and $x_1 * y_1$ and $x_2 * y_2$",
    "It costs \\$5, or \\$6.",
    "$5\n\nand $6",
    "    $a and $b\n",
    "~~~\n$a$\n~~~",
    "$$\na\n- b\n\n= c\n$$",
    "> $$\n> a\n> $$",
    "- $$a\n  b$$",
    "\\\\(x\\\\) and \\\\[y\\\\]",
    "\\begin{align*}a &= b\\end{align*}",
]


class Counting(IPythonRenderer):
    def inline_math(self, *_, **__):
        return "<math"

    block_math = latex_environment = inline_math


def test_formulas_are_found_where_nbconvert_finds_them():
    cells = [cell for path in HANDOUTS for cell in nbformat.read(path, 4).cells]
    theirs = MarkdownWithMath(Counting())
    assert cells
    for text in [*AWKWARD, *(cell.source for cell in cells if cell.cell_type == "markdown")]:
        assert markdown_html(text).count("<math") == theirs.render(text).count("<math"), text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("    $a < $b\n", "<pre>$a &lt; $b"),
        ("`a<b` and `$x$`", "<code>a&lt;b</code> and <code>$x$</code>"),
        ("|a|b|\n|-|-|\n|$|x|$|last|", "<td>last</td>"),
        ("\x012478\x02", "\ufffd2478\ufffd"),
    ],
)
def test_what_is_no_formula_stays_as_typed(source, expected):
    assert expected in markdown_html(source)


@pytest.mark.parametrize(
    ("printed", "html"),
    [
        ("\x1b[0;31m<Error>\x1b[0m: no", '<span class="ansi-red-fg">&lt;Error&gt;</span>: no'),
        ("\x1b[01;32mok\x1b[39;22m.", '<span class="ansi-green-fg ansi-bold">ok</span>.'),
        ("\x1b[38;5;31mblue\x1b[2K\x1b[?25l", "blue"),
    ],
)
def test_terminal_codes_become_colours_or_nothing(printed, html):
    assert terminal_html(printed) == html


def test_a_workers_pages_import_nothing_slow():
    code = (
        "import sys, autograder.classroom.pages.notebook, autograder.classroom.pages.submission\n"
        "assert not {'jinja2', 'nbconvert', 'nbformat'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
