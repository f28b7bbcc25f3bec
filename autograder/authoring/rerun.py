"""Computes a solution's variables again, with its functions and classes as they are now."""

import ast
import contextlib
import copy
from collections.abc import Iterator, Mapping
from typing import Any

from autograder.authoring.limit import quietly
from autograder.authoring.solution import Solution
from autograder.authoring.source import bound_by
from autograder.host.randomness import reset_state
from autograder.loading.syntax import DEFINITIONS
from autograder.submission import module_of
from autograder.values.references import Target


@contextlib.contextmanager
def variables_recomputed(
    code: Solution, fixed: Mapping[Target, Any], random_state: int = 0
) -> Iterator[None]:
    """Run the students' files again, with the `fixed` variables held at those values, and then undo it."""
    sources = {module_of(path): code.sources[path] for path in code.student_paths}
    modules = {name: module for name, module in code.loaded_modules().items() if name in sources}
    before = {name: dict(vars(module)) for name, module in modules.items()}
    try:
        reset_state(random_state)
        for name, module in modules.items():
            own = {target.name: value for target, value in fixed.items() if target.module == name}
            with quietly():
                _run(sources[name], vars(module), own)
        yield
    finally:
        for name, module in modules.items():
            vars(module).clear()
            vars(module).update(before[name])


def _run(source: str, names: dict[str, Any], fixed: Mapping[str, Any]) -> None:
    """Run all but the definitions, which would undo what a convention has put in their place."""
    statements = [node for node in ast.parse(source).body if not isinstance(node, DEFINITIONS)]
    last_binders = {name: statement for statement in statements for name in bound_by(statement)}
    for statement in statements:
        exec(compile(ast.Module([statement], []), names["__file__"], "exec", dont_inherit=True), names)
        for name, value in fixed.items():
            if last_binders.get(name) is statement:
                names[name] = copy.deepcopy(value)
    # Later statements may have changed the copies.
    names.update(fixed)
