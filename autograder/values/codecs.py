"""The one table of the types that travel by value.

`wire` itself writes JSON's scalars, bytes, lists, tuples and numeric arrays. Every other type has a codec,
which takes a value apart into simpler ones and makes it again. A few bytes must never make a huge value.
A tensor, table or sparse matrix is made again as an inert `Record`, which can restore the real thing.
"""

import builtins
import re
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from autograder.values.records import LIBRARIES, Record, exactly, package_of
from autograder.values.references import Opaque, Target

PLAIN_TYPES = (bool, int, float, complex, str, bytes, list, tuple, dict, set, frozenset)
# The only classes of the grader's that a host can name. SkipTest and KeyboardInterrupt are not among them.
KNOWN_TYPES: dict[str, type] = {
    kind.__name__: kind
    for kind in (*vars(builtins).values(), np.linalg.LinAlgError)
    if isinstance(kind, type)
    and (kind in PLAIN_TYPES or issubclass(kind, Exception | SystemExit))
    and "Group" not in kind.__name__
}
_FIXED_WIDTH_DTYPE = r"[<>|](?:[iu][248]|f[248]|c8|c16|[SU][1-9]\d{0,8}|[Mm]8(?:\[\w{1,12}\])?)"
_MAX_DIGITS = 4000
_LAST_CODE_POINT = 0x10FFFF


class Level(IntEnum):
    """How much a reader accepts. Each level includes those before it."""

    # What judges compare. See `answers.as_answer`.
    ANSWER = 0
    # What is safe to make from a host's description.
    FROM_HOST = 1
    FROM_GRADER = 2


class Codec(NamedTuple):
    tag: str
    # Each as its top-level package and name, so that nothing is imported until such a value turns up.
    types: tuple[str, ...]
    # Returns None for a value that could not be made again as it is.
    take_apart: Callable[[Any], Sequence[Any] | None]
    rebuild: Callable[..., Any]
    level: Level = Level.FROM_HOST


def take_apart(value: Any) -> tuple[Codec, Sequence[Any]] | None:
    """Return the value's codec and parts, or None if it has none. A subclass never takes its base's codec."""
    kind = type(value)
    codec = _BY_TYPE.get(f"{package_of(kind)}.{kind.__name__}")
    if codec is None and (record := as_record(value)) is not None:
        value, codec = record, BY_TAG[record.tag]
    if codec is None and isinstance(value, tuple):
        codec = BY_TAG["namedtuple"]
    parts = codec.take_apart(value) if codec else None
    return None if codec is None or parts is None else (codec, parts)


def as_record(value: Any) -> Record | None:
    """Return a record as it is, and the record of a library's value that could be made again from one."""
    if issubclass(type(value), Record):
        return value  # type: ignore[no-any-return]
    if package_of(type(value)) not in LIBRARIES:
        return None
    from autograder.values import libraries

    return libraries.as_argument(value)


def _flat_items(mapping: Any) -> list[Any]:
    return [item for pair in mapping.items() for item in pair]


def distinct(keys: Sequence[Any]) -> Sequence[Any]:
    """Return the keys, unless they were chosen to share a hash, which takes quadratic time to insert."""
    if len(keys) > 1000 and len(set(map(hash, keys))) < len(keys) - max(1000, len(keys) // 100):
        raise ValueError("too many keys share a hash")
    return keys


def _dict(*items: Any) -> dict[Any, Any]:
    return dict(zip(distinct(items[::2]), items[1::2], strict=True))


def _defaultdict_parts(value: Any) -> Sequence[Any] | None:
    is_simple = value.default_factory is None or value.default_factory in PLAIN_TYPES
    return [value.default_factory, *_flat_items(value)] if is_simple else None


def _defaultdict(factory: Any, *items: Any) -> Any:
    if not any(factory is kind for kind in (None, *PLAIN_TYPES)):
        raise ValueError("not a plain type")
    return defaultdict(factory, _dict(*items))


def _array_parts(array: Any) -> Sequence[Any] | None:
    if array.dtype.kind == "O":
        return ["O", array.shape, array.ravel().tolist()]
    if array.dtype.kind == "T" and array.dtype == np.dtype("T"):
        return ["T", array.shape, array.ravel().tolist()]
    if re.fullmatch(_FIXED_WIDTH_DTYPE, array.dtype.str):
        return [array.dtype.str, array.shape, array.tobytes()]
    return None


def _array(code: str, shape: tuple[int, ...], content: Any) -> Any:
    if code == "O":
        return np.fromiter(exactly(list, content), object, len(content)).reshape(shape)
    if code == "T":
        return np.array([exactly(str, item) for item in exactly(list, content)], "T").reshape(shape)
    if not re.fullmatch(_FIXED_WIDTH_DTYPE, code):
        raise ValueError("not a dtype")
    flat = np.frombuffer(exactly(bytes, content), code)
    if flat.dtype.kind == "U" and np.frombuffer(content, code[0] + "u4").max(initial=0) > _LAST_CODE_POINT:
        raise ValueError("not text")
    return flat.reshape(shape).copy()


def _masked_parts(array: Any) -> Sequence[Any] | None:
    fill = array.fill_value
    # The default does not fit every dtype, and cannot be asked for by its value.
    is_default = np.array_equal(fill, np.ma.MaskedArray(array.data).fill_value)
    return [array.data, np.ma.getmask(array), None if is_default else fill, bool(array.hardmask)]


def _masked(data: Any, mask: Any, fill: Any, is_hard: bool) -> Any:
    if not isinstance(data, np.ndarray):
        raise TypeError("not an array")
    if mask is not np.ma.nomask and exactly(np.ndarray, mask).shape != data.shape:
        raise ValueError("not its mask")
    return np.ma.MaskedArray(data, mask, fill_value=fill, hard_mask=is_hard)


def _matrix(array: Any) -> Any:
    return exactly(np.ndarray, array).view(np.matrix)


def _fraction(numerator: int, denominator: int) -> Any:
    from fractions import Fraction

    if max(numerator.bit_length(), denominator.bit_length()) > 4 * _MAX_DIGITS:
        raise ValueError("too many digits")
    return Fraction(numerator, denominator)


def _decimal(text: str) -> Any:
    from decimal import Decimal

    if len(exactly(str, text)) > _MAX_DIGITS or abs(Decimal(text).adjusted()) > _MAX_DIGITS:
        raise ValueError("too many digits")
    return Decimal(text)


def _namedtuple_parts(value: Any) -> Sequence[Any] | None:
    kind = type(value)
    fields = getattr(kind, "_fields", None)
    if fields is None or kind.__bases__ != (tuple,):
        return None
    has_own_members = any(not name.startswith("_") and name not in fields for name in vars(kind))
    return None if has_own_members else [kind.__name__, fields, *value]


def _type_parts(kind: type) -> Sequence[Any] | None:
    return [kind.__name__] if KNOWN_TYPES.get(kind.__name__) is kind else None


def _record(tag: str, level: Level) -> Codec:
    def rebuild(*parts: Any) -> Any:
        from autograder.values import libraries

        return libraries.FROM_PARTS[tag](*parts)

    return Codec(tag, (), lambda record: record.parts(), rebuild, level)


CODECS = (
    Codec("dict", ("builtins.dict",), _flat_items, _dict, Level.ANSWER),
    Codec("set", ("builtins.set",), list, lambda *items: set(distinct(items)), Level.ANSWER),
    Codec(
        "frozenset", ("builtins.frozenset",), list, lambda *items: frozenset(distinct(items)), Level.ANSWER
    ),
    Codec("integer", ("builtins.int",), lambda n: [hex(n)], lambda digits: int(digits, 16), Level.ANSWER),
    Codec("complex", ("builtins.complex",), lambda z: [z.real, z.imag], complex, Level.ANSWER),
    Codec("masked", ("numpy.MaskedArray",), _masked_parts, _masked, Level.ANSWER),
    # Keys of format 1 give it a second part, which means nothing.
    Codec("opaque", ("autograder.Opaque",), tuple, lambda kind, *_: Opaque(exactly(str, kind)), Level.ANSWER),
    Codec("ndarray", ("numpy.ndarray",), _array_parts, _array),
    Codec("matrix", ("numpy.matrix",), lambda matrix: [np.asarray(matrix)], _matrix),
    Codec("time", ("numpy.datetime64", "numpy.timedelta64"), lambda t: [np.asarray(t)], lambda a: a[()]),
    Codec("str_", ("numpy.str_",), lambda s: [str.__str__(s)], lambda s: np.str_(exactly(str, s))),
    Codec("bytes_", ("numpy.bytes_",), lambda b: [b"" + b], lambda b: np.bytes_(exactly(bytes, b))),
    Codec("range", ("builtins.range",), lambda r: [r.start, r.stop, r.step], range),
    Codec("slice", ("builtins.slice",), lambda s: [s.start, s.stop, s.step], slice),
    Codec("type", ("builtins.type",), _type_parts, KNOWN_TYPES.__getitem__),
    Codec("Counter", ("collections.Counter",), _flat_items, lambda *items: Counter(_dict(*items))),
    Codec("OrderedDict", ("collections.OrderedDict",), _flat_items, lambda *i: OrderedDict(_dict(*i))),
    Codec("defaultdict", ("collections.defaultdict",), _defaultdict_parts, _defaultdict),
    Codec("deque", ("collections.deque",), lambda d: [d.maxlen, *d], lambda most, *items: deque(items, most)),
    Codec("Fraction", ("fractions.Fraction",), lambda f: [f.numerator, f.denominator], _fraction),
    Codec("Decimal", ("decimal.Decimal",), lambda d: [str(d)], _decimal),
    # Making its class evaluates the names of its fields, so a host may not ask for one.
    Codec(
        "namedtuple",
        (),
        _namedtuple_parts,
        lambda name, fields, *items: namedtuple(name, fields, rename=True)(*items),
        Level.FROM_GRADER,
    ),
    _record("tensor", Level.ANSWER),
    _record("sparse", Level.ANSWER),
    _record("table", Level.ANSWER),
    _record("pandas", Level.FROM_GRADER),
    Codec("target", ("autograder.Target",), tuple, Target, Level.FROM_GRADER),
)
BY_TAG = {codec.tag: codec for codec in CODECS}
_BY_TYPE = {kind: codec for codec in CODECS for kind in codec.types}
