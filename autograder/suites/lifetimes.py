"""The ways in which a test asks which objects are alive. Each is answered as in one process, or refused."""

import contextlib
import gc
import sys
import weakref
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from autograder.suites.patches import replaced, wrapped
from autograder.suites.proxies import is_proxy
from autograder.suites.proxy_client import ProxyClient, is_data
from autograder.suites.workspace import is_suites

_COUNTERS = ((gc, "get_objects"), (gc, "get_referrers"), (gc, "get_referents"), (sys, "getrefcount"))
_WEAK_REFERENCE = "keeps a weak reference to a value that student code may hold"


class Lifetimes:
    def __init__(self, client: ProxyClient) -> None:
        self._client = client
        self._finalized = client.world.finalized
        self._is_reviewing = False

    @contextlib.contextmanager
    def answered(self) -> Iterator[None]:
        code = self._client.world.code
        with contextlib.ExitStack() as stack:
            if self._finalized.variables:
                stack.enter_context(replaced(self._client, "review_answer", self._review_answer))
            for module, name in _COUNTERS:
                if name.encode() in code:
                    stack.enter_context(wrapped(module, name, self._count))
            if b"collect" in code:
                stack.enter_context(wrapped(gc, "collect", self._collect))
            if b"weakref" in code:
                stack.enter_context(replaced(weakref, "ref", self._watched_reference()))
                stack.enter_context(wrapped(weakref, "proxy", self._refer))
                stack.enter_context(wrapped(weakref.finalize, "__init__", self._finalize))
            yield

    def _review_answer(self, operation: str, args: tuple[Any, ...], value: Any) -> None:
        """Refuse a count of live objects that depends on when garbage happens to be collected."""
        found = value[0] if operation == "global" and type(value) is tuple and value else value
        if self._is_reviewing or not is_data(found):
            return
        self._is_reviewing = True
        try:
            name = self._finalized_name(operation, args)
            if name and self._is_left_to_chance(operation, args, found):
                self._client.refuse(
                    f"reads {name}, which a `__del__` changes whenever garbage happens to be collected. "
                    "Call `gc.collect()` first"
                )
        finally:
            self._is_reviewing = False

    def _finalized_name(self, operation: str, args: tuple[Any, ...]) -> str | None:
        """Return what the operation has read or called, if its value follows a `__del__`."""
        variables, getters = self._finalized
        if operation == "call" and getters and len(args) == 1:
            name = getattr(args[0], "__name__", None)
            return name if type(name) is str and name in getters else None
        if operation not in ("getattr", "global"):
            return None
        is_shared = operation == "global" or _is_class_or_module(args[0])
        return args[1] if args[1] in getters or (is_shared and args[1] in variables) else None

    def _is_left_to_chance(self, operation: str, args: tuple[Any, ...], found: Any) -> bool:
        gc.collect()
        has_finalized = self._client.ask("collect")
        if has_finalized is True:
            return True
        if operation == "call" or type(found) is not int:
            return False  # A second call could change something.
        again = self._client.ask("getattr", *args)
        return type(again) is int and again != found

    def _count(self, real: Any, *args: Any, **kwargs: Any) -> Any:
        if _is_a_test(3):
            self._client.refuse("counts objects or references, and cannot see those of student code")
        return real(*args, **kwargs)

    def _collect(self, real: Any, *args: Any, **kwargs: Any) -> Any:
        found = real(*args, **kwargs)
        if _is_a_test(3) and self._client.process:
            self._client.ask("collect")
        return found

    def _refer(self, real: Any, value: Any, *args: Any) -> Any:
        self._refuse_if_shared(value, _is_a_test(3))
        return real(value, *args)

    def _finalize(self, real: Any, finalizer: Any, value: Any, /, *args: Any, **kwargs: Any) -> None:
        self._refuse_if_shared(value, _is_a_test(3))
        real(finalizer, value, *args, **kwargs)

    def _watched_reference(self) -> type:
        """Return what stands for `weakref.ref`. It is a class, since libraries extend and test for that."""
        real, refuse_if_shared = weakref.ref, self._refuse_if_shared

        class Kind(type):
            def __call__(cls, *args: Any, **kwargs: Any) -> Any:
                if cls is not watched:
                    return super().__call__(*args, **kwargs)
                refuse_if_shared(args[0] if args else None, _is_a_test(2))
                return real(*args, **kwargs)

            def __instancecheck__(cls, value: Any) -> bool:
                return isinstance(value, real) if cls is watched else super().__instancecheck__(value)

        watched = Kind(real.__name__, (real,), {"__slots__": ()})
        return watched

    def _refuse_if_shared(self, value: Any, is_by_a_test: bool) -> None:
        """A stand-in or a copy dies when the test drops it, whatever student code has kept."""
        if is_by_a_test and (is_proxy(value) or self._client.end.mirror.is_mutable(value)):
            self._client.refuse(_WEAK_REFERENCE)


def _is_class_or_module(proxy: Any) -> bool:
    return issubclass(type(proxy), type) or isinstance(proxy, ModuleType)


def _is_a_test(depth: int) -> bool:
    return is_suites(sys._getframe(depth).f_globals)
