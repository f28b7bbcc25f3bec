"""The files of a reference solution: which of them students write, and what each defines."""

import ast
import difflib
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.authoring.markers import solution_blocks
from autograder.authoring.source import bound_by, names_defined_in, read_source
from autograder.errors import RubricError
from autograder.submission import module_of
from autograder.values.references import Target

# What the notebook is called when there is no module to name it after.
_NAME_WITHOUT_CODE = "answers"


class Solution:
    """Any number of modules and packages, with the course's starter code if it has any."""

    def __init__(self, modules: Sequence[ModuleType], starter: Path | None) -> None:
        # A module inside a package stands for the whole package.
        self._roots = list(dict.fromkeys(map(_top_level, modules)))
        self._starter = starter
        self.name = self._roots[0].__name__ if self._roots else _NAME_WITHOUT_CODE
        self.is_one_module = len(self._roots) == 1 and not hasattr(self._roots[0], "__path__")

    @cached_property
    def sources(self) -> dict[str, str]:
        """The text of each file, by its path."""
        return {path: read_source(file) for root in self._roots for path, file in _files_of(root)}

    @cached_property
    def starters(self) -> dict[str, str]:
        """The starter code's text for each of those paths. It is empty if there is no starter code."""
        if self._starter is None:
            return {}
        if self._starter.is_file() and self.is_one_module:
            return dict.fromkeys(self.sources, read_source(self._starter))
        if not self._starter.is_dir():
            raise RubricError(f"starter= must name a folder laid out like the solution, not {self._starter}")
        for path in self.sources:
            if not (self._starter / path).is_file():
                raise RubricError(
                    f"the starter code has no {path}. Add what students start from, or a copy if it is given"
                )
        return {path: read_source(self._starter / path) for path in self.sources}

    @cached_property
    def student_paths(self) -> list[str]:
        """The files that students write. The others are given to them."""
        if self.is_one_module:
            return list(self.sources)
        if self.starters:
            return [path for path, text in self.sources.items() if _differ(text, self.starters[path])]
        return [path for path, text in self.sources.items() if solution_blocks(text, path)]

    @property
    def given_paths(self) -> list[str]:
        return [path for path in self.sources if path not in self.student_paths]

    def module(self, name: str) -> ModuleType:
        return self._roots[0] if self.is_one_module else import_module(name)

    def loaded_modules(self) -> dict[str, ModuleType]:
        """Return the modules that have been imported, by dotted name, each after those that it needs."""
        if self.is_one_module:
            return {self.name: self._roots[0]}
        own = set(map(module_of, self.sources))
        return {name: module for name, module in sys.modules.items() if name in own}

    def look_up(self, target: Target) -> Any:
        """Return the target's object, which for a method is its class."""
        return getattr(self.module(target.module), target.top_level.name)

    def find(self, words: str, may_be_given: bool = False) -> Target:
        """Return the target that words such as "forward", "KNN.predict" or "layers.forward" name."""
        if not isinstance(words, str):
            raise RubricError('name a target in a string, as in target="KNN.predict" or uses=["forward"]')
        found = self._matches(words, self.student_paths) or self._matches(words, self.given_paths)
        if not found:
            raise RubricError(self._not_found(words))
        if len(found) > 1:
            choices = " or ".join(f'"{target.module}.{target.name}"' for target in found)
            raise RubricError(f"several files define {words}, so name one, with target= or uses=: {choices}")
        path = self.path_of(found[0])
        if path in self.given_paths and not may_be_given:
            reason = "is the same in the starter code" if self.starters else "has no solution markers"
            remedy = "Take the solution out of the starter" if self.starters else "Mark what they write"
            raise RubricError(f"{words} is in {path}, which {reason}, so students are given it. {remedy}")
        return found[0]

    def path_of(self, target: Target) -> str:
        return next(path for path in self.sources if module_of(path) == target.module)

    def starter_of(self, target: Target) -> str:
        """Return the target's definition in the starter code, or "" if there is none."""
        if not self.starters:
            return ""
        path = self.path_of(target)
        try:
            started = _last_definition(self.starters[path], target.name)
        except SyntaxError as error:
            raise RubricError(f"mend line {error.lineno} of the starter's {path}: {error.msg}") from None
        if started and started == _last_definition(self.sources[path], target.name):
            raise RubricError(f"the starter's {path} holds the solution of {target.name}. Take it out")
        return started

    def _matches(self, words: str, paths: Iterable[str]) -> list[Target]:
        """Return what the words name in each of the files. They may start with the end of its dotted name."""
        targets = []
        for path in paths:
            module = module_of(path)
            pieces = module.split(".")
            prefixes = ["", *(".".join(pieces[start:]) + "." for start in range(len(pieces)))]
            readings = (words.removeprefix(prefix) for prefix in prefixes if words.startswith(prefix))
            defined = [name for name in readings if self._defines(path, name)]
            if defined:
                targets.append(Target(module, defined[0]))
        return targets

    def _defines(self, path: str, name: str) -> bool:
        top_level, _, method = name.partition(".")
        if top_level not in self._names_in(path):
            return False
        values = vars(self.module(module_of(path)))
        if not method:
            return top_level in values
        return isinstance(values.get(top_level), type) and hasattr(values[top_level], method)

    def _names_in(self, path: str) -> Collection[str]:
        """Return the file's top-level names. Among several files, one that it only imports is not its own."""
        return vars(self._roots[0]) if self.is_one_module else self._defined[path]

    @cached_property
    def _defined(self) -> dict[str, set[str]]:
        return {path: names_defined_in(source, path) for path, source in self.sources.items()}

    def _not_found(self, words: str) -> str:
        """Return an error message, with the nearest name that there is."""
        known = []
        for path in self.student_paths:
            names = vars(self.module(module_of(path)))
            for name in self._names_in(path):
                members = vars(names[name]) if isinstance(names.get(name), type) else ()
                known += [name, *(f"{name}.{member}" for member in members)]
        methods = [name for name in known if name.endswith(f".{words}")]
        near = methods or difflib.get_close_matches(words, known, 1)
        where = f"{self.name}.py" if self.is_one_module else "the solution"
        if near:
            return f'{where} defines no {words}, though it has {near[0]}. Name that, as in target="{near[0]}"'
        return f"{where} defines no {words}. Use the name of one of its functions, classes or variables"


def _top_level(module: ModuleType) -> ModuleType:
    package, dot, _ = module.__name__.partition(".")
    return sys.modules[package] if dot else module


def _files_of(root: ModuleType) -> Iterator[tuple[str, Path]]:
    if not hasattr(root, "__path__"):
        yield f"{root.__name__}.py", Path(root.__file__ or "")
        return
    folder = Path(next(iter(root.__path__)))
    for file in sorted(folder.rglob("*.py")):
        relative = file.relative_to(folder.parent)
        # This leaves out what editors keep, such as .ipynb_checkpoints, which may hold a solution.
        if all(part.isidentifier() for part in relative.with_suffix("").parts):
            yield relative.as_posix(), file


def _differ(first: str, second: str) -> bool:
    """Return whether two texts differ by more than the space at their lines' ends, which editors trim."""
    lines = [[line.rstrip() for line in text.rstrip().split("\n")] for text in (first, second)]
    return lines[0] != lines[1]


def _last_definition(source: str, name: str) -> str:
    """Return the last statement that defines a name such as "f" or "KNN.predict", or ""."""
    node: ast.AST = ast.parse(source)
    for word in name.split("."):
        binders = [child for child in getattr(node, "body", ()) if word in bound_by(child)]
        if not binders:
            return ""
        node = binders[-1]
    return ast.unparse(node)
