"""Stands in for Gradescope's harness: lays out a root folder and calls the real run_autograder."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from autograder.errors import AutograderError
from autograder.gradescope.container import Container

FIRST_AND_ON_TIME = {
    "created_at": "2030-01-01T12:00:00.000000-08:00",
    "assignment": {"due_date": "2030-01-02T12:00:00.000000-08:00"},
    "users": [],
    "previous_submissions": [],
}


class Run(NamedTuple):
    results: dict[str, Any]
    # What staff see as the autograder's output.
    log: str


def try_bundle(bundle: Path, submission: Path, metadata: Path | None = None, trust: bool = False) -> Run:
    with temporary_container() as container, zipfile.ZipFile(bundle) as archive:
        container.source.mkdir(0o700)
        archive.extractall(container.source)
        _upload(submission, container)
        if metadata:
            shutil.copyfile(metadata, container.metadata)
        return run_in(container, os.environ.get("AUTOGRADER_PYTHON") or sys.executable, trust)


@contextlib.contextmanager
def temporary_container() -> Iterator[Container]:
    """Yield a container that has an empty upload, and no source yet."""
    with tempfile.TemporaryDirectory(prefix="gradescope-") as folder:
        container = Container.at(folder)
        container.submission.mkdir(0o700)
        container.metadata.touch(0o600)
        container.metadata.write_text(json.dumps(FIRST_AND_ON_TIME))
        container.root.chmod(0o711)
        yield container


def run_in(container: Container, python: str, trust: bool = False) -> Run:
    script = shutil.copy(container.source / "run_autograder", container.root)
    settings = {"AUTOGRADER_ROOT": str(container.root), "AUTOGRADER_PYTHON": _absolute_path(python)}
    options = ["--trust"] if trust else []
    process = subprocess.run(
        ["bash", script, *options],  # Through bash, since /tmp may be mounted noexec.
        cwd=container.root,
        env={**os.environ, **settings},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    return Run(json.loads(container.results.read_bytes()), process.stdout)


def _absolute_path(program: str) -> str:
    return os.path.abspath(shutil.which(program) or program)


def _upload(submission: Path, container: Container) -> None:
    if not submission.is_dir():
        shutil.copyfile(submission, container.submission / submission.name)
        return
    try:
        ours = shutil.ignore_patterns(container.root.name)
        shutil.copytree(submission, container.submission, symlinks=True, ignore=ours, dirs_exist_ok=True)
    except shutil.Error as error:
        raise AutograderError(f"Cannot copy {error.args[0][0][0]}.") from error
