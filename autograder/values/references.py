"""What is sent in place of a value that is not copied."""

from typing import Any, NamedTuple


class Target(NamedTuple):
    """A name in a module, which the host looks up. With no name, it is the module itself."""

    module: str
    name: str = ""

    @property
    def top_level(self) -> "Target":
        """For a method, such as "KNN.predict", its class. Otherwise the target itself."""
        return Target(self.module, self.name.partition(".")[0])


class Handle(NamedTuple):
    """An object that stays in the host."""

    number: int
    class_number: int


class ClassHandle(NamedTuple):
    """A class that stays in the host."""

    number: int


class Callback(NamedTuple):
    """A function that stays in the grader. The host can only call it."""

    number: int


class Part(NamedTuple):
    """An array or container of which both sides have a copy, within the value of one call."""

    position: int
    # None for the call that the message belongs to.
    call: int | None = None


class Raised(NamedTuple):
    """An exception, which the grader makes again from a class that it knows."""

    kind: Any
    args: tuple[Any, ...]
    text: str
    attributes: dict[str, Any]


class Pickled(NamedTuple):
    """A library's object, on its way to the host. The grader never unpickles."""

    content: bytes
    # Set for an object that keeps its state in the host from call to call, such as a random generator.
    identity: int | None = None


class Opaque(NamedTuple):
    """The name of the type of an answer that is not data."""

    kind: str


Reference = Target | Handle | ClassHandle | Callback | Part | Raised | Pickled
