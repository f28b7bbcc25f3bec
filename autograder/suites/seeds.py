"""The global random generators of a suite, which student code shares once the suite has seeded them."""

import contextlib
import zlib
from collections.abc import Collection, Iterator
from types import ModuleType
from typing import Any

from autograder.suites.late_imports import once_imported
from autograder.values.shared.generators import (
    SEEDERS,
    Draw,
    Follower,
    global_generator,
    seeding_noted,
    stream_of,
)

_MAX_SEED = 2**32


class Seeds:
    def __init__(self, modules: Collection[str]) -> None:
        self.follower = Follower()
        self._modules = modules
        # By module, for those that are imported.
        self._generators: dict[str, Any] = {}
        self._seeders: dict[str, Any] = {}
        self._unshared_seed = 0
        # By module, a snapshot of each shared generator as the host has it. None until it is sent.
        self._shared: dict[str, Any] = {}

    @contextlib.contextmanager
    def noticed(self) -> Iterator[None]:
        """Inside, a generator that the suite seeds becomes shared. Afterwards, each is as it was."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(once_imported(self._modules, lambda module: self._adopt(module, stack)))
            yield

    def _adopt(self, library: ModuleType, stack: contextlib.ExitStack) -> None:
        module = library.__name__
        generator = self._generators[module] = global_generator(module)
        stream = stream_of(generator)
        stack.callback(stream.set_state, generator, stream.state(generator))
        self._seeders[module] = getattr(library, SEEDERS[module][0])
        self._seeders[module](self._unshared_seed)
        stack.enter_context(seeding_noted([module], self._note_seeding))

    @property
    def are_shared(self) -> bool:
        return bool(self._shared)

    def seed_unshared(self, title: str) -> None:
        """Make random inputs the same for every student, and unrelated to the host's own random numbers."""
        self._unshared_seed = zlib.crc32(title.encode())
        for module, seed in self._seeders.items():
            if module not in self._shared:
                seed(self._unshared_seed)

    def outgoing(self) -> tuple[tuple[str, bytes], ...]:
        """Return the module and the state of each shared generator that has moved since the last message."""
        if not self._shared:
            return ()
        before, self._shared = self._shared, {module: self._snapshot(module) for module in self._shared}
        moved = {
            module: self._generators[module] for module in before if self._shared[module] != before[module]
        }
        return tuple((module, stream_of(one).frozen(one)) for module, one in moved.items())

    def incoming(self, draw: Draw, known_numbers: Collection[Any]) -> None:
        """Follow student code's draws. It may seed a shared generator, or any with a number of the test's."""
        module, seed, mark = draw
        if module not in self._modules:
            return
        is_seed = type(seed) is int and 0 <= seed < _MAX_SEED
        is_tests_seed = is_seed and any(type(number) is int and number == seed for number in known_numbers)
        if module not in self._shared and not is_tests_seed:
            return
        generator = global_generator(module)
        if is_seed or mark is None:
            self.follower.start_afresh(generator)
        if mark is None:
            self._shared.pop(module, None)
            return
        if is_seed:
            self._seeders[module](seed)
        self.follower.follow(generator, mark)
        self._shared[module] = self._snapshot(module)

    def _note_seeding(self, module: str, _: Any) -> None:
        self.follower.start_afresh(self._generators[module])
        self._shared[module] = None

    def _snapshot(self, module: str) -> Any:
        generator = self._generators[module]
        return stream_of(generator).snapshot(generator)
