"""What students get of an instructor's suite: its visible tests, and the files that they start from."""

import ast
import posixpath
from collections.abc import Collection, Mapping, Sequence
from importlib.util import decode_source
from pathlib import Path, PurePosixPath

from autograder.authoring.handed_out import StudentFile, lines_beyond, marked_lines
from autograder.authoring.markers import skeleton_of
from autograder.authoring.suite.folder import SuiteFolder
from autograder.authoring.suite.plain import run_plainly
from autograder.authoring.suite.settings import OpenQuestion, Settings, read_settings
from autograder.authoring.suite.solutions import solution_of, versions_in
from autograder.authoring.suite.travel import defines_all
from autograder.errors import RubricError
from autograder.key.model import Key
from autograder.key.suite import Suite, SuiteTest
from autograder.release.pruning import prune
from autograder.release.shared_data import shared_data
from autograder.suites.sources import Script, called_name

_PYTEST_INI = """\
[pytest]
testpaths = {tests}
python_files = {names}
pythonpath = {folders}
markers =
    weight
    points
    visibility
    number
"""
_README = """\
# {title}

Write your code in {files}, and hand that in. To run the tests that are in this folder:

```
python -m pip install {packages}
python -m pytest
```

Your grade may also rest on tests that are not here.
"""


def skeleton_files(path: Path, suite: Suite) -> list[StudentFile]:
    """Return each of the student's Python files, as the solution has it and as it is handed out."""
    folder, settings = SuiteFolder(path), read_settings(path)
    paths = [name for name in suite.student_files if name.endswith(".py")]
    solution = {name: decode_source(code) for name, code in solution_of(path, suite).items() if name in paths}
    starter = versions_in(folder, settings.starter, paths) if settings.starter else {}
    files = []
    for name in paths:
        if name in starter:
            skeleton = folder.text(starter[name])
            text = solution.get(name, skeleton)
            files.append(StudentFile(name, text, skeleton, lines_beyond(skeleton, text), has_starter=True))
        elif name in solution:
            text = solution[name]
            files.append(StudentFile(name, text, skeleton_of(text, name), marked_lines(text, name)))
            if name not in settings.handout_files:
                _require_markers(files[-1], suite, settings)
        else:
            raise RubricError(
                f"it has no {name}. Add your solution with markers, or a starter folder to suite.yaml."
            )
    return files


def visible_tests(path: Path, key: Key, suite: Suite, work: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the visible tests, and the modules and data that they use. `work` is the solution."""
    folder, settings = SuiteFolder(path), read_settings(path)
    conftests = [file for file in suite.files if posixpath.basename(file) == "conftest.py"]
    scripts = folder.closure([*suite.test_files, *conftests], suite.modules)
    test_code = (script.file for script in scripts if script.file not in suite.provided)
    sources = {file: suite.files[file] for file in test_code if file in suite.files}
    shown = [test for test in suite.tests if _is_for_students(test, folder.script(test.file))]
    code = _code_for(folder, suite, sources, shown, [test for test in suite.tests if test not in shown])
    for file in code:
        if file not in suite.test_files and defines_all(code[file].decode(), suite.names):
            raise RubricError(f"its visible tests use {file}, which holds a solution. Hide those tests.")

    allowed = {*folder.matching(settings.handout_files), *settings.handout_files, *key.data}
    shared = _shared_with_hidden_tests(folder, suite, sources, shown, code)
    if doubtful := [name for name in shared if name not in allowed]:
        doubt = f"hidden tests use {', '.join(doubtful)} too. Split that."
        names = [*settings.handout_files, *doubtful]
        raise OpenQuestion(doubt, "handout_files", names, only_if="it holds no secret")
    listed = (file for file in allowed if file in suite.files and file not in sources)
    unchanged = [*suite.provided, *_data_named_in(folder, suite, code), *listed]
    files = {file: suite.files[file] for file in unchanged} | code
    _check_by_running(suite, files, work, shown)
    return files


def instructions(key: Key, suite: Suite, files: Collection[str]) -> dict[str, bytes]:
    """Return the README, and the settings with which a bare `pytest` runs the tests among `files`."""
    tests = [file for file in suite.test_files if file in files]
    packages = dict.fromkeys(["numpy", "pytest", "gradescope-utils", *key.packages])
    texts = {
        "README.md": _README.format(
            title=key.title,
            files=", ".join(f"`{name}`" for name in suite.student_files),
            packages=" ".join(f'"{package}"' for package in packages),
        ),
        "pytest.ini": _PYTEST_INI.format(
            tests=" ".join(tests),
            names=" ".join(dict.fromkeys(map(posixpath.basename, tests))),
            folders=" ".join(folder or "." for folder in suite.import_folders),
        ),
    }
    return {name: text.encode() for name, text in texts.items()}


def _require_markers(file: StudentFile, suite: Suite, settings: Settings) -> None:
    """Refuse a file that has code and no markers, or a tested function that has none."""
    for node in ast.parse(file.solution).body:
        has_code = any(isinstance(inner, ast.FunctionDef) for inner in ast.walk(node))
        is_withheld = any(node.lineno <= line <= (node.end_lineno or 0) for line in file.withheld)
        is_tested = getattr(node, "name", None) in suite.words
        is_import = isinstance(node, ast.Import | ast.ImportFrom) or file.path.endswith("__init__.py")
        is_unmarked_answer = has_code and is_tested and not is_withheld
        is_in_unmarked_file = not file.withheld and (has_code or not is_import)
        if is_unmarked_answer or is_in_unmarked_file:
            what = f"{node.name} in {file.path}" if hasattr(node, "name") else file.path
            doubt = f"{what} has no solution markers. Add them."
            files = [*settings.handout_files, file.path]
            raise OpenQuestion(doubt, "handout_files", files, only_if="students are to have that code")


def _is_for_students(test: SuiteTest, script: Script) -> bool:
    """Return whether the test goes into the handout.

    A leaderboard's inputs are held out, and only Gradescope has a folder of submitted files.
    """
    functions = (node for node in script.nodes if isinstance(node, ast.FunctionDef))
    own = [node for node in functions if test.id.endswith((f".{node.name}", f"::{node.name}"))]
    calls = (node for function in own for node in ast.walk(function) if isinstance(node, ast.Call))
    looks_for_uploads = "check_submitted_files" in map(called_name, calls)
    return test.visibility == "visible" and not test.leaderboard and not looks_for_uploads


def _shared_with_hidden_tests(
    folder: SuiteFolder,
    suite: Suite,
    sources: Mapping[str, bytes],
    shown: Sequence[SuiteTest],
    code: Mapping[str, bytes],
) -> list[str]:
    """Return the data files, and the tables in the handout's `code`, that may hold hidden cases."""
    hidden = [test for test in suite.tests if test.visibility != "visible" or test.leaderboard]
    if not hidden:
        return []
    hidden_data = _data_named_in(folder, suite, _code_for(folder, suite, sources, hidden, ()))
    files = [file for file in _data_named_in(folder, suite, code) if file in hidden_data]
    scripts = [Script(file, source) for file, source in sources.items()]
    tables = shared_data(folder, suite, scripts, shown, hidden)
    return [*files, *(f"{file}::{name}" for file, name in tables if file in code)]


def _code_for(
    folder: SuiteFolder,
    suite: Suite,
    sources: Mapping[str, bytes],
    kept: Sequence[SuiteTest],
    dropped: Sequence[SuiteTest],
) -> dict[str, bytes]:
    """Return the modules that the `kept` tests need, each cut down to that."""
    trees = {file: ast.parse(source, file) for file, source in sources.items()}
    prune(trees, kept, dropped)
    for node in (node for tree in trees.values() for node in ast.walk(tree)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = node.value.replace("/autograder/source", ".").replace("/autograder/submission", ".")
    code = {file: f"{ast.unparse(tree)}\n".encode() for file, tree in trees.items()}
    tests = {test.file for test in kept}
    # Python and pytest import these for any test that lies below them.
    places = [place for test in sorted(tests) for place in PurePosixPath(test).parents]
    above = (str(place / name) for place in places for name in ("__init__.py", "conftest.py"))
    starts = [*sorted(tests), *(file for file in above if file in suite.files)]
    code = dict.fromkeys(starts, b"") | code
    used = folder.closure(starts, suite.modules, lambda file: Script(file, code.get(file, b"")))
    return {script.file: code[script.file] for script in used if script.file in code}


def _data_named_in(folder: SuiteFolder, suite: Suite, code: Mapping[str, bytes]) -> list[str]:
    named = folder.data_named_in(Script(file, source) for file, source in code.items())
    return [file for file in named if file in suite.files]


def _check_by_running(
    suite: Suite, files: Mapping[str, bytes], work: Mapping[str, bytes], shown: Collection[SuiteTest]
) -> None:
    """Refuse files that hold a test which is not to be shown, or in which a test has ceased to pass."""
    test_files = tuple(file for file in suite.test_files if file in files)
    handed_out = suite._replace(files=files, test_files=test_files)
    results = run_plainly(handed_out, work) if handed_out.test_files else {}
    for test in suite.tests:
        if test.id in results and test not in shown:
            raise RubricError(f"{test.id} cannot be told from the visible tests. Give it a file of its own.")
    own_results = {test: results.get(test.id) or results.get(test.file) for test in shown}
    failing = {test: result for test, result in own_results.items() if result and not result.passed}
    whole = run_plainly(suite, work) if failing else {}
    for test, result in failing.items():
        if test.id in whole and whole[test.id].passed:
            raise RubricError(
                f"{test.id} fails without the rest of the suite: {result.message.strip()}\n"
                "If it needs a file, list that under handout_files in suite.yaml."
            )
