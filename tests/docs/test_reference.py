"""The reference names every option, quotes real files, and links to what exists."""

import inspect
import re

import click
import pytest

from autograder import authoring
from autograder.authoring import Assignment, LatePenalty, Size, SubmissionLimit, close, ready
from autograder.authoring.specs import TaskSpec
from autograder.cli import cli
from autograder.gradescope.pins import NUMPY_VERSION
from tests.docs.reader import BLOCK, Reader, blocks_of
from tests.support import ROOT

DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def code_words_in(*names):
    spans = [span for name in names for span in re.findall(r"`([^`\n]+)`", prose_of(DOCS / name))]
    return set(re.findall(r"[\w-]+", " ".join(spans)))


def parameters_of(*functions):
    return {name for function in functions for name in inspect.signature(function).parameters} - {"self"}


def test_every_option_of_a_rubric_is_named():
    methods = (Assignment.task, Assignment.value, Assignment.predictions, Assignment.manual, TaskSpec.check)
    names = parameters_of(Assignment, Size, *methods) | {*authoring.__all__, *ready.__all__}
    assert names - code_words_in("authoring.md") == set()
    assert parameters_of(close) - code_words_in("values.md") == set()
    assert parameters_of(LatePenalty, SubmissionLimit) - code_words_in("gradescope.md") == set()


def test_every_command_and_its_options_are_named():
    context = click.Context(cli)
    names = set(cli.list_commands(context))
    for name in cli.list_commands(context):
        options = [
            found for found in cli.get_command(context, name).params if isinstance(found, click.Option)
        ]
        names.update(flag for option in options for flag in option.opts)
    assert names - code_words_in("commands.md", "marking.md") == set()


def test_the_rubrics_that_it_quotes_are_real(tmp_path):
    page = DOCS / "authoring.md"
    assert blocks_of(page)
    Reader(page, tmp_path).follow(blocks_of(page))


def test_it_names_the_pinned_numpy():
    assert f"NumPy {NUMPY_VERSION} " in prose_of(DOCS / "gradescope.md")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(`+).*?\1", "", prose_of(page))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"
