"""What Jupyter does around a notebook's code: its event loop, outputs, captures and commands on files.

Magics are translated to calls of the functions in `Shell.builtin_names`.
"""

import builtins
import contextlib
import io
import os
import sys
from inspect import CO_COROUTINE
from types import CodeType
from typing import Any

from autograder.host.importer import Importer
from autograder.host.quiet.standin import StandIn

# What asyncio says when it needs a loop. From Python 3.14, it no longer makes a current one by itself.
_NO_LOOP = ("no running event loop", "There is no current event loop")


def keep_output(count: int, value: Any) -> None:
    """Make the value of a cell's last line `_` and `Out[count]`. The student's own names hide these."""
    if value is None:
        return
    names = vars(builtins)
    names["___"], names["__"] = names.get("__", ""), names.get("_", "")
    names["_"] = names[f"_{count}"] = names.setdefault("Out", {})[count] = value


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


class Captured:
    """What `%%capture name` binds. It takes all that is printed until `end`."""

    def __init__(self) -> None:
        self.stdout = self.stderr = ""
        self.outputs: list[Any] = []
        self._streams = sys.stdout, sys.stderr
        self._buffers = sys.stdout, sys.stderr = io.StringIO(), io.StringIO()

    def end(self) -> None:
        sys.stdout, sys.stderr = self._streams
        self.stdout, self.stderr = (buffer.getvalue() for buffer in self._buffers)

    def show(self) -> None:
        sys.stdout.write(self.stdout)
        sys.stderr.write(self.stderr)

    __call__ = show

    def __str__(self) -> str:
        return self.stdout


def _unpack(pattern: str, folder: str, kind: str) -> None:
    """Do what `unzip` or `tar x` does, but keep the files that are there: they are the student's latest."""
    import glob
    import shutil
    import tempfile

    def move_if_new(origin: str, destination: str) -> None:
        if not os.path.lexists(destination):
            os.replace(origin, destination)

    for archive in sorted(glob.glob(pattern) or glob.glob(f"{pattern}.{kind}")):
        # As in Jupyter, a command that fails raises nothing.
        with contextlib.suppress(Exception), tempfile.TemporaryDirectory(dir=".") as unpacked:
            shutil.unpack_archive(archive, unpacked, kind)
            shutil.copytree(unpacked, folder, copy_function=move_if_new, dirs_exist_ok=True)


class Shell:
    def __init__(self, importer: Importer) -> None:
        self._importer = importer
        # What each rewritten file held at the start, which is what the notebook's last cell for it writes.
        self._last_versions: dict[str, tuple[bytes, str | None]] = {}

    def builtin_names(self) -> dict[str, Any]:
        return {
            "__capture__": Captured,
            "__write__": self._write,
            "__restore__": self._restore,
            "__copy__": self._copy,
            "__unpack__": _unpack,
            "__timing__": StandIn,
        }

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

    def _copy(self, patterns: list[str], target: str, moves: bool) -> None:
        """Do what `cp -r` or `mv` does. As in Jupyter, a command that fails raises nothing."""
        import glob
        import shutil

        for pattern in patterns:
            for origin in sorted(glob.glob(pattern)):
                name = os.path.basename(origin.rstrip("/"))
                destination = os.path.join(target, name) if os.path.isdir(target) else target
                with contextlib.suppress(OSError):
                    if moves:
                        os.replace(origin, destination)
                    elif os.path.isdir(origin):
                        shutil.copytree(origin, destination, dirs_exist_ok=True)
                    else:
                        shutil.copyfile(origin, destination)
                    self._note_copies(origin, destination)

    def _note_copies(self, origin: str, destination: str) -> None:
        """Note which copies are modules, so that their errors cite the lines that the student wrote."""
        old, new = self._importer.relative_path(origin), self._importer.relative_path(destination)
        if old is None or new is None:
            return
        sources = self._importer.sources
        sources.pop(new, None)
        for path, source in list(sources.items()):
            if path == old or path.startswith(f"{old}/"):
                sources[(new + path.removeprefix(old)).removeprefix("./")] = source
