"""The staff's week in a real browser, by keyboard alone."""

import pytest

from autograder.classroom.marking.store import open_store, read_marks
from tests.browsers import MARKUP, chromium, poor_contrasts
from tests.classroom.classes import RIGHT, grade_class, totals, with_variance
from tests.marking.serving import serving, work
from tests.support import write_files


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


class Marker:
    """Someone at a laptop who never touches the mouse."""

    def __init__(self, browser, link, **options):
        self.link = link
        self.page = browser.new_context(viewport={"width": 1280, "height": 720}, **options).new_page()
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(link)

    def press(self, *keys):
        """Press each key without waiting, as a quick typist does. A key in a list is text to type."""
        for key in keys:
            if isinstance(key, list):
                self.page.keyboard.type(*key)
            else:
                self.page.keyboard.press(key)
        self.page.wait_for_selector("body:not([aria-busy=true])")
        assert not self.errors

    def tab_to(self, name):
        focused_name = "(e => e.ariaLabel ?? e.innerText)(document.activeElement)"
        for _ in range(60):
            if self.page.evaluate(focused_name) == name:
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {name}.")

    def follow(self, name):
        self.tab_to(name)
        self.enter()

    def enter(self):
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def reads(self, selector="#answer"):
        return self.page.inner_text(selector)

    def find(self, text):
        for _ in range(6):
            if text in self.reads():
                return
            self.press("ArrowRight")
        pytest.fail(f"No answer has {text}.")

    def check_looks(self):
        assert poor_contrasts(self.page) == []
        # An old projector, and then the laptop again.
        for width in 1024, 1280:
            self.page.set_viewport_size({"width": width, "height": 720})
            assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def scores(out, task="why", maximum=4):
    return {id: marks[task].score(maximum, None) for id, marks in read_marks(out).items() if task in marks}


@pytest.mark.parametrize("schemes", [("light", "dark"), ("dark", "light")])
def test_two_markers_mark_regrade_and_publish(browser, site, out, schemes):
    one, two = (
        Marker(browser, link, color_scheme=s) for link, s in zip(site.links.values(), schemes, strict=True)
    )
    one.check_looks()
    one.follow("Mark why")
    two.follow("Mark why")
    assert "It is the average." in one.reads() and "average" not in two.reads()
    assert one.page.locator(".model mfrac").count() == 1
    assert not any(f"s{number}" in one.reads("body") for number in range(1, 7))

    # Two keys mark an answer, and its twin with it.
    one.press("1", "Enter")
    assert scores(out) == {"s1": 4, "s2": 4} and one.reads() != two.reads()
    two.press("a", ["Vague"], "Tab", ["-3"], "Enter")
    assert two.reads(".total b") == "1" and "Saved" in two.reads("#saved")
    two.check_looks()
    two.press("Enter", "3", "Enter")
    one.press("2", "c", ["1 line is not enough"], "Enter", "Enter")
    assert "Nothing is left for you" in one.reads()
    two.press("3", "e")
    two.tab_to("Points of item 3")
    two.press(["-1,5"], "Enter")
    assert sorted(scores(out).values()) == [0, 2.5, 2.5, 2.5, 4, 4]
    two.press("Enter")
    assert "Every answer is marked" in two.reads()

    # One action gives credit for a bug that two students share.
    one.enter()
    one.follow("Read centre")
    assert "np.sin(X)" in one.reads() and "2 with this output" in one.reads()
    one.check_looks()
    one.press("s", ["5"], "Enter")
    assert scores(out, "centre", 8) == {"s4": 5, "s5": 5}

    two.follow("Students")
    two.check_looks()
    two.tab_to("Find")
    two.press(["s3"])
    two.enter()
    assert two.reads("h1") == "s3" and "ddof=1" in two.reads(".files")
    assert "You divided by n - 1." in two.reads(".scores") and "hidden checks −" in two.reads(".scores")
    two.tab_to("Regrade variance")
    two.press("Enter", "Tab", ["9"], "Tab", ["Only the divisor."], "Tab")
    two.enter()
    assert "9/12" in two.reads(".scores") and "ta2" in two.reads(".scores")
    two.check_looks()

    feedback = out / "students" / "s3" / "feedback.html"
    one.follow("Tasks")
    one.follow("Update the files")
    written = scores(out)
    code = {"s1": 20, "s2": 20, "s3": 17, "s4": 17, "s5": 17, "s6": 20}
    assert totals(out) == {id: code[id] + written[id] for id in code}
    assert "divisor" not in feedback.read_text("utf-8") and "From staff" not in feedback.read_text("utf-8")
    one.follow("Publish")
    assert "Published" in one.reads("#publishing")
    one.follow("Similarity")
    assert "similar work" in one.reads("h1")
    one.page.go_back()
    one.follow("Report")
    one.check_looks()
    one.page.goto(feedback.as_uri())
    assert f"Score: {totals(out)['s3']:g}/24" in one.reads("body") and "Only the divisor." in one.reads(
        "body"
    )
    assert one.page.locator(".answer math").count() == 1 and "likelihood peaks" not in one.reads("body")
    one.check_looks()


def test_a_second_marker_is_told_and_keeps_their_words(browser, site, out):
    one, two = (Marker(browser, link) for link in site.links.values())
    one.enter()
    two.page.goto(one.page.url.replace(one.link, two.link))
    assert "ta1 has this answer open" in two.reads()
    two.press("c", ["My own words"])
    one.press("1")
    two.press("Enter")
    assert "ta1 marked this" in two.reads("#problem") and "My own words" in two.reads("#problem")
    assert two.reads(".total b") == "4"
    two.press("1", "2")
    with open_store(out) as store:
        assert [mark.author for mark in store.history("why", "s1")] == ["ta2", "ta2", "ta1"]


def test_one_of_a_group_can_be_marked_alone_and_a_later_mark_reaches_only_it(browser, site, out):
    one = Marker(browser, site.links["ta1"])
    one.enter()
    one.press("g", "1")
    assert list(scores(out).values()) == [4]
    one.find("gave the same answer 4/4")
    one.press("1", "s", ["3"], "Enter")
    assert sorted(scores(out).values()) == [3, 4]
    one.press("w")
    assert one.reads(".who a") == min(scores(out), key=scores(out).get)
    one.find("See ")
    assert one.page.evaluate("document.querySelector('#answer img').naturalWidth") == 1


def test_an_answer_in_a_pdf_is_shown_and_the_keys_still_work(browser, homework, tmp_path):
    writer = browser.new_page()
    writer.set_content("<h1>Because of the likelihood.</h1>")
    # As large as a report with pictures.
    report = writer.pdf() + b" " * 1_000_000
    files = {"a/stats.py": RIGHT, "a/My_Name.pdf": report}
    grade_class(homework, write_files(tmp_path / "class", files), tmp_path / "out")
    with serving(tmp_path / "out") as site:
        one = Marker(browser, *site.links.values())
        with one.page.expect_response("**/pdf?*") as sent:
            one.enter()
        assert sent.value.headers["content-length"] == str(len(report))
        shown = one.page.wait_for_selector("iframe[src^='blob:']").content_frame()
        shown.wait_for_url("blob:**")
        assert shown.evaluate("document.contentType") == "application/pdf"
        assert "My_Name" not in one.page.content()
        one.press("1")
        assert scores(tmp_path / "out") == {"a": 4}


def test_nothing_is_confirmed_and_nothing_typed_is_lost_while_the_server_is_gone(browser, site):
    one = Marker(browser, site.links["ta1"])
    one.enter()
    site.process.kill()
    site.process.wait()
    one.press("c", ["Kept"], "Enter", "1", "Enter")
    assert "not saved" in one.reads("#problem") and one.reads("#saved") == ""
    assert one.page.input_value("#comment") == "Kept" and one.reads(".total b") == "–"


def test_students_text_stays_text_even_without_the_policy(browser, homework, tmp_path):
    controls = '<form action="files"><button data-action="next" id="comment" class="item">x</button></form>'
    answers = {
        "<marquee>.ipynb": work(
            with_variance(f"raise ValueError({MARKUP!r})"), f"{MARKUP}\n\n<div>{controls}</div>"
        ),
        "b.ipynb": work(RIGHT, f"$\\text{{{MARKUP}}}$ <span style='position: fixed'>over</span>"),
    }
    grade_class(homework, write_files(tmp_path / "class", answers), tmp_path / "out")
    with serving(tmp_path / "out", "--marker", "<marquee>") as site:
        one = Marker(browser, site.links["<marquee>"], bypass_csp=True)
        requests = []
        one.page.on("request", lambda request: requests.append(request.url))

        def check():
            assert one.page.title() != "ran"
            unsafe = "body script, marquee, .work :is(form, button, [id], span[style])"
            assert not one.page.locator(unsafe).count()

        one.enter()
        for _ in answers:
            for key in "ca":
                one.press(key)
                one.page.keyboard.insert_text(MARKUP)
                one.press("Enter")
            one.press("w")
            check()
            one.press("w", "Enter")
        for path in ("task?task=variance", "answers?task=why", "report.html", "students"):
            one.page.goto(one.link + path)
            check()
        one.enter()
        assert "<script>" in one.reads(".scores")
        check()
        assert not [url for url in requests if "loaded" in url]
