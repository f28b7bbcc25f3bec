"""Values that never change, and so cross as their parts. Making one from a host's parts runs nothing."""

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from autograder.values.codecs import KNOWN_TYPES, distinct
from autograder.values.records import exactly
from autograder.values.shared import tables

# Those that the `wire` format carries by itself, by their top-level package and name.
ON_THE_WIRE = {
    "builtins.complex",
    "builtins.range",
    "fractions.Fraction",
    "decimal.Decimal",
    *(f"numpy.{np.dtype(code).type.__name__}" for code in "?bhilqBHILQefdFDSUMm"),
}
# Objects that both sides know by name. A list finds a NaN in itself only if it is the same object.
NAMED: dict[str, Any] = {
    **KNOWN_TYPES,
    **{kind.__name__: kind for kind in (object, type(None), bytearray, range, slice)},
    **{f"numpy {code}": np.dtype(code).type for code in "?bhilqBHILQefdFDSUOMm"},
    "ndarray": np.ndarray,
    "NotImplemented": NotImplemented,
    "Ellipsis": Ellipsis,
    "numpy nan": np.nan,
    "math nan": math.nan,
}
NAMES = {id(value): name for name, value in NAMED.items()}


class Recipe(NamedTuple):
    # Returns None for a value that could not be made again as it is.
    take_apart: Callable[[Any], tuple[Any, ...] | None]
    rebuild: Callable[..., Any]


def name_of_type(value: Any) -> str:
    return f"{str(type(value).__module__).partition('.')[0]}.{type(value).__name__}"


def recipe_name(value: Any) -> str | None:
    name = name_of_type(value)
    if name in RECIPES:
        return name
    if isinstance(value, np.dtype):
        return "numpy.dtype"
    return "pandas" if name.startswith("pandas.") else None


def _by_fields(module: str, name: str, fields: str) -> Recipe:
    def rebuild(*parts: Any) -> Any:
        return getattr(__import__(module), name)(*parts)

    return Recipe(lambda value: tuple(getattr(value, field) for field in fields.split()), rebuild)


def _with_zone(name: str, fields: str) -> Recipe:
    recipe = _by_fields("datetime", name, f"{fields} microsecond tzinfo")
    is_simple = ("builtins.NoneType", "datetime.timezone")
    return recipe._replace(
        take_apart=lambda t: recipe.take_apart(t) if name_of_type(t.tzinfo) in is_simple else None
    )


def _path(name: str) -> Recipe:
    return Recipe(
        lambda path: (str(path),), lambda text: getattr(__import__("pathlib"), name)(exactly(str, text))
    )


def _torch_dtype(name: str) -> Any:
    import torch

    return exactly(torch.dtype, vars(torch)[name.removeprefix("torch.")])


def _torch_size(*sides: int) -> Any:
    import torch

    return torch.Size([exactly(int, side) for side in sides])


def _torch_device(name: str) -> Any:
    import torch

    return torch.device(exactly(str, name))


def _timezone_parts(zone: Any) -> tuple[Any, ...]:
    return tuple(zone.__getinitargs__())


def _pandas_parts(value: Any) -> tuple[Any, ...] | None:
    is_table = type(value).__name__ in ("DataFrame", "Series")
    parts = None if is_table or "pandas" not in sys.modules else tables.pandas_parts(value)
    return (parts,) if parts else None


RECIPES = {
    "builtins.frozenset": Recipe(tuple, lambda *items: frozenset(distinct(items))),
    "builtins.slice": _by_fields("builtins", "slice", "start stop step"),
    "datetime.date": _by_fields("datetime", "date", "year month day"),
    "datetime.timedelta": _by_fields("datetime", "timedelta", "days seconds microseconds"),
    "datetime.timezone": _by_fields("datetime", "timezone", "")._replace(take_apart=_timezone_parts),
    "datetime.time": _with_zone("time", "hour minute second"),
    "datetime.datetime": _with_zone("datetime", "year month day hour minute second"),
    "pathlib.PosixPath": _path("Path"),
    "pathlib.WindowsPath": _path("Path"),
    "pathlib.PurePosixPath": _path("PurePosixPath"),
    "numpy.dtype": Recipe(
        lambda dtype: None if dtype.kind in "VT" else (dtype.str,), lambda code: np.dtype(exactly(str, code))
    ),
    "torch.dtype": Recipe(lambda dtype: (str(dtype),), _torch_dtype),
    "torch.Size": Recipe(tuple, _torch_size),
    "torch.device": Recipe(lambda device: (str(device),), _torch_device),
    "pandas": Recipe(_pandas_parts, lambda parts: tables.from_pandas_parts("pandas", parts)),
}
