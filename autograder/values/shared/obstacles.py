"""What cannot cross between a test and student code."""

from collections.abc import Callable
from enum import Enum
from typing import Any


class Obstacle(Enum):
    """Each completes "The test ...". A host can only pick one, so staff never read its own words."""

    TOO_LARGE = "needs a value that is too large"
    TOO_DEEP = "needs tuples that are nested too deep"
    PAST_LIMITS = "needs a value with too many digits, dimensions, classes or keys of one hash"
    OUTPUT = "reads too much of what student code prints"
    NOT_REBUILT = "passes an object that cannot be made again beside student code"
    NOT_DESCRIBED = "needs a value from student code that cannot be taken apart"
    CHANGED = "passes a library's object whose changes cannot be carried across"
    RESIZED = "shares an array that is resized in place"
    GRAPH_CHANGED = "shares a tensor whose gradient is changed in place"
    METHOD_REPLACED = "passes an object whose method student code replaces"
    NOT_ALLOWED = "passes an object of which student code needs more than its calls"
    NO_COPY = "needs an object of its own class, of a kind that cannot be copied back"
    VARIABLE = "puts something that cannot be copied in a variable of a module that student code imports"
    FILE = "exchanges a file that is too large"


_GRADERS_OWN = (Obstacle.METHOD_REPLACED, Obstacle.NOT_ALLOWED, Obstacle.OUTPUT, Obstacle.VARIABLE)
# Those that a host can meet, by name. Any other from a host is forged.
HOST_OBSTACLES = {obstacle.name: obstacle for obstacle in Obstacle if obstacle not in _GRADERS_OWN}


class CannotCross(BaseException):
    """It is no `Exception`, so that neither a test nor student code takes it for one of its own."""

    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle


def rehearse(step: Callable[..., Any], *args: Any) -> None:
    """Take a step that the receiver will take. There, a refusal would pass for a forged message."""
    try:
        step(*args)
    except ValueError:
        raise CannotCross(Obstacle.PAST_LIMITS) from None
