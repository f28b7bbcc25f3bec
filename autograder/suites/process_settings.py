"""Undoes what a suite sets for the whole process, since a host is told only of what changes."""

import os
import sys
import typing
from collections.abc import Iterator
from contextlib import contextmanager

from autograder.values.shared.settings import read_settings, write_setting


@contextmanager
def settings_restored() -> Iterator[None]:
    """Afterwards, the next import of the suite starts from the same state as this one."""
    settings, variables = read_settings(), dict(os.environ)
    try:
        yield
    finally:
        now = read_settings()
        for name in settings.keys() - {"warnings"}:
            if now[name] != settings[name]:
                write_setting(name, settings[name])
        # `write_setting` only ever raises this one.
        sys.setrecursionlimit(settings["recursion"])
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables)
        _forget_type_aliases()


def _forget_type_aliases() -> None:
    """`typing` caches each `Optional[proxy]`, and would compare the next host's proxy with this one's."""
    for clear in vars(typing)["_cleanups"]:
        clear()
