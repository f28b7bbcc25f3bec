"""Audits assignments on every core."""

import gc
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
_MUTANTS_PER_JOB = 25


class _Pending(NamedTuple):
    """An audit whose remaining jobs have been submitted."""

    plan: AuditPlan
    survivors: list[Future[list[Mutant]]]
    seeds: dict[int, Future[list[str]]]


def audits_of(folders: Sequence[Path], seeds: int = 0, start_method: str = "spawn") -> Iterator[Audit]:
    """Yield each folder's audit, in order. Each assignment is also rebuilt under this many other `seeds`."""
    workers = min(usable_cores(), _MAX_WORKERS)
    # Each worker collects garbage as seldom as this process does.
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context(start_method), gc.set_threshold, gc.get_threshold()
    )
    try:
        plans = zip(folders, pool.map(plan_audit, folders), strict=True)
        pending = [_submit_jobs(pool, folder, plan, seeds) for folder, plan in plans]
        yield from map(_finish, pending)
    except BrokenProcessPool:
        raise RubricError(
            "Python ended abruptly while it ran a rubric, its reference or a mistake."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _submit_jobs(pool: Executor, folder: Path, plan: AuditPlan, seeds: int) -> _Pending:
    pending = _Pending(plan, [], {})
    if not plan.key:
        return pending
    for start in range(0, len(plan.mutants), _MUTANTS_PER_JOB):
        batch = plan.mutants[start : start + _MUTANTS_PER_JOB]
        pending.survivors.append(pool.submit(surviving, plan.key, plan.texts, batch))
    for seed in range(1, seeds + 1):
        pending.seeds[seed] = pool.submit(problems_under_seed, folder, seed)
    return pending


def _finish(pending: _Pending) -> Audit:
    plan = pending.plan
    if not plan.key:
        return plan.audit
    survivors = [mutant for job in pending.survivors for mutant in job.result()]
    audit = plan.audit.with_section(
        check_survivors(load_key(plan.key), len(plan.mutants), survivors, plan.excuses)
    )
    if pending.seeds:
        audit = audit.with_section(_check_seeds({seed: job.result() for seed, job in pending.seeds.items()}))
    return audit


def _check_seeds(problems_by_seed: dict[int, list[str]]) -> Section:
    """Return a section that lists each problem once, with the seeds that show it."""
    # Two problems are the same if their first lines are.
    examples: dict[str, str] = {}
    seeds: dict[str, list[str]] = {}
    for seed, problems in problems_by_seed.items():
        for problem in problems:
            first_line = problem.partition("\n")[0]
            examples.setdefault(first_line, problem)
            seeds.setdefault(first_line, []).append(str(seed))
    total = len(problems_by_seed)
    listed = [
        f"With seed={' or '.join(showing[:3])} ({len(showing)} of {total}): {examples[first_line]}"
        for first_line, showing in seeds.items()
    ]
    finding = f"under {counted(total, 'other seed')}, no alternative loses a point and every mistake does"
    return Section("seeds", finding, listed)
