"""What the suite's own runner would have done. It is read, and never run."""

import ast
import contextlib
import io
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from autograder.authoring.suite.folder import SuiteFolder
from autograder.authoring.suite.literals import argument_of, text_in, texts_in
from autograder.authoring.suite.settings import OpenQuestion
from autograder.authoring.suite.shell import RUN_AUTOGRADER, Commands, read_commands
from autograder.key.suite import Framework
from autograder.suites.sources import Script, called_name

_USUAL_TESTS = re.compile(r"(?:tests/(?:.*/)?)?test[^/]*\.py")
_JSON_RUNNER = "JSONTestRunner"
_RESULT_FIELDS = {"visibility", "__visibility__", "max_score"}
_PICKS_TESTS = re.compile(r"loadTestsFrom\w+|makeSuite|findTestCases")
_PYTEST_PICKS_TESTS = re.compile(r"-k.*|-m.*|--deselect.*|--ignore.*|.*::.*|.*\$.*")


class Search(NamedTuple):
    """One call of unittest's `discover`."""

    start: str
    pattern: str
    top: str


class SuiteRunner:
    def __init__(self, folder: SuiteFolder) -> None:
        self._folder = folder
        has_script = RUN_AUTOGRADER in folder.files
        self.commands = (
            read_commands(folder) if has_script else Commands(python_scripts=_runner_scripts(folder))
        )
        # The runner may be in a module that a script imports.
        self.scripts = folder.closure(self.commands.python_scripts)
        self.exists = has_script or bool(self.scripts)
        self._json_runners = self._calls(_JSON_RUNNER)
        mains = self._calls("main")
        self._pytest_mains = [
            (script, call) for script, call in mains if ast.unparse(call.func) == "pytest.main"
        ]
        files = [script.file for script, _ in self._json_runners + self._pytest_mains]
        self.name = files[0] if files else RUN_AUTOGRADER

    @property
    def framework(self) -> Framework | None:
        if self._json_runners:
            return "unittest"
        return "pytest" if self._pytest_mains or self.commands.pytest_calls else None

    @cached_property
    def working_folder(self) -> str:
        known = self.commands.working_folders
        return known.get(self.name, known.get("pytest", ""))

    def visibility(self) -> str:
        """Return the visibility of tests that set none. Where nothing sets one, Gradescope shows them."""
        if self.exists and not self.framework:
            why = f"{RUN_AUTOGRADER} runs neither {_JSON_RUNNER} nor pytest in a way that can be read"
            raise _ask_visibility(f"{why}, so any points that it assigns by itself are not used either")
        if file := next(self._files_that_write_results(), None):
            why = f"{file} sets visibility or points in code, which is not run here"
            raise _ask_visibility(f"{why}. Only decorators and markers give points")
        found = set()
        for script, call in self._json_runners:
            if _is_given(argument_of(call, 7, "post_processor")):
                raise _ask_visibility(f"{script.file} has a post_processor, which is not run here")
            given = argument_of(call, 5, "visibility")
            found.add(text_in(script, given) if given and _is_given(given) else "visible")
        if None in found or len(found) > 1:
            raise _ask_visibility(f"{self.name} does not spell out one visibility")
        return next(filter(None, found), "visible")

    def test_files(self, framework: Framework) -> list[str]:
        """Return the files that the runner would collect or, with no runner, those named as tests."""
        usual = [file for file in self._folder.files if _USUAL_TESTS.fullmatch(file)]
        if self.framework != "pytest" and self._searches is not None:
            return list(dict.fromkeys(file for search in self._searches for file in self._discovered(search)))
        if self.framework == "pytest" and (arguments := self._pytest_arguments()) is not None:
            places = (self._folder.find(word, self.working_folder) for word in arguments if word[:1] != "-")
            paths = [place for place in places if place in self._folder.folders or str(place).endswith(".py")]
            return self._collected_by_pytest(list(filter(None, paths)))
        if self.exists:
            doubt = f"which tests {self.name} runs cannot be read. Keep the files that it does."
            raise OpenQuestion(doubt, "tests", usual or self._collected_by_pytest([]) or ["tests/test_*.py"])
        if framework == "pytest":
            collected = self._collected_by_pytest([])
            # pytest overlooks test.py, even where all that it collects is a test_utils.py without tests.
            has_tests = not set(collected).isdisjoint(self._folder.files_with_tests())
            return collected if has_tests else list(dict.fromkeys([*usual, *collected]))
        anywhere = [file for file in self._folder.files if fnmatchcase(posixpath.basename(file), "test*.py")]
        return usual or anywhere

    def import_folders(self, test_files: list[str], framework: Framework) -> tuple[str, ...]:
        """Return the start of `sys.path`. pytest adds each test's folder by itself."""
        tops = [search.top for search in self._searches or ()]
        if not tops and framework == "unittest":
            tops = [file.partition("/")[0] for file in test_files if "/" in file]
        added = [
            self._place(script, call.args[-1])
            for script, call in self._calls("insert") + self._calls("append")
            if ast.unparse(call.func).startswith("sys.path.") and call.args
        ]
        own = [posixpath.dirname(self.name), self.working_folder, *self.commands.python_path]
        return tuple(dict.fromkeys([*tops, *filter(None, [*added, *own]), ""]))

    def _calls(self, name: str) -> list[tuple[Script, ast.Call]]:
        return [
            (script, call) for script in self.scripts for call in script.calls if called_name(call) == name
        ]

    def _place(self, script: Script, node: ast.expr | None) -> str | None:
        """Return the file or folder of the suite that an expression names, if that can be read."""
        path = text_in(script, node) if node else None
        return None if path is None else self._folder.find(path, self.working_folder)

    @cached_property
    def _searches(self) -> list[Search] | None:
        """The calls of `discover`. None if one cannot be read, or anything else picks tests."""
        if any(_PICKS_TESTS.fullmatch(called_name(call)) for script in self.scripts for call in script.calls):
            return None
        searches = []
        for script, call in self._calls("discover"):
            given_pattern, given_top = argument_of(call, 1, "pattern"), argument_of(call, 2, "top_level_dir")
            start = self._place(script, argument_of(call, 0, "start_dir"))
            pattern = text_in(script, given_pattern) if given_pattern else "test*.py"
            top = self._place(script, given_top) if _is_given(given_top) else start
            if start is None or pattern is None or top is None:
                return None
            searches.append(Search(start, pattern, top))
        return searches or None

    def _discovered(self, search: Search) -> Iterator[str]:
        """Yield the files that `discover` imports, in its order. It enters only packages."""
        entries = (*self._folder.files, *self._folder.folders)
        for entry in sorted(entry for entry in entries if posixpath.dirname(entry) == search.start):
            name = posixpath.basename(entry)
            if f"{entry}/__init__.py" in self._folder.files:
                yield from self._discovered(search._replace(start=entry))
            elif re.fullmatch(r"[_a-zA-Z]\w*\.py", name) and fnmatchcase(name, search.pattern):
                # A pattern such as "*.py" finds the runner too.
                is_runner = entry in self.commands.python_scripts and not name.startswith("test")
                if not is_runner and name != "__init__.py":
                    yield entry

    def _pytest_arguments(self) -> list[str] | None:
        """Return those of every call of pytest, or None if they pick tests in a way that cannot be read."""
        arguments = [word for words in self.commands.pytest_calls for word in words]
        for script, call in self._pytest_mains:
            given = argument_of(call, 0, "args")
            if (words := texts_in(script, given) if given else []) is None:
                return None
            arguments += words
        return None if any(map(_PYTEST_PICKS_TESTS.fullmatch, arguments)) else arguments

    def _collected_by_pytest(self, paths: list[str]) -> list[str]:
        from autograder.suites.pytest_session import list_test_files

        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            found = list_test_files(self._folder.path, self.working_folder, paths)
        return [file for file in found if file in self._folder.files]

    def _files_that_write_results(self) -> Iterator[str]:
        """Yield the files that may write a visibility or a score into results.json by themselves."""
        for file in self.commands.shell_scripts:
            if re.search(r"^[^#\n]*(?<!stdout_)visibility", self._folder.text(file), re.MULTILINE):
                yield file
        conftests = [file for file in self._folder.files if posixpath.basename(file) == "conftest.py"]
        already_read = {keyword for _, call in self._json_runners for keyword in call.keywords}
        for script in (*self.scripts, *map(self._folder.script, conftests)):
            is_run = script.file in self.commands.python_scripts
            # In other files, "score" is as likely to be a model's.
            fields = {*_RESULT_FIELDS, "score"} if is_run else _RESULT_FIELDS
            if any(_field_set_by(node) in fields for node in script.nodes if node not in already_read):
                yield script.file


def _field_set_by(node: ast.AST) -> str | None:
    """Return the name of the key, keyword or attribute that this code may set."""
    match node:
        case ast.Constant(str(name)) | ast.keyword(str(name)) | ast.Attribute(_, name, ast.Store()):
            return name
    return None


def _runner_scripts(folder: SuiteFolder) -> list[str]:
    """Return the runners of a folder that has no run_autograder."""
    if "run_tests.py" in folder.files:
        return ["run_tests.py"]
    return [file for file in folder.files if file.endswith(".py") and f"{_JSON_RUNNER}(" in folder.text(file)]


def _is_given(argument: ast.expr | None) -> bool:
    return argument is not None and not (isinstance(argument, ast.Constant) and argument.value is None)


def _ask_visibility(why: str) -> OpenQuestion:
    doubt = f"it is unclear when students may see its tests: {why}."
    choices = "Choose visible, after_due_date, after_published or hidden."
    return OpenQuestion(f"{doubt} {choices}", "visibility", "hidden")
