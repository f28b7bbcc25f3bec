"""Keeps random generators in step. The grader sends their states, and a host says only how far it has drawn.

A host that could set a state would choose the suite's next inputs.
"""

import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from autograder.values.shared.constants import name_of_type
from autograder.values.shared.mirror import Kind

# A host's place in a stream is told by the numbers that come next, and is looked for this far ahead.
_MARK_LENGTH = 4
_MAX_DRAWN = 2**26
_MAX_CHUNK = 2**20
# No honest normal deviate is as large.
_MAX_DEVIATE = 10
# The normal deviates that PyTorch's state keeps for its next draw, at its end.
_TORCH_SPARE = struct.Struct("<3di4xf?3x")


class Draw(NamedTuple):
    """How far student code has drawn from the global generator of one module."""

    module: str
    # The number that student code has seeded it with meanwhile, if any.
    seed: int | None
    # From `Stream.mark`. None if student code has had the system seed it, so that no draw can be foretold.
    mark: Any


class Stream:
    """One library's generators. A `spare` is what is left over from a draw, such as a second deviate."""

    def state(self, generator: Any) -> Any:
        raise NotImplementedError

    def set_state(self, generator: Any, state: Any) -> None:
        raise NotImplementedError

    def draw(self, generator: Any, count: int) -> Any:
        """Return the next raw numbers, as an array."""
        raise NotImplementedError

    def spare(self, generator: Any) -> tuple[Any, ...]:
        raise NotImplementedError

    def set_spare(self, generator: Any, spare: tuple[Any, ...]) -> None:
        raise NotImplementedError

    def snapshot(self, generator: Any) -> Any:
        """Return the state in a form that `==` can compare."""
        return _comparable(self.state(generator))

    def frozen(self, generator: Any) -> bytes:
        """Return the state, as bytes to send."""
        import pickle

        return pickle.dumps(self.state(generator))

    def thaw(self, generator: Any, frozen: bytes) -> None:
        """Set the state from what `frozen` gave. Only a host may, since this unpickles."""
        import pickle

        self.set_state(generator, pickle.loads(frozen))

    def mark(self, generator: Any) -> tuple[Any, ...]:
        """Return the generator's place in its stream, without drawing from it."""
        state = self.state(generator)
        spare = self.spare(generator)
        following = tuple(self.draw(generator, _MARK_LENGTH).tolist())
        self.set_state(generator, state)
        return following, spare

    def advance(self, generator: Any, mark: Any) -> bool:
        """Draw up to the mark, and return whether it lies ahead."""
        following, spare = mark
        if len(following) != _MARK_LENGTH or not all(type(number) is int for number in following):
            raise ValueError("not a mark")
        start = self.state(generator)
        distance = self._distance(generator, following)
        self.set_state(generator, start)
        if distance is None:
            return False
        for done in range(0, distance, _MAX_CHUNK):
            self.draw(generator, min(_MAX_CHUNK, distance - done))
        self.set_spare(generator, spare)
        return True

    def _distance(self, generator: Any, following: tuple[int, ...]) -> int | None:
        passed, numbers = 0, self.draw(generator, 64)
        while passed < _MAX_DRAWN:
            for position in np.flatnonzero(numbers == following[0]).tolist():
                if tuple(numbers[position : position + _MARK_LENGTH].tolist()) == following:
                    return int(passed + position)
            passed += len(numbers) - _MARK_LENGTH
            more = self.draw(generator, min(4 * len(numbers), _MAX_CHUNK))
            numbers = np.concatenate([numbers[-_MARK_LENGTH:], more])
        return None


class _Python(Stream):
    def state(self, generator: Any) -> Any:
        return generator.getstate()

    def set_state(self, generator: Any, state: Any) -> None:
        generator.setstate(state)

    def draw(self, generator: Any, count: int) -> Any:
        return np.frombuffer(generator.randbytes(4 * count), "<u4")

    def spare(self, generator: Any) -> tuple[Any, ...]:
        return (generator.gauss_next,)

    def set_spare(self, generator: Any, spare: tuple[Any, ...]) -> None:
        generator.gauss_next = None if spare[0] is None else _deviate(*spare)


class _Legacy(Stream):
    def state(self, generator: Any) -> Any:
        return generator.get_state(legacy=False)

    def set_state(self, generator: Any, state: Any) -> None:
        generator.set_state(state)

    def draw(self, generator: Any, count: int) -> Any:
        return generator._bit_generator.random_raw(count)

    def spare(self, generator: Any) -> tuple[Any, ...]:
        state = self.state(generator)
        return state["has_gauss"], state["gauss"]

    def set_spare(self, generator: Any, spare: tuple[Any, ...]) -> None:
        has_one, deviate = spare
        self.set_state(
            generator, self.state(generator) | {"has_gauss": bool(has_one), "gauss": _deviate(deviate)}
        )


class _NumPy(Stream):
    def state(self, generator: Any) -> Any:
        return generator.bit_generator.state

    def set_state(self, generator: Any, state: Any) -> None:
        generator.bit_generator.state = state

    def draw(self, generator: Any, count: int) -> Any:
        return generator.bit_generator.random_raw(count)

    def spare(self, generator: Any) -> tuple[Any, ...]:
        state = self.state(generator)
        return state.get("has_uint32", 0), state.get("uinteger", 0)

    def set_spare(self, generator: Any, spare: tuple[Any, ...]) -> None:
        has_one, half = spare
        self.set_state(
            generator, self.state(generator) | {"has_uint32": bool(has_one), "uinteger": int(half)}
        )


class _PyTorch(Stream):
    def state(self, generator: Any) -> Any:
        return generator.get_state().numpy().tobytes()

    def set_state(self, generator: Any, state: Any) -> None:
        torch = sys.modules["torch"]
        generator.set_state(torch.frombuffer(bytearray(state), dtype=torch.uint8))

    def draw(self, generator: Any, count: int) -> Any:
        torch = sys.modules["torch"]
        return torch.empty(count, dtype=torch.int32).random_(generator=generator).numpy()

    def spare(self, generator: Any) -> tuple[Any, ...]:
        return _TORCH_SPARE.unpack(self.state(generator)[-_TORCH_SPARE.size :])

    def set_spare(self, generator: Any, spare: tuple[Any, ...]) -> None:
        for number in spare:
            _deviate(number)
        self.set_state(generator, self.state(generator)[: -_TORCH_SPARE.size] + _TORCH_SPARE.pack(*spare))


_STREAMS = {
    "random.Random": _Python(),
    "numpy.RandomState": _Legacy(),
    "numpy.Generator": _NumPy(),
    "torch.Generator": _PyTorch(),
}


class Follower:
    """Moves the grader's generators on as the host's have moved.

    A generator is lost if student code has drawn too far, or set its state. That matters only once the suite
    draws from it.
    """

    def __init__(self) -> None:
        # By id, each lost generator and its state at the time.
        self._lost: dict[int, tuple[Any, Any]] = {}
        self._has_drawn = False

    @property
    def has_drawn_from_lost(self) -> bool:
        return self._has_drawn or any(map(self._has_moved, self._lost))

    def follow(self, generator: Any, mark: Any) -> None:
        stream = stream_of(generator)
        if id(generator) not in self._lost and not stream.advance(generator, mark):
            self._lost[id(generator)] = generator, stream.snapshot(generator)

    def start_afresh(self, generator: Any) -> None:
        """Take note that the generator is about to be seeded."""
        if id(generator) in self._lost:
            self._has_drawn |= self._has_moved(id(generator))
            del self._lost[id(generator)]

    def _has_moved(self, identity: int) -> bool:
        generator, state = self._lost[identity]
        return bool(stream_of(generator).snapshot(generator) != state)


class _Generator(Kind):
    tag = "generator"

    def snapshot(self, item: Any) -> Any:
        return stream_of(item).snapshot(item)


class SentGenerator(_Generator):
    """A generator that a test passes, on the grader's side."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    def header(self, item: Any) -> tuple[Any, ...]:
        import pickle

        return (pickle.dumps(item),)

    def make(self, *header: Any) -> Any:
        raise ValueError("a host's generator stays there")

    def state(self, item: Any) -> Any:
        return stream_of(item).frozen(item)

    def restore(self, item: Any, state: Any) -> None:
        self._follower.follow(item, state)


class ReceivedGenerator(_Generator):
    """The same, in a host."""

    def make(self, *header: Any) -> Any:
        import pickle

        return pickle.loads(*header)

    def state(self, item: Any) -> Any:
        return stream_of(item).mark(item)

    def restore(self, item: Any, state: Any) -> None:
        stream_of(item).thaw(item, state)


def is_generator(value: Any) -> bool:
    return name_of_type(value) in _STREAMS


def stream_of(generator: Any) -> Stream:
    return _STREAMS[name_of_type(generator)]


def global_generator(module: str) -> Any:
    """Return the generator behind the functions of "random", "numpy.random" or "torch"."""
    __import__(module)
    library = sys.modules[module]
    if module == "torch":
        return library.default_generator
    return library._inst if module == "random" else library.mtrand._rand


# The function by which each is seeded, and the one that sets its state.
SEEDERS = {
    "random": ("seed", "setstate"),
    "numpy.random": ("seed", "set_state"),
    "torch": ("manual_seed", "set_rng_state"),
}


@contextmanager
def seeding_noted(modules: Iterable[str], note: Callable[[str, Any], None]) -> Iterator[None]:
    """Inside, `note` gets the module and the seed or the state, just before a global generator is set."""

    def noting(module: str, original: Any) -> Any:
        def seed(*args: Any, **kwargs: Any) -> Any:
            note(module, next(iter((*args, *kwargs.values())), None))
            return original(*args, **kwargs)

        return seed

    with ExitStack() as stack:
        for module in modules:
            for name in SEEDERS[module]:
                original = getattr(sys.modules[module], name)
                stack.callback(setattr, sys.modules[module], name, original)
                setattr(sys.modules[module], name, noting(module, original))
        yield


def _comparable(state: Any) -> Any:
    if type(state) is dict:
        return [_comparable(part) for part in state.values()]
    return state.tobytes() if type(state) is np.ndarray else state


def _deviate(number: Any) -> float:
    if not abs(float(number)) < _MAX_DEVIATE:
        raise ValueError("not a normal deviate")
    return float(number)
