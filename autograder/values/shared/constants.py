"""Values that never change, and so cross as their parts. Making one from a host's parts runs nothing."""

import math
import sys
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from autograder.values import codecs
from autograder.values.codecs import Codec
from autograder.values.records import exactly
from autograder.values.shared import tables

_SCALAR_TYPES = {code: np.dtype(code).type for code in "?bhilqBHILQefdFDSUMm"}
# The `wire` format carries these by itself, and they hold no other object.
_PLAIN_SCALARS = {
    *(name for tag in ("complex", "range", "Fraction", "Decimal") for name in codecs.BY_TAG[tag].types),
    *(f"numpy.{kind.__name__}" for kind in _SCALAR_TYPES.values()),
}
# Objects that both sides know by name. A list finds a NaN in itself only if it is the same object.
NAMED: dict[str, Any] = {
    **codecs.KNOWN_TYPES,
    **{kind.__name__: kind for kind in (object, type(None), bytearray, range, slice)},
    **{f"numpy {code}": kind for code, kind in _SCALAR_TYPES.items()},
    "numpy O": np.object_,
    "ndarray": np.ndarray,
    "NotImplemented": NotImplemented,
    "Ellipsis": Ellipsis,
    "numpy nan": np.nan,
    "math nan": math.nan,
}
NAMES = {id(value): name for name, value in NAMED.items()}
# Python keeps one copy of each small integer, and the receiver of a short name interns it.
_SMALL_INTEGERS = range(-5, 257)
_MAX_NAME = 20
_COMMON_OTHERS = frozenset({type(None), bool, list, dict, np.ndarray, FunctionType, MethodType})
_ONE_OF_EACH_VALUE = ("numpy.bool", "numpy.bool_", "torch.dtype")


def name_of_type(value: Any) -> str:
    """Return the top-level package and the name of the value's class."""
    return f"{str(type(value).__module__).partition('.')[0]}.{type(value).__name__}"


def is_plain_scalar(value: Any) -> bool:
    return name_of_type(value) in _PLAIN_SCALARS


def is_name(text: str) -> bool:
    return len(text) <= 1 or (len(text) <= _MAX_NAME and text.isidentifier())


def has_identity(value: Any) -> bool:
    """Return whether the value is a constant that `is` could tell from its copy."""
    kind = type(value)
    if kind is int:
        return value not in _SMALL_INTEGERS
    if kind is str:
        return not is_name(value) or sys.intern(value) is not value
    if kind is float:
        return id(value) not in NAMES
    if kind is tuple or kind is bytes:
        return bool(value)
    if kind in _COMMON_OTHERS:
        return False
    name = name_of_type(value)
    return (name in _PLAIN_SCALARS or name in _BY_TYPE) and name not in _ONE_OF_EACH_VALUE


def take_apart(value: Any) -> tuple[str, tuple[Any, ...]] | None:
    """Return the tag of the value's codec and its parts, or None if it could not be made again as it is."""
    name = name_of_type(value)
    codec = _BY_TYPE.get(name)
    if codec is None and issubclass(type(value), np.dtype):
        codec = CODECS["dtype"]
    elif codec is None and name.startswith("pandas."):
        codec = CODECS["pandas"]
    parts = codec.take_apart(value) if codec else None
    return None if codec is None or parts is None else (codec.tag, tuple(parts))


def _datetime_codec(name: str, fields: str) -> Codec:
    def parts_of(value: Any) -> list[Any] | None:
        zone = getattr(value, "tzinfo", None)
        has_fixed_offset = zone is None or name_of_type(zone) == "datetime.timezone"
        return [getattr(value, field) for field in fields.split()] if has_fixed_offset else None

    def rebuild(*parts: Any) -> Any:
        import datetime

        return getattr(datetime, name)(*parts)

    return Codec(name, (f"datetime.{name}",), parts_of, rebuild)


def _path_codec(name: str, *types: str) -> Codec:
    def rebuild(text: str) -> Any:
        import pathlib

        return getattr(pathlib, name)(exactly(str, text))

    return Codec(name, types, lambda path: [str(path)], rebuild)


def _dtype_parts(dtype: Any) -> list[str] | None:
    return None if dtype.kind in "VT" else [dtype.str]


def _torch_dtype(name: str) -> Any:
    import torch

    return exactly(torch.dtype, vars(torch)[name.removeprefix("torch.")])


def _torch_size(*sides: int) -> Any:
    import torch

    return torch.Size([exactly(int, side) for side in sides])


def _torch_device(name: str) -> Any:
    import torch

    return torch.device(exactly(str, name))


def _pandas_parts(value: Any) -> list[Any] | None:
    is_table = type(value).__name__ in ("DataFrame", "Series")
    parts = None if is_table or "pandas" not in sys.modules else tables.pandas_parts(value)
    return [parts] if parts else None


def _from_pandas_parts(parts: Any) -> Any:
    return tables.from_pandas_parts("pandas", parts)


_CLOCK_FIELDS = "hour minute second microsecond tzinfo"
# Besides two of the common table's, the types that only a suite needs.
_CODECS = (
    codecs.BY_TAG["frozenset"],
    codecs.BY_TAG["slice"],
    _datetime_codec("date", "year month day"),
    _datetime_codec("time", _CLOCK_FIELDS),
    _datetime_codec("datetime", f"year month day {_CLOCK_FIELDS}"),
    _datetime_codec("timedelta", "days seconds microseconds"),
    _datetime_codec("timezone", "")._replace(take_apart=lambda zone: zone.__getinitargs__()),
    _path_codec("Path", "pathlib.PosixPath", "pathlib.WindowsPath"),
    _path_codec("PurePosixPath", "pathlib.PurePosixPath"),
    Codec("dtype", (), _dtype_parts, lambda code: np.dtype(exactly(str, code))),
    Codec("torch dtype", ("torch.dtype",), lambda dtype: [str(dtype)], _torch_dtype),
    Codec("torch size", ("torch.Size",), list, _torch_size),
    Codec("torch device", ("torch.device",), lambda device: [str(device)], _torch_device),
    Codec("pandas", ("pandas.Timestamp", "pandas.Timedelta"), _pandas_parts, _from_pandas_parts),
)
CODECS = {codec.tag: codec for codec in _CODECS}
_BY_TYPE = {name: codec for codec in _CODECS for name in codec.types}
