"""How long a marker waits, from a key to the next paint, in a real browser."""

import base64
import random
import statistics
from pathlib import Path

from autograder.classroom.marking.answers import Index
from autograder.classroom.marking.store import Seen, open_store
from autograder.classroom.stored import open_class
from benchmarks.measure import AUTOGRADER, require, run, seconds, table
from tests.browsers import chromium
from tests.classroom.classes import RIGHT
from tests.marking.serving import fetch, serving, work, write_assignment
from tests.support import write_files

STUDENTS = 1000
TIMED = 50
# Resolves with the milliseconds from the next key until what it changed is painted.
_STOPWATCH = """() => { window.waited = new Promise((resolve) => {
    document.addEventListener("keydown", (key) => {
        const stop = () => resolve(performance.now() - key.timeStamp);
        const painted = () => requestAnimationFrame(() => setTimeout(stop));
        const watcher = new MutationObserver(() => document.body.ariaBusy === "false" && painted());
        watcher.observe(document.body, { attributeFilter: ["aria-busy"] });
        window.waited.then(() => watcher.disconnect());
    }, { once: true, capture: true });
}); }"""


def submission(number: int) -> str:
    """Return a notebook whose answer is like no other, with a formula and 30 kB of picture."""
    picture = {"image/png": base64.b64encode(random.Random(number).randbytes(30_000)).decode()}
    answer = f"The peak is at $\\frac{{1}}{{n}} \\sum_i x_i^{{{number}}}$. ![plot](attachment:plot.png)"
    return work(RIGHT, answer, attachments={"plot.png": picture})


def marking(bench) -> None:
    place = next(bench.places)
    export = write_files(
        place / "class", {f"s{number}.ipynb": submission(number) for number in range(STUDENTS)}
    )
    run([AUTOGRADER, "grade-class", write_assignment(place), export, "--out", place / "out"])
    waits = {"1": [], "Enter": []}
    with serving(place / "out") as site, chromium() as browser:
        (link,) = site.links.values()
        # The last answers are the slowest, since each request reads the task's marks.
        mark_all_but(place / "out", TIMED + 1)
        page = browser.new_page()
        page.goto(f"{link}task?task=why")
        for key in ["1", "Enter"] * TIMED:
            page.evaluate(_STOPWATCH)
            page.keyboard.press(key)
            waits[key].append(page.evaluate("window.waited"))
        require(page.inner_text("#progress").strip(), f"{STUDENTS - 1:,} of {STUDENTS:,} marked")
        listing = seconds(lambda: page.goto(f"{link}students"))
        publishing = seconds(lambda: require(fetch(f"{link}files", {"action": "publish"})[0], 204))
    table(
        f"Marking {STUDENTS:,} distinct answers in Chromium, in ms",
        ["Action", "Median", "95th percentile"],
        [
            ["A digit, until the mark is on the disk and shown", *_spread(waits["1"])],
            ["Enter, until the next answer is shown", *_spread(waits["Enter"])],
            ["The list of students, once", round(1000 * listing), ""],
            ["Publishing, once", round(1000 * publishing), ""],
        ],
    )


def mark_all_but(folder: Path, left: int) -> None:
    answers = list(Index(open_class(folder)).tasks["why"].answers.values())
    seen = {answer.students[0].person.id: Seen(answer.digest, 0) for answer in answers[left:]}
    with open_store(folder) as store:
        store.save("why", seen, "benchmark", [1])


def _spread(waits: list[float]) -> list[int]:
    return [round(statistics.median(waits)), round(statistics.quantiles(waits, n=20)[-1])]
