"""Which files students hand in, and the names under which the tests import them."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.authoring.suite.folder import SuiteFolder, is_library
from autograder.authoring.suite.literals import argument_of, texts_in
from autograder.authoring.suite.omissions import tested_by_themselves
from autograder.authoring.suite.packages import listed_requirements
from autograder.authoring.suite.runner import SuiteRunner
from autograder.authoring.suite.settings import OpenQuestion, Settings
from autograder.errors import RubricError
from autograder.requirements import distribution_of
from autograder.submission import module_of
from autograder.suites.sources import Script, called_name

_CODE = (".py", ".ipynb")
_FILE_NAME = re.compile(r"(?<![\w./*{}%-])(?:/autograder/\w+/|\./)?((?:\w+/)*\w[\w-]*\.py)\b")


class StudentFiles(NamedTuple):
    # The path of each module, by the name under which the tests import it.
    modules: dict[str, str]
    # Reports, predictions, and each __init__.py that only student code runs.
    others: list[str]
    # For work that lies in packages: the path of each Python file from the folder that it is imported from.
    tree: list[str]

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.modules.values(), *self.others)


def student_files(
    folder: SuiteFolder,
    settings: Settings,
    runner: SuiteRunner,
    tests: Sequence[str],
    import_folders: Sequence[str],
    graded: Sequence[str],
) -> StudentFiles:
    """Return the files that the suite says are the student's. `graded` are those of a rubric beside it."""
    scripts = folder.closure(tests)
    named = settings.student_files or [*_checked_for(scripts), *runner.commands.uploads]
    paths = list(dict.fromkeys(file for path in (*graded, *named) for file in _files_at(folder, path, tests)))
    others = [path for path in paths if not path.endswith(_CODE)]
    code = [f"{posixpath.splitext(path)[0]}.py" for path in paths if path.endswith(_CODE)]
    if not code and settings.student_files:
        raise RubricError("student_files names no .py file, no notebook, and no folder that holds one")
    code = code or [_only_candidate(folder, runner, tests, others)]

    suites_own = (script for script in scripts if script.file not in code)
    imported = list(dict.fromkeys(name for script in suites_own for name in _names_imported(script)))
    found: dict[str, str] = {}
    for path in code:
        for module in _import_names(folder, path, import_folders, imported):
            # An upload named layers.py belongs in net/ if the tests import net.layers.
            deepest = max(path, _path_of(module, path), key=lambda path: path.count("/"))
            found.setdefault(module, deepest)
    # The main module is the rubric's, or else the first that the tests import.
    order = sorted(found, key=lambda module: (found[module] not in graded, module not in imported))
    modules = {name: found[name] for name in order if _may_be_used(folder, name, found[name], imported)}
    if not modules:
        raise RubricError("its tests import none of the student's files")
    others += [path for path in found.values() if path not in modules.values()]
    if not settings.student_files:
        _ask_about_omissions(folder, tests, modules, others)

    tree = [_path_of(module, found[module]) for module in (*modules, *found)]
    has_packages = any("/" in path for path in tree)
    return StudentFiles(modules, others, list(dict.fromkeys(tree)) if has_packages else [])


def _ask_about_omissions(
    folder: SuiteFolder, tests: Sequence[str], modules: Mapping[str, str], others: Sequence[str]
) -> None:
    """Raise if the suite tests a module of the folder that is not among the student's `modules`."""
    scripts = folder.closure(tests, modules)
    test_code = [s for s in scripts if _is_test_code(s.file, tests) or _runs_student_code(s, modules)]
    accounted_for = {*modules.values(), *others, *(script.file for script in test_code)}
    imported = (name for script in test_code for name in _names_imported(script) if name not in modules)
    files = {name: file for name in imported if (file := folder.file_of(name))}
    unaccounted = {name: file for name, file in files.items() if file not in accounted_for}
    if unaccounted and (tested := tested_by_themselves(folder, test_code, modules, unaccounted)):
        names = " and ".join(tested)
        doubt = f"it tests {names}, which it does not ask students for. Keep only the files that they write."
        raise OpenQuestion(doubt, "student_files", [*modules.values(), *tested, *others])


def _runs_student_code(script: Script, modules: Collection[str]) -> bool:
    """Return whether the script is a harness that imports the student's modules for the tests."""
    imports_theirs = script.computes_imports or any(name in modules for name in _names_imported(script))
    return script.is_harness and imports_theirs


def _is_test_code(file: str, tests: Collection[str]) -> bool:
    """Return whether the file is a test, a conftest.py, or lies with the tests in a folder such as tests/."""
    test_folders = tuple(f"{test.partition('/')[0]}/" for test in tests if re.match(r"test\w*/", test))
    return file in tests or file.endswith("conftest.py") or file.startswith(test_folders)


def _checked_for(scripts: Iterable[Script]) -> Iterator[str]:
    """Yield the files that the tests give to `check_submitted_files`."""
    for script in scripts:
        for call in script.calls:
            if called_name(call) == "check_submitted_files" and (paths := argument_of(call, 0, "paths")):
                for path in texts_in(script, paths) or ():
                    inside = posixpath.normpath(re.sub(r"^/autograder/\w+/", "", path))
                    if not inside.startswith(("/", ".")):
                        yield inside


def _files_at(folder: SuiteFolder, path: str, tests: Collection[str]) -> list[str]:
    """Return the path, or the Python files in it if it is a folder."""
    if path not in folder.folders:
        return [path]
    return [file for file in folder.matching([path]) if file.endswith(".py") and file not in tests]


def _may_be_used(folder: SuiteFolder, module: str, path: str, imported: Collection[str]) -> bool:
    """Return False for a package's __init__.py that has nothing for the tests, so an upload may lack it."""
    if module in imported or not path.endswith("__init__.py"):
        return True
    # After `import net.layers`, a test can use all of `net`.
    is_reached = any(name.startswith(f"{module}.") for name in imported)
    return is_reached and path in folder.files and bool(folder.script(path).bound - {""})


def _path_of(module: str, path: str) -> str:
    """Return the path that goes with a module's dotted name. Its real `path` tells if it is a package."""
    return module.replace(".", "/") + ("/__init__.py" if path.endswith("__init__.py") else ".py")


def _only_candidate(
    folder: SuiteFolder, runner: SuiteRunner, tests: Sequence[str], others: Sequence[str]
) -> str:
    """Return the one file that could be the student's. If there are several, or none, ask."""
    paths = _candidates(folder, runner, tests)
    # Of a package, students may write any part.
    if len(paths) == 1 and paths[0] not in folder.folders:
        return paths[0]
    doubt = "nothing in it says which files students write."
    if not paths:
        raise OpenQuestion(f"{doubt} Put in their names.", "student_files", ["NAME.py", *others])
    doubt += " Keep only those that they do."
    unknown = [module_of(path) for path in paths if not folder.file_of(module_of(path))]
    if unknown:
        doubt += f" If {' or '.join(unknown)} is a package, install it instead."
    raise OpenQuestion(doubt, "student_files", [*paths, *others])


def _candidates(folder: SuiteFolder, runner: SuiteRunner, tests: Sequence[str]) -> list[str]:
    """Return the files and packages that the tests import or name, but for libraries and test code."""
    required = {f"{distribution_of(text).replace('-', '_')}.py" for text in listed_requirements(folder)}
    # A file that the folder lacks counts once, by whatever paths the tests name it.
    candidates: dict[str, str] = {}
    for script in folder.closure(tests):
        for path in (*_files_imported(folder, script), *_files_named(script)):
            file = folder.file_of(module_of(path)) or path
            is_there = file in folder.files
            if is_there and (_is_test_code(file, tests) or file in runner.commands.python_scripts):
                continue
            is_required_package = not is_there and path.lower() in required
            if package := _package_around(folder, file, tests):
                candidates[package] = package
            elif not file.endswith(("__init__.py", "conftest.py")) and not is_required_package:
                candidates.setdefault(file if is_there else posixpath.basename(path), path)
    return list(candidates.values())


def _package_around(folder: SuiteFolder, file: str, tests: Collection[str]) -> str | None:
    """Return the outermost package that holds the file and no tests."""
    for above in map(str, reversed(PurePosixPath(file).parents)):
        if f"{above}/__init__.py" in folder.files and not any(test.startswith(f"{above}/") for test in tests):
            return above
    return None


def _names_imported(script: Script) -> Iterator[str]:
    """Yield each module that the script imports, and each name that it takes, which may be one too."""
    for module, names in script.imports():
        yield module
        yield from (f"{module}.{name}".lstrip(".") for name in names)


def _files_imported(folder: SuiteFolder, script: Script) -> Iterator[str]:
    """Yield the path of each module that the script imports, whether or not the folder has it."""
    for module, names in script.imports():
        file = folder.file_of(module)
        if file is None and is_library(module):
            continue
        is_a_folder = not module or folder.is_package(module) or module in folder.folders
        is_bare_package = file is None and is_a_folder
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


def _import_names(
    folder: SuiteFolder, path: str, import_folders: Iterable[str], imported: Collection[str]
) -> list[str]:
    """Return what the tests call a student's file, in its own place or in the one that it is copied to."""
    place = PurePosixPath(path)
    on_path = (module_of(str(place.relative_to(top))) for top in import_folders if place.is_relative_to(top))
    if name := next((name for name in on_path if name in imported), None):
        return [name]
    # The tests may put any folder above it on the path.
    tops = {name.partition(".")[0] for name in imported}
    parts = module_of(path).split(".")
    for start, part in enumerate(parts):
        if part in tops and not _is_foreign(folder, part):
            return [".".join(parts[start:])]
    namesakes = [name for name in imported if name.rpartition(".")[2] == parts[-1] and not is_library(name)]
    # In `from knn import knn`, the second is a function.
    namesakes = [name for name in namesakes if not _is_attribute(folder, name, parts[-1])]
    return [name for name in namesakes if not folder.file_of(name)] or namesakes[:1] or [module_of(path)]


def _is_foreign(folder: SuiteFolder, module: str) -> bool:
    return is_library(module) and not folder.file_of(module)


def _is_attribute(folder: SuiteFolder, name: str, stem: str) -> bool:
    """Return whether a dotted name is that of something in a module, and not of a module."""
    parent = name.rpartition(".")[0]
    file = folder.file_of(parent)
    return parent.rpartition(".")[2] == stem or bool(file and not file.endswith("__init__.py"))
