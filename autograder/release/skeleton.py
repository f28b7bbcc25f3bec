"""Checks that a file which students fill in is fit to hand out."""

import ast
from pathlib import Path

from autograder.authoring.handed_out import StudentFile, path_of, statements_in, variables_in
from autograder.errors import RubricError
from autograder.key.model import Key, TaskKind

_MARKERS = "between `# BEGIN SOLUTION` and `# END SOLUTION`"


def check_skeleton(file: StudentFile, folder: Path, key: Key) -> None:
    tasks = [t for t in key.tasks if t.kind is not TaskKind.FILE and path_of(t.target, key) == file.path]
    targets = dict.fromkeys(task.target.name for task in tasks)
    # A driver may read a value from a function or a class, as well as from a variable.
    variables = [name for name in variables_in(file.path, key) if not _definitions(file.solution, name)]
    functions = [name for name in targets if name not in variables]
    for name in functions:
        _require_withheld_code(file, name)
    for name in variables:
        _require_withheld_value(file, name)
    try:
        compile(file.skeleton, file.path, "exec", dont_inherit=True)
    except SyntaxError as error:
        form = "in the starter" if file.has_starter else "without its marked blocks"
        raise RubricError(f"{file.path} is not valid Python {form}: {error.msg}.") from None
    for name in functions:
        if not file.has_starter and not _definitions(file.skeleton, name):
            raise RubricError(
                f"{file.path}: the markers of {name} must be indented inside it, to leave a stub."
            )
    _refuse_imports_left_behind(file, folder, key)


def _require_withheld_code(file: StudentFile, name: str) -> None:
    definitions = _definitions(file.solution, name)
    if not definitions or not all(_has_withheld_code(definition, file) for definition in definitions):
        need = "code that the starter lacks" if file.has_starter else f"its code {_MARKERS}"
        raise RubricError(
            f"{file.path}: {name} needs a def or class with {need}, or students would get its solution."
        )


def _require_withheld_value(file: StudentFile, name: str) -> None:
    binders = [statement for statement in statements_in(file.solution) if name in statement.binds]
    if not binders or binders[-1].first not in file.withheld:
        need = "that the starter lacks" if file.has_starter else f"{_MARKERS}, at the top level"
        raise RubricError(
            f"{file.path}: {name} must get its value from code {need}, or students would get it."
        )


def _refuse_imports_left_behind(file: StudentFile, folder: Path, key: Key) -> None:
    handed_out = {file.path, *key.student_files, *key.given}
    for statement in statements_in(file.skeleton):
        for found in statement.imports:
            sibling = f"{found.package}.py"
            if sibling not in handed_out and (folder / sibling).is_file():
                raise RubricError(
                    f"{file.path} imports {sibling}, which grading will not find. "
                    f"Give it to students too, as in Assignment([{key.module}, {found.package}], ...)."
                )


def _definitions(code: str, name: str) -> list[ast.AST]:
    """Return each def or class of this name, which may be a method's, as in "KNN.predict"."""
    top_level, _, method = name.partition(".")
    nodes = [s.node for s in statements_in(code) if s.defines == top_level and isinstance(s.node, ast.stmt)]
    if not method:
        return list(nodes)
    members = (member for node in nodes for member in ast.iter_child_nodes(node))
    return [member for member in members if getattr(member, "name", "") == method]


def _has_withheld_code(definition: ast.AST, file: StudentFile) -> bool:
    code = (node for node in ast.walk(definition) if isinstance(node, ast.stmt))
    return any(node.lineno in file.withheld for node in code if not _does_nothing(node))


def _does_nothing(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
