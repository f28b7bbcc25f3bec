"""tqdm's interface. Everything is iterated and counted, and nothing is shown."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import product, repeat
from operator import itemgetter, length_hint
from typing import Any

from autograder.host.quiet.standin import StandIn


class Bar(StandIn):
    # Named here, since `tqdm.write` and a subclass's `super().close()` look in the class.
    write = external_write_mode = get_lock = set_lock = _instances = StandIn()
    close = refresh = set_description = set_description_str = set_postfix = set_postfix_str = StandIn()
    format_interval = format_meter = format_num = format_sizeof = StandIn()

    def __init__(
        self,
        iterable: Any = None,
        desc: str | None = None,
        total: float | None = None,
        *args: Any,
        initial: float = 0,
        **kwargs: Any,
    ) -> None:
        self.iterable = iterable
        self.desc = desc or ""
        self.total = len(iterable) if total is None and hasattr(iterable, "__len__") else total
        self.n = initial

    @property
    def n(self) -> float:
        """The number of finished steps. An item is finished when the next one is asked for."""
        requests = sys.maxsize - length_hint(self._ticks)
        return self._counted + max(requests - 1, 0)

    @n.setter
    def n(self, value: float) -> None:
        self._counted = value
        self._ticks = repeat(None, sys.maxsize)

    def update(self, n: float = 1) -> None:
        self._counted += n

    def reset(self, total: float | None = None) -> None:
        self.n = 0
        if total is not None:
            self.total = total

    def __iter__(self) -> Iterator[Any]:
        # No Python line runs for each item, since the loop-free check would count it.
        return map(itemgetter(1), zip(self._ticks, self.iterable, strict=False))

    def __reversed__(self) -> Any:
        return reversed(self.iterable)

    def __len__(self) -> Any:
        return len(self.iterable) if hasattr(self.iterable, "__len__") else self.total

    def __bool__(self) -> bool:
        return self.total is None or self.total > 0

    @staticmethod
    async def gather(*awaitables: Any, return_exceptions: bool = False, **options: Any) -> Any:
        import asyncio

        return await asyncio.gather(*awaitables, return_exceptions=return_exceptions)

    @staticmethod
    def as_completed(awaitables: Any, *, timeout: float | None = None, **options: Any) -> Any:
        import asyncio

        return asyncio.as_completed(awaitables, timeout=timeout)

    @staticmethod
    def pandas(*args: Any, **kwargs: Any) -> None:
        """Give pandas its `progress_apply` and the like, if the student has imported it."""
        pandas = sys.modules.get("pandas")
        if pandas is None:
            return
        groups = pandas.core.groupby
        for kind in (pandas.Series, pandas.DataFrame, groups.SeriesGroupBy, groups.DataFrameGroupBy):
            for method in ("apply", "map", "applymap", "aggregate", "transform"):
                if hasattr(kind, method):
                    setattr(kind, f"progress_{method}", getattr(kind, method))


class Package(StandIn):
    """Any module of tqdm: `tqdm.auto`, `tqdm.notebook`, `tqdm.contrib` and so on."""

    def _derive(self) -> Any:
        return Package()

    def _attribute(self, name: str) -> Any:
        return _NAMES.get(name) or Package()


def _range(*args: int, **options: Any) -> Bar:
    return Bar(range(*args), **options)


def _enumerate(iterable: Iterable[Any], start: int = 0, *args: Any, **options: Any) -> Iterator[Any]:
    return enumerate(iterable, start)


def _zip(*iterables: Iterable[Any], **options: Any) -> Iterator[Any]:
    return zip(*iterables, strict=False)


def _product(*iterables: Iterable[Any], repeat: int = 1, **options: Any) -> Iterator[Any]:
    return product(*iterables, repeat=repeat)


def _map(function: Callable[..., Any], *iterables: Iterable[Any], **options: Any) -> Iterator[Any]:
    return map(function, *iterables)


def _thread_map(function: Callable[..., Any], *iterables: Iterable[Any], **options: Any) -> list[Any]:
    return list(map(function, *iterables))


def _process_map(function: Callable[..., Any], *iterables: Iterable[Any], **options: Any) -> list[Any]:
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor() as executor:
        return list(executor.map(function, *iterables))


_NAMES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("tqdm", "tqdm_notebook", "tqdm_gui", "tqdm_rich", "tqdm_tk", "tqdm_asyncio"), Bar),
    **dict.fromkeys(("trange", "tnrange", "tgrange"), _range),
    "tenumerate": _enumerate,
    "tzip": _zip,
    "product": _product,
    "tmap": _map,
    "thread_map": _thread_map,
    "process_map": _process_map,
}
