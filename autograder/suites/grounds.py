"""Whether a suite has given student code any reason to make something that cannot cross.

A student is left ungraded for what the suite needs. Without such grounds, a value that is too large, or a
host's bare word that something cannot cross, would be a way out of a zero. So it fails the test.
"""

import re
from collections.abc import Iterable
from typing import Any

from autograder.key.suite import Suite
from autograder.sandbox.answers import Failure
from autograder.values.shared.obstacles import Obstacle

TOO_LARGE = Failure("memory", None, "Your code made a value that is far too large to check.")
_UNSENDABLE = Failure("error", None, "Your code made a value that cannot be sent to the tests.")
_BYTES_AN_ITEM = 8
# A right answer may be as deep as its input is long, and as large as the square of that.
_LEAST_INPUT = {
    Obstacle.TOO_DEEP: 100,
    Obstacle.PAST_LIMITS: 100,
    Obstacle.TOO_LARGE: 5000,
    Obstacle.FILE: 5000,
    Obstacle.OUTPUT: 5000,
}
# These have values of so many sorts that a right answer may be one that cannot cross.
_RICH_LIBRARIES = re.compile(rb"\b(pandas|scipy|torch)\b")


class Grounds:
    def __init__(self, suite: Suite, code: bytes) -> None:
        data_bytes = sum(len(content) for file, content in suite.files.items() if not file.endswith(".py"))
        # In items. An integer argument may ask for that many.
        self._largest_input = data_bytes // _BYTES_AN_ITEM
        # Whether the suite deals in more than Python's own data and NumPy's arrays.
        self.has_objects = bool(_RICH_LIBRARIES.search(code))

    def note_input(self, message: bytes, arguments: Iterable[Any]) -> None:
        counts = [argument for argument in arguments if type(argument) is int]
        self._largest_input = max(self._largest_input, len(message) // _BYTES_AN_ITEM, *counts)

    def failure_for(self, obstacle: Obstacle) -> Failure | None:
        """Return the student's failure for an obstacle that their code has met, or None if it has grounds."""
        if obstacle in _LEAST_INPUT:
            return None if self._largest_input >= _LEAST_INPUT[obstacle] else TOO_LARGE
        return None if self.has_objects else _UNSENDABLE
