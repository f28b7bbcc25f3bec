"""What a suite and a host send each other for each call."""

from typing import Any, NamedTuple

from autograder.values import wire
from autograder.values.shared.obstacles import CannotCross, Obstacle

MAX_BYTES = 256 * 2**20
# Of what one call prints.
MAX_TEXT = 16 * 2**20


class Message(NamedTuple):
    """Its values are packed. Empty fields at the end are not sent, so the rarest come last."""

    value: Any = None
    # The numbers of the mirrored values that the sender no longer holds.
    released: tuple[int, ...] = ()
    # The numbers of the loans that the sender no longer needs.
    returned: tuple[int, ...] = ()
    # The number and the state of each mirrored value that is new or has changed.
    states: tuple[tuple[int, Any], ...] = ()
    # The fields of the grader's `Scene`, or of the host's `Effects`.
    news: tuple[Any, ...] = ()
    # Whether a constant in it has crossed as a mere copy, which `is` would tell from the original.
    has_lost_identity: bool = False
    # Each a `folders.Change`.
    files: tuple[Any, ...] = ()
    # Whether its sender is still unpacking, as when a key must be hashed. Nothing else may change meanwhile.
    is_interruption: bool = False

    def encoded(self) -> bytes:
        try:
            return wire.encode((self.value, *trimmed(self[1:])), MAX_BYTES)
        except wire.TooLarge:
            raise CannotCross(Obstacle.TOO_LARGE) from None
        except wire.NotData:
            raise CannotCross(Obstacle.NOT_REBUILT) from None


class Scene(NamedTuple):
    """What the suite has changed, since its last message, in the world that student code runs in."""

    # By module, the state of each global generator that the suite has seeded or drawn from.
    generators: tuple[tuple[str, bytes], ...] = ()
    # By its loan's number, the next answers of each mock that is called over and over.
    scripts: tuple[tuple[int, tuple[Any, ...]], ...] = ()
    # Whether `patches` replace the earlier ones.
    has_new_patches: bool = False
    # Each one's module, the path to its owner there, its name and its value.
    patches: tuple[tuple[str, str, str, Any], ...] = ()
    settings: tuple[tuple[str, Any], ...] = ()
    # A variable that is gone has None.
    environment: tuple[tuple[str, str | None], ...] = ()
    # The new working folder.
    folder: str = ""
    # Of provided modules: each one's module, its path there, its pickle, and whether it changed in place.
    variables: tuple[tuple[str, str, bytes, bool], ...] = ()


class Effects(NamedTuple):
    """What student code has done, since the host's last message, besides changing values and printing."""

    # Each a `generators.Draw`.
    draws: tuple[tuple[Any, ...], ...] = ()
    # Whether a name that the suite has read from one of the student's modules now holds something else.
    has_rebound_names: bool = False
    # Each one's class and text.
    warnings: tuple[tuple[Any, str], ...] = ()
    # Each one's logger, level and text.
    logs: tuple[tuple[str, int, str], ...] = ()
    # Calls that were answered from a script, in runs: the loan's number, the arguments, and how many times.
    scripted: tuple[tuple[int, tuple[Any, ...], int], ...] = ()


def trimmed(fields: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the fields without the empty ones at their end."""
    length = len(fields) if any(fields) else 0
    while length and not fields[length - 1]:
        length -= 1
    return fields[:length]
