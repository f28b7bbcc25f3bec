"""Names a case's arguments, for feedback, where a driver takes them as `*args` and `**kwargs`."""

import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any

from autograder.authoring.calling import Caller, fresh_args
from autograder.key.model import Case


def parameter_names(caller: Caller, cases: Sequence[Case]) -> tuple[str, ...]:
    """Return a name for each position, and then those that go only by keyword."""
    parameters = caller.signature.parameters.values()
    named = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    if not caller.driver or not any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return tuple(caller.signature.parameters)
    longest = max(cases, key=lambda case: len(case.args))
    received = _received_as(caller, longest, len(named))
    for position in range(len(named), len(longest.args)):
        name = received.get(position)
        named.append(name if name and name not in named else f"argument_{position + 1}")
    by_keyword = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]
    by_keyword += [keyword for case in cases for keyword in case.kwargs]
    return tuple(dict.fromkeys([*named, *by_keyword]))


def _received_as(caller: Caller, case: Case, first: int) -> dict[int, str]:
    """Run the case, and return the parameter as which the solution first gets each argument from `first`."""
    given = fresh_args(case)
    modules = caller.code.loaded_modules()
    waiting = dict(list(enumerate(given.args))[first:])
    names = {}

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or frame.f_globals.get("__name__") not in modules:
            return
        for name in frame.f_code.co_varnames[: frame.f_code.co_argcount]:
            value = frame.f_locals.get(name)
            position = next((at for at, argument in waiting.items() if argument is value), None)
            if position is not None:
                names[position] = name
                del waiting[position]

    previous = sys.getprofile()
    sys.setprofile(watch)
    try:
        caller.call(given)
    finally:
        sys.setprofile(previous)
    return names
