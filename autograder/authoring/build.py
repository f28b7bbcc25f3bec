"""Runs a reference and its rubric into a Key."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path, PurePosixPath

from autograder.authoring.arguments import Args
from autograder.authoring.calling import Caller
from autograder.authoring.cases import CaseMaker
from autograder.authoring.checks import checks_of_call, checks_of_file, checks_of_variable
from autograder.authoring.conventions import with_conventions
from autograder.authoring.handed_out import safe_skeletons
from autograder.authoring.imports import preloaded, require_listed
from autograder.authoring.lesson import handout_code
from autograder.authoring.locate import has_rubric, suite_files
from autograder.authoring.packages import import_names
from autograder.authoring.parameters import parameter_names
from autograder.authoring.public_source import public_source
from autograder.authoring.questions import handout_prose, questions_of
from autograder.authoring.recording import with_recorded_calls
from autograder.authoring.rubric import open_rubric
from autograder.authoring.signatures import plain_defaults
from autograder.authoring.slopes import slope_of
from autograder.authoring.specs import TaskSpec
from autograder.authoring.vocabulary import Assignment
from autograder.errors import RubricError
from autograder.host.randomness import fix_randomness
from autograder.key.model import Check, Key, Task, TaskKind


def build_key(folder: Path, seed: int | None = None, records_calls: bool = True) -> Key:
    """Return the key of the folder's rubric, its suite or both. A `seed` replaces the assignment's own."""
    folder = folder.absolute()
    key = None
    if has_rubric(folder):
        with open_rubric(folder) as assignment:
            if seed is not None:
                assignment.seed = seed
            key = key_of(assignment, folder, records_calls)
        if not suite_files(folder):
            return key
        if not key.tasks and not assignment.code.sources:
            raise RubricError(
                f"{folder.name} has a suite, so give Assignment the module that it tests, not None."
            )
    from autograder.authoring.suite.discover import with_suite

    return with_suite(key, folder)


def key_of(assignment: Assignment, folder: Path, records_calls: bool = True) -> Key:
    """Return the key of a rubric that is open. Only follow-through needs it to record calls."""
    if not assignment.tasks and not assignment.questions:
        raise RubricError(
            "it grades no task. Add one with @assignment.task, or a question with assignment.manual"
        )
    key = _key_without_tasks(assignment, folder)
    specs = assignment.tasks.values()
    callers = _callers(key, assignment)
    # Variables are read before any generator or mistake can change them.
    values = {
        name: caller.answer(caller.case_of(Args()))
        for name, caller in callers.items()
        if caller.task.kind is TaskKind.VARIABLE
    }
    tasks = []
    for spec in specs:
        if spec.labels:
            tasks.append(_task(spec, checks_of_file(key, assignment.seed, spec, spec.labels)))
        else:
            tasks.append(_task_of_code(assignment, callers[spec.name], values.get(spec.name)))
    tasks = with_conventions(assignment, tasks, callers)
    if records_calls:
        tasks = with_recorded_calls(tasks, callers, assignment.code, folder)
    return replace(key, tasks=tuple(tasks), skeletons=safe_skeletons(assignment))


def with_calls(key: Key, folder: Path) -> Key:
    """Return the folder's key, which was built without recording calls, as if it had been built with."""
    if not has_rubric(folder):
        return key
    folder = folder.absolute()
    with open_rubric(folder) as assignment:
        callers = _callers(key, assignment)
        for task in key.tasks:
            if task.name in callers:
                callers[task.name].mutation = task.mutation
        return replace(key, tasks=tuple(with_recorded_calls(key.tasks, callers, assignment.code, folder)))


def _callers(key: Key, assignment: Assignment) -> dict[str, Caller]:
    # Only a library that has been imported is seeded, and a solution may import it inside a function.
    if "torch" in key.preloaded:
        import_module("torch")
    fix_randomness()
    specs = assignment.tasks.values()
    return {spec.name: Caller(key, assignment.code, spec) for spec in specs if not spec.labels}


def _key_without_tasks(assignment: Assignment, folder: Path) -> Key:
    code = assignment.code
    importable = import_names(assignment.packages)
    public = public_source(folder, assignment.tasks.values(), importable)
    student_files: tuple[str, ...] = ()
    if not code.is_one_module:
        require_listed(code, folder)
        student_files = tuple(code.student_paths)
        if code.sources and not student_files:
            raise RubricError("students write none of its files. Mark their code, or give starter=")
    return Key(
        name=folder.name,
        title=assignment.title,
        module=code.name,
        tasks=(),
        public_source=public,
        packages=tuple(assignment.packages),
        importable=importable,
        data=dict(_data_files(assignment, folder)),
        policies={type(policy).__name__: asdict(policy) for policy in assignment.policies},
        handout_code=tuple(handout_code(folder, folder.name, code.name, list(assignment.tasks))),
        student_files=student_files,
        given={path: code.sources[path].encode() for path in code.given_paths},
        preloaded=preloaded(assignment.packages, importable, [*code.sources.values(), public]),
        follow_through=assignment.follow_through,
        find_lines=assignment.find_lines,
        questions=questions_of(assignment.questions, folder),
        handout_prose=handout_prose(folder) if assignment.questions else (),
    )


def _task_of_code(assignment: Assignment, caller: Caller, value: bytes | None) -> Task:
    """Return the task of a function, class or method or, given its encoded `value`, of a variable."""
    spec = caller.task
    starter = assignment.code.starter_of(spec.target)
    maker = CaseMaker(caller, assignment.seed)
    checks = checks_of_variable(maker, value) if value else checks_of_call(maker, assignment.public_share)
    return replace(
        _task(spec, checks),
        parameters=parameter_names(caller, checks[0].cases),
        defaults=plain_defaults(caller.signature),
        parts=caller.parts,
        driver=caller.driver,
        slope=slope_of(caller, assignment.seed, checks[0].cases),
        mutation=caller.mutation,
        may_change=caller.may_change,
        starter=starter,
    )


def _task(spec: TaskSpec, checks: list[Check]) -> Task:
    """Return a task with all that is known without calling anything."""
    return Task(
        name=spec.name,
        target=spec.target,
        parameters=(),
        defaults={},
        parts=(),
        checks=tuple(checks),
        hints={name: mistake.hint for name, mistake in spec.mistakes.items()},
        driver=None,
        banned=spec.banned,
        seconds=spec.seconds,
        megabytes=spec.megabytes,
        extra_credit=spec.extra_credit,
        leaderboard=spec.leaderboard,
        slope=None,
        kind=spec.kind,
        uses=spec.uses,
    )


def _data_files(assignment: Assignment, folder: Path) -> Iterator[tuple[str, bytes]]:
    for name in assignment.data:
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts or not (folder / name).is_file():
            raise RubricError(f"the data file {name} must be a file inside the assignment's folder")
        yield str(relative), (folder / name).read_bytes()
