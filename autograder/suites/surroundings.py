"""What the grader's end of a suite's calls needs to know of that suite."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from autograder.suites.imports import lies_in
from autograder.suites.proxies import is_proxy

TEST_FRAMEWORKS = ("unittest", "pytest", "_pytest")
# Nothing of these is imported in a host, and none of their objects is copied to one.
GRADER_PACKAGES = (*TEST_FRAMEWORKS, "gradescope_utils", "autograder", "__main__")


class Place(NamedTuple):
    """Where a host finds an object by itself."""

    module: str
    # Dotted, and empty for the module itself.
    path: str


@dataclass(frozen=True)
class Surroundings:
    folder: Path
    # The assignment's packages, and the modules that the suite provides to student code.
    packages: Collection[str]
    provided: Collection[str]
    # NumPy's assertions skip masked entries, so a mask would pass any test that does not expect one.
    keeps_masks: bool

    def place_of(self, value: Any) -> Place | None:
        """Return where a host can import this very object, if it can."""
        if is_proxy(value):
            return None
        if issubclass(type(value), ModuleType):
            return Place(value.__name__, "") if self._is_importable(value) else None
        home = getattr(value, "__module__", None) or ("numpy" if isinstance(value, np.ufunc) else "")
        module = sys.modules.get(home) if type(home) is str else None
        if module is None or not self._is_importable(module):
            return None
        if not isinstance(value, type):
            names = (name for name, item in list(vars(module).items()) if item is value)
            return next((Place(home, name) for name in names), None)
        found: Any = module
        for name in value.__qualname__.split("."):
            found = getattr(found, name, None)
        return Place(home, value.__qualname__) if found is value else None

    def _is_importable(self, module: ModuleType) -> bool:
        name, file = module.__name__, vars(module).get("__file__")
        is_in_suites_folder = is_student_module(module) or (file and lies_in(file, self.folder))
        if is_in_suites_folder:
            return name in self.provided
        return name.partition(".")[0] not in GRADER_PACKAGES


def is_student_module(value: Any) -> bool:
    """Return whether this is what a suite gets by importing one of the student's modules."""
    return issubclass(type(value), ModuleType) and "_get_" in vars(value)
