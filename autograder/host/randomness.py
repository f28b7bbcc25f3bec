"""Starts each call from the same random state."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np

from autograder.host import pytorch

# Student code may overwrite `np.seterr`.
_seterr = np.seterr
_reseeders: list[Callable[[int], None]] = []


def fix_randomness(wanted: bool = True) -> None:
    """Set whether `reset_state` seeds anything. Importing `numpy.random` is slow, so it is optional."""
    if not wanted:
        _reseeders.clear()
    elif not _reseeders:
        _reseeders.extend(_take_over_randomness())
    pytorch.keep_settings()


def reset_state(seed: int = 0) -> None:
    """Reset the libraries' settings and each source of randomness, an unseeded `default_rng()` included."""
    for reseed in _reseeders:
        reseed(seed)
    _seterr(all="warn", under="ignore")


@contextlib.contextmanager
def seeded_here() -> Iterator[None]:
    """Fix randomness in a process that goes on afterwards, such as a kernel, and then restore it."""
    import random

    from numpy.random import bit_generator

    states = random.getstate(), np.random.get_state()
    reseeders, randbits = _reseeders[:], vars(bit_generator)["randbits"]
    fix_randomness()
    try:
        with pytorch.restored():
            yield
    finally:
        _reseeders[:], vars(bit_generator)["randbits"] = reseeders, randbits
        random.setstate(states[0])
        np.random.set_state(states[1])


def _take_over_randomness() -> tuple[Callable[[int], None], ...]:
    import random

    from numpy.random import bit_generator, seed

    entropy = random.Random()
    # Few calls draw on it, so it is seeded only when one does.
    seed_due: list[int] = []

    def draw_entropy(bits: int) -> int:
        if seed_due:
            entropy.seed(seed_due.pop())
        return entropy.getrandbits(bits)

    def seed_entropy(number: int) -> None:
        seed_due[:] = [number]

    def seed_numpy(number: int) -> None:
        seed(divmod(number, 2**32) if number else 0)

    vars(bit_generator)["randbits"] = draw_entropy
    return random.seed, seed_numpy, seed_entropy, pytorch.reset
