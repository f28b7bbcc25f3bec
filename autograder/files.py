"""Writing and hiding files safely, and the folder for what can be rebuilt."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path


def write_atomically(path: Path | str, content: str | bytes, mode: int = 0o666) -> None:
    """Write a file so that readers see the old one or the new, never a part. Text is UTF-8 with LF."""
    data = content.encode() if isinstance(content, str) else content
    # A class has thousands of files, and a Path takes longer to build than one of them takes to write.
    folder = os.path.dirname(path)
    if folder == "/dev":
        # As root, renaming onto /dev/null or /dev/stdout would replace it for the whole machine.
        Path(path).write_bytes(data)
        return
    if not os.path.isdir(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
    draft = os.path.join(folder, f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise


def is_same_file(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write each file at its relative path under the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextlib.contextmanager
def working_folder(folder: Path) -> Iterator[None]:
    previous = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(previous)


@contextlib.contextmanager
def hidden(folder: Path, paths: Iterable[Path], label: str) -> Iterator[Path]:
    """Move `paths` from under `folder` to a folder whose name nobody can guess, and yield that folder.

    Student code that knows a file's path may be able to learn its size. Afterwards all is moved back, along
    with anything added. After a kill, `unhide` with the same `label` does that.
    """
    hideout = folder / f".{label}-hidden-{os.urandom(16).hex()}"
    hideout.mkdir(mode=0o700)
    try:
        for path in paths:
            target = hideout / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
        yield hideout
    finally:
        _move_contents(hideout, folder)


def unhide(folder: Path, label: str) -> None:
    """Move back whatever `hidden` left hidden under this label."""
    for path in list(folder.iterdir()):
        if path.name.startswith(f".{label}-hidden-"):
            _move_contents(path, folder)


def _move_contents(source: Path, target: Path) -> None:
    """Empty `source` into `target`. Each step is one rename and replaces nothing, so a kill loses nothing."""
    for path in list(source.iterdir()):
        home = target / path.name
        if not home.exists():
            path.rename(home)
        elif path.is_dir() and home.is_dir():
            _move_contents(path, home)
        else:
            path.rename(home.with_stem(f"{home.stem}-earlier-{os.urandom(4).hex()}"))
    source.rmdir()


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ml-autograder")


def cache_salt() -> str:
    """Return a secret for the names of cached files, so that student code cannot look up their sizes."""
    path = cache_folder() / "salt"
    with contextlib.suppress(OSError):
        return path.read_text(encoding="ascii")
    salt = os.urandom(8).hex()
    write_to_cache(path.name, salt.encode())
    return salt


def write_to_cache(name: str, content: bytes) -> None:
    """Write a file that only its owner may read, since keys are secret."""
    # A read-only home just costs time.
    with contextlib.suppress(OSError):
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(cache_folder() / name, content, mode=0o600)
