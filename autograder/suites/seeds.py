"""The global random generators of a suite, which student code shares once the suite has seeded them."""

import contextlib
import sys
import zlib
from collections.abc import Collection, Iterator
from typing import Any

from autograder.values.shared.generators import SEEDERS, global_generator, seeding_noted, stream_of

_MAX_SEED = 2**32


class Seeds:
    def __init__(self, modules: Collection[str]) -> None:
        self._generators = {module: global_generator(module) for module in modules}
        self._seeders = {module: getattr(sys.modules[module], SEEDERS[module][0]) for module in modules}
        self._seeded: dict[str, Any] = {}
        # The state that the host has of each generator that is shared.
        self._shared: dict[str, bytes] = {}

    @contextlib.contextmanager
    def noticed(self) -> Iterator[None]:
        states = {module: stream_of(one).state(one) for module, one in self._generators.items()}
        try:
            with seeding_noted(self._generators, self._seeded):
                yield
        finally:
            for module, generator in self._generators.items():
                stream_of(generator).set_state(generator, states[module])

    @property
    def are_shared(self) -> bool:
        return bool(self._seeded or self._shared)

    def seed_unshared(self, title: str) -> None:
        """Make random inputs the same for every student, and unrelated to the host's own random numbers."""
        for module, seed in self._seeders.items():
            if module not in self._seeded and module not in self._shared:
                seed(zlib.crc32(title.encode()))

    def outgoing(self) -> tuple[tuple[str, bytes], ...]:
        if not self.are_shared:
            return ()
        self._shared |= dict.fromkeys(self._seeded, b"")
        self._seeded.clear()
        states = {module: self._frozen(module) for module in self._shared}
        changed = tuple(item for item in states.items() if item[1] != self._shared[item[0]])
        self._shared = states
        return changed

    def incoming(self, module: str, seed: int | None, mark: Any, numbers: Collection[Any]) -> None:
        """Follow student code's draws. It may seed a shared generator, or any with one of the `numbers`."""
        if module not in self._generators:
            return
        is_seed = type(seed) is int and 0 <= seed < _MAX_SEED
        is_tests = any(type(number) is int and number == seed for number in numbers)
        if module not in self._shared and not (is_seed and is_tests):
            return
        if is_seed:
            self._seeders[module](seed)
        generator = self._generators[module]
        if stream_of(generator).advance(generator, mark):
            self._shared[module] = self._frozen(module)
        else:
            self._shared.pop(module, None)

    def _frozen(self, module: str) -> bytes:
        generator = self._generators[module]
        return stream_of(generator).frozen(generator)
