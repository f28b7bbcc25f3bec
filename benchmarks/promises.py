"""One core's share of a class, with only the first few of the steps that our promises require.

Nothing here explains a wrong answer, renders a page or keeps a record. `floors` runs it as a program.
"""

import gc
import os
import sys
from pathlib import Path

from autograder.authoring.cache import cached_key
from autograder.classroom.similarity.profile import profile_of
from autograder.classroom.workers.local import take_turns_on
from autograder.files import write_atomically
from autograder.grading.code import plain_scorer
from autograder.judge.compare import is_close
from autograder.sandbox.answers import Job
from autograder.sandbox.sandboxes import open_sandbox
from autograder.submission import Submission

STEPS = "confining, and sending the answers", "comparing them", "reading for similarity", "three files each"
_FILE = bytes(5000)


def main(step_count: int, core: int, assignment: Path, out: Path, files: list[str]) -> None:
    take_turns_on(core, 0)
    key = cached_key(assignment)
    jobs = [Job(task, check.cases) for task in key.tasks for check in task.checks]
    gc.freeze()
    with open_sandbox(many=True) as sandbox:
        for number, file in enumerate(files):
            submission = Submission.of_text(os.path.basename(file), Path(file).read_text(encoding="utf-8"))
            with plain_scorer(key, submission, sandbox) as scorer:
                answered = scorer.runner.run(jobs)
            for job, answers in zip(jobs, answered, strict=True):
                for case, answer in zip(job.cases, answers, strict=True):
                    if step_count > 1 and not answer.is_identical:
                        is_close(answer.value, case.expected)
            if step_count > 2:
                profile_of(key, submission)
            if step_count > 3:
                for name in "abc":
                    write_atomically(f"{out}/{core}-{number}/{name}", _FILE)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]), Path(sys.argv[4]), sys.argv[5:])
