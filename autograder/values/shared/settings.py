"""Settings of the whole process. When a test changes one, student code runs with it too."""

import sys
import warnings
from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np


class Setting(NamedTuple):
    # It is looked at only once this module is loaded.
    module: str
    # Each takes that module.
    read: Callable[[Any], Any]
    write: Callable[[Any, Any], Any]
    # For a module that a suite may be the first to load.
    default: Any = None


def _strict_filters(_: Any) -> tuple[Any, ...]:
    """Return the warning filters if any makes an error. Others are applied as the host's warnings arrive."""
    if "error" not in map(itemgetter(0), warnings.filters):
        return ()
    rules = tuple(rule for rule in warnings.filters if "pytest" not in getattr(rule[2], "__module__", ""))
    return rules if "error" in map(itemgetter(0), rules) else ()


def _set_filters(_: Any, filters: tuple[Any, ...]) -> None:
    warnings.resetwarnings()
    warnings.filters[:] = [("error" if action == "error" else "always", *rest) for action, *rest in filters]  # type: ignore[index]
    warnings.simplefilter("always", append=True)


def _set_precision(decimal: Any, digits: int) -> None:
    decimal.getcontext().prec = digits


def _raise_recursion_limit(_: Any, limit: int) -> None:
    sys.setrecursionlimit(max(limit, sys.getrecursionlimit()))


SETTINGS = {
    "float errors": Setting("numpy", lambda _: np.geterr(), lambda _, modes: np.seterr(**modes)),
    "print options": Setting(
        "numpy", lambda _: np.get_printoptions(), lambda _, options: np.set_printoptions(**options)
    ),
    "warnings": Setting("warnings", _strict_filters, _set_filters),
    "recursion": Setting("sys", lambda _: sys.getrecursionlimit(), _raise_recursion_limit),
    "precision": Setting("decimal", lambda decimal: decimal.getcontext().prec, _set_precision, 28),
    "gradients": Setting(
        "torch", lambda torch: torch.is_grad_enabled(), lambda torch, on: torch.set_grad_enabled(on), True
    ),
    "default dtype": Setting(
        "torch",
        lambda torch: str(torch.get_default_dtype()).removeprefix("torch."),
        lambda torch, name: torch.set_default_dtype(getattr(torch, name)),
        "float32",
    ),
}


def read_settings() -> dict[str, Any]:
    """Return the present value of each setting, by its name."""
    loaded = sys.modules
    return {
        name: read(loaded[module]) if module in loaded else default
        for name, (module, read, _, default) in SETTINGS.items()
    }


def write_setting(name: str, value: Any) -> None:
    setting = SETTINGS[name]
    setting.write(__import__(setting.module), value)
