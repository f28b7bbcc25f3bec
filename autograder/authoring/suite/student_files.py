"""Which files students hand in, and where the instructor's own versions of them are."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.authoring.suite.folder import Folder, is_library
from autograder.authoring.suite.literals import argument_of, texts_in
from autograder.authoring.suite.runner import Runner
from autograder.authoring.suite.settings import Question, Settings
from autograder.errors import RubricError
from autograder.submission import module_of
from autograder.suites.sources import Script, called_name

_CODE = (".py", ".ipynb")
_FILE_NAME = re.compile(r"(?<![\w./*{}%-])(?:/autograder/\w+/|\./)?((?:\w+/)*\w[\w-]*\.py)\b")
_SOLUTION_FOLDERS = ("solution", "solutions")


class StudentFiles(NamedTuple):
    # The path of each module, by the name under which the tests import it.
    modules: dict[str, str]
    # Reports, predictions and the like.
    others: list[str]

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.modules.values(), *self.others)


def student_files(
    folder: Folder, settings: Settings, runner: Runner, tests: Sequence[str], graded: Sequence[str]
) -> StudentFiles:
    """Return the files that the suite says are the student's. `graded` are those of a rubric beside it."""
    scripts = folder.closure(tests)
    said = settings.student_files or [*_checked_for(scripts), *runner.commands.uploads]
    paths = list(dict.fromkeys([*graded, *said]))
    others = [path for path in paths if not path.endswith(_CODE)]
    code = [f"{posixpath.splitext(path)[0]}.py" for path in paths if path.endswith(_CODE)]
    if not code and settings.student_files:
        raise RubricError("student_files names no .py file or notebook")
    code = code or [_only_candidate(folder, runner, tests, scripts, others)]
    imported = list(dict.fromkeys(name for script in scripts for name in _names_imported(script)))
    modules: dict[str, str] = {}
    for path in code:
        for module in _import_names(folder, path, imported):
            as_imported = f"{module.replace('.', '/')}.py"
            modules.setdefault(module, max(path, as_imported, key=lambda path: path.count("/")))
    # The main module is the rubric's, or else the first that the tests import.
    order = sorted(modules, key=lambda module: modules[module] not in graded and module not in imported)
    return StudentFiles({module: modules[module] for module in order}, others)


def solution_files(folder: Folder, settings: Settings, paths: Iterable[str]) -> dict[str, str]:
    """Return the instructor's own version of each of these student files, where the folder has one."""
    if settings.solution and settings.solution not in folder.folders:
        raise RubricError(f"it has no folder {settings.solution}, which suite.yaml gives as its solution")
    homes = [settings.solution] if settings.solution else [*_SOLUTION_FOLDERS, "."]
    found = {}
    for path in paths:
        places = (
            str(PurePosixPath(home, name)) for home in homes for name in (path, posixpath.basename(path))
        )
        if file := next((place for place in places if place in folder.files), None):
            found[path] = file
    return found


def _checked_for(scripts: Iterable[Script]) -> Iterator[str]:
    """Yield the files that the tests give to `check_submitted_files`."""
    for script in scripts:
        for call in script.calls:
            if called_name(call) == "check_submitted_files" and (paths := argument_of(call, 0, "paths")):
                for path in texts_in(script, paths) or ():
                    inside = posixpath.normpath(re.sub(r"^/autograder/\w+/", "", path))
                    yield from [] if inside.startswith(("/", ".")) else [inside]


def _only_candidate(
    folder: Folder, runner: Runner, tests: Sequence[str], scripts: Iterable[Script], others: Sequence[str]
) -> str:
    """Return the one file that the tests import or name, besides libraries and the files among them."""
    homes = tuple({f"{file.partition('/')[0]}/" for file in tests if "/" in file})
    own = {*tests, *runner.commands.python_scripts}
    candidates: dict[str, str] = {}
    for script in scripts:
        for path in (*_files_imported(folder, script), *_files_named(script)):
            file = folder.file_of(module_of(path)) or path
            is_among_tests = file in own or (file.startswith(homes) and file in folder.files)
            if not is_among_tests and posixpath.basename(file) not in ("__init__.py", "conftest.py"):
                candidates.setdefault(posixpath.basename(path) if file not in folder.files else file, path)
    paths = list(candidates.values())
    if len(paths) == 1:
        return paths[0]
    if not paths:
        doubt = "nothing in it says which files students write. Put in their names."
        raise Question(doubt, "student_files", ["NAME.py", *others])
    doubt = "nothing in it says which files students write. Keep only those that they do."
    if unknown := [module_of(path) for path in paths if not folder.file_of(module_of(path))]:
        doubt += f" If {' or '.join(unknown)} is a package, install it instead."
    raise Question(doubt, "student_files", [*paths, *others])


def _names_imported(script: Script) -> Iterator[str]:
    """Yield each module that the script imports, and each name that it takes, which may be one too."""
    for module, names in script.imports():
        yield module
        yield from (f"{module}.{name}".lstrip(".") for name in names)


def _files_imported(folder: Folder, script: Script) -> Iterator[str]:
    for module, names in script.imports():
        file = folder.file_of(module)
        if file is None and is_library(module):
            continue
        is_bare_package = file is None and (
            not module or folder.is_package(module) or module in folder.folders
        )
        inner = [f"{module}.{name}".lstrip(".") for name in names]
        submodules = [name for name in inner if is_bare_package or folder.file_of(name)]
        if file and file.endswith("__init__.py") and not submodules:
            yield file
        else:
            yield from (f"{name.replace('.', '/')}.py" for name in submodules or [module])
    if script.computes_imports:
        yield from (f"{text}.py" for text in script.strings if f"{text}.py" in folder.files)


def _files_named(script: Script) -> Iterator[str]:
    """Yield the Python files that the script may run as programs, or load by their paths."""
    docstrings = {node.value for node in script.nodes if isinstance(node, ast.Expr)}
    for node in script.nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield from _FILE_NAME.findall(node.value)


def _import_names(folder: Folder, path: str, imported: Collection[str]) -> list[str]:
    """Return what the tests call a student's file: its own name, or that of the place it is copied to."""
    own = module_of(path)
    stem = own.rpartition(".")[2]
    namesakes = [name for name in imported if name.rpartition(".")[2] == stem and not is_library(name)]
    # In `from knn import knn`, the second is a function.
    namesakes = [name for name in namesakes if not _is_attribute(folder, name, stem)]
    direct = [name for name in namesakes if name in (own, stem) or own.endswith(f".{name}")]
    if own in imported and own not in direct:
        return [own]
    # Beside one of those, a namesake elsewhere in the folder is the instructor's, to compare with.
    absent = [name for name in namesakes if not folder.file_of(name)]
    return direct or absent or namesakes[:1] or [own]


def _is_attribute(folder: Folder, name: str, stem: str) -> bool:
    parent = name.rpartition(".")[0]
    file = folder.file_of(parent)
    return parent.rpartition(".")[2] == stem or bool(file and not file.endswith("__init__.py"))
