"""Prepares a module for a suite only once it is imported, since many suites never need it."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


@contextmanager
def once_imported(names: Collection[str], prepare: Callable[[ModuleType], None]) -> Iterator[None]:
    """Call `prepare` with each of these modules that is loaded now, or is imported inside."""
    for name in names:
        if name in sys.modules:
            prepare(sys.modules[name])
    finder = _Finder(names, prepare)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.meta_path.remove(finder)


class _Finder:
    def __init__(self, names: Collection[str], prepare: Callable[[ModuleType], None]) -> None:
        self._names = names
        self._prepare = prepare

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self._names else None
        if spec is None or spec.loader is None:
            return None
        run = spec.loader.exec_module

        def run_and_prepare(module: ModuleType) -> None:
            run(module)
            self._prepare(module)

        vars(spec.loader)["exec_module"] = run_and_prepare
        return spec
