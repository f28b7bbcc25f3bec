"""A small assignment, students' work on it, and the command that grades them."""

import csv
import json
import signal
import subprocess
import sys
import time
import zipfile
from functools import partial

import psutil

from tests.support import AUTOGRADER, autograder, write_files

RIGHT = """\
import numpy as np

def variance(x):
    return np.mean((x - x.mean()) ** 2)

def centre(X):
    return X - X.mean(axis=0)
"""
RUBRIC = """\
from autograder.authoring import Assignment
import stats as solution

assignment = Assignment(solution, title="Homework 0", seed=1)

@assignment.task(points=12, seconds=0.3)
def variance(rng, size):
    return rng.normal(size=size.n)

@variance.mistake("You divided by n - 1.")
def bessel(x):
    return x.var(ddof=1)

@assignment.task(points=8, seconds=0.3)
def centre(rng, size):
    return rng.normal(size=(size.n, size.d))
"""
# Worth 20, 8, 12 and 0.
BESSEL = RIGHT.replace("np.mean((x - x.mean()) ** 2)", "x.var(ddof=1)")
ODD = RIGHT.replace("X - X.mean(axis=0)", "np.sin(X) * 3")
BOTH = BESSEL.replace("X - X.mean(axis=0)", "np.sin(X) * 3")


def with_variance(body):
    return RIGHT.replace("return np.mean((x - x.mean()) ** 2)", body)


# Right, and slow enough to be interrupted.
SLOW = "import time\ntime.sleep(0.05)\n" + with_variance("time.sleep(0.01); return x.var()")


def write_assignment(folder, rubric=RUBRIC):
    return write_files(folder / "hw0", {"stats.py": RIGHT, "rubric.py": rubric})


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def notebook(*cells):
    cells = [{"cell_type": "code", "source": cell} if isinstance(cell, str) else cell for cell in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def grade_class(assignment, export, out, *options, status=0, **more):
    done = autograder("grade-class", assignment, *[export] * bool(export), "--out", out, *options, **more)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout + done.stderr


def start_class(assignment, export, out, *options):
    command = [*AUTOGRADER, "grade-class", *map(str, (assignment, export, "--out", out, *options))]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # Tests that a shell starts in the background ignore Ctrl-C, and would pass that on.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return psutil.Popen(command, encoding="utf-8", start_new_session=True, preexec_fn=heed_ctrl_c, **pipes)


def read_csv(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def totals(out):
    return {row["id"]: row["total"] and float(row["total"]) for row in read_csv(out / "grades.csv")}


def finished(out):
    return list(out.glob("students/*/results.json"))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def notices(out):
    """Everything that problems.csv says, by subject."""
    found = {}
    for row in read_csv(out / "problems.csv"):
        found[row["subject"]] = f"{found.get(row['subject'], '')} {row['cause']}".strip()
    return found


def feedback(out, id):
    return (out / "students" / id / "feedback.html").read_text("utf-8")


def patched(code):
    """The real command, on a machine or an engine that is broken in one way."""
    return sys.executable, "-c", f"{code}\nfrom autograder.__main__ import main; main()"
