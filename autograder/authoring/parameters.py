"""Names a case's arguments, for feedback, where a driver takes them as `*args` and `**kwargs`."""

import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any

from autograder.authoring.calling import Caller, fresh_args
from autograder.authoring.signatures import has_star_args, keyword_only_names, positional_names
from autograder.key.model import Case


def parameter_names(caller: Caller, cases: Sequence[Case]) -> tuple[str, ...]:
    """Return a name for each position, and then those that go only by keyword."""
    parameters = caller.signature.parameters.values()
    if not caller.driver or not has_star_args(parameters):
        return tuple(caller.signature.parameters)
    names = positional_names(parameters)
    longest = max(cases, key=lambda case: len(case.args))
    received = _received_as(caller, longest, len(names))
    for position in range(len(names), len(longest.args)):
        name = received.get(position)
        names.append(name if name and name not in names else f"argument_{position + 1}")
    keywords = [keyword for case in cases for keyword in case.kwargs]
    return tuple(dict.fromkeys([*names, *keyword_only_names(parameters), *keywords]))


def _received_as(caller: Caller, case: Case, first: int) -> dict[int, str]:
    """Run the case, and return the solution's own name for each argument from position `first` on."""
    given = fresh_args(case)
    modules = caller.code.loaded_modules()
    unnamed = {position: given.args[position] for position in range(first, len(given.args))}
    names = {}

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or frame.f_globals.get("__name__") not in modules:
            return
        for name in frame.f_code.co_varnames[: frame.f_code.co_argcount]:
            value = frame.f_locals.get(name)
            position = next((at for at, argument in unnamed.items() if argument is value), None)
            if position is not None:
                names[position] = name
                del unnamed[position]

    previous = sys.getprofile()
    sys.setprofile(watch)
    try:
        caller.call(given)
    finally:
        sys.setprofile(previous)
    return names
