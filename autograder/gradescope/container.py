"""Where things are in Gradescope's container, and the file modes that keep student code from them."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

KEY_FILE = "answers.key"
_REAL_ROOT = Path("/autograder")
_OTHERS = stat.S_IRWXG | stat.S_IRWXO


class Container(NamedTuple):
    root: Path
    source: Path
    key: Path
    submission: Path
    metadata: Path
    results: Path

    @classmethod
    def at(cls, folder: str | Path) -> "Container":
        root = Path(folder)
        return cls(
            root,
            source=root / "source",
            key=root / "source" / KEY_FILE,
            submission=root / "submission",
            metadata=root / "submission_metadata.json",
            results=root / "results" / "results.json",
        )

    @property
    def secrets(self) -> list[Path]:
        return [self.key, self.source, self.submission, self.metadata, self.results.parent]


@contextlib.contextmanager
def closed(container: Container) -> Iterator[None]:
    """Close the container's files to other users, and move temporary files and the cache inside it.

    Every run must do this, because Gradescope makes its folders anew.
    """
    root = container.root
    is_real = root == _REAL_ROOT and os.geteuid() == 0
    private = [*container.secrets, root / "run_autograder"]
    if is_real:
        # The rest of the real root belongs to Gradescope's harness.
        private += [path for path in root.iterdir() if path.name != "venv" and not path.is_symlink()]
    for path in private:
        if path.exists():
            _remove_rights(path, _OTHERS)
    _remove_rights(root, stat.S_IWGRP | stat.S_IWOTH)
    (root / "scratch").mkdir(exist_ok=True)
    (root / "scratch").chmod(0o711)
    os.environ.update(TMPDIR=str(root / "scratch"), XDG_CACHE_HOME=str(container.source / "cache"))
    # Reopened afterwards, since apt and other tools fail without a shared /tmp.
    with contextlib.ExitStack() as reopen:
        for path in _shared_places(container) if is_real else ():
            # What cannot be changed is most likely read-only. If not, the sandbox's probe stops the run.
            with contextlib.suppress(OSError):
                if path.stat().st_mode & stat.S_IWOTH:
                    reopen.callback(path.chmod, _remove_rights(path, _OTHERS))
        yield


def _shared_places(container: Container) -> list[Path]:
    """Return where any user might write: the usual folders, what setup.sh found, and mounts made since."""
    from autograder.sandbox.confine import WORLD_WRITABLE

    places = list(WORLD_WRITABLE)
    with contextlib.suppress(FileNotFoundError):
        places += os.fsdecode((container.source / "world-writable").read_bytes()).split("\0")[:-1]
    with contextlib.suppress(FileNotFoundError):
        mounts = [line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines()]
        places += filter(os.path.isdir, mounts)
    return list(map(Path, places))


def _remove_rights(path: Path, rights: int) -> int:
    """Take the rights away, and return the mode that the file had."""
    mode = stat.S_IMODE(path.stat().st_mode)
    path.chmod(mode & ~rights)
    return mode
