"""Reads an assignment's folder into a Suite: which modules are the student's, and which files travel."""

import os
import re
import sys
from collections.abc import Collection, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from autograder.authoring.locate import suite_files
from autograder.authoring.markers import solution_blocks
from autograder.authoring.rubric import is_installed
from autograder.authoring.suite.subjects import STUDENT, assertions_on
from autograder.errors import RubricError
from autograder.key.suite import Suite
from autograder.suites.sources import Script, called_name, module_files
from autograder.suites.workspace import SHARED_NAMES

MAX_MEGABYTES = 200
_ALWAYS_THERE = {"numpy", "gradescope_utils", *sys.stdlib_module_names}
# If one of these is not installed, it is still no module of the student's.
_LIBRARIES = {
    "pandas",
    "scipy",
    "sklearn",
    "torch",
    "matplotlib",
    "PIL",
    "cv2",
    "pytest",
    "timeout_decorator",
}
_ORACLE = re.compile(r"(?<![a-z])(solutions?|soln?|ref|reference|oracle|staff|instructor)(?![a-z])")
_SUPPORT = re.compile(r"(?<![a-z])(helpers?|utils?|support|fixtures?|common|data|cases|tests?)(?![a-z])")
_COPIED_UPLOAD = re.compile(r"submission/([\w/]+\.py)")
_PATCHES_THAT_CROSS = re.compile(r"sys\.std(in|out|err)|builtins\.(input|print)|time\.sleep")
_HOW_TO_TELL = "Name their files in check_submitted_files, or move the suite's own modules into tests/"


class Collected(NamedTuple):
    suite: Suite
    # The import names of the libraries that the suite and the solution use.
    libraries: set[str]
    # The files that the solution reads.
    data: dict[str, bytes]


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = sorted(_own_files(path))
        self.modules = module_files(file for file in self.files if file not in ("rubric.py", "run_tests.py"))
        self.script = cache(lambda file: Script(file, (path / file).read_bytes()))

    def file_of(self, module: str) -> str | None:
        file = self.modules.get(module)
        is_near = file and file.removeprefix("tests/") == f"{module}.py"
        return file if is_near or not _is_library(module) else None

    def closure(self, files: Collection[str], without: Collection[str]) -> list[Script]:
        """These files and those that they import, but for the modules named."""
        found = list(files)
        for file in found:
            for module, names in self.script(file).imports():
                parts = module.split(".")
                parents = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
                for name in (*parents, *(f"{module}.{name}" for name in names)):
                    if name not in without and (other := self.file_of(name)) and other not in found:
                        found.append(other)
        return [self.script(file) for file in found]

    def mentioned(self, scripts: list[Script], by_folder: bool) -> Iterator[str]:
        """The data files that a string in these scripts names."""
        paths = [PurePosixPath(text.replace("\\", "/")) for script in scripts for text in script.strings]
        words = {word for path in paths for word in (path.parts if by_folder else [path.name])}
        for file in map(PurePosixPath, self.files):
            names = (*file.parts, file.stem) if by_folder else (file.name,)
            if file.suffix not in (".py", ".ipynb", ".pyc") and not words.isdisjoint(names):
                yield str(file)


def collect(path: Path, graded: str | None) -> Collected:
    """`graded` is the rubric's module, if there is a rubric."""
    folder = _Folder(path)
    tests = tuple(file.relative_to(path).as_posix() for file in suite_files(path))
    modules = _student_modules(folder, tests, graded)
    scripts = folder.closure(tests, modules)
    _refuse_tested_support(folder, scripts, modules, tests)
    _refuse_what_cannot_cross(scripts, modules)
    solutions = {module: folder.script(file) for module in modules if (file := folder.file_of(module))}
    behind = folder.closure([script.file for script in solutions.values()], modules)
    provided = [script.file for script in behind[len(solutions) :] if not _ORACLE.search(script.file.lower())]
    names = {
        module: [
            name
            for script in scripts
            for name in script.names_from(module, solutions[module].bound if module in solutions else ())
            if name not in SHARED_NAMES and not name.startswith("__")
        ]
        for module in modules
    }
    words = {name for used in names.values() for name in used}
    patched = (target.partition(".") for script in scripts for target, _ in script.patches())
    words.update(path.partition(".")[0] for module, _, path in patched if module in modules)
    held = [name for script in scripts for module, taken in script.imports() for name in taken or [module]]
    holds_a_module = _last_parts(held) & _last_parts(modules)
    if holds_a_module or any(script.computes_imports for script in scripts):
        words.update(name for script in scripts for name in script.possible_names())
    in_tests = [file for file in folder.files if file.startswith("tests/") and not file.endswith(".py")]
    files = [*(script.file for script in scripts), *provided, *in_tests, *folder.mentioned(scripts, True)]
    if sum((path / file).stat().st_size for file in set(files)) > MAX_MEGABYTES * 2**20:
        raise RubricError(f"its files come to more than {MAX_MEGABYTES} MB")
    imported = {module.partition(".")[0] for script in (*scripts, *behind) for module, _ in script.imports()}
    suite = Suite(
        files={file: (path / file).read_bytes() for file in sorted(files)},
        test_files=tests,
        modules=modules,
        names=tuple(dict.fromkeys(names[modules[0]])),
        words=tuple(sorted(words)),
        provided=tuple(provided),
    )
    return Collected(
        suite,
        {name for name in imported - _ALWAYS_THERE - {*modules, *folder.modules} if _is_library(name)},
        {file: (path / file).read_bytes() for file in folder.mentioned(behind, False)},
    )


def _student_modules(folder: _Folder, tests: Collection[str], graded: str | None) -> tuple[str, ...]:
    """A file of the folder must be told apart as the solution or as the suite's own support."""
    everything = folder.closure(tests, ())
    checking = [s for s in everything if "check_submitted_files" in map(called_name, s.calls)]
    named = [text for script in checking for text in script.strings if text.endswith(".py")]
    if "run_autograder" in folder.files:
        named += _COPIED_UPLOAD.findall((folder.path / "run_autograder").read_text(errors="replace"))
    required = [file[:-3].replace("/", ".") for file in named]
    sure = [*filter(None, [graded]), *required]
    found: list[str] = []
    doubtful: list[str] = []
    # Support modules are read too, as each turns out to be one.
    pending = list(tests)
    for script in map(folder.script, pending):
        for module, names in script.imports():
            inner = [f"{module}.{name}" for name in names]
            for name in [name for name in inner if name in sure or name in folder.modules] or [module]:
                file = folder.file_of(name)
                if name in sure or (_is_solution(folder, name, file) if file else _is_unknown(folder, name)):
                    found.append(name)
                elif file and "/" not in file and not _SUPPORT.search(name.lower()) and not required:
                    doubtful.append(name)
                elif file and file not in pending:
                    pending.append(file)
        if script.computes_imports:
            found += required or [text for text in script.strings if f"{text}.py" in folder.files]
    doubtful = [name for name in dict.fromkeys(doubtful) if name not in found]
    plain = [name for name in doubtful if not _ORACLE.search(name.lower())]
    if not found and not graded:
        helpers = [file[:-3] for file in pending if "/" not in file and file not in tests]
        plain = plain or doubtful or helpers
    if len(plain) > (0 if found or graded else 1):
        files = ", ".join(f"{name}.py" for name in plain)
        raise RubricError(f"it is unclear which of {files} students write. {_HOW_TO_TELL}")
    modules = [*filter(None, [graded]), *(name for name in required if name in found), *found, *plain]
    if not modules:
        raise RubricError("it imports no module of the student's")
    return tuple(dict.fromkeys(modules))


def _refuse_tested_support(
    folder: _Folder, scripts: list[Script], modules: Collection[str], tests: Collection[str]
) -> None:
    """Were a solution taken for the suite's own module, every student would get its points."""
    origins = dict.fromkeys(modules, STUDENT)
    for script in scripts:
        imported = {
            module for other in folder.closure([script.file], modules) for module, _ in other.imports()
        }
        is_own = script.file in tests or script.file.startswith("tests/")
        is_own |= bool(_ORACLE.search(Path(script.file).stem.lower()))
        names = [name for name, file in folder.modules.items() if file == script.file]
        if (is_own or script.is_harness) and (script.computes_imports or not imported.isdisjoint(modules)):
            origins |= dict.fromkeys(names, STUDENT)
        elif not is_own:
            origins = dict.fromkeys(names, script.file) | origins
    for script in scripts:
        for file, line in assertions_on(script, origins) if script.is_harness or script.file in tests else ():
            raise RubricError(
                f"it is unclear whether students write {file}, which {script.file}, line {line}, puts to the "
                f"test. {_HOW_TO_TELL}"
            )


def _is_solution(folder: _Folder, module: str, file: str) -> bool:
    if _ORACLE.search(module.lower()):
        return False
    text = (folder.path / file).read_text(encoding="utf-8-sig")
    return bool(_ORACLE.search(os.path.dirname(file).lower()) or solution_blocks(text, file))


def _is_unknown(folder: _Folder, module: str) -> bool:
    is_package = any(name.startswith(f"{module}.") for name in folder.modules)
    return bool(module) and not is_package and not _is_library(module)


def _is_library(module: str) -> bool:
    package = module.partition(".")[0]
    if package in _ALWAYS_THERE or package in _LIBRARIES:
        return True
    try:
        spec = find_spec(package)
    except ValueError:
        return False
    places = [*(spec.submodule_search_locations or [spec.origin or ""])] if spec else []
    return any(map(is_installed, places))


def _refuse_what_cannot_cross(scripts: list[Script], modules: Collection[str]) -> None:
    """These tests would pass or fail for the wrong reason."""
    for script in scripts:
        for call in script.calls:
            if called_name(call).endswith(("shares_memory", "share_memory")):
                raise RubricError(
                    f"{script.file}, line {call.lineno}, asks about memory, but arrays cross as copies"
                )
        for target, line in script.patches():
            crosses = _PATCHES_THAT_CROSS.fullmatch(target) or target.split(".")[0] in modules
            if not crosses and _is_library(target):
                raise RubricError(
                    f"{script.file}, line {line}, patches {target}, which cannot reach student code. "
                    f'Patch what their module holds, as in "{next(iter(modules))}.np.linalg.inv"'
                )


def _last_parts(names: Collection[str]) -> set[str]:
    return {name.rpartition(".")[2] for name in names}


def _own_files(path: Path) -> Iterator[str]:
    for place, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith((".", "__")) and name != "alternatives"]
        if "pyvenv.cfg" in names:
            folders.clear()
        else:
            yield from (Path(place, name).relative_to(path).as_posix() for name in names if name[0] != ".")
