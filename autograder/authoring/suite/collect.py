"""Reads an assignment's folder into a Suite, which lacks only its list of tests."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from autograder.authoring.suite.folder import ALWAYS_INSTALLED, SuiteFolder, is_library
from autograder.authoring.suite.runner import SuiteRunner
from autograder.authoring.suite.settings import OpenQuestion, Settings
from autograder.authoring.suite.solutions import solution_files
from autograder.authoring.suite.student_files import student_files
from autograder.authoring.suite.travel import Solutions, travelling_files
from autograder.errors import RubricError
from autograder.key.suite import Framework, Suite
from autograder.suites.sources import Script
from autograder.suites.workspace import SHARED_NAMES


class Collected(NamedTuple):
    suite: Suite
    # The tests, and the modules that they import.
    scripts: list[Script]
    # The import names of the libraries that the suite and the solution use.
    libraries: set[str]
    # The files that student code may open.
    data: dict[str, bytes]
    # If the student's work lies in packages, its paths as an upload has them.
    tree: list[str]


def collect(
    folder: SuiteFolder, settings: Settings, runner: SuiteRunner, framework: Framework, graded: Sequence[str]
) -> Collected:
    """Return the folder's suite. `graded` are the student's files in the rubric, if there is one."""
    tests = _test_files(folder, settings, runner, framework)
    conftests = _conftests(folder, tests) if framework == "pytest" else []
    import_folders = runner.import_folders(tests, framework)
    students = student_files(folder, settings, runner, [*tests, *conftests], import_folders, graded)
    # Students may be asked for a file with a name such as test_model.py.
    tests = [file for file in tests if file not in students.paths]
    modules = tuple(students.modules)
    scripts = folder.closure([*tests, *conftests], modules)

    found = solution_files(folder, settings, students.modules.values())
    solved = {
        module: folder.script(found[path]) for module, path in students.modules.items() if path in found
    }
    names = {module: _names_taken(scripts, module, solved.get(module)) for module in modules}
    solutions = Solutions(folder, students, names, solved)
    files = travelling_files(folder, scripts, solutions, has_rubric=bool(graded))
    solution_scripts = folder.closure([script.file for script in solved.values()], modules)
    givable = files.keys() - set(tests)
    if settings.given_files is None:
        used = [*(script.file for script in solution_scripts), *folder.data_named_in(solution_scripts)]
        given = [file for file in used if file in givable and not solutions.holds_one(file)]
    else:
        given = [file for file in _declared_as_given(folder, settings.given_files, files) if file in givable]

    suite = Suite(
        files=files,
        test_files=tuple(tests),
        modules=modules,
        names=tuple(names[modules[0]]),
        words=_words(scripts, names),
        provided=tuple(file for file in given if file.endswith(".py")),
        student_files=students.paths,
        framework=framework,
        import_folders=import_folders,
        working_folder=runner.working_folder,
    )
    libraries = _libraries(
        folder, [*scripts, *solution_scripts, *map(folder.script, suite.provided)], modules
    )
    data = {file: files[file] for file in given if not file.endswith(".py")}
    return Collected(suite, scripts, libraries, data, students.tree)


def _test_files(
    folder: SuiteFolder, settings: Settings, runner: SuiteRunner, framework: Framework
) -> list[str]:
    found = runner.test_files(framework) if settings.tests is None else folder.matching(settings.tests)
    tests = [
        file for file in found if file.endswith(".py") and not file.endswith(("__init__.py", "conftest.py"))
    ]
    if not tests:
        raise ask_for_tests(folder)
    return tests


def ask_for_tests(folder: SuiteFolder) -> RubricError:
    """Return the error for a suite in which no test was found."""
    if files := folder.files_with_tests():
        return OpenQuestion(
            "no tests were found in the files that it runs. Keep those that count.", "tests", files
        )
    return RubricError("it has no tests")


def _libraries(folder: SuiteFolder, scripts: Sequence[Script], modules: Collection[str]) -> set[str]:
    """Return the installed packages that the scripts import, beyond those that are always there."""
    imported = {module.partition(".")[0] for script in scripts for module, _ in script.imports()}
    others = imported - ALWAYS_INSTALLED - set(modules)
    return {name for name in others if name and is_library(name) and not folder.file_of(name)}


def _conftests(folder: SuiteFolder, tests: Collection[str]) -> list[str]:
    """Return each conftest.py that lies beside or above a test."""
    found = (file for file in folder.files if posixpath.basename(file) == "conftest.py")
    return [
        file for file in found if any(test.startswith(file.removesuffix("conftest.py")) for test in tests)
    ]


def _declared_as_given(folder: SuiteFolder, patterns: Collection[str], files: Collection[str]) -> list[str]:
    for pattern in patterns:
        if not any(file in files for file in folder.matching([pattern])):
            raise RubricError(f"given_files names {pattern}, which is not in its folder or is a solution")
    return folder.matching(patterns)


def _names_taken(scripts: Sequence[Script], module: str, solution: Script | None) -> list[str]:
    """Return the names that the scripts take from one of the student's modules."""
    defined = solution.bound if solution else ()
    taken = (name for script in scripts for name in script.names_from(module, defined))
    return [name for name in dict.fromkeys(taken) if name not in SHARED_NAMES and not name.startswith("__")]


def _words(scripts: Sequence[Script], names: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Return every name that the suite may ask of the student's modules, which are the keys of `names`."""
    words = {name for taken in names.values() for name in taken}
    patched = (target.partition(".") for script in scripts for target, _ in script.patches())
    words.update(path.partition(".")[0] for module, _, path in patched if module in names)
    # A script that has the module itself, under whatever alias, may ask it for any name.
    bound = [name for script in scripts for module, taken in script.imports() for name in taken or [module]]
    has_a_module = _last_parts(bound) & _last_parts(names)
    if has_a_module or any(script.computes_imports for script in scripts):
        words.update(name for script in scripts for name in script.possible_names())
    return tuple(sorted(words))


def _last_parts(names: Collection[str]) -> set[str]:
    return {name.rpartition(".")[2] for name in names}
