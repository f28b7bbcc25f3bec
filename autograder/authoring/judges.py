"""The words with which a rubric says how results are compared."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from autograder.errors import RubricError
from autograder.key.model import Judge

Function = Callable[..., Any]
Judging = Judge | Function | Mapping[str, Judge | Function]
READY = "autograder.authoring.ready"


def close(
    rtol: float | None = None,
    *,
    check_index: bool = True,
    check_row_order: bool = True,
    check_column_order: bool = False,
    check_type: bool = False,
) -> Judge:
    """Accept what is within `rtol` of each entry plus `rtol` of the largest. The default suits the dtype."""
    return Judge(
        rtol=Judge().rtol if rtol is None else rtol,
        follows_precision=rtol is None,
        check_index=check_index,
        check_row_order=check_row_order,
        check_column_order=check_column_order,
        check_type=check_type,
    )


exact = close(rtol=0.0)


def at_least(threshold: float, score: Function) -> Judge:
    """Accept a result whose `score(actual, held_out)`, a function of public.py, reaches the threshold."""
    return Judge(function=public_name(score), threshold=threshold)


def at_most(threshold: float, score: Function) -> Judge:
    """As `at_least`, for a score where lower is better, such as an error."""
    return at_least(threshold, score)._replace(is_ceiling=True)


def public_name(function: Function) -> str:
    """Return the name of a function of public.py, or the full dotted name of a ready-made one."""
    if not hasattr(function, "__qualname__"):
        raise RubricError(f"{function!r:.40} must be a top-level function of public.py")
    is_ready = function.__module__.startswith(f"{READY}.")
    is_public = is_ready or function.__module__ == "public"
    is_top_level = function.__qualname__.isidentifier()
    if not (is_public and is_top_level):
        raise RubricError(f"{function.__name__} must be a top-level function of public.py")
    return f"{function.__module__}.{function.__name__}" if is_ready else function.__name__


def name_in_key(name: str | None) -> str | None:
    """Return a `public_name` as the key has it. There, ready-made functions are part of public.py."""
    return name and name.rpartition(".")[2]


def judge_in_key(judge: Judge) -> Judge:
    return judge._replace(function=name_in_key(judge.function), parts=tuple(map(judge_in_key, judge.parts)))


def functions_of(judge: Judge) -> Iterator[str]:
    """Yield the `public_name` of each function that the judge calls."""
    return (one.function for one in (judge, *judge.parts) if one.function)


def judge_of(judge: Judging | None, parts: tuple[str, ...] = ()) -> Judge:
    """Return the Judge that a rubric's `judge=` stands for. `parts` are those with separate credit."""
    if isinstance(judge, Judge):
        return judge
    if judge is None or judge is close:
        return close()
    if not isinstance(judge, Mapping):
        return Judge(function=public_name(judge))
    if not judge or not judge.keys() <= set(parts):
        raise RubricError(
            f"a dict of judges must name parts of the task's points: {', '.join(parts) or 'none'}"
        )
    of_parts = tuple(judge_of(judge.get(part)) for part in parts)
    if any(one.threshold is not None for one in of_parts):
        raise RubricError("separate credit needs a judge other than at_least")
    function = next((one.function for one in of_parts if one.function), None)
    return Judge(min(one.rtol for one in of_parts), function, parts=of_parts)
