"""The suite's patches of libraries and provided modules. They are in place only while student code runs."""

import contextlib

# A test may patch these built-ins too.
from builtins import delattr, setattr, vars
from collections.abc import Callable
from typing import Any

from autograder.host.handles import find

_ABSENT = object()


class _Patch:
    def __init__(self, module: str, path: str, name: str, value: Any) -> None:
        self.owner = find(module, path)
        self.name = name
        self.value = value
        self.place = module, f"{path}.{name}".lstrip(".")
        self.original = _ABSENT


class Patches:
    def __init__(self, note_overwritten: Callable[[str, str], None]) -> None:
        """`note_overwritten` gets the module and the path of a patched name that student code has set."""
        self._note_overwritten = note_overwritten
        self._patches: list[_Patch] = []
        self._applied: list[_Patch] | None = None

    def replace(self, patches: Any) -> None:
        self._patches = []
        for fields in patches:
            # Student code cannot use what it cannot import.
            with contextlib.suppress(ImportError, AttributeError):
                self._patches.append(_Patch(*fields))

    def apply(self) -> None:
        self._applied = self._patches
        for patch in self._applied:
            patch.original = vars(patch.owner).get(patch.name, _ABSENT)
            setattr(patch.owner, patch.name, patch.value)

    def lift(self) -> bool:
        """Put the originals back, and return whether the patches were in place."""
        applied, self._applied = self._applied, None
        for patch in applied or ():
            value = vars(patch.owner).get(patch.name, _ABSENT)
            if value is not patch.value and value is not _ABSENT:
                patch.value = value
                self._note_overwritten(*patch.place)
            if patch.original is not _ABSENT:
                setattr(patch.owner, patch.name, patch.original)
            elif value is not _ABSENT:
                delattr(patch.owner, patch.name)
        return applied is not None
