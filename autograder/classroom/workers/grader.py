"""What every worker does, on this machine or another: an upload in, a Report and a page out."""

import hashlib
import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import autograder
from autograder.classroom.pages.submission import submission_page
from autograder.classroom.similarity.profile import profile_of
from autograder.errors import AutograderError, ConfinementError
from autograder.grading import grade, report_of_answers, ungradable, with_answers
from autograder.intake.find import submission_in
from autograder.intake.gather import Upload
from autograder.judge.check_run import CheckRun
from autograder.key.store import load_key
from autograder.report.model import NO_ANSWER, Report
from autograder.sandbox.sandboxes import Sandbox, open_sandbox
from autograder.submission import Ungradable


class Setup(NamedTuple):
    key: bytes
    secrets: tuple[str, ...]
    trust: bool
    engine: str
    packages: tuple[str, ...]


class Job(NamedTuple):
    number: int
    # Or why it was refused.
    upload: Upload | Ungradable


class Done(NamedTuple):
    """A finished job. If it has no report, `fault` says what went wrong on our side."""

    number: int
    report: Report | None = None
    page: bytes = b""
    profile: str = ""
    fault: str = ""


@cache
def engine() -> str:
    """Return a name for the code that grades. It goes by content, so copies on other machines agree."""
    digest = hashlib.sha256()
    package = Path(autograder.__file__).parent
    for folder, inner, files in os.walk(package):
        inner[:] = sorted(name for name in inner if name not in ("course", "__pycache__"))
        for name in sorted(name for name in files if name.endswith((".py", ".html", ".css"))):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                digest.update(file.readall().replace(b"\r\n", b"\n"))
    return f"ml-autograder {autograder.__version__} ({digest.hexdigest()[:12]}) with NumPy {np.__version__}"


class Grader:
    """Holds one sandbox, whose confinement is proved before it is given any work."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._key = load_key(setup.key)
        self._sandbox: Sandbox | None = None
        self._open()

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()
            self._sandbox = None

    def reveals_file_sizes(self) -> bool:
        return self._open().reveals_file_sizes()

    def run(self, job: Job) -> Done:
        key = self._key
        if isinstance(job.upload, Ungradable):
            page = submission_page(Upload({}, {}, {}), ())
            return Done(job.number, self._refused(job.upload), page)
        try:
            report, profile = self._grade(job.upload)
        except ConfinementError:
            raise
        except Exception as error:
            self.close()  # It may be what broke.
            kind = "" if isinstance(error, AutograderError) else f"{type(error).__name__}: "
            return Done(job.number, fault=f"{kind}{error}")
        # What is never sent on can never be shown.
        results = tuple(result._replace(example="") if result.hidden else result for result in report.results)
        page = submission_page(job.upload, report.files, key.expected.answer_files)
        return Done(job.number, replace(report, results=results), page, profile)

    def _refused(self, problem: Ungradable) -> Report:
        """Return the Report of an upload that was not read at all, and so not searched for answers."""
        report = ungradable(self._key, problem)
        answers = {result.task: NO_ANSWER._replace(note=str(problem)) for result in report.pending}
        undecided = {result.task: str(problem) for result in report.results}
        return replace(report, answers=answers, undecided=undecided)

    def _grade(self, upload: Upload) -> tuple[Report, str]:
        """Return the Report, and the profile by which similar code is found."""
        key, profile = self._key, ""
        if key.has_only_questions:
            return report_of_answers(key, upload), profile
        try:
            submission = submission_in(
                upload, key.module, key.target_names, key.other_modules, expected=key.expected
            )
            runs: list[CheckRun] = []
            report = grade(key, submission, self._open(), runs=runs)
            profile = profile_of(key, submission, runs)
        except Ungradable as problem:
            report = ungradable(key, problem)
        return with_answers(key, report, upload), profile

    def _open(self) -> Sandbox:
        if not self._sandbox:
            self._sandbox = open_sandbox(map(Path, self.setup.secrets), self.setup.trust, many=True)
            try:
                self._sandbox.preload(self._key.host_modules)
                self._sandbox.prove()
            except BaseException:
                self.close()
                raise
        return self._sandbox
