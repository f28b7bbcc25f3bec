"""Audits assignments on every core."""

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import NamedTuple

from autograder.cores import usable_cores
from autograder.errors import RubricError
from autograder.key.policies import counted
from autograder.key.store import load_key
from autograder.verify.jobs import AuditPlan, plan_audit, problems_under_seed, surviving
from autograder.verify.model import Audit, Section
from autograder.verify.mutants import Mutant
from autograder.verify.survivors import check_survivors

_MAX_WORKERS = 8
_MUTANTS_A_JOB = 25


class _Pending(NamedTuple):
    plan: AuditPlan
    survivors: list[Future[list[Mutant]]]
    seeds: dict[int, Future[list[str]]]


def audits_of(folders: Sequence[Path], seeds: int = 0) -> Iterator[Audit]:
    """In the order given. `seeds` is how many other seeds to rebuild each assignment under."""
    pool = ProcessPoolExecutor(min(usable_cores(), _MAX_WORKERS), multiprocessing.get_context("spawn"))
    try:
        plans = zip(folders, pool.map(plan_audit, folders), strict=True)
        yield from map(_finish, [_share_out(pool, folder, plan, seeds) for folder, plan in plans])
    except BrokenProcessPool:
        raise RubricError(
            "Python ended abruptly while it ran a rubric, its reference or a mistake."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _share_out(pool: Executor, folder: Path, plan: AuditPlan, seeds: int) -> _Pending:
    starts = range(0, len(plan.mutants), _MUTANTS_A_JOB)
    return _Pending(
        plan,
        [
            pool.submit(surviving, plan.key, plan.texts, plan.mutants[at : at + _MUTANTS_A_JOB])
            for at in starts
        ],
        {seed: pool.submit(problems_under_seed, folder, seed) for seed in range(1, seeds + 1) if plan.key},
    )


def _finish(pending: _Pending) -> Audit:
    audit, key, _, mutants, excuses = pending.plan
    if not key:
        return audit
    survivors = [mutant for job in pending.survivors for mutant in job.result()]
    sections = [*audit.sections, check_survivors(load_key(key), len(mutants), survivors, excuses)]
    if pending.seeds:
        sections.append(_check_seeds({seed: job.result() for seed, job in pending.seeds.items()}))
    return audit._replace(sections=sections)


def _check_seeds(found: dict[int, list[str]]) -> Section:
    """Each problem once, with the seeds that show it."""
    examples: dict[str, str] = {}
    seeds: dict[str, list[str]] = {}
    for seed, problems in found.items():
        for problem in problems:
            gist = problem.partition("\n")[0]
            examples.setdefault(gist, problem)
            seeds.setdefault(gist, []).append(str(seed))
    return Section(
        "seeds",
        f"under {counted(len(found), 'other seed')}, no alternative loses a point and every mistake does",
        [
            f"With seed={' or '.join(seeds[gist][:3])} ({len(seeds[gist])} of {len(found)}): {text}"
            for gist, text in examples.items()
        ],
    )
