"""Notices what a test puts in place of a library's names, so that student code meets the same."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

from autograder.sandbox.process import QUOTA_CHECKS
from autograder.suites.late_imports import once_imported

_ABSENT = object()
_setattr, _vars = setattr, vars
# What student code prints is written to the first two. The others are the process's own.
_LOCAL_TO_SYS = ("stdout", "stderr", "__stdout__", "__stderr__", "modules", "path", "meta_path")


@contextlib.contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Inside, the attribute has this value."""
    original = _vars(owner).get(name, _ABSENT)
    _setattr(owner, name, value)
    try:
        yield
    finally:
        _put(owner, name, original)


def wrapped(owner: Any, name: str, wrapper: Callable[..., Any]) -> contextlib.AbstractContextManager[None]:
    """Inside, a call of the function or method goes to `wrapper`, with the real one as its first argument."""
    real = getattr(owner, name)

    @functools.wraps(real)
    def call(*args: Any, **kwargs: Any) -> Any:
        return wrapper(real, *args, **kwargs)

    return replaced(owner, name, call)


class Patch(NamedTuple):
    # The owner's module, and its path there.
    place: tuple[str, str]
    owner: Any
    name: str
    value: Any


class Patches:
    """The grader uses the same libraries, so it lifts the patches while it works."""

    def __init__(self, place_of: Callable[[Any], tuple[str, str] | None]) -> None:
        self._place_of = place_of
        self._originals: dict[tuple[int, str], Patch] = {}
        self._thread = threading.local()
        self._has_paused_checks = False
        # Those in force when they were last lifted.
        self.current: list[Patch] = []

    @property
    def are_lifted(self) -> bool:
        """Whether this thread is doing the grader's work, and not a test's."""
        return self._thread.__dict__.get("is_lifted", False)  # type: ignore[no-any-return]

    @property
    def are_any(self) -> bool:
        with self.lifted():
            return bool(self.current)

    @contextlib.contextmanager
    def lifted(self) -> Iterator[None]:
        patches = self.lift()
        try:
            yield
        finally:
            self.apply(patches)

    @contextlib.contextmanager
    def noticed(self, setters: list[str]) -> Iterator[None]:
        """Watch the `setattr` of these modules. What is left is undone at the end."""
        with contextlib.ExitStack() as stack:

            def watch(module: ModuleType) -> None:
                stack.enter_context(replaced(module, "setattr", self.set_attribute))

            stack.enter_context(once_imported(setters, watch))
            try:
                yield
            finally:
                self.lift()

    def set_attribute(self, owner: Any, name: str, value: Any) -> None:
        _setattr(self.watch(owner, name), name, value)

    def watch(self, owner: Any, name: str) -> Any:
        """Return `owner`, whose attribute is about to be set."""
        may_be_shared = issubclass(type(owner), (ModuleType, type)) and not self.are_lifted
        if may_be_shared and not (owner is sys and name in _LOCAL_TO_SYS):
            if (id(owner), name) not in self._originals and (place := self._place_of(owner)):
                self._originals[id(owner), name] = Patch(place, owner, name, _vars(owner).get(name, _ABSENT))
            self._pause_checks(bool(self._originals))
        return owner

    def lift(self) -> list[Patch] | None:
        """Put the originals back, and return what `apply` takes to undo that."""
        if self.are_lifted:
            return None
        self._thread.is_lifted = True
        current = []
        for key, original in [*self._originals.items()]:
            value = _vars(original.owner).get(original.name, _ABSENT)
            if value is original.value:
                del self._originals[key]
            else:
                _put(original.owner, original.name, original.value)
                current.append(Patch(original.place, original.owner, original.name, value))
        self._pause_checks(False)
        self.current = [patch for patch in current if patch.value is not _ABSENT]
        return current

    def apply(self, lifted: list[Patch] | None) -> None:
        if lifted is None:
            return
        self._pause_checks(bool(lifted))
        for patch in lifted:
            _put(patch.owner, patch.name, patch.value)
        self._thread.is_lifted = False

    def _pause_checks(self, should_pause: bool) -> None:
        if should_pause and not self._has_paused_checks:
            QUOTA_CHECKS.acquire()
        elif self._has_paused_checks and not should_pause:
            QUOTA_CHECKS.release()
        self._has_paused_checks = should_pause


def _put(owner: Any, name: str, value: Any) -> None:
    if value is not _ABSENT:
        _setattr(owner, name, value)
    elif name in _vars(owner):
        delattr(owner, name)
