"""What `%%capture name` binds, and what IPython's `capture_output` gives."""

import io
import sys
from typing import Any


class Captured:
    """Takes all that is printed from when it is entered until `end`."""

    def __init__(self, *args: Any, **options: Any) -> None:
        self.outputs: list[Any] = []
        self._stdout, self._stderr = io.StringIO(), io.StringIO()

    def __enter__(self) -> "Captured":
        self._streams = sys.stdout, sys.stderr
        sys.stdout, sys.stderr = self._stdout, self._stderr
        return self

    def end(self, *error: object) -> None:
        sys.stdout, sys.stderr = self._streams

    __exit__ = end

    @property
    def stdout(self) -> str:
        return self._stdout.getvalue()

    @property
    def stderr(self) -> str:
        return self._stderr.getvalue()

    def show(self) -> None:
        sys.stdout.write(self.stdout)
        sys.stderr.write(self.stderr)

    __call__ = show

    def __str__(self) -> str:
        return self.stdout
