"""One student cannot fill the disk, and a full disk costs nobody points."""

import os

import pytest

from tests.machines import make_machine
from tests.support import outcomes
from tests.toy import with_spread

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
