"""A library's object that has no other way to cross. It goes to a host as a pickle, and never comes back."""

import io
from collections.abc import Callable
from typing import Any

from autograder.values.shared.mirror import Kind
from autograder.values.shared.obstacles import CannotCross, Obstacle


class Pickled(Kind):
    """Both ends watch their copies, so that a change to either is refused rather than lost."""

    tag = "pickled"

    def __init__(self, crosses_apart: Callable[[Any], bool]) -> None:
        """`crosses_apart` tells the values within one that are packed in the usual way."""
        self._crosses_apart = crosses_apart

    def header(self, item: Any) -> tuple[Any, ...]:
        import pickle

        parts: list[Any] = []
        crosses_apart = self._crosses_apart

        class Writer(pickle.Pickler):
            def persistent_id(self, value: Any) -> int | None:
                if value is item or not crosses_apart(value):
                    return None
                parts.append(value)
                return len(parts) - 1

        written = io.BytesIO()
        writer = Writer(written)
        writer.dump(item)
        return written.getvalue(), tuple(parts)

    def make(self, *header: Any) -> Any:
        raise ValueError("the grader never unpickles")

    def snapshot(self, item: Any) -> Any:
        try:
            content, parts = self.header(item)
        except Exception:
            return None
        return content, len(parts)

    def state(self, item: Any) -> Any:
        raise CannotCross(Obstacle.CHANGED)


class Unpickled(Pickled):
    """The same, in a host."""

    def make(self, *header: Any) -> Any:
        import pickle

        content, parts = header

        class Reader(pickle.Unpickler):
            def persistent_load(self, position: int) -> Any:
                return parts[position]

        return Reader(io.BytesIO(content)).load()
