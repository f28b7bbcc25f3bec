"""Rehearses Gradescope in a clean Debian root: `python -m scripts.rehearse`, as root, with debootstrap."""

import argparse
import ast
import json
import os
import shutil
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import nbformat

from autograder.authoring.cache import cached_key
from autograder.authoring.locate import find_assignment
from autograder.gradescope.bundle import make_bundle
from autograder.gradescope.local_harness import FIRST_AND_ON_TIME
from autograder.gradescope.memory import DEFAULT_CONTAINER_MEGABYTES, megabytes_needed
from autograder.key.model import TaskKind
from autograder.report.results import status_of
from scripts import debian
from scripts.memory import PeakMemory
from scripts.tampering import EXERCISE, surprises, tampering_source

_SETTINGS = Path(__file__).resolve().parents[1] / "tests" / "settings.py"
_KERNELS = {"this kernel": (), "no Landlock": (sys.executable, _SETTINGS, "no-landlock,no-namespaces")}
# A world-writable folder that no list of the usual ones has.
_UNUSUAL = "/srv/shared"
_SHARED = ["/tmp", "/var/tmp", "/dev/shm", "/run/lock", _UNUSUAL, debian.LATE_MOUNT]
# In its own process namespace, the shell is process 1 and should be the only one left.
_HARNESS = 'cd /autograder && ./run_autograder && left=(/proc/[0-9]*) && [[ "${left[*]}" == /proc/1 ]]'


def expect(condition, problem):
    if not condition:
        sys.exit(f"FAILED: {problem}")


def pytorch_index(root, wheels):
    """Return the setting by which setup.sh takes PyTorch from these files, and not from its own index."""
    for wheel in wheels:
        folder = root / "srv/wheels" / wheel.name.partition("-")[0]
        folder.mkdir(parents=True)
        shutil.copy(wheel, folder)
        (folder / "index.html").write_text(f'<!DOCTYPE html><a href="{wheel.name}">{wheel.name}</a>')
    return {"PYTORCH_INDEX": "file:///srv/wheels"} if wheels else {}


def build_image(base, root, key, launcher, wheels=()):
    debian.copy(base, root)
    settings = {**debian.network_settings(), **pytorch_index(root, wheels)}
    (root / _UNUSUAL[1:]).mkdir()
    (root / _UNUSUAL[1:]).chmod(0o777)
    (root / "bundle.zip").write_bytes(make_bundle(key))
    with zipfile.ZipFile(root / "bundle.zip") as archive:
        archive.extractall(root / "autograder/source")
    (root / "bundle.zip").unlink()
    shutil.copy(root / "autograder/source/run_autograder", root / "autograder")
    size, start = debian.megabytes(root), time.monotonic()
    setup = debian.run(root, "bash /autograder/source/setup.sh", settings, launcher, True)
    seconds = time.monotonic() - start
    expect(setup.returncode == 0, f"setup.sh\n{setup.stdout}")
    added, own = debian.megabytes(root) - size, debian.megabytes(root / "autograder")
    print(f"{key.name}: setup.sh took {seconds:.1f} s and added {added} MB; /autograder has {own} MB")


def submit(root, label, files, launcher, megabytes=DEFAULT_CONTAINER_MEGABYTES):
    """Starts from what a fresh container has: new folders, and everything readable by all."""
    home = root / "autograder"
    for name in ("results", "submission"):
        debian.remove(home / name)
        (home / name).mkdir()
    for name, text in files.items():
        (home / "submission" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "submission" / name).write_text(text, encoding="utf-8")
    (home / "submission_metadata.json").write_text(json.dumps(FIRST_AND_ON_TIME))
    for path in (*home.iterdir(), home / "source/answers.key"):
        path.chmod(0o755)
    start = time.monotonic()
    with PeakMemory(root) as peak:
        run = debian.run(root, _HARNESS, {"TIMEOUT_SECONDS": "600", "HARNESS_ADDRESS": "secret"}, launcher)
    seconds = time.monotonic() - start
    expect(run.returncode == 0, f"{label}: run_autograder failed, or left a process behind\n{run.stdout}")
    results = json.loads((home / "results/results.json").read_bytes())
    cost = f"{seconds:.2f} s, {peak.megabytes:.0f} MB"
    print(f"  {label}: {status_of(results)}, score {results['score']:g}, {cost}")
    expect(peak.megabytes <= megabytes, f"{label}: it took more than the {megabytes} MB advised")
    return results


def notebook_of(source):
    lines = source.splitlines()
    ends = [statement.end_lineno for statement in ast.parse(source).body]
    texts = ["\n".join(lines[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    cells = [nbformat.v4.new_code_cell(text) for text in ["%matplotlib inline", *texts]]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells))


def right_uploads(folder, key):
    """Return the solution's files in each form that a student may hand in."""
    paths = key.student_files or [f"{key.module}.py"]
    modules = {path: (folder / path).read_text(encoding="utf-8") for path in paths}
    if key.student_files:
        return {"modules": modules}
    return {"module": modules, "notebook": {f"{key.module}.ipynb": notebook_of(modules[paths[0]])}}


def rehearse_grading(base, root, folder, wheels):
    key = cached_key(folder)
    build_image(base, root, key, (), wheels)
    advised = max(megabytes_needed(key), DEFAULT_CONTAINER_MEGABYTES)
    print(f"  bundle advises {advised} MB")
    # The solution has no file of predictions.
    coded = key.task_points.keys() - {task.name for task in key.tasks if task.kind is TaskKind.FILE}
    for kernel, launcher in _KERNELS.items():
        for form, files in right_uploads(folder, key).items():
            results = submit(root, f"{form}, {kernel}", files, launcher, advised)
            tests = [test for test in results["tests"] if test["tags"][0] in coded]
            failed = [test for test in tests if test["status"] != "passed"]
            expect(tests and not failed, f"the solution lost points: {failed}")
        results = submit(root, f"empty upload, {kernel}", {}, launcher, advised)
        expect(status_of(results) == "empty" and results["score"] == 0, results["output"])


def rehearse_tampering(base, root):
    key = cached_key(EXERCISE)
    build_image(base, root, key, _KERNELS["no Landlock"])
    upload = {"exercise.py": tampering_source(key, "/autograder", _SHARED)}
    script = (root / "autograder/run_autograder").read_bytes()
    for kernel, launcher in _KERNELS.items():
        results = submit(root, f"tampering, {kernel}", upload, launcher)
        expect(not surprises(key, results), surprises(key, results))
        expect((root / "autograder/run_autograder").read_bytes() == script, "run_autograder was changed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignment", nargs="?", default="hw2_svm")
    parser.add_argument("--base", type=Path, help="Keep the clean root here, and use it again if it exists.")
    parser.add_argument(
        "--wheel", type=Path, action="append", help="A CPU build of PyTorch, already on disk."
    )
    options = parser.parse_args()
    expect(os.geteuid() == 0 and shutil.which("debootstrap"), "this needs root, and debootstrap on the PATH")
    os.umask(0o022)
    folder = find_assignment(options.assignment)
    work = Path(tempfile.mkdtemp(prefix="rehearsal-"))
    try:
        base = options.base or work / "base"
        if not base.exists():
            print("Making a clean Debian root. This takes a few minutes.", flush=True)
            debian.bootstrap(base)
        rehearse_grading(base.resolve(), work / "grading", folder, options.wheel or ())
        rehearse_tampering(base.resolve(), work / "tampering")
    finally:
        debian.remove(work)
    print("The rehearsal passed.")


if __name__ == "__main__":
    main()
