"""What a case's generator is given: a size, and a source of randomness."""

import hashlib
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np

T = TypeVar("T")
Audience = Literal["public", "hidden", "leaderboard"]

# n, d, c, m, h. All sides differ, so that a transposed or misaligned answer cannot pass by luck.
_PUBLIC = [
    (4, 2, 3, 5, 6),
    (5, 3, 2, 4, 6),
    (7, 2, 4, 3, 5),
    (9, 4, 3, 6, 2),
    (16, 3, 5, 9, 4),
    (30, 5, 4, 14, 7),
]
_HIDDEN = [
    (7, 3, 4, 5, 2),
    (11, 2, 5, 13, 3),
    (17, 6, 2, 9, 4),
    (30, 4, 7, 21, 5),
    (45, 9, 3, 14, 6),
    (60, 8, 5, 25, 12),
    (90, 12, 10, 31, 7),
    (150, 16, 6, 40, 9),
]
DEFAULT_CASES = (len(_PUBLIC), len(_HIDDEN))


class Redraw(Exception):
    """This draw does not suit the task."""


@dataclass(frozen=True)
class Size:
    """Sides for one case: `n` examples, `d` features, `c` classes, `m` other examples and a spare `h`."""

    n: int
    d: int
    c: int
    m: int
    h: int
    index: int
    audience: Audience
    last: bool

    @property
    def hidden(self) -> bool:
        return self.audience != "public"

    def pick(self, *options: T) -> T:
        """Return one of the options. They take turns, case by case, so that each is sure to be tried."""
        return options[self.index % len(options)]

    def require(self, condition: object) -> None:
        """Draw the case again unless the condition holds."""
        if not condition:
            raise Redraw


def size_of(index: int, count: int, audience: Audience) -> Size:
    """Return the size of one of a check's `count` cases."""
    table = _PUBLIC if audience == "public" else _HIDDEN
    n, d, c, m, h = table[index % len(table)]
    return Size(n, d, c, m, h, index, audience, last=index == count - 1)


def _readable(method: str) -> Any:
    """Return a method that draws as NumPy's of this name does, and rounds to a few digits."""

    def draw(self: np.random.Generator, *args: Any, **options: Any) -> Any:
        exact = np.asarray(getattr(np.random.Generator, method)(self, *args, **options))
        largest = np.max(np.abs(exact), initial=1e-300)
        digits = max(2, 1 - int(np.floor(np.log10(largest))))
        rounded = np.round(exact, digits)
        # Rounding must not make the zeros and ones that a continuous draw never has.
        beside = np.round(rounded + np.sign(exact - rounded) * 10.0**-digits, digits)
        return np.where((rounded == 0) | (np.abs(rounded) == 1), beside, rounded)[()]

    return draw


class ReadableGenerator(np.random.Generator):
    """Draws short decimals, so that a public case can be read and pasted."""

    normal = _readable("normal")
    standard_normal = _readable("standard_normal")
    uniform = _readable("uniform")


def generator_for(seed: int, *names: object, readable: bool = False) -> np.random.Generator:
    """Return a generator seeded by a hash, so that no case moves another or gives away another's seed."""
    digest = hashlib.sha256(repr((seed, *names)).encode()).digest()
    bits = np.random.PCG64(int.from_bytes(digest, "big"))
    return ReadableGenerator(bits) if readable else np.random.Generator(bits)
