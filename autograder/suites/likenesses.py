"""Relates the host's classes to the libraries' own, so that `isinstance(model, BaseEstimator)` holds."""

import sys
import types
from collections.abc import Collection
from typing import Any

from autograder.suites.proxies import ProxyClass, is_proxy, remote_of
from autograder.values.shared.classes import ClassDescription

# The standard modules whose classes a test may ask about.
_STANDARD = frozenset(
    {
        *("builtins", "abc", "array", "collections", "datetime", "decimal", "enum", "fractions", "functools"),
        *("io", "_io", "itertools", "numbers", "pathlib", "queue", "random", "re", "types", "typing"),
        "numpy",
    }
)
# An exception from one of these would skip a test, or end the run.
_STEERING = {"unittest", "pytest", "_pytest", "doctest", "bdb"}
DICT_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
# Python has these under other names, or under none.
_UNNAMED = {
    kind.__name__: kind
    for kind in (*vars(types).values(), *DICT_VIEWS)
    if isinstance(kind, type) and kind.__module__ == "builtins"
}


def library_class(module: str, path: str, packages: Collection[str]) -> type | None:
    """Return the class that a host has named, if it is loaded here. A host can have nothing imported."""
    if module.partition(".")[0] not in packages:
        return None
    if module == "builtins" and path in _UNNAMED:
        return _UNNAMED[path]
    owner = sys.modules.get(module)
    found = vars(owner).get(path) if type(owner) is types.ModuleType else None
    return found if issubclass(type(found), type) and not is_proxy(found) else None


def library_error(module: str, path: str, packages: Collection[str]) -> type | None:
    """Return the exception class that a host has named, if it is loaded here and safe to raise."""
    allowed = {*packages, *sys.stdlib_module_names, "numpy"} - _STEERING
    found = library_class(module, path, allowed)
    return found if found and issubclass(found, Exception) and "Group" not in found.__name__ else None


class Likeness:
    """Gives the class that one of the host's is, or that has the same libraries' classes as its bases."""

    def __init__(self, described: ClassDescription, packages: Collection[str]) -> None:
        self._described = described
        self._packages = {*_STANDARD, *packages}
        self.proxy_class: Any = None
        # By the bases that it was made with, since a test may import a library late.
        self._made: dict[tuple[type, ...], type] = {}

    def __call__(self) -> type | None:
        if same := self.same():
            return same
        likenesses = (
            remote_of(base).likeness() if type(base) is ProxyClass else base for base in self._described.bases
        )
        bases = tuple(dict.fromkeys(base for base in likenesses if base is not None))
        if bases and bases not in self._made:
            self._made[bases] = self._subclass(bases)
        return self._made.get(bases)

    def same(self) -> type | None:
        return library_class(self._described.module, self._described.qualified_name, self._packages)

    def _subclass(self, bases: tuple[type, ...]) -> type:
        def fill(namespace: dict[str, Any]) -> None:
            namespace.update(__module__=self._described.module, _proxy_class_=self.proxy_class)
            namespace["__new__"] = lambda _, *args, **kwargs: self.proxy_class(*args, **kwargs)

        try:
            return types.new_class(self._described.name, bases, exec_body=fill)
        except Exception:
            return bases[0]


def suite_type(function: Any, value: Any) -> Any:
    """Return what a suite gets for `type(value)`, so that `type(model) is Ridge` holds too."""
    if function is not type or not is_proxy(value):
        return function(value)
    if issubclass(type(value), type):
        return type
    likeness: Any = remote_of(value).likeness
    return likeness.same() or type(value)


def suite_issubclass(kind: Any, other: Any) -> bool:
    if issubclass(kind, other):
        return True
    likeness = remote_of(kind).likeness() if type(kind) is ProxyClass else None
    return likeness is not None and issubclass(likeness, other)
