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
    own = {"rubric", "public", *(path.stem for path in folder.glob("*.py"))} - sys.stdlib_module_names
    shadowed = {name: sys.modules.pop(name) for name in own if name in sys.modules}
    path, modules, no_bytecode = sys.path[:], set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.path_importer_cache[str(folder)] = FileFinder(str(folder), (_SourceOnlyLoader, [".py"]))
    sys.dont_write_bytecode = True
    try:
        with working_folder(folder):
            assignment = _import_assignment()
            _load_mistakes(folder)
            yield assignment
    except (Exception, SystemExit) as error:
        raise RubricError(f"The rubric of {folder.name} is broken: {cause_of(error, folder)}") from error
    finally:
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode
        sys.path_importer_cache.pop(str(folder), None)
        for name in set(sys.modules) - modules:
            if name in own or not is_installed(getattr(sys.modules[name], "__file__", None) or sys.prefix):
                del sys.modules[name]
        sys.modules.update(shadowed)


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
    """Whether a file belongs to Python, a package or the engine, and so not to an assignment."""
    engine = Path(__file__).resolve().parents[1]
    path = Path(filename).resolve()
    if path.is_relative_to(engine):
        return not path.is_relative_to(engine / "course")
    libraries = (Path(sys.base_prefix, "lib").resolve(), Path(sys.base_prefix, "DLLs").resolve())
    in_package = any(part.endswith("-packages") for part in path.parts)
    return in_package or filename == sys.prefix or any(map(path.is_relative_to, libraries))


def cause_of(error: BaseException, folder: Path) -> str:
    """On one line, with the last line of the assignment's own code that ran."""
    frames = [(f.filename, f.lineno) for f in traceback.extract_tb((error.__cause__ or error).__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError):
        frames, message = [(error.filename or "", error.lineno)], error.msg
    # The key compiles its copy of public.py under that bare name.
    own = [
        f" ({Path(name).name}, line {line})"
        for name, line in frames
        if name == "public.py" or Path(name).is_relative_to(folder)
    ]
    kind = "" if isinstance(error, RubricError) else f"{type(error).__name__}: "
    return " ".join(f"{kind}{message}{''.join(own[-1:])}".split())
