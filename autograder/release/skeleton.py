"""Checks that a file which students fill in is fit to hand out."""

from pathlib import Path

from autograder.authoring.handed_out import StudentFile, path_of, variables_in
from autograder.authoring.source import definitions_of, statements_in
from autograder.errors import RubricError
from autograder.key.model import Key, TaskKind

_MARKERS = "between `# BEGIN SOLUTION` and `# END SOLUTION`"


def check_skeleton(file: StudentFile, folder: Path, key: Key) -> None:
    """Refuse a skeleton that gives a task away, or that students could not work in."""
    targets = (task.target for task in key.tasks if task.kind is not TaskKind.FILE)
    names = dict.fromkeys(target.name for target in targets if path_of(target, key) == file.path)
    # A driver may read a value from a function or a class, as well as from a variable.
    variables = [name for name in variables_in(file.path, key) if not definitions_of(name, file.solution)]
    functions = [name for name in names if name not in variables]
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
        if not file.has_starter and not definitions_of(name, file.skeleton):
            raise RubricError(
                f"{file.path}: the markers of {name} must be indented inside it, to leave a stub."
            )
    _refuse_imports_left_behind(file, folder, key)


def _require_withheld_code(file: StudentFile, name: str) -> None:
    if not definitions_of(name, file.solution) or not file.withholds(name):
        need = "code that the starter lacks" if file.has_starter else f"its code {_MARKERS}"
        raise RubricError(
            f"{file.path}: {name} needs a def or class with {need}, or students would get its solution."
        )


def _require_withheld_value(file: StudentFile, name: str) -> None:
    if not file.withholds(name):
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
