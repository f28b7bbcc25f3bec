"""Places the files of an upload for a one-module assignment where its code will look for them."""

import os
from itertools import takewhile
from typing import NamedTuple

from autograder.intake import names
from autograder.intake.paths import PathTree, safe_path
from autograder.intake.sources import DataFile, File
from autograder.submission import Source


class Layout(NamedTuple):
    """The fields of a Submission that have these names."""

    path: str
    modules: dict[str, Source]
    data: dict[str, bytes]


def lay_out(main: File, files: list[File], data: list[DataFile], module: str) -> Layout:
    """Return the tree in which `main` is graded. Of files that want one path, the nearest wins."""
    tree = PathTree()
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


def precedence(file: File, main: File) -> tuple[int, bool, tuple[int, int, int, str]]:
    """Return a key that sorts first the file that should have a path, when `main` is graded."""
    is_renamed = names.base_name(file.path) != names.import_name(file.path) + _extension(file)
    return _origin(file, main), is_renamed, _distance(file.path, main)


def _origin(file: File | DataFile, main: File) -> int:
    """Return 0 for a file that the graded notebook writes, 1 for an uploaded one, and 2 for any other.

    Running the graded notebook overwrites an uploaded file. No other notebook is assumed to have run.
    """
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
    pairs = zip(first, second, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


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
