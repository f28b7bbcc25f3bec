"""The records that a suite's messages hold, and the special methods that cross."""

from typing import Any, NamedTuple

ARITHMETIC = (
    *("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow"),
    *("and", "or", "xor", "lshift", "rshift"),
)
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
# A stand-in forwards those of these that the real object's class has.
SPECIAL_METHODS = frozenset(
    {
        *(side + name for name in ARITHMETIC for side in ("", "r", "i")),
        *COMPARISONS,
        *("len", "iter", "next", "reversed", "contains", "getitem", "setitem", "delitem", "call"),
        *("bool", "int", "float", "complex", "index", "round", "trunc", "floor", "ceil", "bytes", "fspath"),
        *("neg", "pos", "abs", "invert", "hash", "format", "array", "enter", "exit"),
    }
)
MAX_BYTES = 256 * 2**20
# Of what one call prints.
MAX_TEXT = 16 * 2**20


class Scene(NamedTuple):
    """What the suite has changed, since its last message, in the world that student code runs in."""

    # Each one's module, the path to its owner there, its name and its value. None if there is no change.
    patches: tuple[tuple[str, str, str, Any], ...] | None = None
    settings: tuple[tuple[str, Any], ...] = ()
    # A variable that is gone has None.
    environment: tuple[tuple[str, str | None], ...] = ()
    folder: str | None = None
    # By module, the state of each global generator that the suite has seeded or drawn from.
    generators: tuple[tuple[str, bytes], ...] = ()
    # By its loan's number, the next answers of each mock that is called over and over.
    scripts: tuple[tuple[int, tuple[Any, ...]], ...] = ()


class Effects(NamedTuple):
    """What student code has done, since the host's last message, besides changing values and printing."""

    # Each one's class and text.
    warnings: tuple[tuple[Any, str], ...] = ()
    # Each one's logger, level and text.
    logs: tuple[tuple[str, int, str], ...] = ()
    # Each global generator's module, the number that student code seeded it with if any, and its mark.
    draws: tuple[tuple[str, int | None, Any], ...] = ()
    # Calls that were answered from a script, in runs: the loan's number, the arguments, and how many times.
    scripted: tuple[tuple[int, tuple[Any, ...], int], ...] = ()
    # The variables of provided modules that have changed, each as its module and its name.
    variables: tuple[tuple[str, str], ...] = ()


def trimmed(record: Any) -> tuple[Any, ...]:
    """Return the record's fields, or none if it holds only defaults, as most do."""
    return () if record == type(record)() else tuple(record)
