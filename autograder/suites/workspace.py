"""A suite's files in a temporary folder, imported afresh, with proxies for the student's modules."""

import ast
import builtins
import io
import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from autograder.key.suite import Suite
from autograder.sandbox.scratch import fill_scratch
from autograder.suites.exchange import TEMPORARY, UPLOADS
from autograder.suites.hooks import IDLE_HOOKS, add_hooks, add_identity_hooks
from autograder.suites.imports import lies_in, own_imports
from autograder.suites.patches import replaced
from autograder.suites.process_settings import settings_restored
from autograder.suites.provided import ProvidedVariables
from autograder.suites.proxies import as_named, may_read_special
from autograder.values.shared.classes import is_special

# A suite may import these from the student's module. It must have the real ones, since it judges with them.
SHARED_NAMES = {"np": "numpy", "numpy": "numpy", "math": "math", "unittest": "unittest"}
# The working folder, the standard streams and `sys.modules` belong to the whole process.
_ONE_AT_A_TIME = threading.Lock()

# Takes a student's module, and a name in it or None for the module itself.
Lookup = Callable[[str, str | None], Any]
# Takes a name in one of the student's modules, or None for the module itself.
Getter = Callable[[str | None], Any]


class StudentModule(ModuleType):
    """`_get_(name)` is an attribute of the real module, and `_get_(None)` is that module's proxy."""

    def __getattr__(self, name: str) -> Any:
        if is_special(name) and not may_read_special(name, is_suites(sys._getframe(1).f_globals)):
            raise AttributeError(name)
        return as_named(self._get_(name))

    def __setattr__(self, name: str, value: Any) -> None:
        # Python binds each submodule on its package.
        is_submodule = issubclass(type(value), ModuleType) and value.__name__ == f"{self.__name__}.{name}"
        if is_special(name) or is_submodule:
            vars(self)[name] = value
        else:
            setattr(self._get_(None), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._get_(None), name)

    def __dir__(self) -> list[str]:
        return dir(self._get_(None))

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        """A test and its patches get the real module's. Python and the grader get this one's own."""
        caller = sys._getframe(1).f_globals
        if is_suites(caller) or caller.get("__name__") == "_pytest.monkeypatch":
            return self._get_("__dict__")
        return vars(ModuleType)["__dict__"].__get__(self)

    @property
    def __doc__(self) -> Any:  # type: ignore[override]
        return self._get_("__doc__")


class _Builtins(dict[str, Any]):
    """Python looks here for a global name that a suite's module lacks."""

    def __init__(self, on_lack: Lookup) -> None:
        # What is left out is looked up each time, since suites patch it.
        super().__init__({k: v for k, v in vars(builtins).items() if k not in ("input", "print", "open")})
        self.lacking: dict[str, tuple[str, str | None]] = {}
        self._on_lack = on_lack

    def __missing__(self, name: str) -> Any:
        if name in self.lacking:
            self._on_lack(*self.lacking[name])
            raise KeyError(name)
        return vars(builtins)[name]


def is_suites(namespace: dict[str, Any]) -> bool:
    """Return whether these are the globals of one of a suite's own modules."""
    return isinstance(namespace.get("__builtins__"), _Builtins)


def modules_since_suite(frame: FrameType | None) -> list[str] | None:
    """Return the modules from this frame up to the nearest of the suite's, or None if there is none."""
    modules = []
    while frame and not is_suites(frame.f_globals):
        modules.append(f"{frame.f_globals.get('__name__')}")
        frame = frame.f_back
    return modules if frame else None


class Workspace:
    """Also the finder and the loader of the suite's modules."""

    def __init__(
        self,
        suite: Suite,
        import_students: Callable[[str], Getter],
        on_lack: Lookup,
        import_file: Callable[[str, str], Getter | None] = lambda name, file: None,
        is_loaded: Callable[[str], bool] = lambda module: False,
        import_package: Callable[[str], None] = lambda package: None,
    ) -> None:
        """`on_lack` hears of each use of a failed import. `import_file` takes over files of the student's.

        `is_loaded` tells whether student code has imported one of the student's modules. `import_package`
        runs the student's `__init__.py` of a package from which the suite takes only modules.
        """
        self.suite = suite
        self.builtins = _Builtins(on_lack)
        self.builtins.update(IDLE_HOOKS, __take__=self._take)
        # Set where the suite is joined to a submission.
        self.provided: ProvidedVariables | None = None
        self._import_students = import_students
        self._import_file = import_file
        self._is_loaded = is_loaded
        self._import_package = import_package
        # The packages that the student's modules lie in.
        self._packages = {m[:at] for m in suite.modules for at, letter in enumerate(m) if letter == "."}

    @contextmanager
    def opened(self) -> Iterator[Path]:
        with _ONE_AT_A_TIME, ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="suite-"))).resolve()
            fill_scratch(str(self.folder), self.suite.files)
            self.folder.chmod(0o700)
            (self.folder / TEMPORARY).mkdir(exist_ok=True)
            stack.callback(os.chdir, os.getcwd())
            os.chdir(self.folder / self.suite.working_folder)
            stack.enter_context(own_imports(self.suite, self.folder))
            stack.enter_context(warnings.catch_warnings())
            stack.enter_context(settings_restored())
            for owner, name, value in (
                (sys, "meta_path", [self, *sys.meta_path]),
                (sys, "stdin", io.StringIO()),
                (sys, "stdout", io.StringIO()),
                (sys, "stderr", io.StringIO()),
                (tempfile, "tempdir", str(self.folder / TEMPORARY)),
                (SourceFileLoader, "exec_module", self._by_path(SourceFileLoader.exec_module)),
            ):
                stack.enter_context(replaced(owner, name, value))
            yield self.folder

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        if name in self.suite.modules:
            return self._students_spec(name)
        spec = None if name in sys.builtin_module_names else PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.origin.endswith(".py") and lies_in(spec.origin, self.folder):
            spec.loader = loader
            return spec
        if name not in self._packages or (spec and spec.origin):
            return None
        spec = spec or ModuleSpec(name, loader, is_package=True)
        spec.loader = loader
        return spec

    def _students_spec(self, name: str) -> ModuleSpec:
        loader: Any = self
        spec = ModuleSpec(name, loader, is_package=name in self._packages)
        file = self.folder / self.suite.path_of(name)
        if file.name == "__init__.py":
            # A test may list the package's files, or import one that the suite provides.
            spec.submodule_search_locations = [str(file.parent)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name, path = module.__name__, vars(module).get("__file__")
        if name in self.suite.modules:
            file = str(self.folder / self.suite.path_of(name))
            # A test may look through the module's names for where each comes from.
            vars(module).update(__file__=file, __loader__=SourceFileLoader(name, file))
            with self._submodules_kept(name):
                _become_students(module, self._import_students(name))
        elif path:
            self._run_file(module, path)
        else:
            with self._submodules_kept(name):
                self._import_package(name)

    @contextmanager
    def _submodules_kept(self, package: str) -> Iterator[None]:
        """In Python, what a package has imported before its error can still be imported."""
        try:
            yield
        except (Exception, SystemExit) as error:
            for name in self.suite.modules if _is_students(error) else ():
                if name.startswith(f"{package}.") and name not in sys.modules and self._is_loaded(name):
                    module = module_from_spec(self._students_spec(name))
                    self.exec_module(module)
                    sys.modules[name] = module
            raise

    def _run_file(self, module: ModuleType, path: str) -> None:
        if get := self._import_file(module.__name__, path):
            _become_students(module, get)
            return
        vars(module).update(__builtins__=self.builtins)
        exec(self._compile(module.__name__, path), vars(module))
        if self.provided:
            self.provided.note_import(module)

    def _by_path(self, real: Any) -> Any:
        """Return the `exec_module` of Python's own loader, which `spec_from_file_location` chooses."""

        def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
            if lies_in(loader.path, self.folder):
                self._run_file(module, os.path.abspath(loader.path))
            else:
                real(loader, module)

        return exec_module

    def _compile(self, module: str, path: str) -> CodeType:
        source = Path(path).read_bytes()
        tree = ast.parse(source, path)
        if self.provided:
            self.provided.prepare(module, tree)
        add_hooks(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                node.value = node.value.replace("/autograder/source", str(self.folder))
                node.value = node.value.replace("/autograder/submission", str(self.folder / UPLOADS))
            for block in (getattr(node, field, None) for field in ("body", "orelse", "finalbody")):
                if isinstance(block, list):
                    block[:] = [part for old in block for part in self._name_by_name(old, node is tree)]
        if self.suite.framework == "pytest":
            # pytest offers no public way to have a loader other than its own explain failed assertions.
            from _pytest.assertion.rewrite import rewrite_asserts

            rewrite_asserts(tree, source, path)
        add_identity_hooks(tree)
        return compile(tree, path, "exec", dont_inherit=True)

    def _name_by_name(self, node: ast.stmt, is_top: bool) -> Iterator[ast.stmt]:
        """Turns an import of a student's module into calls of `_take`."""
        match node:
            case ast.ImportFrom(module, names) if module in self.suite.modules and (
                is_top or names[0].name == "*"
            ):
                for alias in names:
                    yield _parsed(f"__take__(globals(), {module!r}, {alias.name!r}, {alias.asname!r})", node)
            case ast.Import(names) if is_top:
                for alias in names:
                    take = f"__take__(globals(), {alias.name!r}, None, {alias.asname!r})"
                    yield _parsed(
                        take if alias.name in self.suite.modules else f"import {ast.unparse(alias)}", node
                    )
            case _:
                yield node

    def _take(
        self, namespace: dict[str, Any], module: str, name: str | None, alias: str | None = None
    ) -> None:
        """An import in which a missing file or name costs only the tests that use what it should bind."""
        bound = alias or name or module.partition(".")[0]
        if name == "*" or name in SHARED_NAMES:
            with _absence_ignored():
                import_module(module)
        if name == "*":
            # Only what the suite expects, so student code cannot rebind its `abs` or its `weight`.
            for word in {*self.suite.words, *SHARED_NAMES} - {"*", *namespace}:
                if word in self.suite.names or word not in vars(builtins):
                    self._take(namespace, module, word)
        elif name in SHARED_NAMES:
            namespace[bound] = import_module(SHARED_NAMES[name])
        else:
            with _absence_ignored():
                found = import_module(module) if name or alias else __import__(module)
                namespace[bound] = getattr(found, name) if name else found
                return
            self.builtins.pop(bound, None)
            self.builtins.lacking[bound] = module, name


@contextmanager
def _absence_ignored() -> Iterator[None]:
    """Suppress the error of a missing file or name, but none that student code has raised."""
    try:
        yield
    except (ImportError, AttributeError) as error:
        if _is_students(error):
            raise


def _is_students(error: BaseException) -> bool:
    return "_handle_" in vars(error)


def _become_students(module: ModuleType, get: Getter) -> None:
    vars(module)["_get_"] = get
    object.__setattr__(module, "__class__", StudentModule)


def _parsed(source: str, place: ast.stmt) -> ast.stmt:
    statement = ast.parse(source).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement
