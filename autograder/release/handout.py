"""A handout in memory: every file that students get, already searched for secrets."""

import tokenize
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from autograder.authoring.cache import cached_key
from autograder.authoring.lesson import LESSON, parts_of, read_lesson
from autograder.authoring.rubric import open_rubric
from autograder.errors import RubricError
from autograder.key.store import dump_key
from autograder.packing import engine_files, zipped
from autograder.release.leaks import refuse_leaks
from autograder.release.lesson import cells_of, notebook_of
from autograder.release.secrets import secrets_of
from autograder.release.skeleton import checked_skeleton
from autograder.release.texts import render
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
    # For staff alone: the module and the notebook, filled in. They are never among `files`.
    solutions: Mapping[str, bytes]

    @property
    def files(self) -> dict[str, bytes]:
        return dict(sorted({**self.text, **self.copies}.items()))

    def solved(self) -> "Handout":
        return self._replace(text={**self.text, **self.solutions})


def handout_of(folder: Path) -> Handout:
    key = cached_key(folder)
    public = key.for_students()
    module, notebook = f"{key.module}.py", f"{key.module}.ipynb"
    with open_rubric(folder) as assignment, tokenize.open(assignment.solution.__file__ or module) as file:
        source = file.read()
    try:
        skeleton, lesson = checked_skeleton(source, folder, key), read_lesson(folder)
        text = {
            module: skeleton,
            notebook: notebook_of(cells_of(lesson, skeleton, key)),
            f"test_{module}": render("test.py", key),
            **{name: render(name, key) for name in ("README.md", "check.py", "conftest.py", "pytest.ini")},
        }
        taken = {name.lower() for name in (*text, CHECKER)}
        if module.lower() in ("check.py", "conftest.py"):
            raise RubricError(f"{module} needs another name: the self-check has a file of that name.")
        encoded = {name: content.encode() for name, content in text.items()}
        released_lesson = "\n".join(part.text for part in parts_of(lesson))
        # Sources come first, so that the message names the file to edit.
        refuse_leaks(
            {LESSON: released_lesson.encode(), **key.data, **encoded},
            public,
            secrets_of(assignment, folder, key, source, skeleton),
        )
        for name in key.data:
            if name.partition("/")[0].lower() in taken:
                raise RubricError(f"the data file {name} needs another name: the handout uses that one.")
        solved_notebook = notebook_of(cells_of(lesson, source, key, solved=True))
    except RubricError as error:
        raise RubricError(f"Cannot release {folder.name}: {error}") from None
    checker = {
        f"{CHECKER}/{name}": content for name, content in engine_files(_ENTRIES, _NEVER_CALLED).items()
    }
    solved = {module: source.encode(), notebook: solved_notebook.encode()}
    return Handout(key.name, encoded, {**key.data, **checker, KEY_FILE: dump_key(public)}, solved)


def zip_of(handout: Handout) -> bytes:
    files = {f"{handout.name}/{name}": content for name, content in handout.files.items()}
    return zipped(files, comment=ZIP_COMMENT)
