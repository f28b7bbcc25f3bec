"""Keeps a suite's modules apart from those of the process that runs it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from types import ModuleType

from autograder.key.suite import Suite


@contextmanager
def own_imports(suite: Suite, folder: Path) -> Iterator[None]:
    """Inside, the modules of the suite's folder hide any others of their names. After, they are gone."""
    own = _top_level_names(suite)
    hidden = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in own}
    before = set(sys.modules)
    path, finders = sys.path, sys.path_importer_cache
    sys.path = [*(str(folder / top) for top in suite.import_folders), *path]
    # A finder for a relative entry, such as ".", would go on looking in an earlier folder.
    sys.path_importer_cache = {entry: finder for entry, finder in finders.items() if os.path.isabs(entry)}
    try:
        yield
    finally:
        added = set(sys.modules) - before
        own |= {name for name in added if "." not in name and _is_from(sys.modules[name], folder)}
        for name in added:
            if name.partition(".")[0] in own:
                del sys.modules[name]
        sys.modules.update(hidden)
        sys.path, sys.path_importer_cache = path, finders


def lies_in(path: str, folder: Path) -> bool:
    return os.path.abspath(path).startswith(f"{folder}{os.sep}")


def _top_level_names(suite: Suite) -> set[str]:
    """Return the names of the student's modules, and of the modules and packages on the suite's path."""
    paths = [PurePosixPath(file) for file in suite.files if file.endswith(".py")]
    names = {"conftest"}
    for top in suite.import_folders:
        for first, *rest in (path.relative_to(top).parts for path in paths if path.is_relative_to(top)):
            # A folder without an __init__.py gives way to an installed package of its name.
            if rest in ([], ["__init__.py"]) or not getattr(sys.modules.get(first), "__file__", None):
                names.add(first.removesuffix(".py"))
    return (names - sys.stdlib_module_names) | {module.partition(".")[0] for module in suite.modules}


def _is_from(module: ModuleType, folder: Path) -> bool:
    attributes = getattr(module, "__dict__", {})
    places = [attributes["__file__"]] if attributes.get("__file__") else attributes.get("__path__", ())
    return any(lies_in(place, folder) for place in places)
