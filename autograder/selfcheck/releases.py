"""Notices a handout that was released again, while the earlier one's checker is still in use."""

import zipfile
from collections.abc import Iterator
from glob import escape
from pathlib import Path

from autograder.selfcheck import KEY_FILE


def newer_releases(folder: Path, name: str) -> Iterator[str]:
    """Yield a warning for each later zip or folder of the assignment `name` that has other checks."""
    key_file = folder / KEY_FILE
    own, arrival = key_file.read_bytes(), _arrival(key_file)
    # A second download is called something like "hw1 (1).zip".
    patterns = [f"{escape(name)}{ending}" for ending in ("", "*.zip", " *")]
    nearby = {path for place in (folder, folder.parent) for each in patterns for path in place.glob(each)}
    for path in sorted(nearby):
        try:
            if path.is_dir():
                file, key = path / KEY_FILE, (path / KEY_FILE).read_bytes()
            else:
                with zipfile.ZipFile(path) as archive:
                    file, key = path, archive.read(f"{name}/{KEY_FILE}")
        except (OSError, KeyError, zipfile.BadZipFile):
            continue
        if key != own and _arrival(file) >= arrival:
            yield (
                f"Warning: {path.name} holds a newer handout than the folder {folder.name}, whose checks "
                "these are. Move the old folder away, put the new one in its place, copy your work into it, "
                "and restart any kernel."
            )


def _arrival(file: Path) -> float:
    """Return when the file came to this disk. Unzipping may give it an earlier time of modification."""
    status = file.stat()
    return max(status.st_mtime, status.st_ctime)
