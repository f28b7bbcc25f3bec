"""Finds assignments by path or by name."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from autograder.errors import AutograderError

RUBRIC = "rubric.py"
SUITE_SETTINGS = "suite.yaml"
_TESTS = ("test*.py", "*_test.py", "*/test*.py", "test*/**/test*.py", "test*/**/*_test.py")
_DEEPER_TESTS = ("*/*/test*.py", "*/*/*/test*.py")
_USES_UTILS = re.compile(rb"^\s*(?:from|import) gradescope_utils", re.MULTILINE)


def is_assignment(folder: Path) -> bool:
    return has_rubric(folder) or bool(suite_files(folder))


def has_rubric(folder: Path) -> bool:
    return (folder / RUBRIC).is_file()


def suite_files(folder: Path) -> list[Path]:
    """Return the files that show that the folder holds a suite.

    Beside a rubric, plain tests may be the instructor's checks of their own work, so they do not show it.
    """
    declared = _declared_suite_files(folder)
    if declared or has_rubric(folder):
        return declared
    conftest = folder / "conftest.py"
    is_handout = conftest.is_file() and b"autograder.selfcheck" in conftest.read_bytes()
    if is_handout or folder.name == "tests":
        return []
    return [*folder.glob("run_autograder"), *folder.glob("run_tests.py"), *_test_files(folder)]


def _declared_suite_files(folder: Path) -> list[Path]:
    """Return suite.yaml, and any test modules that are written for gradescope-utils."""
    tests = _test_files(folder)
    # The tests may get their decorators through a helper module.
    modules = [*tests, *folder.glob("tests/*.py")] if tests else []
    using_utils = [file for file in modules if _USES_UTILS.search(file.read_bytes())]
    return [*folder.glob(SUITE_SETTINGS), *using_utils]


def _test_files(folder: Path) -> list[Path]:
    return sorted({file for pattern in _TESTS for file in folder.glob(pattern) if file.is_file()})


def shipped_course() -> Path:
    """Return the course's folder: inside the package if that came from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "course" if (package / "course").is_dir() else package.parent / "reference"


def shipped_examples() -> Path:
    """Return the examples' folder. In a wheel it lies inside the course, which student code cannot read."""
    course = shipped_course()
    return course / "examples" if course.name == "course" else course.parent / "examples"


def assignments_in(course: Path) -> list[Path]:
    return sorted(folder.resolve() for folder in course.glob("*") if is_assignment(folder))


def all_assignments() -> list[Path]:
    """Return those under ./reference, or else the course that ships with the package."""
    return assignments_in(Path("reference")) or assignments_in(shipped_course())


def named_or_all(names: Iterable[str]) -> list[Path]:
    """Return the named assignments, each once, or all if none is named."""
    folders = list(dict.fromkeys(map(find_assignment, names))) or all_assignments()
    if not folders:
        raise AutograderError(
            "There is no assignment under ./reference. Start one with `autograder new NAME`."
        )
    return folders


def find_assignment(name: str) -> Path:
    """Return the folder that a path names, or a name under ./reference, or a shipped assignment's name."""
    as_path, in_reference = Path(name), Path("reference", name)
    # An instructor's own folder must never give way, in silence, to ours of the same name.
    by_name = (
        [in_reference] if in_reference.is_dir() else [shipped_course() / name, shipped_examples() / name]
    )
    # A folder with only plain tests in it may well be a student's, so it comes last.
    is_declared = has_rubric(as_path) or _declared_suite_files(as_path)
    for folder in [as_path, *by_name] if is_declared else [*by_name, as_path]:
        if is_assignment(folder):
            return folder.resolve()
    for folder in (in_reference, as_path):
        if folder.is_dir():
            raise _not_an_assignment(folder)
    shipped = *assignments_in(shipped_course()), *assignments_in(shipped_examples())
    known = sorted({folder.name for folder in (*all_assignments(), *shipped)})
    raise AutograderError(f"No assignment is called {name}. There are: {', '.join(known) or 'none'}.")


def _not_an_assignment(folder: Path) -> AutograderError:
    """Return the error, which asks about any tests that lie deeper than is usual."""
    tests = (file.relative_to(folder) for pattern in _DEEPER_TESTS for file in folder.glob(pattern))
    patterns = sorted({test.with_name("test*.py").as_posix() for test in tests})
    if not patterns:
        return AutograderError(f"{folder} is not an assignment: it has no {RUBRIC} and no tests.")
    return AutograderError(
        f"{folder} is not an assignment: it has no {RUBRIC} and no tests at its top. "
        f"If these are its tests, add this line to {SUITE_SETTINGS}:\ntests: {json.dumps(patterns)}"
    )
