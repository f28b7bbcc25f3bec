"""Loads an assignment's alternative solutions beside the reference, to see how they call other tasks."""

import ast
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from autograder.authoring.limit import cpu_limit, quietly
from autograder.authoring.solution import Solution
from autograder.authoring.source import bound_by
from autograder.submission import module_of
from autograder.values.references import Target

_LOADING_SECONDS = 10
# Any other top-level statement is an experiment.
_DEFINITIONS = ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign


class Alternative(NamedTuple):
    # A copy of one of the reference's modules, with the alternative's definitions in place of its own.
    module: ModuleType
    # The top-level names of the tasks that it defines.
    defined: Collection[Target]


def alternative_files(folder: Path) -> list[Path]:
    """Return the files and folders of other right solutions."""
    entries = sorted(folder.glob("alternatives/[!._]*"))
    return [entry for entry in entries if entry.is_dir() or entry.suffix == ".py"]


def load_alternatives(folder: Path, code: Solution, targets: Collection[Target]) -> Iterator[Alternative]:
    """Yield those that mention a task. One that does not load is left for `verify` to report."""
    names = {word for target in targets for word in target.name.split(".")}
    for file, modules in _files(folder, code):
        try:
            tree = ast.parse(file.read_bytes(), str(file))
            tree.body = [statement for statement in tree.body if isinstance(statement, _DEFINITIONS)]
            bound = {name for statement in tree.body for name in bound_by(statement)}
            for module in modules if names & _mentioned_in(tree) else ():
                if defined := {t.top_level for t in targets} & {Target(module, name) for name in bound}:
                    yield Alternative(_laid_over(code.module(module), tree, file), defined)
        except Exception:
            continue


def _files(folder: Path, code: Solution) -> Iterator[tuple[Path, list[str]]]:
    """Yield each file, and the modules whose tasks it may define."""
    for entry in alternative_files(folder):
        if entry.is_dir():
            paths = (path for path in code.student_paths if (entry / path).is_file())
            yield from ((entry / path, [module_of(path)]) for path in paths)
        else:
            namesakes = [path for path in code.student_paths if Path(path).name == entry.name]
            yield entry, [module_of(path) for path in namesakes or code.student_paths]


def _mentioned_in(tree: ast.Module) -> set[str]:
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return names | {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}


def _laid_over(original: ModuleType, tree: ast.Module, file: Path) -> ModuleType:
    module = ModuleType(original.__name__)
    vars(module).update(vars(original))
    with cpu_limit(_LOADING_SECONDS, file.name), quietly():
        exec(compile(tree, str(file), "exec"), vars(module))
    return module
