"""Each way in which a test can have one of the student's files run: all of them lead to the host."""

import ast
import contextlib
import importlib
import inspect
import marshal
import os
import re
import runpy
import sys
from collections.abc import Iterator
from functools import partial, update_wrapper
from pathlib import Path
from typing import Any, NoReturn

from autograder.host.suite_imports import ModuleText, packed
from autograder.key.suite import Suite
from autograder.loading.parsing import Broken
from autograder.protocol import pack_steps
from autograder.sandbox.load_limits import ALL_NEEDED_SECONDS, ALL_OTHER_SECONDS, NEEDED_SECONDS
from autograder.sandbox.session import Session
from autograder.suites.commands import PythonCommand
from autograder.suites.exchange import UPLOADS
from autograder.suites.imported import ImportedModules, imported_in_host
from autograder.suites.patches import replaced, wrapped
from autograder.suites.proxies import is_proxy
from autograder.suites.proxy_client import ProxyClient
from autograder.suites.student import absence, loaded_name, source_path, text_of, uploads_of
from autograder.suites.workspace import Getter, StudentModule

# A statement that fails is reported by this name, as the student's own.
_REWRITTEN = "<student code, as the test rewrote it>"
_PYPLOT = "matplotlib.pyplot"
_LOOKS_AT_PLOTS = re.compile(rb"\b(gca|gcf|get_fignums)\(")


class StudentModules:
    def __init__(self, suite: Suite, session: Session, client: ProxyClient) -> None:
        self._suite, self._session, self._client = suite, session, client
        self._program = session.program
        self._exchange = client.world.exchange
        self._imported: set[str] = set()
        # The path in the submission of each file that is laid out for the tests, and of each text.
        self._paths: dict[str, str] = {}
        own = {path: source for path, source in self._program.sources.items() if source.cells}
        self._by_text = {text_of(source): path for path, source in own.items() if text_of(source).strip()}

    @contextlib.contextmanager
    def laid_out(self) -> Iterator[None]:
        contents, self._paths = uploads_of(self._suite, self._program, UPLOADS)
        self._exchange.lay_uploads(contents)
        with contextlib.ExitStack() as stack:
            for owner, name, redirect in (
                (runpy, "run_path", self._run_path),
                (runpy, "run_module", self._run_module),
                (inspect, "getsourcelines", self._source_lines),
                (inspect, "getfile", self._file_of),
            ):
                stack.enter_context(wrapped(owner, name, redirect))
            if "matplotlib" in self._session.key.importable and _LOOKS_AT_PLOTS.search(
                self._client.world.code
            ):
                self._share_plots(stack)
            yield

    def _share_plots(self, stack: contextlib.ExitStack) -> None:
        """pyplot keeps the current figure in a variable, so a test that looks at it must use the host's."""

        def call(name: str, own: Any, /, *args: Any, **kwargs: Any) -> Any:
            is_by_a_test = self._client.is_suites(sys._getframe(1).f_globals)
            function = getattr(self._client.ask("import", _PYPLOT), name) if is_by_a_test else own
            return function(*args, **kwargs)

        pyplot = importlib.import_module(_PYPLOT)
        for name, own in inspect.getmembers(pyplot, inspect.isfunction):
            stack.enter_context(replaced(pyplot, name, update_wrapper(partial(call, name, own), own)))

    def import_module(self, module: str) -> Getter:
        """Import one of the suite's `modules`, and return what reads its attributes."""
        path = source_path(self._suite, self._program, module)
        if path is None:
            self._raise(ModuleNotFoundError(f"No module named {module!r}", name=module), module, None)
        is_main = path == self._program.submission.path
        loaded = loaded_name(self._suite, self._program, module)
        is_again = module in self._imported
        is_for_effects = self._is_run_for_its_effects(path)
        if is_for_effects and self._client.process is None:
            self._client.session = self._client.imports.unloaded
        is_unloaded = self._client.session is not self._session
        # Otherwise the host has loaded the main module before any test asked for it.
        has_only_wanted_modules = is_unloaded or self._suite.modules[0] in self._imported
        must_run = is_for_effects or (is_main and is_unloaded)
        has_run = must_run and has_only_wanted_modules and self.was_imported_by_student(module)
        if is_again or (must_run and not has_run):
            proxy = self._run(str(loaded), path, is_script=is_for_effects)
        elif is_main and not is_unloaded:
            proxy = self._client.ask("main")
        else:
            proxy = self._client.ask("import", loaded)
            if self._client.imports.has_failed_in_load(path):
                proxy = self._run(str(loaded), path, is_script=False)
        self._imported.add(module)
        return partial(self._attribute, module, proxy)

    def import_package(self, package: str) -> None:
        """Raise if the student's `__init__.py` does. After a load with no error, it does not."""
        is_students = self._program.import_names.get(package) == f"{package.replace('.', '/')}/__init__.py"
        if is_students and self._client.imports.waits_for_tests:
            self._client.ask("import", package)

    def imported(self, own: dict[str, Any]) -> ImportedModules:
        """Return what `sys.modules` would be in one process, given what it is here."""
        return ImportedModules(own, self._client, self._suite.modules)

    def import_file(self, name: str, file: str) -> Getter | None:
        """Import a file that a test has found by its path. Return None for one of the suite's own."""
        path = self._path_of(file)
        for module in self._suite.modules:
            is_its_file = path and source_path(self._suite, self._program, module) == path
            if is_its_file and name != "__main__" and not self.was_imported_by_student(module):
                return self.import_module(module)
        if path:
            is_script = name == "__main__" or self._is_run_for_its_effects(path)
            return partial(self._attribute, name, self._run(name, path, is_script=is_script))
        own = self._suite.files.get(self._exchange.path_of(file) or "")
        if not self._client.world.has_read_uploads or Path(file).read_bytes() == own:
            return None
        code = marshal.dumps(compile(Path(file).read_bytes(), _REWRITTEN, "exec", dont_inherit=True))
        return partial(self._attribute, name, self._client.ask("run_module", name, file, packed((code,))))

    def execute(self, source: Any, namespace: dict[str, Any]) -> bool:
        """Do `exec` of a student's whole file in the host, or return False for any other source."""
        path = self._by_text.get(source.decode(errors="replace") if type(source) is bytes else source)
        if path is None:
            return False
        is_suites = self._client.is_suites(namespace) and "__file__" in namespace
        given = {} if is_suites else namespace
        made = self._names_after(namespace.get("__name__", "builtins"), path, given)
        # A test's own names are the means by which it judges.
        protected = {*namespace, *namespace["__builtins__"]} if is_suites else ()
        namespace.update({name: value for name, value in made.items() if name not in protected})
        return True

    def program_path(self, command: PythonCommand, folder: str) -> str | None:
        """Return the path in the submission of the file that the command runs."""
        stem = command.program.replace(".", "/")
        names = (f"{stem}.py", f"{stem}/__main__.py") if command.is_module else (command.program,)
        files = [os.path.join(folder, name) for name in names]
        if path := next(filter(None, map(self._path_of, files)), None):
            return path
        for module in self._suite.modules:
            expected = self._suite.path_of(module)
            if {expected, f"{UPLOADS}/{expected}"} & set(map(self._exchange.path_of, files)):
                self._raise(FileNotFoundError(expected), module, None)
        return None

    def code_of(self, path: str, name: str = "__main__", is_script: bool = True) -> tuple[str, bytes]:
        """Return a file's path, and its `ModuleText` or each statement of a notebook as code or an error."""
        statements = self._program.statements_in(path, as_script=name == "__main__")
        source = self._program.sources[path]
        if not source.is_notebook:
            # A new session has barred no statement.
            session = self._client.session.unloaded() if is_script else self._client.session
            steps = session.steps_of(path, as_script=name == "__main__")
            filename = statements[0].page.filename if statements else path
            return path, packed(ModuleText(filename, text_of(source), pack_steps(steps)))
        codes = (statement.compiled() for statement in statements)
        return path, packed(tuple(code.error if isinstance(code, Broken) else code for code in codes))

    def was_imported_by_student(self, module: str) -> bool:
        """Return whether only student code has imported it. Loading it by its path must run it again."""
        loaded = loaded_name(self._suite, self._program, module)
        return module not in self._imported and loaded in imported_in_host(self._client)

    def _is_run_for_its_effects(self, path: str) -> bool:
        """Return whether the test has set the scene for a script, which must then run now, as in Python."""
        statements = self._program.statements_in(path)
        return not all(s.is_inert for s in statements) and self._client.world.has_set_the_scene

    def _run(self, name: str, path: str, names: Any = (), is_script: bool = True) -> Any:
        """Run a file in the host. Unless it `is_script`, a statement that is too slow is left out."""
        client = self._client
        if client.process is None and path == self._program.submission.path:
            # Loading would run the script a first time, with nobody to answer it.
            client.session = client.imports.unloaded
        limit, was_script = client.limit, client.is_running_a_script
        has_ended_before = client.imports.waits_for_tests and not is_script
        least_seconds = ALL_NEEDED_SECONDS + ALL_OTHER_SECONDS if has_ended_before else NEEDED_SECONDS
        client.limit = limit._replace(seconds=max(limit.seconds, least_seconds))
        client.is_running_a_script = is_script
        try:
            return client.ask("run_module", name, *self.code_of(path, name, is_script), names)
        finally:
            client.limit, client.is_running_a_script = limit, was_script

    def _names_after(self, name: str, path: str, given: Any) -> dict[str, Any]:
        names = tuple(item for item in (given or {}).items() if not item[0].startswith("__"))
        module = self._run(name, path, names)
        return {name: getattr(module, name) for name in dir(module) if not name.startswith("__")}

    def _run_path(self, real: Any, path_name: Any, init_globals: Any = None, run_name: Any = None) -> Any:
        path = self._path_of(os.fspath(path_name))
        if path is None:
            return real(path_name, init_globals, run_name)
        return self._names_after(run_name or "<run_path>", path, init_globals)

    def _run_module(
        self, real: Any, mod_name: str, init_globals: Any = None, run_name: Any = None, **rest: Any
    ) -> Any:
        if mod_name not in self._suite.modules:
            return real(mod_name, init_globals, run_name, **rest)
        path = source_path(self._suite, self._program, mod_name)
        if path is None:
            self._raise(ImportError(f"No module named {mod_name}"), mod_name, None)
        return self._names_after(run_name or mod_name, path, init_globals)

    def _path_of(self, file: str) -> str | None:
        """Return the path in the submission of an upload, or of a test's copy of one."""
        path = self._exchange.path_of(file)
        if path is None or path in self._suite.files or not os.path.isfile(file):
            return None
        with self._client.world.patches.lifted():
            text = Path(file).read_text("utf-8", "replace")
        laid = self._paths.get(path)
        return laid if laid and text == text_of(self._program.sources[laid]) else self._by_text.get(text)

    def _attribute(self, module: str, proxy: Any, name: str | None) -> Any:
        try:
            return proxy if name is None else self._client.read_global(proxy, name)
        except AttributeError:
            pass
        self._raise(AttributeError(f"module {module!r} has no attribute {name!r}"), module, name)

    def _raise(self, error: Exception, module: str, name: str | None) -> NoReturn:
        self._client.touched = True
        if module in self._suite.modules:
            vars(error)["_failure_"] = absence(self._suite, self._session, module, name)
        raise error

    def _file_of(self, real: Any, value: Any) -> str:
        path = self._defining_path(value)
        laid = next((file for file, known in self._paths.items() if known == path), None)
        return os.path.join(self._exchange.root, laid) if laid else real(value)

    def _source_lines(self, real: Any, value: Any) -> tuple[list[str], int]:
        path = self._defining_path(value)
        if path is None:
            return real(value)  # type: ignore[no-any-return]
        self._client.touched = True
        text = text_of(self._program.sources[path])
        self._client.world.heard.add(text)
        if isinstance(value, StudentModule):
            return text.splitlines(keepends=True), 0
        names = str(value.__qualname__).replace(".<locals>", "").split(".")
        statements = [
            s for s in self._program.statements_in(path) if s not in self._session.failures or s.defines
        ]
        for statement in reversed(statements):
            if node := _definition(statement.node, names):
                first = min(part.lineno for part in (node, *node.decorator_list))
                return [f"{line}\n" for line in statement.page.lines[first - 1 : node.end_lineno]], first
        self._client.refuse("reads the source of something that no `def` or `class` statement names")

    def _defining_path(self, value: Any) -> str | None:
        if isinstance(value, StudentModule):
            value = value._get_(None)
            name = value.__name__
        elif is_proxy(value):
            name = getattr(value, "__module__", "")
        else:
            return None
        return self._program.import_names.get(name, self._program.submission.path)


def _definition(node: Any, names: list[str]) -> Any:
    """Return the last definition with this qualified name, in the statement or within it."""
    if not isinstance(node, ast.AST):
        return None
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        if node.name != names[0]:
            return None
        if len(names) == 1:
            return node
        names = names[1:]
    inner = (_definition(child, names) for child in reversed(list(ast.iter_child_nodes(node))))
    return next(filter(None, inner), None)
