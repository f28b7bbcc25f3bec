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
from autograder.report.results import status_of
from scripts import debian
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


def build_image(base, root, key, launcher):
    debian.copy(base, root)
    (root / _UNUSUAL[1:]).mkdir()
    (root / _UNUSUAL[1:]).chmod(0o777)
    (root / "bundle.zip").write_bytes(make_bundle(key))
    with zipfile.ZipFile(root / "bundle.zip") as archive:
        archive.extractall(root / "autograder/source")
    (root / "bundle.zip").unlink()
    shutil.copy(root / "autograder/source/run_autograder", root / "autograder")
    size, start = debian.megabytes(root), time.monotonic()
    setup = debian.run(root, "bash /autograder/source/setup.sh", debian.network_settings(), launcher, True)
    seconds = time.monotonic() - start
    expect(setup.returncode == 0, f"setup.sh\n{setup.stdout}")
    added, own = debian.megabytes(root) - size, debian.megabytes(root / "autograder")
    print(f"{key.name}: setup.sh took {seconds:.1f} s and added {added} MB; /autograder has {own} MB")


def submit(root, label, files, launcher):
    """Starts from what a fresh container has: new folders, and everything readable by all."""
    home = root / "autograder"
    for name in ("results", "submission"):
        debian.remove(home / name)
        (home / name).mkdir()
    for name, text in files.items():
        (home / "submission" / name).write_text(text, encoding="utf-8")
    (home / "submission_metadata.json").write_text(json.dumps(FIRST_AND_ON_TIME))
    for path in (*home.iterdir(), home / "source/answers.key"):
        path.chmod(0o755)
    start = time.monotonic()
    run = debian.run(root, _HARNESS, {"TIMEOUT_SECONDS": "600", "HARNESS_ADDRESS": "secret"}, launcher)
    seconds = time.monotonic() - start
    expect(run.returncode == 0, f"{label}: run_autograder failed, or left a process behind\n{run.stdout}")
    results = json.loads((home / "results/results.json").read_bytes())
    print(f"  {label}: {status_of(results)}, score {results['score']:g}, {seconds:.2f} s")
    return results


def notebook_of(source):
    lines = source.splitlines()
    ends = [statement.end_lineno for statement in ast.parse(source).body]
    texts = ["\n".join(lines[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    cells = [nbformat.v4.new_code_cell(text) for text in ["%matplotlib inline", *texts]]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells))


def rehearse_grading(base, root, folder):
    key = cached_key(folder)
    solution = (folder / f"{key.module}.py").read_text(encoding="utf-8")
    build_image(base, root, key, ())
    uploads = {f"{key.module}.py": solution, f"{key.module}.ipynb": notebook_of(solution)}
    for kernel, launcher in _KERNELS.items():
        for name, text in uploads.items():
            results = submit(root, f"{name}, {kernel}", {name: text}, launcher)
            failed = [test for test in results["tests"] if test["status"] != "passed"]
            expect(results["score"] >= key.points and not failed, f"the solution lost points: {failed}")
        results = submit(root, f"empty upload, {kernel}", {}, launcher)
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
        rehearse_grading(base.resolve(), work / "grading", folder)
        rehearse_tampering(base.resolve(), work / "tampering")
    finally:
        debian.remove(work)
    print("The rehearsal passed.")


if __name__ == "__main__":
    main()
