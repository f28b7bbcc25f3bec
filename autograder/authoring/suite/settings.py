"""suite.yaml, where an instructor says what a suite's own files do not."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, get_args

import yaml

from autograder.authoring.locate import SUITE_SETTINGS
from autograder.errors import RubricError
from autograder.key.suite import Framework

VISIBILITIES = ("visible", "hidden", "after_due_date", "after_published")
_CHOICES = {"visibility": VISIBILITIES, "framework": get_args(Framework)}
_LISTS = ("student_files", "given_files", "tests", "handout_files")


class Settings(NamedTuple):
    student_files: tuple[str, ...] | None = None
    # Paths or patterns of what student code may import and open.
    given_files: tuple[str, ...] | None = None
    # Paths or patterns of the test files.
    tests: tuple[str, ...] | None = None
    # For tests that have none of their own.
    visibility: str | None = None
    framework: Framework | None = None
    # The folder that holds the solution.
    solution: str | None = None
    # The folder that holds what students start from, if the solution has no markers.
    starter: str | None = None
    # What else `release` may hand out: paths, patterns, and definitions such as tests/cases.py::TABLE.
    handout_files: tuple[str, ...] = ()


class OpenQuestion(RubricError):
    """The suite needs a line in suite.yaml."""

    def __init__(self, doubt: str, setting: str, value: str | Iterable[str], only_if: str = "") -> None:
        """`only_if` is for a line that is the second choice, after a remedy that `doubt` gives."""
        if not isinstance(value, str):
            value = yaml.safe_dump(list(value), default_flow_style=True, width=math.inf).strip()
        add = f"Or, if {only_if}, add" if only_if else "Add"
        super().__init__(f"{doubt} {add} this line to {SUITE_SETTINGS} in its folder:\n{setting}: {value}")


def read_settings(folder: Path) -> Settings:
    path = folder / SUITE_SETTINGS
    try:
        given = yaml.safe_load(path.read_bytes()) if path.is_file() else None
    except yaml.YAMLError as error:
        raise RubricError(f"{SUITE_SETTINGS} is not YAML: {error}") from None
    if not isinstance(given, dict | None):
        raise RubricError(f"{SUITE_SETTINGS} needs lines such as `student_files: [knn.py]`")
    return Settings(**{name: _checked(name, value) for name, value in (given or {}).items()})


def _checked(name: Any, value: Any) -> Any:
    if name not in Settings._fields:
        raise RubricError(f"{SUITE_SETTINGS} has no setting {name}. There are: {', '.join(Settings._fields)}")
    if name in _CHOICES:
        if value not in _CHOICES[name]:
            raise RubricError(f"{name} in {SUITE_SETTINGS} must be one of {', '.join(_CHOICES[name])}")
        return value
    paths = value if name in _LISTS and isinstance(value, list) else [value]
    for path in paths:
        if not (isinstance(path, str) and path) or Path(path).anchor or ".." in Path(path).parts:
            raise RubricError(f"{name} in {SUITE_SETTINGS} must name paths inside the folder, not {path!r}")
    normalized = tuple(Path(path).as_posix() for path in paths)
    return normalized if name in _LISTS else normalized[0]
