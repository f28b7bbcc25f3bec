"""What is sent in place of a value that is not copied."""

from functools import reduce
from typing import Any, NamedTuple


class Target(NamedTuple):
    """A name in a module, which the host looks up. With no name, it is the module itself."""

    module: str
    name: str = ""

    @property
    def top_level(self) -> "Target":
        """For a method, such as "KNN.predict", its class. Otherwise the target itself."""
        return Target(self.module, self.name.partition(".")[0])

    def within(self, module: Any) -> Any:
        """Return what the name leads to in this module."""
        return reduce(getattr, filter(None, self.name.split(".")), module)


class Callback(NamedTuple):
    """A function that stays in the grader. The host can only call it."""

    number: int


class Opaque(NamedTuple):
    """The name of the type of an answer that is not data."""

    kind: str
