"""Keeps each built key until anything that shaped it changes."""

import contextlib
import mmap
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from autograder.errors import AutograderError
from autograder.files import cache_folder, cache_salt, write_to_cache
from autograder.key.model import Key
from autograder.key.store import dump_key, load_key
from autograder.values import wire

_ENGINE = Path(__file__).parents[1]
# The engine's folders whose code shapes a key.
_KEY_SHAPING_FOLDERS = (
    "",
    "authoring",
    "authoring/ready",
    "authoring/suite",
    "host",
    "judge",
    "key",
    "suites",
    "values",
)
# For each build under way, the files that it has opened, and whether it began by overwriting each.
_opened: list[dict[str, bool]] = []


class _Stored(NamedTuple):
    key: Key
    inputs: list[str]
    has_calls: bool


def key_path(folder: Path) -> Path:
    return cache_folder() / f"{folder.name}-{zlib.crc32(os.fsencode(folder)):08x}-{cache_salt()}.key"


def cached_key(folder: Path) -> Key:
    """Return the folder's key, which is built first if the stored one is missing or out of date."""
    stored = _read(folder)
    if stored and stored.has_calls:
        return stored.key
    from autograder.authoring.build import build_key, with_calls

    if stored:
        return _write(folder, partial(with_calls, stored.key, folder), has_calls=True, inputs=stored.inputs)
    return _write(folder, partial(build_key, folder), has_calls=True)


def quickest_key(folder: Path) -> tuple[Key, bool]:
    """Return the key, and whether it has the calls for follow-through, which take most of a build's time."""
    if stored := _read(folder):
        return stored.key, stored.has_calls
    from autograder.authoring.build import build_key

    return _write(folder, partial(build_key, folder, records_calls=False), has_calls=False), False


def _read(folder: Path) -> _Stored | None:
    """Return the stored key, unless it is missing or out of date.

    The file has the length of a header, that header, and the key. The header lists the files that the rubric
    read, and has a stamp that changes whenever they, the folder or the engine do.
    """
    with contextlib.suppress(OSError, ValueError, AutograderError), key_path(folder).open("rb") as file:
        header_length = int(file.readline())
        inputs, stamp, has_calls = wire.decode(file.read(header_length))
        if stamp == _stamp(folder, inputs):
            # Mapped, so that the calls recorded for follow-through are read only if they are needed.
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return _Stored(load_key(memoryview(mapped)[file.tell() :]), inputs, has_calls)
    return None


def _write(folder: Path, build: Callable[[], Key], has_calls: bool, inputs: Sequence[str] = ()) -> Key:
    """Build a key and store it. `inputs` are files that have shaped it already."""
    before = _stamp(folder, inputs)
    key, read = _build_and_watch(build)
    content = dump_key(key)
    is_edited_meanwhile = _stamp(folder, inputs) != before
    if not is_edited_meanwhile:
        inputs = sorted({*inputs, *read})
        header = wire.encode((inputs, _stamp(folder, inputs), has_calls))
        write_to_cache(key_path(folder).name, b"%d\n%s%s" % (len(header), header, content))
    return load_key(content)


def _build_and_watch(build: Callable[[], Key]) -> tuple[Key, list[str]]:
    """Return the key, and every file that the rubric read, wherever it lies."""
    from autograder.authoring.rubric import is_installed

    _start_listening()
    opened: dict[str, bool] = {}
    _opened.append(opened)
    try:
        key = build()
    finally:
        _opened.pop()
    read = [name for name, is_written in opened.items() if not is_written]
    # For a module outside the folder, Python may have read bytecode in place of the source.
    sources = {_source_of(name) for name in read if not name.startswith(("/proc/", "/sys/", "/dev/"))}
    return key, sorted(name for name in sources if os.path.isfile(name) and not is_installed(name))


@cache
def _start_listening() -> None:
    """Add the hook just once, since it can never be removed."""
    sys.addaudithook(_note_open)


def _note_open(event: str, details: tuple[Any, ...]) -> None:
    if _opened and event == "open" and not isinstance(details[0], int):
        path, _, flags = details
        _opened[-1].setdefault(os.path.abspath(os.fsdecode(path)), bool(flags & os.O_TRUNC))


def _source_of(name: str) -> str:
    """Return the source of a file of bytecode, or any other file as it is."""
    path = Path(name)
    if path.parent.name != "__pycache__":
        return name
    module = path.name.partition(".")[0]
    return str(path.parents[1] / f"{module}.py")


def _stamp(folder: Path, inputs: Iterable[str]) -> list[Any]:
    """Return data that changes with the assignment's files, its other `inputs`, the engine or a package."""
    # Installing or upgrading any package touches the folder that NumPy is in.
    packages = np.__version__, Path(np.__file__).parents[1].stat().st_mtime_ns
    listing = sorted(_files_in(folder))
    alternatives = os.path.join(folder, "alternatives", "")
    code = (name for name in listing if name.endswith(".py") and not name.startswith(alternatives))
    # An editor's lock file may be a link to nowhere.
    files = sorted({*inputs, *filter(os.path.isfile, code)})
    return [str(folder), packages, _engine_dates(), listing, [(name, _digest(name)) for name in files]]


def _engine_dates() -> list[tuple[str, int, int]]:
    """Return each file's name, date and size. The engine is too large to read on every run."""
    entries = (entry for folder in _KEY_SHAPING_FOLDERS for entry in os.scandir(_ENGINE / folder))
    code = (entry for entry in entries if entry.name.endswith(".py"))
    return sorted((entry.name, entry.stat().st_mtime_ns, entry.stat().st_size) for entry in code)


def _files_in(folder: Path) -> Iterator[str]:
    """Yield each file, but for those in folders such as .git and __pycache__."""
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        yield from (os.path.join(place, name) for name in names)


def _digest(name: str) -> bytes:
    # The hash that Python uses to validate bytecode; importing hashlib would cost 3 ms.
    from importlib.util import source_hash

    with open(name, "rb") as file:
        return source_hash(file.read())
