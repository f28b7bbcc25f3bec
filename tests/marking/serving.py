"""An assignment with questions, a class that answered them, and the real command that serves it."""

import contextlib
import html
import json
import re
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from typing import NamedTuple

from tests.classroom.classes import BESSEL, ODD, RIGHT, RUBRIC, notebook
from tests.support import AUTOGRADER, write_files

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
WITH_QUESTION = f'{RUBRIC}\nassignment.manual("why", points=4)\n'
LESSON = """\
{{ task variance }}

{{ task centre }}

Why divide by $n$?

{{ question why }}

<!-- BEGIN SOLUTION -->
The likelihood peaks at $\\frac{1}{n}$.
<!-- END SOLUTION -->
"""


def write_assignment(folder, rubric=WITH_QUESTION):
    marked_up = re.sub(r"(    return .*\n)", r"    # BEGIN SOLUTION\n\1    # END SOLUTION\n", RIGHT)
    return write_files(folder / "hw0", {"stats.py": marked_up, "rubric.py": rubric, "lesson.md": LESSON})


def work(code, answer, **fields):
    return notebook(code, {"cell_type": "markdown", "source": f"**Answer `why`:**\n\n{answer}", **fields})


# Their code is worth 20, 20, 8, 12, 12 and 20.
CLASS = {
    "s1.ipynb": work(RIGHT, "It is the *average*."),
    "s2.ipynb": work(RIGHT, "It is the *average*."),
    "s3.ipynb": work(BESSEL, "By the peak of $\\ell(\\sigma^2)$."),
    "s4.ipynb": work(ODD, "See ![plot](attachment:p.png)", attachments={"p.png": {"image/png": PIXEL}}),
    "s5.ipynb": work(ODD.replace("np.sin(X) * 3", "3 * np.sin(X)"), "No idea."),
    "s6.ipynb": work(RIGHT, "Tradition."),
}


class Site(NamedTuple):
    process: subprocess.Popen
    # By marker.
    links: dict[str, str]


@contextlib.contextmanager
def serving(folder, *options):
    command = [*AUTOGRADER, "mark", str(folder), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            links = {}
            for line in process.stdout:
                links.update(re.findall(r"  (.+?) +(http://\S+)", line))
                if "Ctrl-C" in line:
                    break
            assert links
            yield Site(process, links)
        finally:
            process.kill()


def fetch(address, fields=None, **headers):
    """Return the status and the text of a reply from the test's own server."""
    body = None if fields is None else urllib.parse.urlencode(fields, doseq=True).encode()
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(address, body, headers), timeout=120) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()


def state_in(page):
    return json.loads(html.unescape(re.search(r'data-state="([^"]*)"', page)[1]))


def next_answer(link, task="why", tab="tab"):
    status, page = fetch(f"{link}answer?task={task}&tab={tab}&next=")
    assert status == 200, page
    return state_in(page)


def give(link, state, fields, **headers):
    """Save a mark as the page's script does."""
    query = urllib.parse.urlencode({name: state[name] for name in ("task", "tab", "at")})
    return fetch(f"{link}mark?{query}", {"seen": json.dumps(state["seen"]), **fields}, **headers)
