"""What works in plain Python works in every kind of confinement, and accidents stay accidents."""

import subprocess
import sys
from textwrap import dedent

import pytest

from tests.support import outcomes, write_files
from tests.toy import with_spread

HABITS = """
    import asyncio, concurrent.futures, fcntl, os, pathlib, shutil, sqlite3, sys, tempfile, threading, zoneinfo
    import numpy as np

    async def square(n):
        await asyncio.sleep(0)
        return await asyncio.to_thread(pow, n, 2)

    async def squares():
        return await asyncio.gather(*map(square, range(3)))

    assert asyncio.run(squares()) == [0, 1, 4]
    # A copy of conda's Python, as some settings have, still looks in the original's folder.
    zones = zoneinfo.TZPATH[0]
    if zones.startswith(("/usr/", sys.base_prefix)) and os.path.exists(f"{zones}/Europe/Paris"):
        zoneinfo.ZoneInfo("Europe/Paris")
    barrier = threading.Barrier(70)
    with concurrent.futures.ThreadPoolExecutor(70) as pool:
        assert sorted(pool.map(lambda _: barrier.wait(), range(70))) == list(range(70))
    with tempfile.TemporaryDirectory() as folder:
        top = pathlib.Path(folder)
        (top / "a").mkdir()
        file = top / "a/file"
        file.touch()
        file.touch()
        file.write_text("text")
        os.chmod(file, 0o600)
        shutil.copy(file, top / "copy")
        shutil.copy2(file, top / "copy2")
        shutil.copytree(top / "a", top / "b")
        shutil.move(top / "b", top / "a/c")
        assert [(top / name).read_text() for name in ("copy", "copy2", "a/c/file")] == ["text"] * 3
        with open(file, "a") as first, open(file, "a") as second:
            fcntl.lockf(first, fcntl.LOCK_EX)
            fcntl.flock(first, fcntl.LOCK_EX)
            try:
                fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)
                raise AssertionError("the lock excludes nobody")
            except BlockingIOError:
                os.fsync(first)
        for journal in ("delete", "wal"):
            database = sqlite3.connect(top / journal)
            database.executescript(f"pragma journal_mode={journal}; create table t(x); insert into t values (7)")
            assert database.execute("select x from t").fetchall() == [(7,)]
            database.close()
        mapped = np.memmap(top / "map", mode="w+", shape=3)
        mapped[:] = 5
        mapped.flush()
        assert (top / "map").read_bytes() == bytes([5] * 3)
"""


def test_ordinary_habits_cost_nothing(machine, tmp_path):
    subprocess.run([sys.executable, "-c", dedent(HABITS)], cwd=tmp_path, check=True)
    # Once is enough, so later calls skip them.
    once = "if hasattr(spread, 'done'): return x.var()\nspread.done = True\nbreakpoint()\n"
    rubric = machine.home / "reference/toy/rubric.py"
    rubric.write_text(rubric.read_text().replace("megabytes=200", "megabytes=512"))
    results = machine.grade(with_spread(once + dedent(HABITS), then_answer=True))
    assert results["score"] == 12, results["tests"][2]["output"]


def test_in_a_view_own_files_take_modes_and_dates(machine):
    if not machine.has_view:
        pytest.skip("without a view these calls do nothing")
    body = """
        import os
        open("mine", "w").close()
        os.chmod("mine", 0o640)
        os.utime("mine", (5, 7))
        assert (os.stat("mine").st_mode & 0o777, os.stat("mine").st_mtime) == (0o640, 7)
    """
    assert machine.grade(with_spread(body, then_answer=True))["score"] == 12


def test_given_files_can_be_changed_and_deleted(machine):
    assignment = write_files(machine.home / "reference/toy", {"data/deep/a.txt": "a", "data/b.txt": "b"})
    rubric = assignment / "rubric.py"
    rubric.write_text(
        rubric.read_text().replace("banned=", 'data=["data/deep/a.txt", "data/b.txt"], banned=')
    )
    body = """
        import os
        open("data/deep/a.txt", "r+").close()
        os.rename("data/b.txt", "data/deep/new.txt")
        os.remove("data/deep/new.txt")
        open("data/b.txt", "x").close()
    """
    assert machine.grade(with_spread(body, then_answer=True))["score"] == 12


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("while True: pass", "timeout"),
        ("import time; time.sleep(600)", "timeout"),
        ("import ctypes; ctypes.string_at(0)", "error"),
        ("import os; os.chmod('.', 0); os._exit(0)", "error"),
        ("return np.ones(10**10)", "memory"),
    ],
)
def test_an_accident_costs_one_task_and_names_its_line(machine, body, outcome):
    rubric = machine.home / "reference/toy/rubric.py"
    rubric.write_text(rubric.read_text().replace("seconds=3", "seconds=0.2"))
    results = machine.grade(with_spread(body))
    assert outcomes(results) == {"total": {"passed"}, "spread": {outcome}, "scale": {"passed"}}
    assert "toy.py, line 9" in results["tests"][2]["output"]
