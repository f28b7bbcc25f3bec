"""Notices a test that fails for want of what student code has registered with a library, in the host."""

import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from autograder.values.records import exactly


class Lookup(NamedTuple):
    """A text that a library's module had in hand, and a dict of that module's which lacks it."""

    module: str
    registry: str
    key: str


def missed_lookup(
    error: BaseException, packages: Collection[str], code: bytes, ask: Callable[..., Any]
) -> Lookup | None:
    """Return a lookup that the host's copy of the library could have answered. `code` is the suite's."""
    for lookup in dict.fromkeys(_lookups(error, packages, code)):
        if lookup.key in exactly(tuple, ask("keys", lookup.module, lookup.registry)):
            return lookup
    return None


def _lookups(error: BaseException, packages: Collection[str], code: bytes) -> Iterator[Lookup]:
    for frame, _ in traceback.walk_tb(error.__traceback__):
        module = str(frame.f_globals.get("__name__"))
        if module.partition(".")[0] not in packages or module not in sys.modules:
            continue
        texts = [value for value in frame.f_locals.values() if type(value) is str]
        for name in frame.f_code.co_names:
            if type(registry := frame.f_globals.get(name)) is dict:
                missing = (text for text in texts if text not in registry and _is_spelt_in(code, text))
                yield from (Lookup(module, name, text) for text in missing)


def _is_spelt_in(code: bytes, text: str) -> bool:
    return any(quote + text.encode(errors="replace") + quote in code for quote in (b"'", b'"'))
