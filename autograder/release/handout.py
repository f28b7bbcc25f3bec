"""A handout in memory: every file that students get, already searched for secrets."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from autograder.authoring.cache import cached_key
from autograder.authoring.handed_out import StudentFile, own_answer_files, student_files
from autograder.authoring.lesson import LESSON, parts_of, read_lesson
from autograder.authoring.locate import has_rubric
from autograder.authoring.rubric import open_rubric
from autograder.authoring.vocabulary import Assignment
from autograder.errors import RubricError
from autograder.key.model import Key
from autograder.key.store import dump_key
from autograder.key.suite import Suite
from autograder.packing import engine_files, zipped
from autograder.release.leaks import Secrets, refuse_leaks
from autograder.release.leaks.code import rubric_passages, solution_passages
from autograder.release.lesson import cells_of
from autograder.release.notebook import notebook_of
from autograder.release.questions import answers_file
from autograder.release.skeleton import check_skeleton
from autograder.release.templating import render
from autograder.selfcheck import CHECKER, KEY_FILE

ZIP_COMMENT = b"ml-autograder handout"
# The modules of the engine that a handout's own files import or start.
_ENTRIES = ("selfcheck.plugin", "selfcheck.kernel", "selfcheck.forker", "sandbox.spawned")
# Functions import these to confine code or to run an instructor's suite, and the self-check does neither.
_NEVER_CALLED = (
    "autograder.sandbox.confine",
    "autograder.sandbox.seccomp",
    "autograder.suites",
    "autograder.grading.suite",
)


class Handout(NamedTuple):
    name: str
    # Each of these is by relative path. The text is what a course commits.
    text: Mapping[str, bytes]
    # The data and the checker, which can always be copied again.
    copies: Mapping[str, bytes]
    # For staff alone: the student's files and the notebook, filled in. They are never among `files`.
    solutions: Mapping[str, bytes]

    @property
    def files(self) -> dict[str, bytes]:
        return dict(sorted({**self.text, **self.copies}.items()))

    def solved(self) -> "Handout":
        """Return the handout for staff, with the solutions in place of the skeletons."""
        return self._replace(text={**self.text, **self.solutions})


def handout_of(folder: Path, with_suite: bool = False) -> Handout:
    """Return the folder's handout. Beside a rubric, a suite's visible tests are in it only `with_suite`."""
    key = cached_key(folder)
    assignment = None
    if has_rubric(folder):
        with open_rubric(folder) as assignment:
            pass
    try:
        if assignment:
            return _handout_of_rubric(assignment, folder, key, key.suite if with_suite else None)
        assert key.suite
        return _handout_of_suite(folder, key, key.suite)
    except RubricError as error:
        raise RubricError(f"Cannot release {folder.name}: {error}") from None


def zip_of(handout: Handout) -> bytes:
    files = {f"{handout.name}/{name}": content for name, content in handout.files.items()}
    return zipped(files, comment=ZIP_COMMENT)


def _handout_of_suite(folder: Path, key: Key, suite: Suite) -> Handout:
    from autograder.authoring.suite.solutions import solution_of
    from autograder.release.suite import instructions, skeleton_files, visible_tests

    files = skeleton_files(folder, suite)
    solutions = {file.path: file.solution.encode() for file in files}
    tests = visible_tests(folder, key, suite, solution_of(folder, suite) | solutions)
    text = tests | {file.path: file.skeleton.encode() for file in files} | instructions(key, suite, tests)
    refuse_leaks(text, Secrets(key, solution_passages(files)))
    return Handout(key.name, text, {}, solutions)


def _handout_of_rubric(assignment: Assignment, folder: Path, key: Key, suite: Suite | None) -> Handout:
    files = _files_to_fill_in(assignment, folder, key)
    for file in files:
        check_skeleton(file, folder, key)
    lesson = read_lesson(folder)
    code = {file.path: file.skeleton.encode() for file in files} | dict(key.given)
    generated = _generated_files(files, lesson, key)
    _refuse_clashing_code(code, generated)
    if suite:
        tests = _visible_tests(files, folder, key, suite)
        if clashes := tests.keys() & generated:
            raise RubricError(f"{min(clashes)} needs another name or place: the self-check has such a file.")
        generated |= {name: content for name, content in tests.items() if name not in {*code, *key.data}}
    text = code | generated

    released_lesson = "\n".join(part.text for part in parts_of(lesson))
    # Sources come first, so that the message names the file to edit.
    refuse_leaks(
        {LESSON: released_lesson.encode(), **key.data, **text}, _secrets(assignment, files, folder, key)
    )
    _refuse_clashing_data(key, text)

    checker = {
        f"{CHECKER}/{name}": content for name, content in engine_files(_ENTRIES, _NEVER_CALLED).items()
    }
    copies = {**key.data, **checker, KEY_FILE: dump_key(key.for_students())}
    return Handout(key.name, text, copies, _solutions(files, lesson, folder, key))


def _files_to_fill_in(assignment: Assignment, folder: Path, key: Key) -> list[StudentFile]:
    if key.tasks or not key.suite:
        return student_files(assignment)
    # The rubric has only questions, so it is the suite that knows which code must be withheld.
    from autograder.release.suite import skeleton_files

    return skeleton_files(folder, key.suite)


def _generated_files(files: list[StudentFile], lesson: str, key: Key) -> dict[str, bytes]:
    skeletons = {file.path: file.skeleton for file in files}
    return {
        f"{key.module}.ipynb": notebook_of(cells_of(lesson, skeletons, key)),
        f"test_{key.module}.py": render("test.py", key).encode(),
        **{
            name: render(name, key).encode()
            for name in ("README.md", "check.py", "conftest.py", "pytest.ini")
        },
        **answers_file(key),
    }


def _visible_tests(files: list[StudentFile], folder: Path, key: Key, suite: Suite) -> dict[str, bytes]:
    from autograder.release.suite import visible_tests

    solution = {**key.given, **{file.path: file.solution.encode() for file in files}}
    return visible_tests(folder, key, suite, solution)


def _secrets(assignment: Assignment, files: list[StudentFile], folder: Path, key: Key) -> Secrets:
    passages = [*solution_passages(files), *rubric_passages(assignment, folder, key, files)]
    labels = {task.target.name: task.labels for task in assignment.tasks.values() if task.labels}
    return Secrets(key, passages, assignment.seed, labels)


def _solutions(files: list[StudentFile], lesson: str, folder: Path, key: Key) -> dict[str, bytes]:
    texts = {file.path: file.solution for file in files}
    return {
        **{path: text.encode() for path, text in texts.items()},
        f"{key.module}.ipynb": notebook_of(cells_of(lesson, texts, key, solved=True)),
        **own_answer_files(folder, key),
    }


def _refuse_clashing_code(code: Collection[str], generated: Collection[str]) -> None:
    taken = {name.removesuffix(".py").lower() for name in (*generated, CHECKER)}
    for path in code:
        top = path.partition("/")[0]
        if top.removesuffix(".py").lower() in taken:
            raise RubricError(f"{top} needs another name: the self-check has a file of that name.")


def _refuse_clashing_data(key: Key, text: Collection[str]) -> None:
    taken = {name.lower() for name in (*text, CHECKER, *key.expected.answer_files)}
    for name in key.data:
        if name.lower() in taken or name.partition("/")[0].lower() in taken:
            raise RubricError(f"the data file {name} needs another name: the handout uses that one.")
