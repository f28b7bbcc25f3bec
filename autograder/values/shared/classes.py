"""What a host tells of one of its classes, so that the grader can make proxies for its objects."""

from typing import Any, NamedTuple

_ARITHMETIC = (
    *("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow"),
    *("and", "or", "xor", "lshift", "rshift"),
)
MAX_CLASSES = 5000
MAX_NAME = 200
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
# Those that a stand-in forwards, by their names without underscores.
SPECIAL_METHODS = frozenset(
    {
        *(side + name for name in _ARITHMETIC for side in ("", "r", "i")),
        *COMPARISONS,
        *("len", "iter", "next", "reversed", "contains", "getitem", "setitem", "delitem", "call"),
        *("bool", "int", "float", "complex", "index", "round", "trunc", "floor", "ceil", "bytes", "fspath"),
        *("neg", "pos", "abs", "invert", "hash", "format", "array", "enter", "exit"),
    }
)


class ClassDescription(NamedTuple):
    name: str
    qualified_name: str
    module: str
    bases: tuple[Any, ...]
    # Those of `SPECIAL_METHODS` that it has, also by inheritance.
    special_methods: tuple[str, ...]
    # The names in its own `__dict__`.
    members: tuple[str, ...]
    is_hashable: bool
    is_error: bool


def is_special(name: str) -> bool:
    """Return whether this is a name such as `__len__`."""
    return name.startswith("__") and name.endswith("__")
