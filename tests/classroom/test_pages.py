import os
import shutil

import pytest

from autograder.classroom.exports.model import Person
from autograder.classroom.grades import Grade, Override
from autograder.classroom.pages.feedback import feedback_page
from autograder.classroom.pages.submission import submission_page
from autograder.intake.gather import sift
from autograder.report.model import Report, Result
from tests.classroom.classes import BESSEL, BOTH, ODD, RIGHT, grade_class, notebook, with_variance
from tests.support import write_files

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
MARKUP = '"></pre><script>document.title="ran"</script><img src=loaded.png><marquee>x</marquee>'


def feedback(results, published, overrides=None):
    report = Report("Title", tuple(results), "a.py")
    return feedback_page(Grade(Person("a"), report, overrides or {}), published).decode()


PUBLIC = Result("mean", "values", False, 1, 1, "passed")
PASSED = Result("mean", "values", True, 3, 3, "passed")
FAILED = Result("mean", "values", True, 0, 3, "wrong", "slug", "The cause.", "secret input")


@pytest.mark.parametrize("overrides", [{}, {"mean": Override(None, "Hello")}, {"mean": Override(2, "")}])
def test_before_publication_nothing_depends_on_a_hidden_check(overrides):
    assert feedback([PUBLIC, PASSED], False, overrides) == feedback([PUBLIC, FAILED], False, overrides)
    assert "So far: 1/1" in feedback([PUBLIC, PASSED], False)


@pytest.mark.parametrize("task", ["mean", ""])
def test_staffs_scores_wait_for_publication_and_their_comments_do_not(task):
    def page(score, published):
        return feedback([PUBLIC, FAILED], published, {task: Override(score, "Late")})

    assert page(0.9, False) == page(3.6, False) and "Late" in page(0.9, False)
    assert "Score: 3.6/4" in page(3.6, True)
    assert "Score: 0.5/1" in feedback([PUBLIC], False, {task: Override(0.5, "")})


def test_publication_shows_hidden_causes_but_not_their_inputs():
    page = feedback([PUBLIC, FAILED], True)
    assert "Score: 1/4" in page and "The cause." in page and "secret input" not in page


@pytest.mark.parametrize("visibility", ["hidden", "after_published", "after_due_date", "visible"])
@pytest.mark.parametrize("published", [False, True])
def test_a_suites_own_visibility_holds(visibility, published):
    test = Result("TheClass", "the test", False, 0, 2, "wrong", message="the output", visibility=visibility)
    page = feedback([PUBLIC, test], published)
    shown = visibility == "visible" or (published and visibility != "hidden")
    assert [text in page for text in ("TheClass", "the test", "the output")] == [shown] * 3


@pytest.mark.parametrize(
    "content",
    [
        '{"cells": [{"cell_type": "code", "source": "marker", "outputs": 3}]}',
        '{"cells": "marker',
        '{"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"metadata": {}, "cells": '
        '[{"cell_type": "code", "input": "marker", "metadata": {}, "outputs": []}]}]}',
        notebook({"cell_type": "markdown", "source": "marker " + "[" * 100_000}),
    ],
    ids=["odd outputs", "cut short", "format 3", "huge markdown"],
)
def test_any_notebook_has_a_page(content):
    assert b"marker" in submission_page("Title", sift({"a.ipynb": content.encode()}, "a"), "a.ipynb")


def test_a_huge_notebook_loses_pictures_and_keeps_its_text():
    picture = {"data": {"image/png": "A" * 1_000_000}}
    plots = {"cell_type": "code", "source": "plot()", "outputs": [picture] * 20}
    content = notebook(plots, {"cell_type": "markdown", "source": "marker"}).encode()
    page = submission_page("Title", sift({"a.ipynb": content}, "a"), "a.ipynb")
    assert b"<p>marker</p>" in page and 5 < page.count(b"<img") < 20 and b"Too large to show" in page


def test_data_is_named_but_not_shown_as_code():
    files = {"a.py": b"marker = 1", "w.csv": b"weights", "a.txt": b"class Weights: heavy"}
    page = submission_page("Title", sift(files, "a"), "a.py")
    assert b"marker" in page and b"a.txt and w.csv" in page and b"eights" not in page


@pytest.fixture(scope="module")
def graded(assignment, tmp_path_factory):
    outputs = [
        {"output_type": "display_data", "data": {"image/png": PIXEL}},
        {"output_type": "display_data", "data": {"image/png": MARKUP}},
        {"output_type": "display_data", "data": {"text/html": MARKUP, "text/plain": MARKUP}},
        {"output_type": "display_data", "data": {"application/javascript": MARKUP, "image/svg+xml": MARKUP}},
        {"output_type": "error", "traceback": [f"\x1b[31m{MARKUP}\x1b[0m"]},
    ]
    prose = [
        "## A heading\n\nSome **bold** text",
        *(form.format(MARKUP) for form in ("{}", "# {}", "`{}`", "${}$", "$${}$$", "```mermaid\n{}\n```")),
        *(
            form.format(MARKUP)
            for form in ("[{0}](x '{0}')", "![{0}]({0})", "|{}|\n|-|", "\\begin{{a}}{}\\end{{a}}")
        ),
        "[link](javascript:alert(1)) ![picture](loaded.png) <a:b> <iframe src=loaded.html></iframe>",
    ]
    hostile = notebook(
        {"cell_type": "code", "source": with_variance(f"raise ValueError({MARKUP!r})"), "outputs": outputs},
        {"cell_type": "raw", "source": MARKUP},
        *({"cell_type": "markdown", "source": text} for text in prose),
    )
    signed = ODD.replace("def centre(X):", f"def centre(X):\n    # By Student 5\n    {MARKUP!r}")
    work = [RIGHT, RIGHT, BESSEL, BESSEL, signed.replace("np.sin(X) * 3", "3 * np.sin(X)"), signed]
    files = {f"Student {at}_{at}_assignsubmission_file/stats.py": text for at, text in enumerate(work)}
    files["<marquee>#1 100%_9_assignsubmission_file/<marquee>.ipynb"] = hostile
    files["Student 8_8_assignsubmission_file/stats.py"] = BOTH.replace("sin", "cos")
    folder = tmp_path_factory.mktemp("pages")
    grade_class(assignment, write_files(folder / "class", files), folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("Chromium is not on the PATH.")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, chromium_sandbox=os.geteuid() != 0)


def test_the_report_shows_the_class_and_names_nobody_until_asked(browser, graded):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto((graded / "report.html").as_uri())
    assert "Student " not in page.inner_text("body")
    assert page.locator("#tasks .rates > b").all_inner_texts() == ["50%", "62%"]
    bars = page.locator(".histogram > div").all_inner_texts()
    assert bars == ["1", "", "", "", "3", "", "2", "", "", "", "2"]
    mistake = page.locator("#mistakes .group")
    assert "You divided by n - 1." in mistake.inner_text()
    mistake.locator("summary").click()
    assert mistake.locator("a").all_inner_texts() == ["Student 2", "Student 3", "Student 8"]
    alike = page.locator("#alike .group")
    assert "np.sin(X)" in alike.inner_text() and alike.locator(".count b").inner_text() == "2"
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280
    for link, text in (("feedback", "You divided by n - 1."), ("submission", "ddof=1")):
        page.goto((graded / "report.html").as_uri())
        page.click("#students summary")
        page.locator("tr", has_text="Student 2").get_by_text(link).click()
        page.get_by_text(text).wait_for()


def test_students_text_stays_text_even_without_the_policy(browser, graded):
    page = browser.new_context(bypass_csp=True).new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    pages = [path.as_uri() for path in graded.rglob("*.html")]
    for address in pages:
        page.goto(address)
        assert page.title() != "ran"
        assert not page.locator("script, marquee, iframe, svg, a:not([href^='students/'])").count()
        assert "default-src 'none'" in page.get_attribute("meta[http-equiv]", "content")
    assert [url for url in requests if not url.startswith("data:")] == pages
    page.goto((graded / "students/9/feedback.html").as_uri())
    assert "<script>" in page.inner_text("body")
    page.goto((graded / "students/9/submission.html").as_uri())
    assert page.inner_text(".cell h2") == "A heading" and page.inner_text("strong") == "bold"
    assert page.evaluate("document.images[0].naturalWidth") == 1
