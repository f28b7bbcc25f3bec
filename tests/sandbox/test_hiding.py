"""Results that are hidden from student code all come back, however the run ends."""

import os
import signal
import subprocess
import sys

import pytest

from autograder.files import hidden
from tests.support import write_files

FILES = {
    "students/a/results.json": b"a",
    "grades-edited-1.csv": b"typed",
    "state/lock": b"",
    "changes.csv": b"old",
}
# Kills itself just before its nth rename.
KILLED = """
import itertools, os, sys
from pathlib import Path
from autograder.classroom.results_folder import open_for_run

renames = itertools.count()
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == int(sys.argv[2]) and os.kill(os.getpid(), 9))
with open_for_run(Path(sys.argv[1]), "toy", []) as folder, folder.hiding_results():
    pass
"""


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("renames", range(6))
def test_a_kill_at_any_step_loses_nothing(tmp_path, renames):
    from autograder.classroom.results_folder import open_for_run

    write_files(tmp_path, FILES)
    assert (
        subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(renames)]).returncode == -signal.SIGKILL
    )
    with open_for_run(tmp_path, "toy", []):
        assert {name: contents(tmp_path)[name] for name in FILES} == FILES


def test_a_file_saved_meanwhile_is_kept_beside_the_hidden_one(tmp_path):
    write_files(tmp_path, {"changes.csv": b"old"})
    with hidden(tmp_path, [tmp_path / "changes.csv"], "results"):
        write_files(tmp_path, {"changes.csv": b"new"})
    assert contents(tmp_path)["changes.csv"] == b"new"
    assert sorted(contents(tmp_path).values()) == [b"new", b"old"]
