"""The paths at which an upload's files are laid out. They are safe to write under any folder."""

import os
import re
import zlib

from autograder.intake import limits

# What a file's name cannot hold. The last range is half a surrogate pair.
_FORBIDDEN_HERE = [*range(0x20), *b'\\<>:"|?*'] if os.name == "nt" else b"\0\\"
_TO_ALLOWED = dict.fromkeys([*_FORBIDDEN_HERE, *range(0xD800, 0xE000)], "_")
_PART_BYTES = 255


class PathTree:
    """The paths that are taken so far."""

    def __init__(self) -> None:
        self._files: set[str] = set()
        self._folders: set[str] = set()

    def claim(self, path: str) -> bool:
        """Reserve `path` for a file. Return False if it is taken, clashes, or is past a limit."""
        if path.count("/") > limits.FOLDER_DEPTH or len(path.encode()) > limits.PATH_BYTES:
            return False
        folders = {path[: slash.start()] for slash in re.finditer("/", path)}
        is_taken = path in self._files or path in self._folders
        if is_taken or not self._files.isdisjoint(folders):
            return False
        if len(self._files) + len(self._folders) + len(folders - self._folders) >= limits.TREE_ENTRIES:
            return False
        self._files.add(path)
        self._folders |= folders
        return True

    def has_folder(self, path: str) -> bool:
        return path in self._folders

    def has_module_on(self, parts: tuple[str, ...]) -> bool:
        """Return whether an import by these parts of a path ends at a module, or passes through one."""
        starts = ("/".join(parts[:end]) for end in range(1, min(len(parts), limits.FOLDER_DEPTH) + 1))
        is_package = "/".join([*parts, "__init__.py"]) in self._files
        return is_package or any(f"{start}.py" in self._files for start in starts)


def safe_path(folders: list[str], file_name: str) -> str:
    """Return a relative path that cannot leave its folder, and that the system allows."""
    parts: list[str] = []
    for folder in folders:
        if folder == "..":
            del parts[-1:]
        elif folder not in ("", "."):
            parts.append(folder)
    return "/".join(map(_safe_part, [*parts, file_name]))


def _safe_part(part: str) -> str:
    if part in ("", ".", ".."):
        return "_"
    part = part.translate(_TO_ALLOWED)
    encoded = part.encode()
    if len(encoded) <= _PART_BYTES:
        return part
    # The checksum keeps long names apart, and the end keeps the extension.
    return f"{zlib.crc32(encoded):08x}{part[-50:]}"
