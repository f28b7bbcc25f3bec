"""Notices what one task leaves behind that could cost the next one."""

import _thread
import os
import sys
from collections.abc import Collection
from types import ModuleType
from typing import Any

_MAX_GROWTH_MEGABYTES = 64


class _Watched(ModuleType):
    """A module that all tasks share. It notes a slip such as `np.random.seed = 0`."""

    is_patched = False

    def __setattr__(self, name: str, value: object) -> None:
        _Watched.is_patched |= name in vars(self)
        super().__setattr__(name, value)


class Baseline:
    """The state of a host that has just loaded a submission."""

    def __init__(self, namespace: dict[str, Any], watched: Collection[str]) -> None:
        self._namespace = namespace
        self._functions = [(name, namespace[name]) for name in watched if callable(namespace.get(name))]
        self._threads = _thread._count()
        self._megabytes = _peak_megabytes()
        self._folder = os.getcwd()
        self._recursion_limit = sys.getrecursionlimit()
        for name in ("builtins", "numpy", "numpy.linalg", "numpy.random"):
            if type(sys.modules.get(name)) is ModuleType:
                sys.modules[name].__class__ = _Watched

    def has_changed(self) -> bool:
        try:
            return (
                _Watched.is_patched
                or _thread._count() > self._threads
                or _peak_megabytes() > self._megabytes + _MAX_GROWTH_MEGABYTES
                or os.getcwd() != self._folder
                or sys.getrecursionlimit() < self._recursion_limit
                or any(self._namespace.get(name) is not function for name, function in self._functions)
            )
        except Exception:
            return True


def _peak_megabytes() -> float:
    if sys.platform != "linux":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
