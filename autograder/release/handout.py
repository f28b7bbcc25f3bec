"""A handout in memory: every file that students get, already searched for secrets."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from autograder.authoring.cache import cached_key
from autograder.authoring.handed_out import StudentFile, model_answers, student_files
from autograder.authoring.lesson import LESSON, parts_of, read_lesson
from autograder.authoring.locate import has_rubric
from autograder.authoring.rubric import open_rubric
from autograder.authoring.suite.solutions import solution_of
from autograder.authoring.vocabulary import Assignment
from autograder.errors import RubricError
from autograder.key.model import Key
from autograder.key.store import dump_key
from autograder.key.suite import Suite
from autograder.packing import engine_files, zipped
from autograder.release.leaks import refuse_leaks
from autograder.release.lesson import cells_of, notebook_of
from autograder.release.questions import answers_file
from autograder.release.secrets import Secrets, secrets_of, solution_passages
from autograder.release.skeleton import check_skeleton
from autograder.release.suite import instructions, skeleton_files, visible_tests
from autograder.release.templating import render
from autograder.selfcheck import CHECKER, KEY_FILE

ZIP_COMMENT = b"ml-autograder handout"
_ENTRIES = ("selfcheck.plugin", "selfcheck.kernel", "sandbox.spawned")
# Functions import these to confine code or to run an instructor's suite, and the self-check does neither.
_NEVER_CALLED = (
    "autograder.sandbox.confine",
    "autograder.sandbox.seccomp",
    "autograder.suites",
    "autograder.grading.suite",
)


class Handout(NamedTuple):
    name: str
    # What a course commits, and what it can always copy again. Both are by relative path.
    text: Mapping[str, bytes]
    copies: Mapping[str, bytes]
    # For staff alone: the student's files and the notebook, filled in. They are never among `files`.
    solutions: Mapping[str, bytes]

    @property
    def files(self) -> dict[str, bytes]:
        return dict(sorted({**self.text, **self.copies}.items()))

    def solved(self) -> "Handout":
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
            return _handout(assignment, folder, key, key.suite if with_suite else None)
        assert key.suite
        return _handout_of_suite(folder, key, key.suite)
    except RubricError as error:
        raise RubricError(f"Cannot release {folder.name}: {error}") from None


def zip_of(handout: Handout) -> bytes:
    files = {f"{handout.name}/{name}": content for name, content in handout.files.items()}
    return zipped(files, comment=ZIP_COMMENT)


def _handout_of_suite(folder: Path, key: Key, suite: Suite) -> Handout:
    files = skeleton_files(folder, suite)
    solutions = {file.path: file.solution.encode() for file in files}
    tests = visible_tests(folder, key, suite, solution_of(folder, suite) | solutions)
    text = {file.path: file.skeleton.encode() for file in files} | instructions(key, suite, tests)
    refuse_leaks(tests | text, key.for_students(), Secrets(0, solution_passages(files), key, {}))
    return Handout(key.name, tests | text, {}, solutions)


def _handout(assignment: Assignment, folder: Path, key: Key, suite: Suite | None) -> Handout:
    files = student_files(assignment)
    for file in files:
        check_skeleton(file, folder, key)
    lesson = read_lesson(folder)
    notebook = f"{key.module}.ipynb"
    code = {**{file.path: file.skeleton.encode() for file in files}, **key.given}
    generated = {
        notebook: notebook_of(cells_of(lesson, {file.path: file.skeleton for file in files}, key)).encode(),
        f"test_{key.module}.py": render("test.py", key).encode(),
        **{
            name: render(name, key).encode()
            for name in ("README.md", "check.py", "conftest.py", "pytest.ini")
        },
        **answers_file(key),
    }
    _refuse_clashing_code(code, generated)
    if suite:
        work = {**key.given, **{file.path: file.solution.encode() for file in files}}
        tests = visible_tests(folder, key, suite, work)
        if clashes := sorted(tests.keys() & generated):
            raise RubricError(f"{clashes[0]} needs another name or place: the self-check has such a file.")
        generated |= {name: content for name, content in tests.items() if name not in {*code, *key.data}}

    public = key.for_students()
    released_lesson = "\n".join(part.text for part in parts_of(lesson))
    # Sources come first, so that the message names the file to edit.
    searched = {LESSON: released_lesson.encode(), **key.data, **code, **generated}
    refuse_leaks(searched, public, secrets_of(assignment, folder, key, files))
    _refuse_clashing_data(key, {**code, **generated})

    engine = engine_files(_ENTRIES, _NEVER_CALLED)
    checker = {f"{CHECKER}/{name}": content for name, content in engine.items()}
    copies = {**key.data, **checker, KEY_FILE: dump_key(public)}
    return Handout(key.name, {**code, **generated}, copies, _solutions(files, lesson, folder, key))


def _solutions(files: list[StudentFile], lesson: str, folder: Path, key: Key) -> dict[str, bytes]:
    texts = {file.path: file.solution for file in files}
    texts[f"{key.module}.ipynb"] = notebook_of(cells_of(lesson, texts, key, solved=True))
    return {**{path: text.encode() for path, text in texts.items()}, **model_answers(folder, key)}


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
