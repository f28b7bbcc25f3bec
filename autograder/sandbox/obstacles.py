"""Reasons not to call a task at all."""

from collections.abc import Callable

from autograder.key.model import Key, Task
from autograder.loading.graph import NameGraph
from autograder.loading.program import Program
from autograder.sandbox.answers import Failure


def ban_failure(program: Program, graph: Callable[[], NameGraph], task: Task) -> Failure | None:
    """`graph` is asked for only if the code mentions something that is banned, which is rare."""
    if not any(ban.rpartition(".")[2] in program.text for ban in task.banned):
        return None
    from autograder.loading.bans import banned_use

    if use := banned_use(program, graph(), task.name, task.banned):
        ban, place = use
        return Failure("wrong", "banned", f"{ban} is not allowed in this task.", places=(place,))
    return None


def missing_failure(program: Program, key: Key, task: Task) -> Failure:
    import difflib

    defined = {statement.defines for statement in program.statements if statement.defines}
    spellings = {other.lower(): other for other in sorted(defined - set(key.names))}
    near = difflib.get_close_matches(task.name.lower(), spellings, n=1, cutoff=0.8)
    advice = f" It has {spellings[near[0]]}: the name must match exactly." if near else ""
    file = program.submission.main.name
    return Failure("missing", None, f"{file} does not define {task.name} at its top level.{advice}")
