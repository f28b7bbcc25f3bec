"""What a suite and a host send each other for each call."""

from collections import deque
from typing import Any, NamedTuple

from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.shared.obstacles import CannotCross, Obstacle

MAX_BYTES = 256 * 2**20
# Of what one call prints.
MAX_TEXT = 16 * 2**20
# Tuples may nest deeper than the `wire` allows. Such a message is cut into layers of this depth.
_LAYER_DEPTH = wire.MAX_DEPTH // 2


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
        fields = self.value, *trimmed(self[1:])
        try:
            try:
                return wire.encode(fields, MAX_BYTES)
            except wire.TooLarge:
                return wire.encode(_in_layers(fields), MAX_BYTES)
        except wire.TooLarge:
            raise CannotCross(Obstacle.TOO_LARGE) from None
        except wire.NotData:
            raise CannotCross(Obstacle.NOT_REBUILT) from None

    @classmethod
    def decoded(cls, encoded: bytes, level: Level) -> "Message":
        fields = wire.decode(encoded, level)
        return cls(*(_from_layers(fields) if type(fields) is list else fields))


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


def _in_layers(fields: tuple[Any, ...]) -> list[Any]:
    """Return the fields, followed by each part that lay too deep. An empty list marks where one was."""
    layers: list[Any] = [fields]

    def cut(part: Any, depth: int) -> Any:
        if type(part) not in (tuple, list) or not part:
            return part
        if depth == _LAYER_DEPTH:
            layers.append(part)
            return []
        return type(part)(cut(item, depth + 1) for item in part)

    # The list grows as it is read.
    return [cut(layer, 0) for layer in layers]


def _from_layers(layers: list[Any]) -> Any:
    """Undo `_in_layers`. A layer's gaps take later layers, so both are filled from the end."""
    whole: deque[Any] = deque()

    def fill(part: Any) -> Any:
        if type(part) is list and not part:
            return whole.popleft()
        if type(part) not in (tuple, list):
            return part
        return type(part)(reversed([fill(item) for item in reversed(part)]))

    for layer in reversed(layers):
        whole.append(fill(layer))
    (fields,) = whole
    return fields
