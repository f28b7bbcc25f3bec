"""One run in Gradescope's container, from the upload to results.json."""

import mmap
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from autograder.errors import ConfinementError
from autograder.gradescope.container import Container, closed
from autograder.gradescope.history import history_of
from autograder.gradescope.metadata import Metadata, MetadataError
from autograder.grading import grade_upload, ungradable
from autograder.intake.gather import gather
from autograder.key.model import Key
from autograder.key.policies import LatePenalty, policies_of
from autograder.key.store import load_key
from autograder.report.results import fault_results, status_of, to_results, with_notice, write_results
from autograder.sandbox.sandboxes import open_sandbox
from autograder.submission import Ungradable

Results = dict[str, Any]


def run(container: Container, deadline: float, trust: bool) -> bool:
    """Write results.json, and return whether the grader worked. `deadline` is by `time.monotonic`."""
    checkpoint = fault_results()

    def save(results: Results) -> None:
        nonlocal checkpoint
        write_results(results, container.results)
        checkpoint = results

    try:
        with closed(container):
            key = _mapped_key(container.key)
            grade = partial(_grade, key, container, deadline, trust)
            save(under_policies(key, container.metadata, grade, save))
    except Exception as error:
        traceback.print_exc()  # To the log, which only staff see: it may quote a hidden case.
        save({**checkpoint, "output": fault_results(_cause(error))["output"]})
    return status_of(checkpoint) != "fault"


def _mapped_key(path: Path) -> Key:
    """Return the key without reading its recorded calls, which right submissions never need."""
    with path.open("rb") as file:
        return load_key(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))


def _grade(key: Key, container: Container, deadline: float, trust: bool) -> Results:
    with open_sandbox(container.secrets, trust) as sandbox:
        sandbox.preload(key.host_modules)
        try:
            upload = gather(container.submission, key.module, key.expected)
        except Ungradable as problem:
            return to_results(ungradable(key, problem))
        return to_results(grade_upload(key, upload, sandbox, seconds=deadline - time.monotonic()))


def under_policies(
    key: Key, metadata_file: Path, grade: Callable[[], Results], save: Callable[[Results], None]
) -> Results:
    """Return the results after any late penalty and limit. `save` gets what stands if grading never ends."""
    late, limit = policies_of(key.policies)
    if not late and not limit:
        return grade()
    metadata = Metadata.read(metadata_file)
    if not limit:
        return _penalised(grade(), late, metadata)
    history = history_of(metadata.previous, limit)
    now = metadata.submitted
    save(history.passed_on(fault_results()))
    used = limit.used(history.graded, now)
    if len(used) >= limit.count:
        results = history.carried_forward(to_results(ungradable(key, Ungradable())), now)
    else:
        results = _penalised(grade(), late, metadata)
    is_empty = status_of(results) == "empty"
    notice = "This upload did not use up a submission." if is_empty else limit.notice(used, now)
    return history.passed_on(with_notice(results, notice))


def _penalised(results: Results, late: LatePenalty | None, metadata: Metadata) -> Results:
    if not late:
        return results
    times = metadata.submitted, metadata.due
    score = late.applied(results["score"], *times)
    return with_notice({**results, "score": score}, late.notice(*times))


def _cause(error: Exception) -> str:
    """Return what a student may be told of the error, which is nothing if it could reveal a hidden case."""
    if isinstance(error, ConfinementError):
        return "It could not confine student code on this machine."
    return str(error) if isinstance(error, MetadataError) else ""
