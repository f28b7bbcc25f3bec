"""What Jupyter does around a notebook's code: its event loop, its history and its magics.

Magics are translated to calls of the functions in `Shell.builtin_names`.
"""

import builtins
import contextlib
import sys
from collections.abc import Callable
from inspect import CO_COROUTINE
from types import CodeType
from typing import Any

from autograder.host.importer import Importer

# What asyncio says when it needs a loop. From Python 3.14, it no longer makes a current one by itself.
_NO_LOOP = ("no running event loop", "There is no current event loop")
# What `os.system` returns for a command that ends with status 1.
_FAILED = 1 << 8


def keep_output(count: int, value: Any) -> None:
    """Make the value of a cell's last line `_` and `Out[count]`. The student's own names hide these."""
    if value is None:
        return
    names = vars(builtins)
    names["___"], names["__"] = names.get("__", ""), names.get("_", "")
    names["_"] = names[f"_{count}"] = names.setdefault("Out", {})[count] = value


def keep_inputs(cells: tuple[str, ...], count: int) -> None:
    """Make `In` hold the first `count` cells, of which the last is about to run."""
    names = vars(builtins)
    inputs = names.setdefault("In", [""])
    inputs += cells[len(inputs) - 1 : count]
    names.setdefault("Out", {})
    names["_ih"] = inputs
    names["_iii"], names["_ii"], names["_i"] = ["", "", "", *inputs[-4:-1]][-3:]


class EventLoop:
    """One for all cells, so that a task that one starts, another can await."""

    def __init__(self, is_kernel: bool) -> None:
        self._is_kernel = is_kernel
        self._loop: Any = None

    def evaluate(self, code: CodeType, namespace: dict[str, Any]) -> Any:
        """Run a top-level statement, which in a notebook may use `await`."""
        if code.co_flags & CO_COROUTINE:
            return self._wait_for(eval(code, namespace))
        try:
            return eval(code, namespace)
        except RuntimeError as error:
            if not self._is_kernel or not str(error).startswith(_NO_LOOP):
                raise

        # A kernel's loop is always running. This one runs only on need, so that `asyncio.run` works too.
        async def again() -> Any:
            return eval(code, namespace)

        return self._wait_for(again())

    def _wait_for(self, coroutine: Any) -> Any:
        import asyncio

        if self._loop is None:
            # Statements may have scheduled work on the current loop already.
            with contextlib.suppress(RuntimeError):
                self._loop = asyncio.get_event_loop()
        if self._loop is None or self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        return self._loop.run_until_complete(coroutine)


def _capture() -> Any:
    from autograder.host.quiet.captured import Captured

    return Captured().__enter__()


def _time(source: str) -> Any:
    from autograder.host.timing import time_once

    return time_once(source, sys._getframe(1))


class Shell:
    def __init__(self, importer: Importer, forgives: Callable[[], bool]) -> None:
        self._importer = importer
        self._forgives = forgives
        # What each rewritten file held at the start, which is what the notebook's last cell for it writes.
        self._last_versions: dict[str, tuple[bytes, str | None]] = {}

    def builtin_names(self) -> dict[str, Any]:
        return {
            "__capture__": _capture,
            "__setting__": self._change_setting,
            "__write__": self._write,
            "__restore__": self._restore,
            "__shell__": self._run_commands,
            "__timing__": _time,
        }

    def system(self, line: Any) -> int | None:
        """Return the status that `os.system` would, or None if the line starts with an unknown command."""
        from autograder.host import command_lines, commands

        known = commands.Commands(self._importer, self._forgives)
        if not isinstance(line, str) or line.strip().partition(" ")[0] not in known.by_name:
            return None
        _, has_failed = command_lines.run(line, known)
        return _FAILED if has_failed else 0

    def _run_commands(self, line: str, is_captured: bool = False) -> list[str] | None:
        from autograder.host import command_lines, commands

        known = commands.Commands(self._importer, self._forgives)
        output, _ = command_lines.run(command_lines.with_values(line, sys._getframe(1)), known)
        if is_captured:
            return command_lines.Lines(output.splitlines())
        sys.stdout.write(output)
        return None

    def _change_setting(self, magic: str, arguments: str) -> str | None:
        from autograder.host import command_lines, settings_magics

        return settings_magics.run(
            magic, command_lines.with_values(arguments, sys._getframe(1)), self._importer
        )

    def _write(self, name: str, hexadecimal: str, appends: bool) -> None:
        """Write a version of a file that a later cell replaces."""
        path = self._importer.relative_path(name) or ""
        source = self._importer.sources.pop(path, None)
        with open(name, "a+b") as file:
            file.seek(0)
            self._last_versions.setdefault(path, (file.read(), source))
            if not appends:
                file.truncate(0)
            file.write(bytes.fromhex(hexadecimal))

    def _restore(self, name: str) -> None:
        path = self._importer.relative_path(name) or ""
        if path not in self._last_versions:
            return
        content, source = self._last_versions.pop(path)
        with open(name, "wb") as file:
            file.write(content)
        if source:
            self._importer.sources[path] = source
