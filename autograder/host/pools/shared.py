"""What processes share: queues, pipes, locks, containers and memory, built on their thread versions."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

from autograder.host.pools.copies import Shared, SharedBytes, copied
from autograder.host.pools.pool import Pool
from autograder.host.pools.process import end_turn


class Proxy(Shared):
    """Calls the methods of one object on copies of their arguments, and returns copies of their results."""

    def __init__(self, target: Any) -> None:
        self._target = target

    def _call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = copied((args, kwargs))
        return copied(getattr(self._target, method)(*args, **kwargs))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._target, name)
        return partial(self._call, name) if callable(value) else value

    def __str__(self) -> str:
        return str(self._target)


class ListProxy(Proxy):
    def __len__(self) -> int:
        return len(self._target)

    def __contains__(self, item: Any) -> bool:
        return item in self._target

    def __iter__(self) -> Iterator[Any]:
        return iter(copied(list(self._target)))

    def __getitem__(self, key: Any) -> Any:
        return copied(self._target[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        self._target[key] = copied(value)

    def __delitem__(self, key: Any) -> None:
        del self._target[key]

    def __add__(self, other: Any) -> Any:
        return copied(self._target + other)

    def __iadd__(self, other: Any) -> "ListProxy":
        self.extend(other)
        return self


class DictProxy(ListProxy):
    def keys(self) -> list[Any]:
        return list(self)

    def values(self) -> list[Any]:
        return copied(list(self._target.values()))

    def items(self) -> list[Any]:
        return copied(list(self._target.items()))


class Namespace(SimpleNamespace, Shared):
    pass


class ManagedValue(Shared):
    def __init__(self, typecode: Any, value: Any, lock: bool = True) -> None:
        self.value = value

    def get(self) -> Any:
        return self.value

    def set(self, value: Any) -> None:
        self.value = value


class Signal(Proxy):
    """An Event, a Barrier or a Condition. A process that looks at one may be waiting for another."""

    def _call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        if method in ("wait", "wait_for", "is_set"):
            end_turn()
        return getattr(self._target, method)(*args, **kwargs)


class Lock(Signal):
    """A Lock, a Semaphore or a Condition, with `multiprocessing`'s names for the arguments."""

    def acquire(self, block: bool = True, timeout: float | None = None, *, blocking: bool = True) -> Any:
        if self._target.acquire(False):
            return True
        if not (block and blocking):
            return False
        end_turn()
        return self._target.acquire() if timeout is None else self._target.acquire(timeout=timeout)

    def __enter__(self) -> Any:
        return self.acquire()

    def __exit__(self, *error: object) -> None:
        self._target.release()


class Queue(Proxy):
    def __init__(self, maxsize: int = 0) -> None:
        import queue

        super().__init__(queue.Queue(maxsize))

    def _call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        is_waiting = self._target.full() if method.startswith("put") else self._target.empty()
        if is_waiting:
            end_turn()
        return super()._call(method, *args, **kwargs)

    def close(self) -> None:
        """Do nothing: a process closes only its own copy."""

    join_thread = cancel_join_thread = close


class Connection(Shared):
    """One end of a Pipe."""

    def __init__(self, incoming: Queue, outgoing: Queue) -> None:
        self.recv = self.recv_bytes = incoming.get
        self.send = self.send_bytes = outgoing.put
        self._incoming = incoming

    def poll(self, timeout: float | None = 0.0) -> bool:
        if not self._incoming.empty():
            return True
        queue = self._incoming._target
        with queue.not_empty:
            return bool(queue.not_empty.wait_for(lambda: queue.queue, timeout))

    def close(self) -> None:
        """Do nothing: a process closes only its own copy."""


class SharedMemory(Shared):
    _blocks: dict[str, SharedBytes] = {}  # noqa: RUF012

    def __init__(self, name: str | None = None, create: bool = False, size: int = 0, **options: Any) -> None:
        if create:
            block = SharedBytes(size)
            name = name or f"psm_{id(block):x}"
            self._blocks[name] = block
        if name not in self._blocks:
            raise FileNotFoundError(f"No shared memory is named {name!r}")
        self.name = name
        self.buf = memoryview(self._blocks[name])
        self.size = len(self.buf)

    def close(self) -> None:
        pass

    def unlink(self) -> None:
        del self._blocks[self.name]


def new_ctypes_value(ctype: Any) -> Any:
    """Return a zeroed value of a ctypes type, which workers share."""
    return type(ctype.__name__, (ctype, Shared), {})()


def _pipe(duplex: bool = True) -> tuple[Connection, Connection]:
    there, back = Queue(), Queue()
    return Connection(back, there), Connection(there, back)


def _from_threading(proxy: type[Proxy], name: str, *args: Any, **kwargs: Any) -> Proxy:
    import threading

    return proxy(getattr(threading, name)(*args, **kwargs))


_LOCKS = ("Lock", "RLock", "Semaphore", "BoundedSemaphore", "Condition")
# By the name that `multiprocessing` and its Manager have for each.
FACTORIES: dict[str, Callable[..., Any]] = {
    **{name: partial(_from_threading, Lock, name) for name in _LOCKS},
    **{name: partial(_from_threading, Signal, name) for name in ("Event", "Barrier")},
    **dict.fromkeys(("Queue", "JoinableQueue", "SimpleQueue"), Queue),
    "Pipe": _pipe,
}


class Manager(contextlib.nullcontext):  # type: ignore[type-arg]
    def __init__(self) -> None:
        super().__init__(self)
        vars(self).update(FACTORIES, Pool=Pool, Namespace=Namespace, Value=ManagedValue)

    def list(self, items: Any = ()) -> ListProxy:
        return ListProxy(copied(list(items)))

    def dict(self, *args: Any, **kwargs: Any) -> DictProxy:
        return DictProxy(copied(dict(*args, **kwargs)))

    def Array(self, typecode: str, items: Any) -> ListProxy:
        import array

        return ListProxy(array.array(typecode, items))

    def shutdown(self) -> None:
        pass
