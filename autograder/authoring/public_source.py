"""Puts together the key's drivers and judges: public.py, and the ready-made ones that the rubric uses."""

import ast
import sys
from collections.abc import Collection, Iterable
from importlib import import_module
from pathlib import Path

from autograder.authoring.imports import imported_by
from autograder.authoring.judges import functions_of
from autograder.authoring.source import names_defined_in
from autograder.authoring.specs import TaskSpec
from autograder.errors import RubricError


def public_source(folder: Path, tasks: Iterable[TaskSpec], importable: Collection[str]) -> str:
    """Return public.py's text and then the ready-made files', so that its own lines keep their numbers."""
    allowed = {"numpy", *importable, *sys.stdlib_module_names}
    path = folder / "public.py"
    source = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    for module in imported_by(ast.walk(ast.parse(source, path))):
        if module.partition(".")[0] not in allowed:
            raise RubricError(
                f"public.py goes to students, so it cannot import {module}. "
                "Copy in what it needs, or list the package in packages="
            )
    own_names = names_defined_in(source, "public.py")
    texts = [source]
    for module, function in _ready_modules(tasks).items():
        text = Path(import_module(module).__file__ or "").read_text(encoding="utf-8")
        for needed in imported_by(ast.parse(text).body):
            if (package := needed.partition(".")[0]) not in allowed:
                raise RubricError(f"ready.{function} needs {package}: list its package in packages=")
        if clashes := own_names & names_defined_in(text, module):
            raise RubricError(f"ready.{function} brings a {min(clashes)} of its own: rename public.py's")
        texts.append(text)
    return "\n\n".join(filter(None, texts))


def _ready_modules(tasks: Iterable[TaskSpec]) -> dict[str, str]:
    """Return each ready-made module that is used, with the name of a function that is used from it."""
    used = []
    for task in tasks:
        used += [task.driver] if task.driver else []
        used += [name for check in task.checks for name in functions_of(check.judge)]
    # Only the names of ready-made functions have dots.
    split_names = (name.rpartition(".") for name in sorted(used) if "." in name)
    return {module: function for module, _, function in split_names}
