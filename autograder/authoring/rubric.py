"""Imports an assignment's rubric, apart from every other assignment's modules."""

import contextlib
import sys
import traceback
from collections.abc import Iterator
from importlib import import_module
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

from autograder.authoring.vocabulary import Assignment
from autograder.errors import RubricError
from autograder.files import working_folder


class _SourceOnlyLoader(SourceFileLoader):
    """Bytecode could be stale after a quick edit, and would be one more copy of the solution on disk."""

    def get_code(self, fullname: str) -> Any:
        return self.source_to_code(self.get_data(self.path), self.path)


@contextlib.contextmanager
def open_rubric(folder: Path) -> Iterator[Assignment]:
    """Yield the folder's Assignment, with its mistakes.

    Inside, it is the working folder, so that its code finds the data files as a student's does. Its modules
    can be imported, and any exception becomes a one-line `RubricError`.
    """
    folder = folder.absolute()
    try:
        with _imports_from(folder), working_folder(folder):
            assignment = _import_assignment()
            _load_mistakes(folder)
            yield assignment
    except (Exception, SystemExit) as error:
        raise RubricError(f"The rubric of {folder.name} is broken: {cause_of(error, folder)}") from error


@contextlib.contextmanager
def _imports_from(folder: Path) -> Iterator[None]:
    """Let the folder's modules and packages hide any others of their names. Afterwards they are gone."""
    own = {"rubric", "public", *(path.stem for path in folder.glob("*.py"))}
    own |= {path.parent.name for path in folder.glob("*/__init__.py")}
    own -= sys.stdlib_module_names
    shadowed = {name: sys.modules.pop(name) for name in list(sys.modules) if _package_of(name) in own}
    imported_before = set(sys.modules)
    with _on_the_path(folder):
        try:
            yield
        finally:
            added = set(sys.modules) - imported_before
            # A rubric may also import the course's shared code from elsewhere.
            own |= {name for name in set(map(_package_of, added)) if not is_installed(_location_of(name))}
            for name in added:
                if _package_of(name) in own:
                    del sys.modules[name]
            sys.modules.update(shadowed)


@contextlib.contextmanager
def _on_the_path(folder: Path) -> Iterator[None]:
    """Let `import` find the folder's files first, and neither read nor write their bytecode."""

    def finder_for(entry: str) -> FileFinder:
        if not _is_inside(entry, folder):
            raise ImportError
        return FileFinder(entry, (_SourceOnlyLoader, [".py"]))

    path, dont_write_bytecode = sys.path[:], sys.dont_write_bytecode
    _forget_finders(folder)
    sys.path.insert(0, str(folder))
    sys.path_hooks.insert(0, finder_for)
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, dont_write_bytecode
        sys.path_hooks.remove(finder_for)
        _forget_finders(folder)


def _package_of(module: str) -> str:
    return module.partition(".")[0]


def _location_of(name: str) -> str:
    """Return a module's file, the folder of a package that has none, or Python's own for a built-in one."""
    attributes = getattr(sys.modules.get(name), "__dict__", {})
    folder = next(iter(attributes.get("__path__", ())), sys.prefix)
    return str(attributes.get("__file__") or folder)


def _is_inside(entry: str, folder: Path) -> bool:
    """Return whether an entry of the path is the assignment's. A virtual environment in its folder is not."""
    return Path(entry).is_relative_to(folder) and (Path(entry) == folder or not is_installed(entry))


def _forget_finders(folder: Path) -> None:
    for entry in [entry for entry in sys.path_importer_cache if _is_inside(entry, folder)]:
        del sys.path_importer_cache[entry]


def _import_assignment() -> Assignment:
    found = [value for value in vars(import_module("rubric")).values() if isinstance(value, Assignment)]
    if len(found) != 1:
        raise RubricError(f"rubric.py must make one Assignment, not {len(found)}")
    return found[0]


def _load_mistakes(folder: Path) -> None:
    """Run each mistakes*.py that nothing has imported yet. Its name need not be one that `import` takes."""
    for path in sorted(folder.glob("mistakes*.py")):
        if path.stem not in sys.modules:
            loader = _SourceOnlyLoader(path.stem, str(path))
            module = sys.modules[path.stem] = module_from_spec(ModuleSpec(path.stem, loader))
            module.__file__ = str(path)
            loader.exec_module(module)


def is_installed(filename: str) -> bool:
    """Return whether a file belongs to Python, a package or the engine, and so not to an assignment."""
    engine = Path(__file__).resolve().parents[1]
    path = Path(filename).resolve()
    if path.is_relative_to(engine):
        return not path.is_relative_to(engine / "course")
    libraries = (Path(sys.base_prefix, "lib").resolve(), Path(sys.base_prefix, "DLLs").resolve())
    in_package = any(part.endswith("-packages") for part in path.parts)
    return in_package or filename == sys.prefix or any(map(path.is_relative_to, libraries))


def cause_of(error: BaseException, folder: Path) -> str:
    """Return the error's message on one line, with the last line of the assignment's own code that ran."""
    if isinstance(error, SyntaxError):
        message, places = error.msg, [(error.filename or "", error.lineno)]
    else:
        frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
        message, places = str(error), [(frame.filename, frame.lineno) for frame in frames]
    if not isinstance(error, RubricError):
        message = f"{type(error).__name__}: {message}"
    for file, line in reversed(places):
        # The key compiles its copy of public.py under that bare name.
        if file == "public.py" or Path(file).is_relative_to(folder):
            message += f" ({Path(folder, file).relative_to(folder).as_posix()}, line {line})"
            break
    return " ".join(message.split())
