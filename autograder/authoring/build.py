"""Runs a reference and its rubric into a Key."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.authoring.cases import CaseMaker
from autograder.authoring.lesson import handout_code
from autograder.authoring.locate import has_rubric, suite_files
from autograder.authoring.packages import import_names
from autograder.authoring.rubric import open_rubric
from autograder.authoring.sizes import Audience, size_of
from autograder.authoring.vocabulary import Assignment, CheckSpec, TaskSpec
from autograder.errors import RubricError
from autograder.host.randomness import fix_randomness
from autograder.judge.compare import leaves
from autograder.key.model import Case, Check, CheckKind, Key, Task
from autograder.values.references import Target

ADDED_ROWS = 1000
_LOOP_FREE_SIZE = 3


def build_key(folder: Path, seed: int | None = None) -> Key:
    """`seed` stands in for the assignment's own, to see whether a rubric's worth depends on it."""
    folder = folder.absolute()
    key = None
    if has_rubric(folder):
        with open_rubric(folder) as assignment:
            if seed is not None:
                assignment.seed = seed
            key = key_of(assignment, folder)
    if key and not suite_files(folder):
        return key
    from autograder.authoring.suite.discover import with_suite

    return with_suite(key, folder)


def key_of(assignment: Assignment, folder: Path) -> Key:
    if not assignment.tasks:
        raise RubricError("it grades no task")
    fix_randomness()
    importable = import_names(assignment.packages)
    module = assignment.solution.__name__
    key = Key(
        name=folder.name,
        title=assignment.title,
        module=module,
        tasks=(),
        public_source=_public_source(folder, importable),
        packages=tuple(assignment.packages),
        importable=importable,
        data=dict(_data_files(assignment, folder)),
        policies={type(policy).__name__: asdict(policy) for policy in assignment.policies},
        handout_code=tuple(handout_code(folder, folder.name, module, list(assignment.tasks))),
    )
    return replace(key, tasks=tuple(_task(key, assignment, spec) for spec in assignment.tasks.values()))


def _task(key: Key, assignment: Assignment, spec: TaskSpec) -> Task:
    maker = CaseMaker(key, assignment.seed, spec, getattr(assignment.solution, spec.name))
    share = assignment.public_share
    checks = [*_checks(maker, "public", share), *_checks(maker, "hidden", 1 - share)]
    if spec.leaderboard:
        case = maker.draw(spec.checks[0], size_of(0, 1, "leaderboard"))
        kind = CheckKind.LEADERBOARD
        checks.append(Check(kind.value, False, (0.0,), (case,), spec.checks[0].judge, kind=kind))
    parameters = maker.signature.parameters.values()
    plain = (int, float, str, type(None))
    return Task(
        name=spec.name,
        target=Target(key.module, spec.name),
        parameters=tuple(parameter.name for parameter in parameters),
        defaults={p.name: p.default for p in parameters if isinstance(p.default, plain)},
        parts=spec.parts,
        checks=tuple(checks),
        hints={name: mistake.hint for name, mistake in spec.mistakes.items()},
        driver=spec.driver,
        banned=spec.banned,
        seconds=spec.seconds,
        megabytes=spec.megabytes,
        extra_credit=spec.extra_credit,
        leaderboard=spec.leaderboard,
        slope=maker.slope(checks[0].cases),
    )


def _checks(maker: CaseMaker, audience: Audience, share: float) -> Iterator[Check]:
    def check(spec: CheckSpec, cases: list[Case]) -> Check:
        points = tuple(round(share * worth, 6) for worth in spec.points)
        return Check(spec.name, audience == "hidden", points, tuple(cases), spec.judge, spec.hint, spec.kind)

    for spec in maker.task.checks:
        count = spec.cases[audience == "hidden"]
        drawn = [maker.draw(spec, size_of(index, count, audience)) for index in range(count)]
        yield check(spec, [maker.with_mistakes(spec, case) for case in drawn])
    if maker.task.loop_free is not None:
        kind = CheckKind.LOOP_FREE
        spec = maker.task.checks[0]._replace(name=kind.value, kind=kind, points=(maker.task.loop_free,))
        yield check(spec, _growing_cases(maker, spec, audience))


def _growing_cases(maker: CaseMaker, spec: CheckSpec, audience: Audience) -> list[Case]:
    """A warm-up, a baseline, then more rows for each of `n` and `m` that the generator uses."""
    size = size_of(_LOOP_FREE_SIZE, 0, audience)
    cases = [maker.draw(spec, size, label) for label in ("warm-up", "baseline")]
    for side in ("n", "m"):
        larger: dict[str, Any] = {side: getattr(size, side) + ADDED_ROWS}
        case = maker.draw(spec, replace(size, **larger), side)
        if _entries(case) >= _entries(cases[1]) + ADDED_ROWS:
            cases.append(replace(case, added_rows=ADDED_ROWS))
    if len(cases) == 2:
        raise RubricError(f"{maker.task.name} is loop-free, so its examples must number size.n or size.m")
    return cases


def _entries(case: Case) -> int:
    return sum(getattr(leaf, "size", 1) for _, leaf in leaves(case.args))


def _public_source(folder: Path, importable: tuple[str, ...]) -> str:
    path = folder / "public.py"
    source = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [a.name for a in node.names] if isinstance(node, ast.Import) else [node.module or "."]
            for module in modules:
                if module.partition(".")[0] not in {"numpy", *importable, *sys.stdlib_module_names}:
                    raise RubricError(f"public.py goes to students, so it cannot import {module}")
    return source


def _data_files(assignment: Assignment, folder: Path) -> Iterator[tuple[str, bytes]]:
    for name in assignment.data:
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts or not (folder / name).is_file():
            raise RubricError(f"the data file {name} must be a file inside the assignment's folder")
        yield str(relative), (folder / name).read_bytes()
