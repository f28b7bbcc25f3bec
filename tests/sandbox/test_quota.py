"""One student cannot fill the disk, and a full disk costs nobody points."""

import os

import pytest

from autograder.sandbox.scratch import fill_scratch
from tests.machines import make_machine
from tests.support import outcomes, write_files
from tests.toy import SOLUTION, with_spread

CHECKPOINT = with_spread("np.save('checkpoint', x); x = np.load('checkpoint.npy')", then_answer=True)
# Each is bounded, in case the quota fails. Sizes are set by truncating, which spares the test's disk.
HOGS = {
    "bytes": "for n in range(9): open(f'{n}', 'w').truncate(2**25)",
    "files": "for n in range(10_100): open(f'{n}', 'w').close()",
    "deleted": "kept = [tempfile.TemporaryFile() for _ in range(9)]; [f.truncate(2**25) for f in kept]",
    "mapped": """
for _ in range(9):
    with tempfile.TemporaryFile() as f:
        f.truncate(2**25)
        ctypes.CDLL(None).mmap(None, ctypes.c_size_t(4096), 1, 1, f.fileno(), ctypes.c_long(0))""",
    "unlisted": "os.mkdir('d', 0o300)\nfor n in range(9): open(f'd/{n}', 'w').truncate(2**25)",
}


def hog(body):
    return with_spread(f"import ctypes, os, tempfile, time\n{body}\ntime.sleep(600)")


def test_passing_the_quota_costs_one_task_and_no_classmate(machine):
    within = with_spread(
        "for n in range(4): open(f'{n}', 'w').truncate(2**26)\nimport time; time.sleep(0.03)", True
    )
    sources = {name: hog(body) for name, body in HOGS.items()}
    graded = machine.grade_class({**sources, "mine": CHECKPOINT, "other": within})
    for name in HOGS:
        assert outcomes(graded[name]) == {"total": {"passed"}, "spread": {"error"}, "scale": {"passed"}}
        assert graded[name]["tests"][2]["extra_data"]["diagnosis"] == "scratch-full"
    assert graded["mine"]["score"] == graded["other"]["score"] == 12
    assert os.listdir(machine.home / "tmp") == []


def test_a_task_does_not_pay_for_the_files_of_another(request):
    writing = "    [open(f'NAME{n}', 'w').truncate(2**26) for n in range(3)]; time.sleep(0.06)\n"
    source = "import time\n" + SOLUTION
    for header in ("def total(X):\n", "def spread(x):\n"):
        source = source.replace(header, header + writing.replace("NAME", header[4]))
    assert make_machine("root", request).grade(source)["score"] == 12


def test_a_kept_folder_holds_nothing_of_the_last_student(tmp_path):
    given = {"data/deep/a.csv": b"1", "toy.py": b""}
    fill_scratch(str(tmp_path), given)
    write_files(tmp_path, {"data/deep/a.csv": "2", "data/deep/b.csv": "", "data/own/more/c": "", "d": ""})
    (tmp_path / "data/deep").chmod(0o500)
    fill_scratch(str(tmp_path), given)
    found = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}
    assert found == {"data", "data/deep", *given}
    assert (tmp_path / "data/deep/a.csv").read_bytes() == b"1"


def test_a_link_is_not_taken_for_a_kept_folder(tmp_path):
    scratch, outside = tmp_path / "scratch", write_files(tmp_path / "outside", {"precious": "x"})
    scratch.mkdir()
    (scratch / "data").symlink_to(outside)
    fill_scratch(str(scratch), {"data/a.csv": b"1"})
    assert (os.listdir(outside), os.listdir(scratch / "data")) == (["precious"], ["a.csv"])


def on_a_disk_of(size, request):
    machine = make_machine("root", request)
    script = f'mount -t tmpfs -o {size} tmpfs tmp && exec "$@"'
    machine.launcher = ("unshare", "--mount", "sh", "-c", script, "sh", *machine.launcher)
    return machine


def test_a_student_who_fills_a_small_disk_alone_pays_for_it(request):
    machine = on_a_disk_of("size=300m", request)
    filler = hog(
        "for n in range(99):\n    try: open(f'{n}', 'wb').write(bytes(2**24))\n    except OSError: pass"
    )
    graded = machine.grade_class({"a": filler, "mine": CHECKPOINT, "other": CHECKPOINT}, "--jobs", "1")
    assert [results["score"] for results in graded.values()] == [8, 12, 12]


@pytest.mark.parametrize("size", ["size=1m", "nr_inodes=50"])
def test_a_short_disk_is_the_fault_of_the_machine(request, size):
    machine = on_a_disk_of(size, request)
    refused = machine.run(CHECKPOINT)
    assert refused.returncode == 1
    assert "too full" in refused.stderr
    assert (machine.home / "out/results.json").read_text() == "{}"
