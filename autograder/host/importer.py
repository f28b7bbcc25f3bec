"""Decides what student code gets for each import, so that a laptop and Gradescope agree."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FrameType, ModuleType
from typing import Any

from autograder.host import pools, quiet
from autograder.host.tracebacks import is_submitted
from autograder.protocol import SENT_ON_DEMAND, Setup

# Tools that import a notebook as a module. Here, notebooks can be imported anyway.
_NOTEBOOK_IMPORTERS = frozenset({"import_ipynb", "nbimporter", "ipynb"})

Fill = Callable[[ModuleType], None]


class Importer(PathFinder):
    """Takes the place of Python's own search through `sys.path`, which it narrows."""

    def __init__(
        self, setup: Setup, root: str, run_file: Callable[[ModuleType, str], None], run_engine_file: Fill
    ) -> None:
        """`root` is the scratch folder. `run_file` fills a module from one of the student's files."""
        self._root = root
        self._folder = os.path.join(root, os.path.dirname(setup.path))
        # For each file in the scratch folder that holds submitted code, the path that it was submitted under.
        self.sources = {path: path for path in setup.own_files}
        # The path of each file that can be imported by a name other than its own.
        self.aliases: dict[str, str] = {}
        self._allowed = {"numpy", *setup.importable}
        self._run_file = run_file
        self._run_engine_file = run_engine_file
        self._stood_in: set[str] = set()

    def install(self) -> None:
        sys.meta_path[sys.meta_path.index(PathFinder)] = self
        # A preloaded package may have imported one, as PyTorch does with tqdm.
        for package in (set(quiet.PACKAGES) & sys.modules.keys()) - self._allowed:
            for name in [name for name in sys.modules if name.partition(".")[0] == package]:
                del sys.modules[name]
        for name in pools.PATCHES.keys() & sys.modules.keys():
            pools.PATCHES[name](sys.modules[name])

    def relative_path(self, path: str) -> str | None:
        """Return the path from the scratch folder, or None for one that leads out of it."""
        real, root = os.path.realpath(path), os.path.realpath(self._root)
        if not (real + os.sep).startswith(root + os.sep):
            return None
        return os.path.relpath(real, root).replace(os.sep, "/")

    def find_spec(  # type: ignore[override]
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in SENT_ON_DEMAND:
            return ModuleSpec(name, _Loader(self._run_engine_file))  # type: ignore[arg-type]
        package = name.partition(".")[0]
        is_allowed = package in self._allowed or package in sys.stdlib_module_names
        is_restricted = path is None and not is_allowed and _student_is_importing()
        if is_restricted:
            path = [entry for entry in sys.path if self.relative_path(os.fspath(entry) or ".")]
        spec = PathFinder.find_spec(name, path, target)
        if spec is None and name in self.aliases:
            spec = ModuleSpec(name, None, origin=os.path.join(self._root, self.aliases[name]))
            spec.has_location = True
        if spec is None:
            return self._stand_in(name) if is_restricted or package in self._stood_in else None
        file = self.relative_path(spec.origin) if spec.origin and spec.has_location else None
        if source := self.sources.get(file or ""):
            spec.loader = _FileLoader(name, spec.origin or "", lambda module: self._run_file(module, source))
        elif name in pools.PATCHES:
            spec.loader = _Patched(spec.loader, pools.PATCHES[name])  # type: ignore[assignment]
        return spec

    def _stand_in(self, name: str) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if package in quiet.PACKAGES:
            fill: Fill = quiet.fill
        elif package in _NOTEBOOK_IMPORTERS and name.count(".") < 3:
            fill = self._lead_to_notebooks
        else:
            return None
        self._stood_in.add(package)
        return ModuleSpec(name, _Loader(fill), is_package=True)  # type: ignore[arg-type]

    def _lead_to_notebooks(self, module: ModuleType) -> None:
        """Make `from ipynb.fs.full.other import f` find the student's other notebook."""
        module.__path__ = [self._folder]


class _Loader:
    def __init__(self, fill: Fill) -> None:
        self.exec_module = fill

    def create_module(self, spec: ModuleSpec) -> None:
        return None


class _FileLoader(SourceFileLoader):
    """Runs a file our way, and is otherwise Python's loader, as `importlib.resources` and `runpy` need."""

    def __init__(self, name: str, path: str, fill: Fill) -> None:
        super().__init__(name, path)
        self._fill = fill

    def exec_module(self, module: ModuleType) -> None:
        self._fill(module)


class _Patched:
    """A library's own loader, followed by a patch."""

    def __init__(self, loader: Any, patch: Fill) -> None:
        self._loader = loader
        self._patch = patch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        self._patch(module)


def _student_is_importing() -> bool:
    """Return whether the import comes from the student's own code. A library may import anything."""
    frame: FrameType | None = sys._getframe(2)
    while frame and "importlib" in frame.f_globals.get("__name__", ""):
        frame = frame.f_back
    return frame is not None and is_submitted(frame.f_code.co_filename)
