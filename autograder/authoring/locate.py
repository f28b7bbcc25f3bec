"""Finds assignments by path or by name."""

import re
from collections.abc import Iterable
from pathlib import Path

from autograder.errors import AutograderError

RUBRIC = "rubric.py"
_USES_UTILS = re.compile(rb"^\s*(?:from|import) gradescope_utils", re.MULTILINE)


def is_assignment(folder: Path) -> bool:
    return has_rubric(folder) or bool(suite_files(folder))


def has_rubric(folder: Path) -> bool:
    return (folder / RUBRIC).is_file()


def suite_files(folder: Path) -> list[Path]:
    """The test modules of a gradescope-utils suite. Tests that never mention that library are not one."""
    files = sorted([*folder.glob("test*.py"), *folder.glob("tests/**/test*.py")])
    beside = [*files, *folder.glob("tests/*.py")] if files else []
    return files if any(_USES_UTILS.search(file.read_bytes()) for file in beside) else []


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
    for folder in (Path(name), Path("reference", name), shipped_course() / name, shipped_examples() / name):
        if is_assignment(folder):
            return folder.resolve()
        # An instructor's own folder must never give way, in silence, to ours of the same name.
        if folder.parent == Path("reference") and folder.is_dir():
            break
    for folder in (Path("reference", name), Path(name)):
        if folder.is_dir():
            raise AutograderError(
                f"{folder} is not an assignment: it has no {RUBRIC} and no gradescope-utils suite."
            )
    shipped = *assignments_in(shipped_course()), *assignments_in(shipped_examples())
    known = sorted({folder.name for folder in (*all_assignments(), *shipped)})
    raise AutograderError(f"No assignment is called {name}. There are: {', '.join(known) or 'none'}.")
