"""Grades the tasks whose answer is a file, such as one of predictions. No student code runs."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from autograder.intake.predictions import Missing, Unclear, Unreadable, read_predictions
from autograder.judge.scoring import Scorer
from autograder.key.model import Case, Key, Task
from autograder.report.model import Report
from autograder.sandbox.answers import Answer, Failure, Job
from autograder.submission import Submission
from autograder.values import wire
from autograder.values.answers import encode_answer


def grade_answer_files(key: Key, submission: Submission, tasks: Sequence[Task]) -> Report:
    reader = _FileReader(submission)
    scorer = Scorer(key, reader)
    results = tuple(
        result for task in tasks for hidden in (False, True) for result in scorer.results(task, hidden)
    )
    leaderboard = tuple(entry for task in tasks for entry in scorer.leaderboard(task))
    found = {result.task for result in results if result.outcome != "unattempted"}
    files = tuple(task.target.name for task in tasks if task.name in found)
    return Report(key.title, results, files, leaderboard=leaderboard, undecided=reader.undecided)


class _FileReader:
    """A `Runner` whose answers are read."""

    def __init__(self, submission: Submission) -> None:
        self._submission = submission
        # By task. Its checks differ only in the rows that they take.
        self._predictions: dict[str, NDArray[Any] | Failure] = {}
        self.undecided: dict[str, str] = {}

    def run(self, jobs: Sequence[Job]) -> list[list[Answer]]:
        return [[self._answer(job.task, case) for case in job.cases] for job in jobs]

    def is_stub(self, task: Task) -> bool:
        return False

    def _answer(self, task: Task, case: Case) -> Answer:
        *form, rows = case.args
        if task.name not in self._predictions:
            self._predictions[task.name] = self._read(task, form)
        predictions = self._predictions[task.name]
        if isinstance(predictions, Failure):
            return Answer(failure=predictions)
        return Answer(wire.decode(encode_answer(predictions if rows is None else predictions[rows])))

    def _read(self, task: Task, form: list[Any]) -> NDArray[Any] | Failure:
        file_name = task.target.name
        try:
            return read_predictions(self._submission, file_name, *form)
        except Missing:
            return Failure("unattempted", None, f"{file_name} is not among your files.")
        except Unreadable as problem:
            if isinstance(problem, Unclear):
                self.undecided[task.name] = str(problem)
            return Failure("wrong", "unreadable-file", str(problem))
