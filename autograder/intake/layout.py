"""Places an upload's files in one tree, whose paths are safe to write under any folder."""

import os
import re
import zlib
from typing import NamedTuple

from autograder.intake import limits, names
from autograder.intake.sources import DataFile, File
from autograder.submission import Source

# What a file's name cannot hold. The last range is half a surrogate pair.
_FORBIDDEN = re.compile(r'[\0-\x1f\\<>:"|?*\ud800-\udfff]' if os.name == "nt" else r"[\0\\\ud800-\udfff]")
_PART_BYTES = 255


class Layout(NamedTuple):
    """The fields of a Submission that have these names."""

    path: str
    modules: dict[str, Source]
    data: dict[str, bytes]


def lay_out(main: File, files: list[File], data: list[DataFile], module: str) -> Layout:
    """Return the tree in which `main` is graded. Of files that want one path, the nearest wins."""
    tree = Tree()
    path = _own_path(main)
    if not tree.claim(path):
        path = names.base_name(path)
        tree.claim(path)
    layout = Layout(path, {}, {})
    others = [file for file in files if file is not main and names.is_code(file.path)]
    for file in sorted(others, key=lambda file: precedence(file, main)):
        for path in module_paths(file, module):
            if tree.claim(path):
                layout.modules[path] = file.source._replace(name=_name_beside(main, file))
    beside = [f for f in others if not f.is_notebook and names.folders(f.path) == names.folders(main.path)]
    if beside:
        from autograder.intake.subpackages import rebuilt

        importers = {layout.path: main.source, **layout.modules}
        layout.modules.update(rebuilt(importers, beside, tree, layout.path.rpartition("/")[0]))
    for data_file in sorted(data, key=lambda file: (_origin(file, main), _distance(file.path, main))):
        path = safe_path(names.folders(data_file.path), names.base_name(data_file.path))
        if data_file.path != main.path and tree.claim(path):
            layout.data[path] = data_file.content
    return layout


def module_paths(file: File, module: str) -> list[str]:
    """Return the file's own path in the tree, then those that it had before it was renamed."""
    former = names.import_name(file.path)
    stems = [names.stem(file.path), former]
    if former.lower() == module.lower():
        stems.append(module)
    return [_path_as(file, stem) for stem in dict.fromkeys(stems)]


class Tree:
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


def precedence(file: File, main: File) -> tuple[int, bool, tuple[int, int, int, str]]:
    """Return a key that sorts first the file that should have a path, when `main` is graded."""
    is_renamed = names.base_name(file.path) != names.import_name(file.path) + _extension(file)
    return _origin(file, main), is_renamed, _distance(file.path, main)


def _origin(file: File | DataFile, main: File) -> int:
    """Running the graded notebook overwrites an uploaded file. No other notebook is assumed to have run."""
    if file.written_by is None:
        return 1
    return 0 if file.written_by in (main.path, main.written_by) else 2


def _distance(name: str, main: File) -> tuple[int, int, int, str]:
    """Return a key that sorts first the files that share the most folders, then archives, with `main`."""
    folders = _shared(names.folders(name), names.folders(main.path))
    with_archives = _shared(name.split("/")[:-1], main.path.split("/")[:-1])
    return -folders, -with_archives, *names.nearest_first(name)


def _shared(first: list[str], second: list[str]) -> int:
    """Return how many leading parts two paths have in common."""
    same = [mine == theirs for mine, theirs in zip(first, second, strict=False)]
    return [*same, False].index(False)


def _name_beside(main: File, file: File) -> str:
    """Return the file's name with the folders that lead to it, since every package has an `__init__.py`."""
    if file.written_by:
        return file.source.name
    folders = names.folders(file.path)
    own_folders = folders[_shared(folders, names.folders(main.path)) :]
    return names.shown("/".join([*own_folders, names.base_name(file.path)]))


def _extension(file: File) -> str:
    return ".ipynb" if file.is_notebook else ".py"


def _own_path(file: File) -> str:
    if names.is_code(file.path):
        return _path_as(file, names.stem(file.path))
    return _path_as(file, os.path.splitext(names.base_name(file.path))[0])


def _path_as(file: File, stem: str) -> str:
    return safe_path(names.folders(file.path), stem + _extension(file))


def safe_path(folders: list[str], file_name: str) -> str:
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
    part = _FORBIDDEN.sub("_", part)
    encoded = part.encode()
    if len(encoded) <= _PART_BYTES:
        return part
    # The checksum keeps long names apart, and the end keeps the extension.
    return f"{zlib.crc32(encoded):08x}{part[-50:]}"
