"""Turns an instructor's files into what a student would hand in, and varies the key that grades them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from autograder.authoring.alternatives import alternative_files
from autograder.authoring.handed_out import StudentFile, own_answer_files, path_of
from autograder.authoring.source import read_source, statements_in
from autograder.errors import RubricError
from autograder.key.model import Check, Key, Task, TaskKind
from autograder.loading.graph import NameGraph
from autograder.loading.reach import definition_of
from autograder.submission import Submission


class AlternativeWork(NamedTuple):
    """Another right solution of some tasks."""

    name: str
    submission: Submission
    tasks: list[str]


def submission_of(
    key: Key, texts: Mapping[str, str], answers: Mapping[str, bytes] | None = None
) -> Submission:
    """Return a submission of code and of answer files, such as predictions, by their paths in a handout."""
    submission = Submission.of_files(texts, answers)
    path = f"{key.module}.py"
    if key.student_files or path not in texts:
        return submission
    others = dict(submission.modules)
    return replace(submission, main=others.pop(path), path=path, modules=others)


def with_checks(key: Key, change: Callable[[Check], Check]) -> Key:
    """Return the key with `change` applied to every check."""
    tasks = (replace(task, checks=tuple(map(change, task.checks))) for task in key.tasks)
    return replace(key, tasks=tuple(tasks))


def solution_texts(files: list[StudentFile]) -> dict[str, str]:
    return {file.path: file.solution for file in files}


def alternatives_in(folder: Path, key: Key, files: list[StudentFile]) -> Iterator[AlternativeWork]:
    """Yield one for each module and each folder in alternatives/."""
    for entry in alternative_files(folder):
        name = f"alternatives/{entry.name}"
        if entry.is_dir():
            yield _laid_over_solution(name, _texts_in(entry), key, files, own_answer_files(entry, key))
        elif key.student_files:
            yield _laid_over_solution(name, _copies_by_path(entry, key), key, files, {})
        else:
            text = read_source(entry)
            tasks = _tasks_defined({f"{key.module}.py": text}, key)
            yield AlternativeWork(name, Submission.of_text(name, text), [task.name for task in tasks])


def _laid_over_solution(
    name: str, texts: dict[str, str], key: Key, files: list[StudentFile], answers: dict[str, bytes]
) -> AlternativeWork:
    """Return the solution with each text added to its file of that path, to replace the definitions there."""
    solution = solution_texts(files)
    joined = {path: f"{solution[path]}\n{text}" if path in solution else text for path, text in texts.items()}
    tasks = [*_tasks_defined(texts, key), *(task for task in key.tasks if task.target.name in answers)]
    return AlternativeWork(
        name, submission_of(key, solution | joined, answers), [task.name for task in tasks]
    )


def _copies_by_path(file: Path, key: Key) -> dict[str, str]:
    """Return one file's text for each of the student's files whose tasks it defines."""
    text = read_source(file)
    namesakes = [path for path in key.student_files if Path(path).name == file.name]
    tasks = _tasks_defined(dict.fromkeys(namesakes or key.student_files, text), key)
    targets = {task.target for task in tasks}
    if len({target.name for target in targets}) < len(targets):
        raise RubricError(
            f"alternatives/{file.name} defines a name that is graded in two files. "
            "Make it a folder, laid out like the solution."
        )
    return {path_of(task.target, key): text for task in tasks}


def _tasks_defined(texts: Mapping[str, str], key: Key) -> list[Task]:
    graphs = {path: NameGraph(statements_in(text)) for path, text in texts.items()}

    def is_defined(task: Task) -> bool:
        graph = graphs.get(path_of(task.target, key))
        name = task.target.name
        return graph is not None and (name in graph.binders or definition_of(graph, name) is not None)

    return [task for task in key.tasks if task.kind is not TaskKind.FILE and is_defined(task)]


def _texts_in(folder: Path) -> dict[str, str]:
    return {
        path.relative_to(folder).as_posix(): read_source(path) for path in sorted(folder.rglob("[!.]*.py"))
    }
