"""The real command, over HTTP."""

import contextlib
import http.client
import random
import sys
import threading
import time
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from autograder.classroom.marking.store import open_store, read_marks
from tests.classroom.classes import (
    BESSEL,
    RIGHT,
    SLOW,
    grade_class,
    read_csv,
    start_class,
    totals,
    wait_until,
    with_variance,
)
from tests.marking.serving import (
    WITH_QUESTION,
    fetch,
    give,
    next_answer,
    serving,
    state_in,
    work,
    write_assignment,
)
from tests.support import autograder, write_files


def mark_everything(link, score="3"):
    while (state := next_answer(link))["at"]:
        assert give(link, state, {"score": score})[0] == 200


def test_it_listens_only_on_loopback_and_admits_only_its_own_links(site, out):
    link = site.links["ta1"]
    sockets = psutil.Process(site.process.pid).net_connections()
    assert [found.laddr.ip for found in sockets if found.status == "LISTEN"] == ["127.0.0.1"]
    root = urllib.parse.urljoin(link, "/")
    for path in ("", f"{'0' * 32}/", "%C3%A9/students", "x/download/grades.csv", "x/static/pages.js"):
        status, text = fetch(root + path)
        assert status == 403 and "Homework" not in text
    assert fetch(f"{link}download/marks.sqlite")[0] == 404
    assert site.links["ta2"].split("/")[-2] not in fetch(link)[1]
    assert fetch(f"{link}markers", {"name": "ta2"})[0] == 400
    assert fetch(f"{root}{fetch(f'{link}markers', {'name': 'ta3'})[1]}/")[0] == 200


def test_other_sites_can_neither_read_nor_post(site, out):
    link = site.links["ta1"]
    state = next_answer(link)
    foreign = [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec_Fetch_Site": "same-site"}]
    for headers in [*foreign, {"Host": "other.example"}]:
        assert fetch(link, **headers)[0] == 403
        assert give(link, state, {"score": "1"}, **headers)[0] == 403
    assert read_marks(out) == {}
    # A link in a chat window, through SSH from another port.
    assert (
        fetch(link, Host="localhost:9000", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document")[0] == 200
    )


def test_links_outlast_a_restart_until_they_are_revoked(out):
    def secrets(*options):
        with serving(out, *options) as site:
            return {name: link.split("/")[-2] for name, link in site.links.items()}

    first = secrets("--marker", "ta1", "--marker", "ta2")
    second = secrets("--revoke", "ta2", "--marker", "ta2")
    assert second["ta1"] == first["ta1"] and second["ta2"] != first["ta2"]


def test_a_folder_that_is_no_class_gets_a_message_and_no_file(tmp_path):
    done = autograder("mark", tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr and "grade-class" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "fields",
    [
        {"score": "5"},
        {"seen": "[3]"},
        {"seen": "{"},
        {"comment": "x" * 30_000},
        {"label": " ", "points": "1"},
    ],
)
def test_a_bad_mark_is_refused(site, out, fields):
    assert give(site.links["ta1"], next_answer(site.links["ta1"]), fields)[0] == 400
    assert read_marks(out) == {}


def test_markers_get_different_answers_and_never_overwrite_one_unseen(site, out):
    first, second = site.links.values()
    with ThreadPoolExecutor() as pool:
        states = list(pool.map(lambda tab: next_answer((first, second)[tab % 2], tab=tab), range(5)))
        assert len({state["at"] for state in states}) == 5
        replies = pool.map(lambda link: give(link, states[0], {"score": "1"})[0], [first, second] * 3)
        assert sorted(replies) == [200, 409, 409, 409, 409, 409]


def test_marks_outlast_a_mended_rubric_and_a_changed_answer_comes_back(site, out, tmp_path):
    link = site.links["ta1"]
    while (state := next_answer(link))["at"]:
        give(link, state, {"item": 1})
    shared_bug = next_answer(link, "centre")
    give(link, shared_bug, {"label": "Close", "points": "5"})
    mended = write_assignment(tmp_path, WITH_QUESTION.replace("points=4", "points=6"))
    resubmitted = {
        "s3.ipynb": work(RIGHT, "By the peak of $\\ell(\\sigma^2)$."),
        "s6.ipynb": work(RIGHT, "New."),
    }
    grade_class(mended, write_files(tmp_path / "late", resubmitted), out)
    assert totals(out) == {"s1": 26, "s2": 26, "s3": 26, "s4": 23, "s5": 23, "s6": ""}
    page = fetch(f"{link}task?task=why")[1]
    assert "New." in page and "changed after ta1 marked it" in page and "5 of 6 marked" in page
    assert give(link, state_in(page), {"score": "2"})[0] == 200
    assert fetch(f"{link}download/grades.csv")[0] == 409
    fetch(f"{link}files", {})
    assert fetch(f"{link}download/grades.csv")[0] == 200 and totals(out)["s6"] == 22


def test_an_answer_that_may_be_in_another_file_comes_alone_and_names_no_file(homework, tmp_path):
    files = {f"{id}/stats.py": RIGHT for id in "ab"} | {f"{id}/My_Name.pdf": f"%PDF {id}" for id in "ab"}
    grade_class(homework, write_files(tmp_path / "class", files), tmp_path / "out")
    with serving(tmp_path / "out") as site:
        (link,) = site.links.values()
        page = fetch(f"{link}task?task=why")[1]
        assert len(state_in(page)["seen"]) == 1 and "whole answer" in page and "My_Name" not in page
        assert "My_Name.pdf" in fetch(f"{link}task?task=why&names=")[1]


def test_the_reports_links_lead_to_the_sites_pages(site):
    link = site.links["ta1"]
    assert "students/s3/submission.html" in fetch(f"{link}report.html")[1]
    assert "Regrade variance" in fetch(f"{link}students/s3/submission.html")[1]
    assert "Feedback for s3" in fetch(f"{link}students/s3/feedback.html")[1]


def test_a_students_page_follows_an_edited_item(site):
    link = site.links["ta1"]
    state = next_answer(link)
    assert "Update the files" not in fetch(link)[1]
    give(link, state, {"item": 2})
    fetch(f"{link}items?task=why&tab=tab", {"label-2": "Half", "points-2": "2"})
    for path in ("student", "feedback"):
        page = fetch(f"{link}{path}?who={state['at']}")[1]
        assert "2/4" in page and "Half" in page


def test_an_answer_that_changes_on_screen_does_not_take_the_mark(site, out, homework, tmp_path):
    state = next_answer(site.links["ta1"])
    grade_class(homework, write_files(tmp_path / "late", {"s2.ipynb": work(RIGHT, "Other.")}), out)
    status, text = give(site.links["ta1"], state, {"score": "4"})
    assert status == 409 and "changed" in text and read_marks(out) == {}


def test_a_group_submission_is_one_answer_and_crashes_are_never_grouped(homework, tmp_path):
    files = {
        "team.ipynb": work(BESSEL, "Ours."),
        "a.ipynb": work(with_variance("return x[99]"), ""),
        "b.ipynb": work(with_variance("return x[0, 0]"), ""),
    }
    groups = write_files(tmp_path, {"groups.csv": "id,group\nm1,team\nm2,team\n"}) / "groups.csv"
    grade_class(homework, write_files(tmp_path / "class", files), tmp_path / "out", "--groups", groups)
    with serving(tmp_path / "out") as site:
        (link,) = site.links.values()
        assert [len(next_answer(link, "variance", tab)["seen"]) for tab in "abc"] == [1, 1, 1]
        mark_everything(link)
        fetch(f"{link}files", {})
    assert totals(tmp_path / "out") == dict.fromkeys(["a", "b", "m1", "m2"], 11)


@pytest.mark.skipif(sys.platform == "win32", reason="It ends a process without a signal.")
def test_stopping_the_site_brings_the_grades_up_to_date(site, out):
    mark_everything(site.links["ta1"])
    assert set(totals(out).values()) == {""}
    site.process.terminate()
    assert site.process.wait(120) == 0
    assert totals(out) == {"s1": 23, "s2": 23, "s3": 11, "s4": 15, "s5": 15, "s6": 23}


def keep_marking(link, tab, confirmed):
    """Save one comment after another until the server is gone, and note each that it confirms."""
    try:
        state = next_answer(link, tab=tab)
        while True:
            comment = f"{tab} {len(confirmed)} {time.monotonic()}"
            status, page = give(link, state, {"comment": comment})
            assert status == 200, page
            confirmed.append(comment)
            state = state_in(page)
    except (OSError, http.client.HTTPException, TypeError):
        return


def comments_in(out):
    with open_store(out) as store:
        return {mark.comment for id in store.marks("why") for mark in store.history("why", id)}


def test_every_confirmed_mark_outlasts_a_kill_of_the_site_and_of_a_run(out, homework, tmp_path):
    rng, confirmed = random.Random(0), []
    late = write_files(tmp_path / "late", {f"late{number}.py": SLOW + f"# {number}" for number in range(4)})
    for round in range(4):
        with serving(out, "--marker", "ta1", "--marker", "ta2") as site, ThreadPoolExecutor() as pool:
            before = len(confirmed)
            markers = [pool.submit(keep_marking, link, name, confirmed) for name, link in site.links.items()]
            try:
                if round % 2:
                    with start_class(homework, late, out) as run:
                        time.sleep(rng.uniform(0.3, 1.5))
                        run.kill()
                else:
                    threading.Thread(target=publish_until_gone, args=[site.links["ta1"]]).start()
                wait_until(lambda: len(confirmed) > before + 5 or any(m.done() for m in markers))  # noqa: B023
                time.sleep(rng.uniform(0, 0.05))
            finally:
                site.process.kill()
            for marker in markers:
                marker.result()
        assert len(confirmed) > before and set(confirmed) <= comments_in(out)
    grade_class(homework, late, out)
    assert len(read_csv(out / "grades.csv")) == 10 and set(confirmed) <= comments_in(out)


def publish_until_gone(link):
    with contextlib.suppress(OSError, http.client.HTTPException):
        while True:
            fetch(f"{link}files", {"action": "publish"})
