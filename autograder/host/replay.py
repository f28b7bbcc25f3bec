"""Does what a recorded call did: makes its changes to the arguments and the object, and returns its value."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.records import Record
from autograder.values.references import Target

# The module of a `Target` that stands for something which the call was given.
_GIVEN = "<given>"

# An argument's position and name, either of which may be None, and then the keys that lead into it.
Route = tuple[int | str | None, ...]


class Outcome(NamedTuple):
    """Whatever it holds of the call's own arguments, it holds by `reference_to`."""

    value: Any
    # For each thing that was changed in place: it, its new contents, and the keys that it lost.
    changes: Sequence[tuple[Any, Any, Sequence[Any]]] = ()
    # Where gradients must flow through the call: the tensors that they flow to, and a sparse Jacobian.
    derivatives: tuple[Sequence[Any], Any, Any, Any] | None = None


def reference_to(route: Route) -> Target:
    return Target(_GIVEN, json.dumps(route))


def members_of(holder: Any) -> Any:
    """Return a container itself, or an object's attributes."""
    return holder if isinstance(holder, dict | list | tuple) else vars(holder)


def replay(answer: bytes, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Make an encoded outcome's changes to these arguments, and return its value."""

    def resolve(value: Any) -> Any:
        if isinstance(value, Target):
            position, name, *keys = json.loads(value.name)
            value = kwargs[name] if name in kwargs else args[position]
            for key in keys:
                value = members_of(value)[key]
        return value.restored() if isinstance(value, Record) else value

    outcome = Outcome(*wire.decode(answer, Level.FROM_GRADER, resolve))
    for holder, contents, lost_keys in outcome.changes:
        if isinstance(contents, dict):
            members_of(holder).update(contents)
            for key in lost_keys:
                members_of(holder).pop(key, None)
        elif isinstance(contents, set):
            holder.clear()
            holder.update(contents)
        elif isinstance(contents, list):
            holder[:] = contents
        elif isinstance(contents, np.ndarray):
            holder[...] = contents
        else:
            holder.data[...] = contents.data  # A tensor.
    if outcome.derivatives:
        _connect(list(tracked_tensors_in(outcome.value)), *outcome.derivatives)
    return outcome.value


def tracked_tensors_in(value: Any) -> Iterator[Any]:
    """Yield the tensors that require grad."""
    if type(value) in (tuple, list, dict):
        for member in value.values() if type(value) is dict else value:
            yield from tracked_tensors_in(member)
    elif getattr(value, "requires_grad", False):
        yield value


def _connect(outputs: Sequence[Any], inputs: Sequence[Any], rows: Any, columns: Any, slopes: Any) -> None:
    """Add to each output a zero that has these derivatives with respect to the inputs."""
    torch = sys.modules["torch"]
    entries = torch.cat([tensor.flatten() for tensor in inputs])
    zeros = torch.where(entries.isfinite(), entries - entries.detach(), 0)
    terms = torch.tensor(slopes) * zeros[torch.tensor(columns)]
    sizes = [output.numel() for output in outputs]
    sums = terms.new_zeros(sum(sizes)).index_add(0, torch.tensor(rows), terms)
    for output, zero in zip(outputs, sums.split(sizes), strict=True):
        output.detach_().add_(zero.reshape(output.shape))
