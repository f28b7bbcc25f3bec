"""What the code that goes to students imports."""

import ast
import contextlib
from collections.abc import Collection, Iterable, Iterator
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from autograder.authoring.solution import Solution
from autograder.errors import RubricError
from autograder.requirements import distribution_of, modules_of
from autograder.submission import module_of


def imported_by(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Yield the module that each import among the nodes names. A relative import gives "."."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." if node.level else node.module or "."


def require_listed(code: Solution, folder: Path) -> None:
    """Refuse a solution of several files that imports a file of the folder which students would not get."""
    own = {module_of(path).partition(".")[0] for path in code.sources}
    if reserved := own & {"public", "rubric"}:
        raise RubricError(f"{min(reserved)}.py is no part of the solution: take it out of Assignment([...])")
    for path, source in code.sources.items():
        for module in imported_by(ast.walk(ast.parse(source, path))):
            top = module.partition(".")[0]
            is_local = top and ((folder / f"{top}.py").is_file() or (folder / top / "__init__.py").is_file())
            if is_local and top not in own:
                raise RubricError(
                    f"{path} imports {top}, which students would not get. "
                    f"List it, as in Assignment([{code.name}, {top}], ...)"
                )


def preloaded(
    packages: Collection[str], importable: Collection[str], sources: Iterable[str]
) -> tuple[str, ...]:
    """Return the listed packages' modules, and what the `sources` import of them and their dependencies."""
    if not packages:
        return ()
    modules = {module for package in packages for module in _main_modules(package)}
    for source in sources:
        for node in ast.walk(ast.parse(source)):
            names = [name for name in imported_by([node]) if name.partition(".")[0] in importable]
            if names and isinstance(node, ast.ImportFrom):
                # As in `from scipy import stats`.
                names += [f"{node.module}.{alias.name}" for alias in node.names]
            modules.update(filter(_is_module, names))
    return tuple(sorted(modules))


def _main_modules(package: str) -> set[str]:
    """Return the modules that a package is known by, such as torch without the tools that come with it."""
    name = distribution_of(package)
    modules = {module for module in modules_of(distribution(name)) if not module.startswith("_")}
    return modules & {name.replace("-", "_")} or modules


def _is_module(name: str) -> bool:
    with contextlib.suppress(ImportError, ValueError):
        return find_spec(name) is not None
    return False
