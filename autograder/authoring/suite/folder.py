"""A suite's folder: its files, and which of them import or name which."""

import ast
import os
import posixpath
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from autograder.authoring.packages import providers_of
from autograder.authoring.rubric import is_installed
from autograder.submission import module_of
from autograder.suites.sources import Script, module_files

ALWAYS_INSTALLED = {"numpy", "gradescope_utils", *sys.stdlib_module_names}
# The installed gradescope-utils stands in for a copy of it.
_SKIPPED_FOLDERS = ("alternatives", "gradescope_utils")
# A folder with one of these is a virtual environment, or holds what `release` wrote.
_SIGNS_OF_OUTPUT = {"pyvenv.cfg", ".released"}
_TEST = re.compile(r"^\s*def test", re.MULTILINE)
# Where `%` or `format` would fill in a value.
_BLANK = re.compile(r"%\d*[dis]|\{[^{}]*\}")


class SuiteFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = sorted(_own_files(path))
        self.folders = {str(above) for file in self.files for above in PurePosixPath(file).parents}
        self._modules = module_files(self.files)
        self.script = cache(lambda file: Script(file, (path / file).read_bytes()))

    def text(self, file: str) -> str:
        return (self.path / file).read_text(encoding="utf-8-sig", errors="replace")

    def matching(self, patterns: Iterable[str]) -> list[str]:
        """Return the files that match any of these patterns, or lie in a folder that does."""
        wanted = [form for pattern in patterns for form in (pattern, f"{pattern}/*")]
        return [file for file in self.files if any(fnmatchcase(file, pattern) for pattern in wanted)]

    def files_with_tests(self) -> list[str]:
        """Return the Python files that define a function whose name starts with `test`."""
        return [file for file in self.files if file.endswith(".py") and _TEST.search(self.text(file))]

    def find(self, path: str, working_folder: str) -> str | None:
        """Return the file or folder that a script means by `path`, wherever Gradescope had put the suite."""
        parts = PurePosixPath(path).parts
        for start in range(len(parts) or 1):
            for base in (working_folder, ""):
                place = posixpath.normpath(posixpath.join(base, *parts[start:]))
                if place in self.files or place in self.folders:
                    return "" if place == "." else place
        return "" if parts[-1:] == ("source",) else None

    def file_of(self, module: str) -> str | None:
        """Return the file that importing the module would run, or None if the folder has none."""
        file = self._modules.get(module)
        # Only a file at the top or in tests/ comes before an installed library of the same name.
        shadows_libraries = file and module_of(file.removeprefix("tests/")) == module
        return file if shadows_libraries or not is_library(module) else None

    def is_package(self, module: str) -> bool:
        return any(name.startswith(f"{module}.") for name in self._modules)

    def closure(
        self, files: Iterable[str], without: Collection[str] = (), read: Callable[[str], Script] | None = None
    ) -> list[Script]:
        """Return these files and those that they import, but for the modules named."""
        read = read or self.script
        found = list(dict.fromkeys(files))
        for file in found:
            for module, names in read(file).imports():
                parts = module.split(".")
                parents = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
                for name in (*parents, *(f"{module}.{name}" for name in names)):
                    if name not in without and (other := self.file_of(name)) and other not in found:
                        found.append(other)
        return [read(file) for file in found]

    def data_named_in(self, scripts: Iterable[Script]) -> list[str]:
        """Return the files other than code whose names these scripts spell, in full or with blanks."""
        patterns = {
            posixpath.basename(text.replace("\\", "/")) for script in scripts for text in _texts(script)
        }
        # A name that is all blanks, or blanks and an extension, would match the answers too.
        patterns = {
            pattern for pattern in patterns if re.search(r"[^\W_]", pattern.rpartition(".")[0] or pattern)
        }
        data = (file for file in self.files if not file.endswith((".py", ".ipynb")))
        return [file for file in data if any(_matches(posixpath.basename(file), name) for name in patterns)]


def is_library(module: str) -> bool:
    """Return whether the module is part of Python or of an installed package."""
    package = module.partition(".")[0]
    if package in ALWAYS_INSTALLED:
        return True
    try:
        spec = find_spec(package)
    except ValueError:
        return False
    places = [*(spec.submodule_search_locations or [spec.origin or ""])] if spec else []
    return any(map(is_installed, places)) or bool(spec and _has_distribution(package))


@cache
def _has_distribution(package: str) -> bool:
    """Return whether pip knows of a package that lies elsewhere, as after `pip install --target`."""
    return bool(providers_of([package]))


def _texts(script: Script) -> Iterator[str]:
    """Yield each string, with a NUL for each blank that formatting would fill."""
    yield from script.strings
    yield from (_BLANK.sub("\0", text) for text in script.strings)
    for node in script.nodes:
        if isinstance(node, ast.JoinedStr):
            yield "".join(str(part.value) if isinstance(part, ast.Constant) else "\0" for part in node.values)


def _matches(name: str, pattern: str) -> bool:
    if "\0" not in pattern:
        return name == pattern
    # Were a blank to stand for more than a number, "a{}.csv" would give students answers.csv.
    return re.fullmatch(r"\d+".join(map(re.escape, pattern.split("\0"))), name) is not None


def _own_files(path: Path) -> Iterator[str]:
    """Yield the folder's files, without hidden ones, caches, environments and handouts."""
    for place, folders, names in os.walk(path):
        if Path(place) != path and not _SIGNS_OF_OUTPUT.isdisjoint([*names, *folders]):
            folders.clear()
            continue
        folders[:] = [
            name for name in folders if not name.startswith((".", "__")) and name not in _SKIPPED_FOLDERS
        ]
        files = (Path(place, name) for name in names if not name.startswith("."))
        yield from (file.relative_to(path).as_posix() for file in files if file.is_file())
