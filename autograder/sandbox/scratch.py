"""The one folder that student code may write in. It is emptied between hosts."""

import contextlib
import os
from collections.abc import Collection, Iterator, Mapping


def make_scratch() -> str:
    # Importing tempfile would cost a single grading 3% of its time.
    base = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
    scratch = os.path.join(os.path.realpath(base), f"autograder-{os.urandom(8).hex()}")
    os.mkdir(scratch, 0o700)
    return scratch


def fill_scratch(scratch: str, files: Mapping[str, bytes]) -> int:
    """Leave just these `files` there, for the folder's owner to change or delete.

    Return the number of folders that they are in.
    """
    folders = sorted({os.path.join(scratch, folder) for name in files for folder in _folders_above(name)})
    # To remove a folder can take milliseconds, and most submissions of a class need the same ones.
    _empty(scratch, kept=frozenset(folders))
    for folder in folders:
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder, 0o700)
    paths = {os.path.join(scratch, name): content for name, content in files.items()}
    for path, content in paths.items():
        with open(path, "xb") as file:
            file.write(content)
    top = os.stat(scratch)
    # As root, the owner is the throwaway user that hosts run as.
    if hasattr(os, "geteuid") and top.st_uid != os.geteuid():
        for path in (*folders, *paths):
            os.chown(path, top.st_uid, top.st_gid)
    return len(folders)


def remove_scratch(scratch: str) -> None:
    with contextlib.suppress(OSError):
        _empty(scratch)
        os.rmdir(scratch)


def _folders_above(name: str) -> Iterator[str]:
    while name := os.path.dirname(name).rstrip("/"):
        yield name


def _empty(top: str, kept: Collection[str] = ()) -> None:
    """Remove all that is under `top`, except the folders whose paths are in `kept`."""
    os.chmod(top, 0o700)
    has_more = True
    while has_more:
        has_more = False
        for entry in list(os.scandir(top)):
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
            elif entry.path in kept:
                _empty(entry.path, kept)
            else:
                has_more |= _dissolve(entry.path, top)


def _dissolve(folder: str, top: str) -> bool:
    """Remove a folder and its files, and move its folders to `top`. Return whether it had any.

    Students can nest folders deeper than a path may be long, so recursion would not reach them all.
    """
    os.chmod(folder, 0o700)
    has_folders = False
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            os.chmod(entry.path, 0o700)
            os.rename(entry.path, os.path.join(top, os.urandom(8).hex()))
            has_folders = True
        else:
            os.unlink(entry.path)
    os.rmdir(folder)
    return has_folders
