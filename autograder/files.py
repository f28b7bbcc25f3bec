"""Writing files safely, and the folder for what can be rebuilt."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

_DEVICES = Path("/dev")


def write_atomically(path: Path, content: str | bytes, mode: int = 0o666) -> None:
    """Readers see the old file or the new one, never a part. Text is written as UTF-8 with LF."""
    data = content.encode() if isinstance(content, str) else content
    if path.parent == _DEVICES:
        # As root, renaming onto /dev/null or /dev/stdout would replace it for the whole machine.
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


@contextlib.contextmanager
def working_folder(folder: Path) -> Iterator[None]:
    previous = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(previous)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ml-autograder")


def write_to_cache(name: str, content: bytes) -> None:
    """Keys are secret, so only their owner may read them. A read-only home just costs time."""
    try:
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(cache_folder() / name, content, mode=0o600)
    except OSError:
        pass
