"""Loads a submission from the scratch folder: a module as `import` does, and a notebook as Jupyter does."""

import builtins
import marshal
import os
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from autograder.host import quiet
from autograder.host.importer import Importer
from autograder.host.jupyter import Shell
from autograder.host.steps import StepRunner
from autograder.host.tracebacks import folders_left_out
from autograder.protocol import LOADED_AT_START, Loaded, Setup, Step
from autograder.values.references import Target

# The package that a graded file outside any real one is in, so that its relative imports work.
_IMPLIED_PACKAGE = "__submission__"

# Takes a file's path and whether it is run as a script.
ReadSteps = Callable[[str, bool], list[Step]]


class Loader:
    main: ModuleType

    def __init__(self, setup: Setup, read_steps: ReadSteps, after_timed: Callable[[], None]) -> None:
        """Moves into the working folder. `after_timed` is called after each timed step of the graded file."""
        self._setup = setup
        self._read_steps = read_steps
        self._after_timed = after_timed
        self._runner = StepRunner(setup)
        self._main_steps: list[Step] | None = None
        self._imported: list[ModuleType] = []
        # For a suite: takes a module, its file's path and its steps, and returns whether it has run them.
        self.take_over: Callable[[ModuleType, str, list[Step]], bool] = lambda *_: False
        self._root = _scratch_folder()
        folders_left_out.append(self._root)
        self._importer = Importer(setup, self._root, self._run_file, self._run_engine_file)
        self._folders = setup.path.split("/")[:-1]
        self.working_folder = self._inside([] if setup.is_as_handout else self._folders)
        if self.working_folder != self._root:
            os.chdir(self.working_folder)

    def load(self, steps: list[Step]) -> Loaded:
        self._main_steps = steps
        folder = os.getcwd()
        package = self._package_of_main()
        self._set_search_path(self._folders[: len(self._folders) - len(package)])
        self._importer.install()
        # A module may ask whether it is in Jupyter. One that takes it for granted is forgiven.
        has_shell = self._setup.is_notebook or self._setup.is_forgiving
        vars(builtins).update(quiet.builtin_names(has_shell), __run__=self._run_script, __reset__=self._reset)
        shell = Shell(self._importer, self._forgives)
        vars(builtins).update(shell.builtin_names())
        if self._setup.needs_substitutes:
            self._install_substitutes(shell)
        if package:
            self._import_main(package)
        if self._main_steps is not None:
            self._run_main(self._new_main())
        # `%cd ..` led somewhere on the student's machine, but leads out of the scratch folder here.
        if os.getcwd() != folder and self._importer.relative_path(".") is None:
            os.chdir(self.working_folder)
        names = [name for name in vars(self.main) if type(name) is str]
        # A module's own `__getattr__` may supply a name.
        lazy = self._setup.called if "__getattr__" in vars(self.main) else ()
        names += filter(self._has, (*lazy, *self._setup.methods))
        return self._runner.loaded._replace(names=names)

    def forget_main(self) -> None:
        """Forget the graded file, any package around it and its imports, so that they can run again."""
        own = set(map(id, [self.main, *self._imported]))
        packages = {name.partition(".")[0] for name, module in sys.modules.items() if id(module) in own}
        for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
            del sys.modules[name]
        self._importer.aliases[self._setup.module] = self._setup.path

    def _install_substitutes(self, shell: Shell) -> None:
        from autograder.host import substitutes

        substitutes.replace_functions(shell.system)
        self._runner.adapt = substitutes.PathMover(self._root, self._forgives).moved

    def _has(self, name: str) -> bool:
        try:
            Target(self._setup.module, name).within(self.main)
        except Exception:
            return False
        return True

    def _inside(self, parts: list[str]) -> str:
        return os.path.join(self._root, *parts)

    def _package_of_main(self) -> list[str]:
        """Return the folders around the graded file that are packages, the outermost first."""
        if self._setup.is_as_handout:
            return self._folders
        package: list[str] = []
        for depth in range(0 if self._setup.is_notebook else len(self._folders), 0, -1):
            name = self._folders[depth - 1]
            has_init = "/".join([*self._folders[:depth], "__init__.py"]) in self._setup.own_files
            if "." in name or not has_init:
                break
            package.insert(0, name)
        return package

    def _set_search_path(self, first: list[str]) -> None:
        """Put the `first` folder before the standard library, as Python does, and those around it last."""
        around = [self._inside(self._folders[:depth]) for depth in range(len(self._folders), -1, -1)]
        sys.path[:] = dict.fromkeys([self._inside(first), *sys.path, *around])
        prefix = "".join(f"{folder}/" for folder in first)
        inside = (path.removeprefix(prefix) for path in self._setup.own_files if path.startswith(prefix))
        names = {path.removesuffix("/__init__.py").removesuffix(".py") for path in inside}
        if clashes := (names & sys.stdlib_module_names) - LOADED_AT_START:
            self._forget(clashes)

    def _forget(self, names: set[str]) -> None:
        """Let the student's modules hide the standard ones that this process happens to have loaded."""
        first = sys.path.pop(0)
        # A host may or may not have these yet, and must behave the same either way.
        for module in ("numpy.ma", "numpy.random"):
            import_module(module)
        sys.path.insert(0, first)
        for module in [module for module in sys.modules if module.partition(".")[0] in names]:
            del sys.modules[module]

    def _import_main(self, package: list[str]) -> None:
        stem = os.path.basename(self._setup.path).removesuffix(".py")
        # Should the import not get as far as the graded file, that file is run by itself.
        try:  # noqa: SIM105
            import_module(".".join(package if stem == "__init__" else [*package, stem]))
        except ImportError:
            pass

    def _new_main(self) -> ModuleType:
        if self._setup.is_notebook:
            module = sys.modules["__main__"] = ModuleType("__main__")
            return module
        # A dot in a folder's name would be taken for a level of the package.
        start = max((depth for depth, name in enumerate(self._folders, 1) if "." in name), default=0)
        top = sys.modules[_IMPLIED_PACKAGE] = ModuleType(_IMPLIED_PACKAGE)
        top.__path__ = [self._inside(self._folders[:start])]
        module = ModuleType(self._setup.module)
        module.__file__ = self._inside(self._setup.path.split("/"))
        module.__package__ = ".".join([_IMPLIED_PACKAGE, *self._folders[start:]])
        module.__spec__ = ModuleSpec(f"{module.__package__}.{self._setup.module}", None)
        sys.modules[module.__spec__.name] = sys.modules[self._setup.module] = module
        return module

    def _run_main(self, module: ModuleType) -> None:
        steps, self._main_steps = self._main_steps or [], None
        self.main = module
        # A helper may import the graded file. Beside a notebook, a module of that name is another file.
        beside = "/".join([*self._folders, f"{self._setup.module}.py"])
        is_name_taken = self._setup.is_notebook and beside in self._setup.own_files
        if not is_name_taken:
            sys.modules.setdefault(self._setup.module, module)
        self._run_steps(vars(module), self._setup.path, steps, self._after_timed)

    def _run_file(self, module: ModuleType, path: str) -> None:
        if path == self._setup.path and self._main_steps is not None:
            self._run_main(module)
        elif not self.take_over(module, path, steps := self._read_steps(path, False)):
            self._imported.append(module)
            self._run_steps(vars(module), path, steps, _do_nothing)

    def _run_steps(
        self, namespace: dict[str, Any], path: str, steps: list[Step], after_timed: Callable[[], None]
    ) -> None:
        if path in self._setup.named_files:
            self._runner.name_after_file(steps, self._inside(path.split("/")))
        self._runner.run(namespace, steps, after_timed)

    def _run_engine_file(self, module: ModuleType) -> None:
        (step,) = self._read_steps(module.__name__, False)
        exec(marshal.loads(step.code or b""), vars(module))

    def _forgives(self) -> bool:
        """Return whether this load is a forgiving one, and note that this has made a difference."""
        self._runner.loaded = self._runner.loaded._replace(is_strict=True)
        return self._setup.is_forgiving

    def _reset(self) -> None:
        """Do as Jupyter's `%reset -f` does. A forgiving load keeps the names, as tasks may be among them."""
        namespace = sys._getframe(1).f_globals
        for name in [] if self._forgives() else list(namespace):
            if not str(name).startswith("__"):
                del namespace[name]

    def _run_script(self, typed: str, is_interactive: bool = False, arguments: str = "") -> None:
        """Do as Jupyter's `%run` does: run the file as a script, and give its names to the caller."""
        from autograder.host import command_lines

        caller = sys._getframe(1).f_globals
        paths = (self._importer.relative_path(name) or "" for name in (typed, f"{typed}.py"))
        sources = self._importer.sources
        path = next((path for path in paths if path in sources or os.path.isfile(self._inside([path]))), None)
        if path is None:
            raise FileNotFoundError(f"{typed} is not among your files")
        file = self._inside(path.split("/"))
        shares_names = is_interactive or path.endswith(".ipynb")
        namespace: dict[str, Any] = caller if shares_names else {"__name__": "__main__", "__file__": file}
        if not shares_names:
            sys.path.insert(0, os.path.dirname(file))
        words = command_lines.words_of(command_lines.with_values(arguments, sys._getframe(1)))
        argv, sys.argv = sys.argv, [typed, *words]
        try:
            self._run_script_at(path, namespace)
        finally:
            sys.argv = argv
        caller.update({name: value for name, value in namespace.items() if not name.startswith("__")})

    def _run_script_at(self, path: str, namespace: dict[str, Any]) -> None:
        if source := self._importer.sources.get(path):
            self._run_steps(namespace, source, self._read_steps(source, True), _do_nothing)
            return
        # The student's code has written it.
        file = self._inside(path.split("/"))
        with open(file, "rb") as script:
            exec(compile(script.read(), file, "exec", dont_inherit=True), namespace)


def _scratch_folder() -> str:
    """Return a path to the scratch folder that this user can follow."""
    # A throwaway user may not be let through the folders above it. HOME then leads there by a descriptor.
    folder = os.getcwd()
    return folder if os.access(folder, os.X_OK) else os.environ["HOME"]


def _do_nothing() -> None:
    pass
