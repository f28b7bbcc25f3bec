"""Which files students hand in, and where the instructor's own versions of them are."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from autograder.authoring.markers import skeleton_of, solution_blocks
from autograder.authoring.suite.folder import Folder, is_library
from autograder.authoring.suite.literals import argument_of, texts_in
from autograder.authoring.suite.packages import listed_requirements
from autograder.authoring.suite.runner import Runner
from autograder.authoring.suite.settings import Question, Settings, read_settings
from autograder.errors import RubricError
from autograder.key.suite import Suite
from autograder.requirements import distribution_of
from autograder.submission import module_of
from autograder.suites.sources import Script, called_name

_CODE = (".py", ".ipynb")
_FILE_NAME = re.compile(r"(?<![\w./*{}%-])(?:/autograder/\w+/|\./)?((?:\w+/)*\w[\w-]*\.py)\b")
_SOLUTION_FOLDERS = ("solution", "solutions")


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
    folder: Folder,
    settings: Settings,
    runner: Runner,
    tests: Sequence[str],
    import_folders: Sequence[str],
    graded: Sequence[str],
) -> StudentFiles:
    """Return the files that the suite says are the student's. `graded` are those of a rubric beside it."""
    scripts = folder.closure(tests)
    said = settings.student_files or [*_checked_for(scripts), *runner.commands.uploads]
    paths = list(dict.fromkeys(file for path in (*graded, *said) for file in _files_at(folder, path, tests)))
    others = [path for path in paths if not path.endswith(_CODE)]
    code = [f"{posixpath.splitext(path)[0]}.py" for path in paths if path.endswith(_CODE)]
    if not code and settings.student_files:
        raise RubricError("student_files names no .py file, no notebook, and no folder that holds one")
    code = code or [_only_candidate(folder, runner, tests, others)]
    own = (script for script in scripts if script.file not in code)
    imported = list(dict.fromkeys(name for script in own for name in _names_imported(script)))
    found: dict[str, str] = {}
    for path in code:
        for module in _import_names(folder, path, import_folders, imported):
            found.setdefault(module, max(path, _file_of(module, path), key=lambda path: path.count("/")))
    # The main module is the rubric's, or else the first that the tests import.
    order = sorted(found, key=lambda module: (found[module] not in graded, module not in imported))
    modules = {m: found[m] for m in order if _may_be_used(folder, m, found[m], imported)}
    if not modules:
        raise RubricError("its tests import none of the student's files")
    others += [path for path in found.values() if path not in modules.values()]
    tree = [_file_of(module, found[module]) for module in (*modules, *found)]
    has_packages = any("/" in path for path in tree)
    return StudentFiles(modules, others, list(dict.fromkeys(tree)) if has_packages else [])


def solution_files(folder: Folder, settings: Settings, paths: Collection[str]) -> dict[str, str]:
    """Return the instructor's own version of each of these student files, where the folder has one."""
    if settings.solution:
        return versions_in(folder, settings.solution, paths)
    homes = [home for home in (".", *_SOLUTION_FOLDERS) if home in folder.folders]
    return {path: file for home in homes for path, file in versions_in(folder, home, paths).items()}


def solution_of(path: Path, suite: Suite) -> dict[str, bytes]:
    """Return the instructor's own work, by the paths at which the tests expect a student's."""
    found = solution_files(Folder(path), read_settings(path), suite.student_files)
    return {name: (path / file).read_bytes() for name, file in found.items()}


def skeletons_of(folder: Folder, settings: Settings, paths: Collection[str]) -> dict[str, str]:
    """Return the code that students start from: the starter, or else the solution less its marked blocks."""
    code = [path for path in paths if path.endswith(".py")]
    skeletons = {}
    for path, file in solution_files(folder, settings, code).items():
        if solution_blocks(folder.text(file), file):
            skeletons[path] = skeleton_of(folder.text(file), file)
    starter = versions_in(folder, settings.starter, code) if settings.starter else {}
    return skeletons | {path: folder.text(file) for path, file in starter.items()}


def versions_in(folder: Folder, home: str, paths: Iterable[str]) -> dict[str, str]:
    """Return the file for each of these paths that one inner folder has, there or by its bare name."""
    if home not in folder.folders:
        raise RubricError(f"it has no folder {home}, which suite.yaml names")
    found = {}
    for path in paths:
        places = (str(PurePosixPath(home, name)) for name in (path, posixpath.basename(path)))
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


def _files_at(folder: Folder, path: str, tests: Collection[str]) -> list[str]:
    """Return the path, or the Python files in it if it is a folder."""
    if path not in folder.folders:
        return [path]
    return [file for file in folder.matching([path]) if file.endswith(".py") and file not in tests]


def _may_be_used(folder: Folder, module: str, path: str, imported: Collection[str]) -> bool:
    """Return False for a package's __init__.py that has nothing for the tests, so an upload may lack it."""
    if module in imported or not path.endswith("__init__.py"):
        return True
    # After `import net.layers`, a test can use all of `net`.
    is_reached = any(name.startswith(f"{module}.") for name in imported)
    return is_reached and path in folder.files and bool(folder.script(path).bound - {""})


def _file_of(module: str, path: str) -> str:
    """Return the path that a module's name spells. `path` is its real one."""
    return module.replace(".", "/") + ("/__init__.py" if path.endswith("__init__.py") else ".py")


def _only_candidate(folder: Folder, runner: Runner, tests: Sequence[str], others: Sequence[str]) -> str:
    """Return the one file that the tests import or name, besides libraries and the files among them."""
    homes = tuple({f"{file.partition('/')[0]}/" for file in tests if re.match(r"test\w*/", file)})
    own = {*tests, *runner.commands.python_scripts}
    packages = {f"{distribution_of(text).replace('-', '_')}.py" for text in listed_requirements(folder)}
    candidates: dict[str, str] = {}
    for script in folder.closure(tests):
        for path in (*_files_imported(folder, script), *_files_named(script)):
            file = folder.file_of(module_of(path)) or path
            is_there = file in folder.files
            if file in own or (is_there and file.startswith(homes)) or file.endswith("conftest.py"):
                continue
            if package := _package_around(folder, file, tests):
                candidates[package] = package
            elif not file.endswith("__init__.py") and (is_there or path.lower() not in packages):
                candidates.setdefault(file if is_there else posixpath.basename(path), path)
    paths = list(candidates.values())
    # Of a package, students may write any part.
    if len(paths) == 1 and paths[0] not in folder.folders:
        return paths[0]
    doubt = "nothing in it says which files students write."
    if not paths:
        raise Question(f"{doubt} Put in their names.", "student_files", ["NAME.py", *others])
    doubt += " Keep only those that they do."
    unknown = [module_of(path) for path in paths if not folder.file_of(module_of(path))]
    if unknown:
        doubt += f" If {' or '.join(unknown)} is a package, install it instead."
    raise Question(doubt, "student_files", [*paths, *others])


def _package_around(folder: Folder, file: str, tests: Collection[str]) -> str | None:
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


def _import_names(
    folder: Folder, path: str, import_folders: Iterable[str], imported: Collection[str]
) -> list[str]:
    """Return what the tests call a student's file, in its own place or in the one that it is copied to."""
    place = PurePosixPath(path)
    on_path = (module_of(str(place.relative_to(top))) for top in import_folders if place.is_relative_to(top))
    if name := next((name for name in on_path if name in imported), None):
        return [name]
    # The tests may put any folder above it on the path.
    tops = {name.partition(".")[0] for name in imported}
    parts = module_of(path).split(".")
    if names := [
        ".".join(parts[at:])
        for at, part in enumerate(parts)
        if part in tops and not _is_foreign(folder, part)
    ]:
        return names[:1]
    namesakes = [name for name in imported if name.rpartition(".")[2] == parts[-1] and not is_library(name)]
    # In `from knn import knn`, the second is a function.
    namesakes = [name for name in namesakes if not _is_attribute(folder, name, parts[-1])]
    return [name for name in namesakes if not folder.file_of(name)] or namesakes[:1] or [module_of(path)]


def _is_foreign(folder: Folder, module: str) -> bool:
    return is_library(module) and not folder.file_of(module)


def _is_attribute(folder: Folder, name: str, stem: str) -> bool:
    parent = name.rpartition(".")[0]
    file = folder.file_of(parent)
    return parent.rpartition(".")[2] == stem or bool(file and not file.endswith("__init__.py"))
