"""An assignment's reference, skeleton, alternatives and named mistakes, as students would hand them in."""

import ast
import inspect
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from autograder.authoring.markers import skeleton_of
from autograder.authoring.rubric import open_rubric


class Work(NamedTuple):
    title: str
    files: dict[str, str]
    tasks: list[str]


def all_work(folder):
    """Return everything that the assignment's folder says how to hand in."""
    with open_rubric(folder) as assignment:
        module = assignment.solution.__name__
        tasks = list(assignment.tasks)
        mistakes = [
            (task.name, slug, mistake_source(task.name, mistake.function, module))
            for task in assignment.tasks.values()
            for slug, mistake in task.mistakes.items()
        ]
    main = f"{module}.py"
    reference = (folder / main).read_text(encoding="utf-8")
    work = [
        Work("reference", {main: reference}, tasks),
        Work("skeleton", {main: skeleton_of(reference, main)}, tasks),
    ]
    for path in sorted(folder.glob("alternatives/*.py")):
        defined = {name for statement in statements_of(path) for name in names_bound(statement)}
        source = path.read_text(encoding="utf-8")
        work.append(Work(f"alternative {path.stem}", {main: source}, [t for t in tasks if t in defined]))
    for task, slug, source in mistakes:
        work.append(Work(f"mistake {task} {slug}", {main: source, "helpers.py": reference}, [task]))
    return work


def mistake_source(task, function, module):
    """Return a module that defines `task` as the mistake, and finds the right functions in helpers.py."""
    if isinstance(function, partial):
        arguments = ", ".join(map(repr, function.args))
        function = function.func
        binding = f"def {task}(*args):\n    return {function.__name__}({arguments}, *args)"
    else:
        binding = f"{task} = {function.__name__}"
    statements = statements_of(Path(inspect.getfile(function)))
    lines = [ast.unparse(statement) for statement in needed_for(function.__name__, statements)]
    source = "\n".join([*lines, binding, ""])
    return source.replace(f"import {module} as solution", "import helpers as solution")


def needed_for(name, statements):
    """Return the statement that binds `name`, and those that it reads, in their file's order."""
    needed, wanted = set(), [name]
    while wanted:
        name = wanted.pop()
        for statement in statements:
            if name in names_bound(statement) and statement not in needed:
                needed.add(statement)
                wanted += [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]
    return [statement for statement in statements if statement in needed]


def names_bound(statement):
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return [name]
        case ast.ImportFrom(module="rubric"):
            return []  # Students have no rubric, and a local variable may share a task's name.
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return [alias.asname or alias.name for alias in aliases]
    return []


@cache
def statements_of(path):
    """Return a file's top-level statements, without the decorators that register mistakes and tasks."""
    statements = ast.parse(path.read_bytes()).body
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            statement.decorator_list = []
    return statements
