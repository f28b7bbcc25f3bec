"""Puts handouts on disk, replacing only what an earlier release wrote."""

import contextlib
import hashlib
import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path

from autograder.errors import AutograderError
from autograder.files import write_atomically
from autograder.release.handout import ZIP_COMMENT, Handout, zip_of

# The folder, beside the handouts, that has a digest of each file that a release wrote.
_RECORDS = ".released"
# New content for each path, or None to remove it.
Changes = dict[Path, bytes | None]


def destination(folder: Path) -> Path:
    """Return where an assignment's handout goes: beside its reference/, or else under the working folder."""
    home = folder.parents[1] if folder.parent.name == "reference" else Path.cwd()
    return home / "assignments" / folder.name


def folder_changes(handout: Handout, target: Path) -> Changes:
    """Return what brings the target up to date. Raise if that would lose a file that someone changed."""
    records = {
        target.parent / _RECORDS / f"{target.name}.json": handout.text,
        target.parent / _RECORDS / f"{target.name}.local.json": handout.copies,
    }
    recorded = {name: digest for record in records for name, digest in _read_record(record).items()}
    files = handout.files
    changes: Changes = {}
    for name in sorted({*recorded, *files}):
        path, wanted = target / name, files.get(name)
        present = path.read_bytes() if path.is_file() else None
        if present == wanted:
            continue
        is_unedited = present is not None and _is_unedited(present, recorded.get(name), wanted)
        if is_unedited or not os.path.lexists(path):
            changes[path] = wanted
        elif wanted is not None:
            raise AutograderError(
                f"{path} is not as release wrote it, and would be lost. Move or delete it first."
            )
    for record, listed in records.items():
        digests = {name: _digest(content) for name, content in sorted(listed.items())}
        if digests != _read_record(record):
            changes[record] = f"{json.dumps(digests, indent=1)}\n".encode()
    return changes


def zip_changes(handout: Handout, path: Path) -> Changes:
    if os.path.lexists(path):
        comment = None
        with contextlib.suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
            comment = archive.comment
        if comment != ZIP_COMMENT:
            raise AutograderError(f"{path} is not a zip that release made, and would be lost. Move it first.")
    return {path: zip_of(handout)}


def apply(changes: Mapping[Path, bytes | None]) -> None:
    """Make the changes. All that can fail for want of space or permission is done before any is made."""
    drafts = {path: path.with_name(f".{os.urandom(8).hex()}.draft") for path in changes}
    parents = {folder for path in changes for folder in path.parents}
    new_folders = [folder for folder in parents if not os.path.lexists(folder)]
    try:
        for path, content in changes.items():
            if content is not None:
                write_atomically(drafts[path], content)
        for path, content in changes.items():
            if content is None:
                path.unlink()
            else:
                os.replace(drafts[path], path)
    except BaseException:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()
        for folder in sorted(new_folders, reverse=True):
            with contextlib.suppress(OSError):
                folder.rmdir()
        raise


def other_files(handout: Handout, target: Path, changes: Changes) -> list[str]:
    """Return what else is in the folder, apart from what tools leave behind."""
    untouched = (path for path in target.rglob("*") if path.is_file() and path not in changes)
    names = {path.relative_to(target).as_posix() for path in untouched} - handout.files.keys()
    return sorted(name for name in names if not _is_left_by_a_tool(name))


def _is_left_by_a_tool(name: str) -> bool:
    return any(part.startswith((".", "__pycache__")) for part in name.split("/"))


def _read_record(path: Path) -> dict[str, str]:
    """Return the digests by file. A missing or damaged record has none."""
    try:
        digests = dict(json.loads(path.read_bytes()))
        return {name: digest for name, digest in digests.items() if _stays_inside(Path(name))}
    except (OSError, ValueError, TypeError):
        return {}


def _stays_inside(path: Path) -> bool:
    return not path.anchor and ".." not in path.parts


def _is_unedited(present: bytes, recorded_digest: str | None, wanted: bytes | None) -> bool:
    """Return whether a file is as an earlier release wrote it or as this one would, but for line ends."""
    digest = _digest(present)
    return digest == recorded_digest or (wanted is not None and digest == _digest(wanted))


def _digest(content: bytes) -> str:
    # Git may change line ends on checkout.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]
