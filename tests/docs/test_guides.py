"""The tutorial, the recipes and the grading week work as they are written."""

import pytest

from tests.docs.reader import Reader, blocks_of
from tests.support import ROOT

DOCS = ROOT / "docs"


def test_the_tutorial_leads_to_a_zip(tmp_path):
    page = DOCS / "tutorial.md"
    _installation, *steps = blocks_of(page)  # test_readme.py runs the installation.
    Reader(page, tmp_path).follow(steps)
    assert (tmp_path / "my-course/autograder.zip").is_file()


@pytest.mark.parametrize("page", sorted(DOCS.glob("recipes/*.md")), ids=lambda page: page.stem)
def test_the_recipe_leads_to_a_zip(tmp_path, page):
    if page.stem == "pytorch":
        pytest.importorskip("torch")
    Reader(page, tmp_path).follow(blocks_of(page))
    assert list(tmp_path.glob("clone/hw*.zip"))


def test_the_grading_week_leads_to_a_gradebook(tmp_path):
    page = DOCS / "grading-week.md"
    Reader(page, tmp_path).follow(blocks_of(page))
    assert (tmp_path / "week/graded/gradebook.csv").is_file()
