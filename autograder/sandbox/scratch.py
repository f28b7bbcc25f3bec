"""The one folder that student code may write in. It is emptied between hosts."""

import contextlib
import os
from collections.abc import Iterator, Mapping


def make_scratch() -> str:
    # Importing tempfile would cost a single grading 3% of its time.
    base = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
    scratch = os.path.join(os.path.realpath(base), f"autograder-{os.urandom(8).hex()}")
    os.mkdir(scratch, 0o700)
    return scratch


def fill_scratch(scratch: str, files: Mapping[str, bytes]) -> int:
    """Write `files`, for the folder's owner to change or delete. Return the number of folders made."""
    top = os.stat(scratch)
    # As root, the owner is the throwaway user that hosts run as.
    is_anothers = hasattr(os, "geteuid") and top.st_uid != os.geteuid()
    folders = sorted({folder for name in files for folder in _folders_above(name)})
    for name in (*folders, *files):
        path = os.path.join(scratch, name)
        if name in files:
            with open(path, "xb") as file:
                file.write(files[name])
        else:
            os.makedirs(path, exist_ok=True)
        if is_anothers:
            os.chown(path, top.st_uid, top.st_gid)
    return len(folders)


def _folders_above(name: str) -> Iterator[str]:
    while name := os.path.dirname(name).rstrip("/"):
        yield name


def empty_scratch(scratch: str) -> None:
    """Hoists nested folders to the top, because students can nest them deeper than a path may be long."""
    os.chmod(scratch, 0o700)
    while entries := list(os.scandir(scratch)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
                continue
            os.chmod(entry.path, 0o700)
            for inner in list(os.scandir(entry.path)):
                if inner.is_dir(follow_symlinks=False):
                    os.chmod(inner.path, 0o700)
                    os.rename(inner.path, os.path.join(scratch, os.urandom(8).hex()))
                else:
                    os.unlink(inner.path)
            os.rmdir(entry.path)


def remove_scratch(scratch: str) -> None:
    with contextlib.suppress(OSError):
        empty_scratch(scratch)
        os.rmdir(scratch)
