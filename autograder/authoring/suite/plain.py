"""Runs a suite as it was written to be run: in one process with the code under test, which is trusted."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from autograder.authoring.suite.listing import ListedTest, Listing
from autograder.errors import RubricError
from autograder.key.suite import Suite

_SECONDS_A_TEST = 60


class PlainResult(NamedTuple):
    passed: bool = False
    # What the test's own framework gives it. Under pytest, only `set_score` gives one.
    score: float | None = 0.0
    message: str = "It did not run."
    was_skipped: bool = False

    def earned(self, points: float) -> float:
        """Return its score, for a test of this weight."""
        return round(points * self.passed if self.score is None else self.score, 6)


def run_plainly(suite: Suite, work: Mapping[str, bytes], seed: int = 0) -> dict[str, PlainResult]:
    """Return the result of each test that is collected, by its id. `work` has the student's files."""
    results = _in_a_process(suite, work, seed=seed, only_lists=False)
    return {title: PlainResult(*result) for title, result in results.items()}


def list_plainly(suite: Suite, work: Mapping[str, bytes]) -> Listing:
    """Return the tests that the suite has when it imports `work`."""
    tests, left_out = _in_a_process(suite, work, seed=0, only_lists=True)
    return Listing([ListedTest(*test) for test in tests], left_out)


def _in_a_process(suite: Suite, work: Mapping[str, bytes], seed: int, only_lists: bool) -> Any:
    with tempfile.TemporaryDirectory(prefix="plain-") as temporary:
        top = Path(temporary).resolve()
        source, submission, results = top / "source", top / "submission", top / "results.json"
        files = {source / name: content for name, content in {**suite.files, **work}.items()}
        files |= {submission / name: content for name, content in work.items()}
        files |= {submission / Path(name).name: content for name, content in work.items()}
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".py":
                content = content.replace(b"/autograder/", f"{top.as_posix()}/".encode())
            path.write_bytes(content)
        job = {
            "suite": suite._replace(files={}, tests=())._asdict(),
            "top": str(top),
            "seed": seed,
            "only_lists": only_lists,
        }
        # Tests start programs with a bare `python3`.
        path_variable = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
        try:
            done = subprocess.run(
                [sys.executable, "-B", "-m", "autograder.authoring.suite.plain_process", json.dumps(job)],
                env={**os.environ, "PATH": path_variable, "MPLBACKEND": "Agg"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS_A_TEST * (len(suite.tests) + 1),
            )
        except subprocess.TimeoutExpired as error:
            raise RubricError(f"Run plainly, the suite does not end within {error.timeout:.0f} s.") from None
        if not results.exists():
            cause = _cause_in(done.stderr.decode(errors="replace"), source)
            raise RubricError(f"Run plainly, the suite ends without results. {cause}".strip())
        return json.loads(results.read_bytes())


def _cause_in(traceback: str, source: Path) -> str:
    """Return the error, after the last of the suite's lines that led to it."""
    error = traceback.strip().rpartition("\n")[2]
    places = re.findall(rf'File "{re.escape(str(source))}.(.+)", (line \d+)', traceback)
    return f"{', '.join(places[-1])}: {error}" if places else error
