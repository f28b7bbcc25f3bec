"""Finds assignments by path or by name."""

import re
from collections.abc import Iterable
from pathlib import Path

from autograder.errors import AutograderError

RUBRIC = "rubric.py"
SUITE_SETTINGS = "suite.yaml"
_TESTS = ("test*.py", "*_test.py", "*/test*.py", "test*/**/test*.py", "test*/**/*_test.py")
_USES_UTILS = re.compile(rb"^\s*(?:from|import) gradescope_utils", re.MULTILINE)


def is_assignment(folder: Path) -> bool:
    return has_rubric(folder) or bool(suite_files(folder))


def has_rubric(folder: Path) -> bool:
    return (folder / RUBRIC).is_file()


def suite_files(folder: Path) -> list[Path]:
    """Return the files that show that the folder holds a suite.

    Beside a rubric, plain tests may be the instructor's checks of their own work, so they do not show it.
    """
    if (declared := _declared_suite_files(folder)) or has_rubric(folder):
        return declared
    conftest = folder / "conftest.py"
    is_handout = conftest.is_file() and b"autograder.selfcheck" in conftest.read_bytes()
    if is_handout or folder.name == "tests":
        return []
    return [*folder.glob("run_autograder"), *folder.glob("run_tests.py"), *_test_files(folder)]


def _declared_suite_files(folder: Path) -> list[Path]:
    """Return suite.yaml, and any test modules that are written for gradescope-utils."""
    tests = _test_files(folder)
    beside = [*tests, *folder.glob("tests/*.py")] if tests else []
    return [*folder.glob(SUITE_SETTINGS), *(file for file in beside if _USES_UTILS.search(file.read_bytes()))]


def _test_files(folder: Path) -> list[Path]:
    return sorted({file for pattern in _TESTS for file in folder.glob(pattern) if file.is_file()})


def shipped_course() -> Path:
    """Inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "course" if (package / "course").is_dir() else package.parent / "reference"


def shipped_examples() -> Path:
    """In a wheel they lie inside the course, which student code cannot read."""
    course = shipped_course()
    return course / "examples" if course.name == "course" else course.parent / "examples"


def assignments_in(course: Path) -> list[Path]:
    return sorted(folder.resolve() for folder in course.glob("*") if is_assignment(folder))


def all_assignments() -> list[Path]:
    """Those under ./reference, or else the course that ships with the package."""
    return assignments_in(Path("reference")) or assignments_in(shipped_course())


def named_or_all(names: Iterable[str]) -> list[Path]:
    if folders := list(dict.fromkeys(map(find_assignment, names))) or all_assignments():
        return folders
    raise AutograderError("There is no assignment under ./reference. Start one with `autograder new NAME`.")


def find_assignment(name: str) -> Path:
    own = Path("reference", name)
    # An instructor's own folder must never give way, in silence, to ours of the same name.
    others = [own] if own.is_dir() else [shipped_course() / name, shipped_examples() / name]
    # A folder of that name with plain tests in it may well be a student's, so it comes last.
    is_declared = has_rubric(Path(name)) or _declared_suite_files(Path(name))
    for folder in [Path(name), *others] if is_declared else [*others, Path(name)]:
        if is_assignment(folder):
            return folder.resolve()
    for folder in (Path("reference", name), Path(name)):
        if folder.is_dir():
            raise AutograderError(f"{folder} is not an assignment: it has no {RUBRIC} and no tests.")
    shipped = *assignments_in(shipped_course()), *assignments_in(shipped_examples())
    known = sorted({folder.name for folder in (*all_assignments(), *shipped)})
    raise AutograderError(f"No assignment is called {name}. There are: {', '.join(known) or 'none'}.")
