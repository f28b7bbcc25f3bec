"""What a suite sends along with its calls: callbacks, library objects, files, patches and random states."""

import builtins
import datetime
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from autograder.suites.proxies import Channel
from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.references import Callback, Pickled

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_LIBRARY_VALUES = (
    np.ndarray,
    np.generic,
    np.dtype,
    np.ufunc,
    PurePath,
    datetime.date,
    datetime.timedelta,
    type(...),
)
_DATA_PACKAGES = ("pandas", "scipy", "torch")
_MAX_PATH = 255


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


class Outbox:
    def __init__(self, channel: Channel, folder: Path) -> None:
        self._channel = channel
        self._folder = folder
        self._own_files = {path.name for path in folder.rglob("*")}
        self._standard = {"input": input, "print": print, "stdin": sys.stdin}
        self._sent_states: dict[str, bytes] = {}
        self._generators: dict[int, Any] = {}
        self.callbacks: dict[int, Callable[..., Any]] = {}
        # The names of files that the suite has passed to the student, and that the student has come up with.
        self.named_files: set[str] = set()
        self.suggested: set[str] = set()

    def convert(self, value: Any) -> Any:
        """Return what to send for a value of the suite's own. Only the host unpickles."""
        kind = type(value)
        if wire.is_data(value, Level.FROM_GRADER):
            return value
        if isinstance(value, _GENERATORS):
            self._generators[id(value)] = value
            return Pickled(pickle.dumps(value), id(value))
        is_dtype = kind is type and issubclass(value, np.generic)
        if is_dtype or isinstance(value, _LIBRARY_VALUES) or kind.__module__.startswith(_DATA_PACKAGES):
            return Pickled(pickle.dumps(value))
        if callable(value):
            self.callbacks[id(value)] = value
            return Callback(id(value))
        self._channel.refuse(f"passes your code an object of type {kind.__name__}")

    def patches(self) -> dict[str, Any]:
        """What the suite has put in place of `input`, `print` and `sys.stdin`."""
        patches = {name: vars(builtins)[name] for name in ("input", "print")}
        patches = {name: patch for name, patch in patches.items() if patch is not self._standard[name]}
        return patches if sys.stdin is self._standard["stdin"] else {**patches, "readline": _read_line}

    def seeding(self, module: Any) -> Any:
        """Inside, a call of the module's `seed` seeds student code too."""

        def seed(*args: Any, **kwargs: Any) -> None:
            original(*args, **kwargs)
            self._sent_states[module.__name__] = b""

        original = module.seed
        return replaced(module, "seed", seed)

    def random_states(self) -> dict[str, Any]:
        """None ever comes back: student code would choose the suite's next inputs."""
        states = {}
        for module, sent in self._sent_states.items():
            state = random.getstate() if module == "random" else np.random.get_state()
            if (encoded := wire.encode(state)) != sent:
                states[module], self._sent_states[module] = state, encoded
        return states

    def attach(self, argument: Any, files: dict[str, bytes | None]) -> Any:
        """If the argument names a file in the suite's folder, adds it and returns its name in the host."""
        if not (type(argument) is str or isinstance(argument, PurePath)) or len(str(argument)) > _MAX_PATH:
            return argument
        path = Path(os.path.abspath(argument))
        if not path.is_relative_to(self._folder) or path == self._folder:
            return argument
        self.named_files.add(path.name)
        name = str(path.relative_to(self._folder))
        if os.path.isfile(path) and path.suffix != ".py" and path.name not in self.suggested:
            files[name] = path.read_bytes()
        elif os.path.isdir(path.parent) and path.parent != self._folder:
            files[name] = None
        is_inside = str(argument).startswith(str(self._folder))
        return type(argument)(name) if is_inside else argument

    def note_suggestion(self, text: str) -> None:
        """A suite may pass it back, and student code must not get a file of answers just by naming it."""
        if len(text) <= _MAX_PATH and (name := PurePath(text.strip()).name) in self._own_files:
            self.suggested.add(name)


def _read_line() -> str:
    return sys.stdin.readline()
