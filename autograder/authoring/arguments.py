"""What a generator may return, beyond a tuple of arguments."""

from typing import Any, NamedTuple


class Args:
    """The arguments of one case, when some go by keyword: `Args(X, y, k=3)`."""

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        self.args = args
        self.kwargs = kwargs


class HeldOut(NamedTuple):
    """A generator's result when the judge needs data that the student's code must not see."""

    args: tuple[Any, ...] | Args
    held_out: Any


def as_args(drawn: Any) -> Args:
    """Return what a generator drew as Args. Anything but a tuple is a single argument."""
    if isinstance(drawn, Args):
        return drawn
    return Args(*drawn) if isinstance(drawn, tuple) else Args(drawn)
