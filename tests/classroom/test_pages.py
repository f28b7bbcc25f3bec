import pytest

from autograder.classroom.exports.model import Person
from autograder.classroom.grades import Grade, Override
from autograder.classroom.marking.marks import Mark
from autograder.classroom.pages.feedback import feedback_page
from autograder.classroom.pages.submission import submission_page
from autograder.grading import ungradable
from autograder.intake.gather import sift
from autograder.report.model import Report, Result, WrittenAnswer
from autograder.submission import Ungradable
from tests.browsers import MARKUP, chromium, poor_contrasts
from tests.classroom.classes import BESSEL, BOTH, ODD, RIGHT, grade_class, notebook, with_variance
from tests.support import write_files

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def feedback(results, published, overrides=None):
    report = Report("Title", tuple(results), ("a.py",))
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


def test_marks_wait_for_publication_and_pending_points_are_no_total():
    question = Result("why", "answer", False, 0, 3, "pending")
    answer = WrittenAnswer([{"cell_type": "markdown", "source": "My *own* words"}], "digest")
    report = Report("Title", (PUBLIC, question), ("a.py",), answers={"why": answer})
    marks = {task: Mark("digest", (), 0.5, "Too short", "ta", "", 1) for task in ("why", "mean")}

    def page(marks, published):
        return feedback_page(Grade(Person("a"), report, {}, marks), published).decode()

    assert page(marks, False) == page({}, False)
    for text in (page({}, False), page({}, True)):
        assert "So far: 1/1" in text and "3 points pending" in text and "0/3" not in text
    assert all(text in page(marks, True) for text in ("Score: 1/4", "0.5/3", "Too short", "<em>own</em>"))


def test_lost_loop_free_points_have_a_reason():
    values = Result("mean", "values", False, 0, 1, "wrong", message="Wrong values.")
    loop_free = values._replace(check="loop-free", message="They wait for the values.", is_loop_free=True)
    assert "They wait for the values." in feedback([values, loop_free], False)


def test_backticks_are_code_in_messages_and_text_in_cases():
    page = feedback(
        [FAILED._replace(hidden=False, message="See `<x>`.\nAnd `y`.", example="`z` 1e-05")], False
    )
    assert all(text in page for text in ("<code>&lt;x&gt;</code>", "<code>y</code>", "`z`", '"whole">1e-0'))


def test_an_unreadable_uploads_cause_comes_first(key):
    report = ungradable(key, Ungradable("The zip is damaged."))
    page = feedback_page(Grade(Person("a"), report, {}), False).decode()
    assert page.index("The zip is damaged.") < page.index("variance")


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
    assert b"marker" in submission_page(sift({"a.ipynb": content.encode()}, "a"), ["a.ipynb"])


def shown(*cells):
    return submission_page(sift({"a.ipynb": notebook(*cells).encode()}, "a"), ["a.ipynb"]).decode()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("$\\frac{a}{b}$", "<mfrac>"),
        ("$$\\begin{aligned}a &= b \\\\ c &\\iff d\\end{aligned}$$", "<mtable"),
        ("\\begin{align*}a &= b\\end{align*}", "<mtable"),
        ("<center>$x^2$</center>", "<msup>"),
        ("$\\frac{a$", "<code>\\frac{a</code>"),
        ("H<sub>2</sub>O &le; <b>bold</b>", "H<sub>2</sub>O ≤ <b>bold</b>"),
        ("if x <y and z> 0", "x &lt;y and z&gt; 0"),
        ("$\\def\\a{" + "x^{" * 700 + "\\a" + "}" * 700 + "}\\a$", "<code>\\def"),
    ],
    ids=lambda text: text[:20],
)
def test_prose_is_typeset(source, expected):
    assert expected in shown({"cell_type": "markdown", "source": source})


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"text/latex": "$\\displaystyle \\sqrt{2}$"}, "<msqrt>"),
        ({"text/markdown": ["**so**"]}, "<strong>so</strong>"),
        ({"text/html": "<style>td {}</style><table><tr><td>7</td></tr></table>"}, "<td>7</td>"),
        ({"text/html": "<script>draw()</script>"}, "the plain form"),
        ({"text/html": "<div>" * 20_000}, "the plain form"),
        ({"text/plain": "\x1b[38mcut <short>"}, '"output">cut &lt;short&gt;'),
        ({"image/svg+xml": ["<svg/>"]}, "data:image/svg+xml;base64,PHN2Zy8+"),
    ],
)
def test_rich_outputs_are_shown(data, expected):
    output = {"data": {"text/plain": "the plain form", **data}}
    assert expected in shown({"cell_type": "code", "source": "", "outputs": [output]})


def test_a_long_log_keeps_both_ends():
    lines = [f"epoch {number}.\n" for number in range(5000)]
    for outputs in ([{"text": lines}], [{"text": line} for line in lines]):
        page = shown({"cell_type": "code", "source": "", "outputs": outputs})
        assert "epoch 0." in page and "epoch 4999." in page and "epoch 2500." not in page


def test_a_huge_notebook_loses_pictures_and_keeps_its_text():
    picture = {"data": {"image/png": "A" * 1_000_000}}
    plots = {"cell_type": "code", "source": "plot()", "outputs": [picture] * 20}
    content = notebook(plots, {"cell_type": "markdown", "source": "marker"}).encode()
    page = submission_page(sift({"a.ipynb": content}, "a"), ["a.ipynb"])
    assert b"<p>marker</p>" in page and 5 < page.count(b"<img") < 20 and b"Too large to show" in page


def test_data_is_named_but_not_shown_as_code():
    files = {"a.py": b"marker = 1", "w.csv": b"weights", "a.txt": b"class Weights: heavy"}
    page = submission_page(sift(files, "a"), ["a.py"])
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
    with chromium() as opened:
        yield opened


def test_the_report_shows_the_class_and_names_nobody_until_asked(browser, graded):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto((graded / "report.html").as_uri())
    assert "Student " not in page.inner_text("body")
    assert page.locator("#tasks .rates > b").all_inner_texts() == ["50%", "62%"]
    bars = page.locator(".histogram > div").all_inner_texts()
    assert bars == ["1", "", "", "", "3", "", "2", "", "", "", "2"]
    mistake = page.locator("#mistakes .group").first
    assert "You divided by n - 1." in mistake.inner_text()
    mistake.locator("summary").click()
    assert mistake.locator("a").all_inner_texts() == ["Student 2", "Student 3", "Student 8"]
    alike = page.locator("#mistakes .group", has=page.locator("pre"))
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


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_pages_can_be_read_in_both_themes(browser, graded, scheme):
    page = browser.new_page(color_scheme=scheme)
    for name in ("report.html", "students/8/feedback.html", "students/8/submission.html"):
        page.goto((graded / name).as_uri())
        assert poor_contrasts(page) == []
        is_white = page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
        assert is_white == (scheme == "light")
    assert "Student 8" in page.title() and "ddof=1" in page.inner_text(".files")
    assert "hidden checks −" in page.inner_text(".scores")


def test_the_report_ranks_every_cause_once_and_says_who_needs_help(browser, assignment, tmp_path):
    filler = "".join(f"    step{number} = {number}\n" for number in range(40))

    def signed(name):
        signature = f"    'By {name}'\n    author = '{name}'; kind = 'shared'  # {name}\n    print(author)\n"
        return ODD.replace("def centre(X):\n", f"def centre(X):\n{signature}{filler}")

    stubs = (
        "def variance(x):\n    raise NotImplementedError\n\ndef centre(X):\n    raise NotImplementedError\n"
    )
    files = {f"shape{number}.py": with_variance(f"return x + {number}") for number in range(4)}
    files |= {f"odd{number}.py": signed(f"Signature{number}") for number in range(3)}
    files |= {"named.py": BESSEL, "right.py": RIGHT, "untouched.py": stubs}
    files["package.py"] = "import absent_package\n" + RIGHT.replace(
        "X.mean(axis=0)", "absent_package.mean(X)"
    )
    overrides = write_files(tmp_path, {"o.csv": "id,task,score,comment\nnamed,variance,1,Came to see me.\n"})
    out = tmp_path / "out"
    grade_class(assignment, write_files(tmp_path / "class", files), out, "--overrides", overrides / "o.csv")
    page = browser.new_page()
    page.goto((out / "report.html").as_uri())
    assert page.locator("#mistakes .count b").all_inner_texts() == ["4", "3", "1", "1"]
    assert "Signature" not in page.content()
    assert all(text in page.inner_text("#mistakes") for text in ("'shared'", "np.sin(X) * 3"))
    page.click("#help summary")
    rows = page.locator("#help tr").all_inner_texts()
    assert [row.split()[0] for row in rows] == [
        "untouched",
        *(f"shape{n}" for n in range(4)),
        "named",
        "package",
    ]
    assert "untouched." in rows[0] and "Came to see me." in rows[5] and "absent_package" in rows[6]
