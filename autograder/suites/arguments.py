"""The grader's end of a suite's calls: how the suite's objects cross, and what is made of the student's."""

import copyreg
import dataclasses
import enum
import functools
import sys
import unittest
from collections.abc import Collection, Mapping
from importlib import import_module
from pathlib import Path
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograder.suites import loans
from autograder.suites.imports import lies_in
from autograder.suites.likenesses import DICT_VIEWS, Likeness, library_error
from autograder.suites.proxies import (
    Channel,
    ProxyClass,
    Remote,
    error_class,
    is_error_class,
    is_proxy,
    proxy_class,
)
from autograder.suites.texts import Texts
from autograder.values.records import exactly
from autograder.values.shared import constants, generators, tensors
from autograder.values.shared.containers import GuardedInstance, has_plain_layout
from autograder.values.shared.ends import End, Node
from autograder.values.shared.pickles import Pickled
from autograder.values.shared.records import SPECIAL_METHODS

_MAX_CLASSES = 5000
_MAX_NAME = 200
# Nothing of these is imported in a host, and none of their objects is copied to one.
_TEST_FRAMEWORKS = ("unittest", "pytest", "_pytest", "gradescope_utils", "autograder", "__main__")
# Python makes these for each class, or they would run at the wrong time.
_NOT_MEMBERS = frozenset(
    {
        *("__dict__", "__weakref__", "__slots__", "__slotnames__", "__module__", "__annotations__"),
        *("__annotate_func__", "__annotations_cache__", "__abstractmethods__", "_abc_impl", "__parameters__"),
        *("__orig_bases__", "__new__", "__del__", "__init_subclass__", "__class_getitem__"),
        *("__dataclass_fields__", "__dataclass_params__"),
    }
)


@dataclasses.dataclass(frozen=True)
class Surroundings:
    """What an end needs to know of its suite."""

    folder: Path
    # The assignment's packages, and the modules that the suite provides to student code.
    packages: Collection[str]
    provided: Collection[str]
    # NumPy's assertions skip masked entries, so a mask would pass any test that does not expect one.
    keeps_masks: bool

    def place_of(self, value: Any) -> tuple[str, str] | None:
        """Return the module and the name by which a host can import this very object."""
        if is_proxy(value):
            return None
        if issubclass(type(value), ModuleType):
            return (value.__name__, "") if self._is_importable(value) else None
        home = getattr(value, "__module__", None) or ("numpy" if isinstance(value, np.ufunc) else "")
        module = sys.modules.get(home) if type(home) is str else None
        if module is None or not self._is_importable(module):
            return None
        if not isinstance(value, type):
            names = (name for name, item in list(vars(module).items()) if item is value)
            return next(((home, name) for name in names), None)
        found: Any = module
        for name in value.__qualname__.split("."):
            found = getattr(found, name, None)
        return (home, value.__qualname__) if found is value else None

    def _is_importable(self, module: ModuleType) -> bool:
        name, file = module.__name__, vars(module).get("__file__")
        is_suites = "_get_" in vars(module) or (file and lies_in(file, self.folder))
        if is_suites:
            return name in self.provided
        return name.partition(".")[0] not in _TEST_FRAMEWORKS


class GraderEnd(End):
    def __init__(self, channel: Channel, surroundings: Surroundings, texts: Texts) -> None:
        self._generator = generators.SentGenerator()
        self._pickled = Pickled(self._crosses_apart)
        super().__init__(0, GuardedInstance, self._generator, self._pickled)
        self._channel = channel
        self._surroundings = surroundings
        self._texts = texts
        self.place_of = surroundings.place_of
        # By id, the classes of which a host may make objects: the suite's own, and those that it provides.
        self._common: set[int] = set()
        # The attributes that the suite's objects have, and their copies lack.
        self.lost_names: set[str] = set()

    def pack_text(self, text: str) -> str:
        return self._texts.outgoing(text)

    def unpack_text(self, text: str) -> str:
        return self._texts.incoming(text)

    def unpack_bytes(self, content: bytes) -> bytes:
        self._texts.hear_bytes(content)
        return content

    def is_common(self, kind: Any) -> bool:
        return id(kind) in self._common

    def may_show_leaf(self, tensor: Any) -> bool:
        """A test's own weights are no part of an input that was computed with them."""
        return id(tensor) in self.mirror.numbers

    # From the suite to the host.

    def pack_class(self, kind: type) -> Node:
        if issubclass(kind, unittest.TestCase):
            self._channel.refuse("passes student code a test case")
        place = self.place_of(kind)
        if place is None:
            return self._pack_twin(kind)
        number = self.mirror.new_number()
        self.add_class(number, kind)
        if place[0] in self._surroundings.provided:
            self._common.add(id(kind))
        return ["library class", number, *place]

    def pack_other(self, value: Any) -> Any:
        kind = type(value)
        if constants.name_of_type(value) in generators.STREAMS:
            return self.mirrored(value, self._generator)
        if isinstance(value, BaseException):
            return self._pack_error(value)
        if "_get_" in getattr(value, "__dict__", ()) and isinstance(value, ModuleType):
            return self.pack(value._get_(None))
        # An iterator or a reader of the suite's own class is copied like any other of its objects.
        is_suites = kind.__module__ != "builtins" and not self.place_of(kind)
        is_suites &= not kind.__module__.startswith(_TEST_FRAMEWORKS) and not loans.is_mock(value)
        if not is_suites and (sort := loans.sort_of(value)):
            return self._lend_object(value, sort)
        if place := self.place_of(value):
            return ["import", *place]
        if member := _member_parts(value):
            return ["member", member[0], self.pack(member[1])]
        if kind in (FunctionType, MethodType, type(len), functools.partial) or hasattr(value, "__wrapped__"):
            return self._lend_function(value)
        if isinstance(value, enum.Enum):
            return ["made", self.pack(kind), self.pack((value._value_,))]
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return ["made", self.pack(kind), self.pack(tuple(value))]
        is_open_archive = issubclass(kind, Mapping) and hasattr(kind, "close")
        is_frameworks = kind.__module__.startswith(_TEST_FRAMEWORKS)
        if is_open_archive or is_frameworks or issubclass(kind, ModuleType | FrameType):
            return self._pack_last_resort(value)
        if has_plain_layout(kind) and (not self.place_of(kind) or self._is_only_attributes(value)):
            return self.mirrored(value, self.instance)
        if self._pickled.snapshot(value) is not None:
            return self.mirrored(value, self._pickled)
        return self._pack_last_resort(value)

    def _is_only_attributes(self, value: Any) -> bool:
        """Return whether a library's object is whole without its own way of pickling."""
        kind = type(value)
        if id(kind) in self._common or kind.__module__ in self._surroundings.provided:
            return True
        try:
            maker, args, *rest = value.__reduce_ex__(4)
        except Exception:
            return False
        state = rest[0] if rest else None
        if maker is not copyreg.__newobj__ or args != (kind,) or type(state) not in (dict, type(None)):  # type: ignore[attr-defined]
            return False
        left_out = (
            item for name, item in getattr(value, "__dict__", {}).items() if name not in (state or ())
        )
        return kind is not object and all(
            item is None or isinstance(item, dict | list | int | str) for item in left_out
        )

    def _crosses_apart(self, value: Any) -> bool:
        """Return whether a value within a pickle is shared with other holders, or cannot be pickled."""
        kind = type(value)
        if kind in (str, bytes, tuple, int, float):
            return kind is str and self._texts.outgoing(value) != value
        if id(value) in self.mirror.numbers or hasattr(kind, "_remote_") or kind is ProxyClass:
            return True
        if kind is FunctionType or issubclass(kind, type):
            return value.__module__ not in ("builtins", "copyreg") and not self.place_of(value)
        is_suites = not self.place_of(kind) and kind.__module__ != "builtins"
        return is_suites or constants.name_of_type(value) in generators.STREAMS or tensors.is_tensor(value)

    def _pack_last_resort(self, value: Any) -> Any:
        """An open data set crosses as its array, and an open archive as a dict of them."""
        if callable(value):
            return self._lend_function(value)
        copy: Any
        if hasattr(type(value), "__array__"):
            copy = np.array(value)
        elif issubclass(type(value), Mapping):
            copy = dict(value)
        elif type(value) in DICT_VIEWS:
            # The rest of the dict does not cross.
            return self._pack_dict_view(value)
        else:
            self._channel.refuse(f"passes student code a {type(value).__name__}, which cannot be copied")
        self.lost_names |= set(dir(value)) - set(dir(copy))
        return self.pack(copy)

    def _pack_dict_view(self, view: Any) -> Node:
        sort = type(view).__name__.removeprefix("dict_")
        copy = (
            dict(view)
            if sort == "items"
            else dict.fromkeys(view)
            if sort == "keys"
            else dict(enumerate(view))
        )
        return ["made", ["import", "builtins", f"dict.{sort}"], self.pack((copy,))]

    def _lend_function(self, function: Any) -> Node:
        if type(function) is not FunctionType or vars(function):
            self.lost_names |= {name for name in dir(function) if not name.startswith("_")}
        name = str(getattr(function, "__name__", "function"))
        return ["function", self.lend(function), name, loans.parameters_of(function)]

    def _lend_object(self, value: Any, sort: str) -> Node:
        methods = loans.methods_of(value)
        if sort != "mock":
            self.lost_names |= {name for name in dir(value) if not name.startswith("_")} - set(methods)
        return ["object", self.lend(value), sort, methods, self.pack(loans.attributes_of(value))]

    def _pack_error(self, error: BaseException) -> Any:
        if "_handle_" in vars(error):
            return self.pack(vars(error)["_handle_"])
        public = tuple((name, value) for name, value in vars(error).items() if not name.startswith("_"))
        args = error.args
        if isinstance(error, OSError) and error.filename is not None:
            args = (*args, error.filename)
        token = ["function", self.lend(error), "error", None]
        return ["error", (*self.pack((type(error), args, public)), token)]

    def _pack_twin(self, kind: type) -> Node:
        bases = tuple(base for base in kind.__bases__ if base is not object)
        members = {name: value for name, value in vars(kind).items() if name not in _NOT_MEMBERS}
        sort = "class"
        fields: tuple[Any, ...] = ()
        if kind.__module__.startswith(_TEST_FRAMEWORKS):
            members = {}
        elif issubclass(kind, enum.Enum):
            sort, fields = "enum", tuple((name, item._value_) for name, item in kind.__members__.items())
            members = {name: item for name, item in members.items() if _is_own_method(item, kind)}
        elif tuple in bases and "_fields" in members:
            sort, fields = "namedtuple", members["_fields"]
            members = {name: item for name, item in members.items() if _is_own_method(item, kind)}
        elif "__dataclass_fields__" in vars(kind):
            sort, fields = "dataclass", tuple(field.name for field in dataclasses.fields(kind))  # type: ignore[arg-type]
        description = self.pack((kind.__name__, kind.__module__, bases, sort, fields))
        number = self.mirror.new_number()
        self.add_class(number, kind)
        self._common.add(id(kind))
        kept = tuple(item for item in members.items() if type(item[1]).__name__ != "member_descriptor")
        return ["twin", number, description, self.pack(kept)]

    # From the host to the suite. Whatever describes a value comes from student code.

    def unpack_data(self, value: Any) -> Any:
        value = super().unpack_data(value)
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "SU":
            self._texts.hear_array(value)
        if hasattr(value, "mask") and not self._surroundings.keeps_masks:
            return np.ma.MaskedArray(value.data)
        return value

    def unpack_other(self, node: Node) -> Any:
        match node:
            case "handle", number, described:
                kind: Any = self.unpack(described)
                if type(kind) is not ProxyClass:
                    raise ValueError("not the class of a proxy")
                return self.borrow(number, lambda: object.__new__(kind))
            case "described", number, (str(), str(), str()) as names, tuple(bases), tuple(special), tuple(
                own
            ), is_error:
                kind = self._described(self.unpack(names), self.unpack(bases), special, own, is_error)
                self.add_class(number, kind)
                return kind
            case "provided", number, str(module), str(name) if module in self._surroundings.provided:
                return self._provided(number, module, name)
            case "enum", kind, value if issubclass(common := self._common_class(kind), enum.Enum):
                return common(self.unpack(value))
            case "namedtuple", kind, items:
                return tuple.__new__(self._common_class(kind), exactly(tuple, self.unpack(items)))
            case "error", parts, handle:
                return _error_from(self.unpack(parts), self.unpack(handle))
            case "original", token if isinstance(error := self.unpack(token), BaseException):
                return error
        raise ValueError("not a packed value")

    def _described(self, names: Any, bases: Any, special: Any, own: Any, is_error: bool) -> type:
        is_sound = all(issubclass(type(base), type) for base in bases) and max(map(len, names)) <= _MAX_NAME
        if (
            not is_sound
            or len(self.classes) > _MAX_CLASSES
            or set(special) - SPECIAL_METHODS - {"unhashable"}
        ):
            raise ValueError("not a class")
        packages = self._surroundings.packages
        likeness = Likeness(names, bases, packages)
        remote = Remote(self._channel, frozenset(special), likeness)
        if is_error:
            # By the suite's own errors, such as a framework's for skipping, a host could steer a test.
            parents = [base for base in bases if _may_be_raised(base)]
            return library_error(names[2], names[1], packages) or error_class(names, parents, remote)
        likeness.proxy_class = proxy_class(names, bases, [exactly(str, name) for name in own], remote)
        return likeness.proxy_class  # type: ignore[no-any-return]

    def _provided(self, number: int, module: str, name: str) -> type:
        try:
            kind = vars(import_module(module))[name]
        except ImportError as error:
            raise ValueError("not a provided module") from error
        if not isinstance(kind, type) or kind.__module__ != module:
            raise ValueError("not a provided class")
        self.add_class(number, kind)
        self._common.add(id(kind))
        return kind

    def _common_class(self, packed: Any) -> Any:
        kind = self.unpack(packed)
        if not self.is_common(kind):
            raise ValueError("not a common class")
        return kind


def _may_be_raised(kind: Any) -> bool:
    if not is_error_class(kind) or not issubclass(kind, Exception | SystemExit):
        return False
    return not any(base.__module__.startswith(_TEST_FRAMEWORKS[:3]) for base in kind.__mro__)


def _error_from(parts: Any, handle: Any) -> BaseException:
    """Return an exception that no code but Python's own has had a part in making."""
    kind, args, text, attributes, cause = parts
    kind = kind if _may_be_raised(kind) else Exception
    built_in: Any = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    try:
        error: BaseException = built_in.__new__(kind, *exactly(tuple, args))
        built_in.__init__(error, *args)
    except (TypeError, ValueError):
        error = built_in.__new__(kind)
    for name, value in attributes:
        if exactly(str, name) == "name" and isinstance(error, NameError | AttributeError | ImportError):
            error.name = value if type(value) is str else None
        elif not name.startswith("_") and not hasattr(kind, name):
            vars(error)[name] = value
    vars(error).update(_text_=exactly(str, text), _handle_=handle)
    if issubclass(type(cause), BaseException):
        error.__cause__ = cause
    return error


def _member_parts(value: Any) -> tuple[str, tuple[Any, ...]] | None:
    if type(value) is property:
        return "property", (value.fget, value.fset, value.fdel)
    if type(value) is functools.cached_property:
        return "property", (value.func,)
    if type(value) in (staticmethod, classmethod):
        return type(value).__name__, (value.__func__,)
    return None


def _is_own_method(member: Any, kind: type) -> bool:
    function = getattr(member, "fget", None) or getattr(member, "__func__", member)
    return type(function) is FunctionType and function.__globals__.get("__name__") == kind.__module__
