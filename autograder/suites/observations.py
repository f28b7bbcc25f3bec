"""The ways in which a test looks at its own process, and would expect to see student code there.

Each is answered as in one process, or refused.
"""

import contextlib
import copy
import json
import sys
import unittest
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import numpy as np

from autograder.suites.patches import wrapped
from autograder.suites.proxies import is_proxy
from autograder.suites.proxy_client import ProxyClient
from autograder.suites.workspace import StudentModule, is_suites
from autograder.values.shared.constants import has_identity

# By module, the functions that give a test the frames of its callers.
_STACK_READERS = {"inspect": ("currentframe", "stack"), "traceback": ("extract_stack", "format_stack")}


class Observations:
    def __init__(self, client: ProxyClient) -> None:
        self._client = client

    @contextlib.contextmanager
    def answered(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for owner, name, wrapper in self._wrappers():
                stack.enter_context(wrapped(owner, name, wrapper))
            yield

    def is_same(self, one: Any, other: Any) -> bool:
        """Return `one is other`, unless two equal constants may be one object in the host."""
        if one is other:
            return True
        if self._client.end.has_lost_identity and _are_equal_constants(one, other):
            self._client.refuse("asks whether two equal values are one object, after very many have crossed")
        return False

    def id_of(self, value: Any) -> int:
        """Return what a suite gets for `id(value)`."""
        if self._client.end.has_lost_identity and has_identity(value):
            self._client.refuse(
                f"asks for the `id` of a {type(value).__name__}, after very many have crossed"
            )
        return id(value)

    def _wrappers(self) -> Iterator[tuple[Any, str, Callable[..., Any]]]:
        """Yield each function's owner, its name and its wrapper. A rare module is imported only if named."""
        code = self._client.world.code
        yield unittest.TestCase, "assertIs", self._assert_identity
        yield unittest.TestCase, "assertIsNot", self._assert_identity
        yield np, "shares_memory", self._shares_memory
        yield np, "may_share_memory", self._shares_memory
        if b"json" in code:
            yield json.JSONEncoder, "iterencode", self._encode_json
        if b"tracemalloc" in code:
            yield import_module("tracemalloc"), "start", self._measure_memory
        if b"doctest" in code:
            yield import_module("doctest").DocTestFinder, "find", self._find_doctests
        if b"process_time" in code:
            yield import_module("time"), "process_time", self._process_time
        for module, names in _STACK_READERS.items():
            for name in names:
                if module.encode() in code and name.encode() in code:
                    yield import_module(module), name, self._read_stack

    def _assert_identity(self, real: Any, case: Any, expr1: Any, expr2: Any, msg: Any = None) -> None:
        self.is_same(expr1, expr2)
        real(case, expr1, expr2, msg)

    def _shares_memory(self, real: Any, one: Any, other: Any, *args: Any, **kwargs: Any) -> Any:
        answer = real(one, other, *args, **kwargs)
        is_strided = any(type(array) is np.ndarray and not array.flags.forc for array in (one, other))
        if not answer and is_strided and _is_called_by_a_test():
            self._client.refuse("asks about the memory of an array with gaps, which crosses as a copy")
        return answer

    def _encode_json(self, real: Any, encoder: Any, *args: Any, **kwargs: Any) -> Any:
        """The encoder is written in C, and does not take a proxy for the dict or the list that it extends."""
        if self._client.world.patches.are_lifted:
            return real(encoder, *args, **kwargs)

        def default(value: Any) -> Any:
            data = self._client.ask("as_data", value) if is_proxy(value) else ()
            return data[0] if data and type(data[0]) not in (set, frozenset) else encoder.default(value)

        extended = copy.copy(encoder)
        extended.default = default
        return real(extended, *args, **kwargs)

    def _measure_memory(self, *_: Any) -> None:
        self._client.refuse("measures memory, and cannot see that of student code")

    def _find_doctests(self, real: Any, finder: Any, owner: Any, *args: Any, **kwargs: Any) -> Any:
        if is_proxy(owner) or type(owner) is StudentModule:
            self._client.refuse("runs the student's doctests, which are text that would be evaluated")
        return real(finder, owner, *args, **kwargs)

    def _process_time(self, real: Any) -> float:
        """Return the CPU time of both processes."""
        return float(real() + (self._client.ask("process_time") if _is_called_by_a_test() else 0))

    def _read_stack(self, real: Any, *args: Any, **kwargs: Any) -> Any:
        if self._client.is_in_a_callback and _is_called_by_a_test():
            self._client.refuse("looks at its callers, and cannot see the frames of student code")
        # The wrapper's own two frames are no part of the answer.
        caller = sys._getframe(2)
        if real.__name__ == "currentframe":
            return caller
        if real.__name__ == "stack":
            return real(*args, **kwargs)[2:]
        return real(*(args or [kwargs.pop("f", caller)]), **kwargs)


def _is_called_by_a_test() -> bool:
    """Return whether the suite's own code has called the wrapped function, two frames up from the wrapper."""
    return is_suites(sys._getframe(3).f_globals)


def _are_equal_constants(one: Any, other: Any) -> bool:
    if type(one) is not type(other) or not (has_identity(one) or has_identity(other)):
        return False
    if type(one) is tuple:
        pairs = zip(one, other, strict=False)
        return len(one) == len(other) and all(a is b or _are_equal_constants(a, b) for a, b in pairs)
    return repr(one) == repr(other)
