"""Keeps each built key until anything that shaped it changes."""

import contextlib
import os
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from autograder.errors import AutograderError
from autograder.files import cache_folder, cache_salt, write_to_cache
from autograder.key.model import Key
from autograder.key.store import dump_key, load_key
from autograder.values import wire

# For each build under way, whether each file that it opened is one that it wrote itself.
_opened: list[dict[str, bool]] = []
_listening = False


def key_path(folder: Path) -> Path:
    return cache_folder() / f"{folder.name}-{zlib.crc32(os.fsencode(folder)):08x}-{cache_salt()}.key"


def cached_key(folder: Path) -> Key:
    with contextlib.suppress(OSError, ValueError, AutograderError), key_path(folder).open("rb") as file:
        inputs, stamp = wire.decode(file.read(int(file.readline())))
        if stamp == _stamp(folder, inputs):
            return load_key(file.read())
    before = _stamp(folder, [])
    key, inputs = _build_and_watch(folder)
    content = dump_key(key)
    # A file that was edited while the key was being built must not vouch for it.
    if before == _stamp(folder, []):
        header = wire.encode((inputs, _stamp(folder, inputs)))
        write_to_cache(key_path(folder).name, b"%d\n%s%s" % (len(header), header, content))
    return load_key(content)


def _build_and_watch(folder: Path) -> tuple[Key, list[str]]:
    """Return the key, and every file that the rubric read, wherever it lies."""
    from autograder.authoring.build import build_key
    from autograder.authoring.rubric import is_installed

    global _listening
    if not _listening:
        sys.addaudithook(_note_open)
        _listening = True
    opened: dict[str, bool] = {}
    _opened.append(opened)
    try:
        key = build_key(folder)
    finally:
        _opened.pop()
    read = [name for name, is_written in opened.items() if not is_written]
    # For a module outside the folder, Python may have read bytecode in place of the source.
    sources = {_source_of(name) for name in read if not name.startswith(("/proc/", "/sys/", "/dev/"))}
    return key, sorted(name for name in sources if os.path.isfile(name) and not is_installed(name))


def _note_open(event: str, details: tuple[Any, ...]) -> None:
    if _opened and event == "open" and not isinstance(details[0], int):
        path, _, flags = details
        _opened[-1].setdefault(os.path.abspath(os.fsdecode(path)), bool(flags & os.O_TRUNC))


def _source_of(name: str) -> str:
    path = Path(name)
    return (
        str(path.parents[1] / f"{path.name.partition('.')[0]}.py")
        if path.parent.name == "__pycache__"
        else name
    )


def _stamp(folder: Path, inputs: Iterable[str]) -> list[Any]:
    """The assignment counts by content. The engine, which is large and seldom edited, counts by date."""
    engine = Path(__file__).parents[1]
    stages = (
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
    shaping = [entry for stage in stages for entry in os.scandir(engine / stage)]
    # Installing or upgrading any package touches the folder that NumPy is in.
    packages = np.__version__, Path(np.__file__).parents[1].stat().st_mtime_ns
    dates = sorted(
        (e.name, e.stat().st_mtime_ns, e.stat().st_size) for e in shaping if e.name.endswith(".py")
    )
    listing = sorted(os.path.join(place, name) for place, _, names in _walk(folder) for name in names)
    alternatives = os.path.join(folder, "alternatives", "")
    code = (name for name in listing if name.endswith(".py") and not name.startswith(alternatives))
    # An editor's lock file may be a link to nowhere.
    files = sorted({*inputs, *filter(os.path.isfile, code)})
    return [str(folder), packages, dates, listing, [(name, _digest(name)) for name in files]]


def _walk(folder: Path) -> Iterable[tuple[str, list[str], list[str]]]:
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        yield place, folders, names


def _digest(name: str) -> bytes:
    # The hash that Python uses to validate bytecode; importing hashlib would cost 3 ms.
    from importlib.util import source_hash

    with open(name, "rb") as file:
        return source_hash(file.read())
