"""How the suite's own objects, classes and functions cross to a host."""

import copyreg
import dataclasses
import enum
import functools
import unittest
from collections.abc import Mapping
from types import BuiltinFunctionType, FrameType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograder.suites import loans
from autograder.suites.likenesses import DICT_VIEWS
from autograder.suites.proxies import Channel, is_proxy
from autograder.suites.surroundings import GRADER_PACKAGES, Surroundings, is_student_module
from autograder.suites.texts import Texts
from autograder.values.shared import generators, tensors
from autograder.values.shared.containers import has_plain_layout
from autograder.values.shared.ends import End, Node, arguments_of_error
from autograder.values.shared.pickles import Pickled

_FUNCTION_TYPES = (FunctionType, MethodType, BuiltinFunctionType, functools.partial)
# Python makes these for each class, or they would run at the wrong time.
_NOT_MEMBERS = frozenset(
    {
        *("__dict__", "__weakref__", "__slots__", "__slotnames__", "__module__", "__annotations__"),
        *("__annotate_func__", "__annotations_cache__", "__abstractmethods__", "_abc_impl", "__parameters__"),
        *("__orig_bases__", "__new__", "__del__", "__init_subclass__", "__class_getitem__"),
        *("__dataclass_fields__", "__dataclass_params__"),
    }
)


class Outgoing:
    def __init__(
        self,
        end: End,
        channel: Channel,
        surroundings: Surroundings,
        texts: Texts,
        follower: generators.Follower,
    ) -> None:
        self._end = end
        self._refuse = channel.refuse
        self._provided = surroundings.provided
        self._place_of = surroundings.place_of
        self._texts = texts
        self.generator = generators.SentGenerator(follower)
        self.pickled = Pickled(self._crosses_apart)
        # The attributes that the suite's objects have, and their stand-ins lack.
        self.lost_names: set[str] = set()

    def pack_class(self, kind: type) -> Node:
        if issubclass(kind, unittest.TestCase):
            self._refuse("passes student code a test case")
        place = self._place_of(kind)
        if place is None:
            return self._pack_twin(kind)
        number = self._end.mirror.new_number()
        self._end.add_class(number, kind, is_common=place.module in self._provided)
        return ["library class", number, *place]

    def pack_object(self, value: Any) -> Any:
        kind, pack = type(value), self._end.pack
        if generators.is_generator(value):
            return self._end.mirrored(value, self.generator)
        if isinstance(value, BaseException):
            return self._pack_error(value)
        if is_student_module(value):
            return pack(value._get_(None))
        # An iterator or a reader of the suite's own class is copied like any other of its objects.
        is_copied = self._is_suites_class(kind) and not _is_graders(kind) and not loans.is_mock(value)
        if not is_copied and (sort := loans.sort_of(value)):
            return self._lend_object(value, sort)
        if place := self._place_of(value):
            return ["import", *place]
        if descriptor := _descriptor_parts(value):
            name, functions = descriptor
            return ["made", ["import", "builtins", name], pack(functions)]
        if kind in _FUNCTION_TYPES or hasattr(value, "__wrapped__"):
            return self._lend_function(value)
        if isinstance(value, enum.Enum):
            return ["made", pack(kind), pack((value._value_,))]
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return ["made", pack(kind), pack(tuple(value))]
        is_open_archive = issubclass(kind, Mapping) and hasattr(kind, "close")
        if is_open_archive or _is_graders(kind) or issubclass(kind, ModuleType | FrameType):
            return self._pack_substitute(value)
        if has_plain_layout(kind) and self._is_only_attributes(value):
            return self._end.mirrored(value, self._end.instance)
        if self.pickled.snapshot(value) is not None:
            return self._end.mirrored(value, self.pickled)
        return self._pack_substitute(value)

    def _is_suites_class(self, kind: type) -> bool:
        """Return whether a host could not import the class."""
        return kind.__module__ != "builtins" and not self._place_of(kind)

    def _is_only_attributes(self, value: Any) -> bool:
        """Return whether the object is whole without its library's own way of pickling."""
        kind = type(value)
        if not self._place_of(kind) or kind.__module__ in self._provided:
            return True
        try:
            maker, args, *rest = value.__reduce_ex__(4)
        except Exception:
            return False
        state = rest[0] if rest else None
        is_made_empty = maker is vars(copyreg)["__newobj__"] and args == (kind,)
        if kind is object or not is_made_empty or type(state) not in (dict, type(None)):
            return False
        attributes = getattr(value, "__dict__", {})
        left_out = (item for name, item in attributes.items() if name not in (state or ()))
        return all(item is None or isinstance(item, dict | list | int | str) for item in left_out)

    def _crosses_apart(self, value: Any) -> bool:
        """Return whether a value within a pickle is shared with other holders, or cannot be pickled."""
        kind = type(value)
        if kind is str:
            return bool(self._texts.outgoing(value) != value)
        if kind in (bytes, tuple, int, float):
            return False
        if self._end.mirror.is_mutable(value) or is_proxy(value):
            return True
        if kind is FunctionType or issubclass(kind, type):
            return value.__module__ not in ("builtins", "copyreg") and not self._place_of(value)
        return self._is_suites_class(kind) or generators.is_generator(value) or tensors.is_tensor(value)

    def _pack_substitute(self, value: Any) -> Any:
        """Pack what serves best for an object that cannot be copied, such as an open data set's array."""
        if callable(value):
            return self._lend_function(value)
        if type(value) in DICT_VIEWS:
            return self._pack_dict_view(value)
        copy: Any
        if hasattr(type(value), "__array__"):
            copy = np.array(value)
        elif issubclass(type(value), Mapping):
            copy = dict(value)
        else:
            self._refuse(f"passes student code a {type(value).__name__}, which cannot be copied")
        self.lost_names |= set(dir(value)) - set(dir(copy))
        return self._end.pack(copy)

    def _pack_dict_view(self, view: Any) -> Node:
        """The rest of the view's dict does not cross."""
        method = type(view).__name__.removeprefix("dict_")
        if method == "keys":
            copy = dict.fromkeys(view)
        elif method == "values":
            copy = dict(enumerate(view))
        else:
            copy = dict(view)
        return ["made", ["import", "builtins", f"dict.{method}"], self._end.pack((copy,))]

    def _lend_function(self, function: Any) -> Node:
        if type(function) is not FunctionType or vars(function):
            self.lost_names |= _public_names(function)
        name = str(getattr(function, "__name__", "function"))
        return ["function", self._end.ledger.lend(function), name, loans.parameters_of(function)]

    def _lend_object(self, value: Any, sort: str) -> Node:
        methods = loans.methods_of(value)
        if not loans.is_mock(value):
            self.lost_names |= _public_names(value) - set(methods)
        attributes = self._end.pack(loans.attributes_of(value))
        return ["object", self._end.ledger.lend(value), sort, methods, attributes]

    def _pack_error(self, error: BaseException) -> Any:
        if "_handle_" in vars(error):
            return self._end.pack(vars(error)["_handle_"])
        public = tuple((name, value) for name, value in vars(error).items() if not name.startswith("_"))
        # By this loan, the same exception comes back if student code lets it pass.
        original = ["function", self._end.ledger.lend(error), "error", None]
        return ["error", (*self._end.pack((type(error), arguments_of_error(error), public)), original)]

    def _pack_twin(self, kind: type) -> Node:
        """Return the node from which a host makes a class like this one. Its methods stay here, as loans."""
        bases = tuple(base for base in kind.__bases__ if base is not object)
        members = {name: value for name, value in vars(kind).items() if name not in _NOT_MEMBERS}
        own_methods = {name: member for name, member in members.items() if _is_own_method(member, kind)}
        sort = "class"
        fields: tuple[Any, ...] = ()
        if _is_graders(kind):
            members = {}
        elif issubclass(kind, enum.Enum):
            sort, members = "enum", own_methods
            fields = tuple((name, member._value_) for name, member in kind.__members__.items())
        elif tuple in bases and "_fields" in members:
            sort, fields, members = "namedtuple", members["_fields"], own_methods
        elif "__dataclass_fields__" in vars(kind):
            sort, fields = "dataclass", tuple(field.name for field in dataclasses.fields(kind))  # type: ignore[arg-type]
        description = self._end.pack((kind.__name__, kind.__module__, bases, sort, fields))
        # The class gets its number before its members are packed, since they may refer to it.
        number = self._end.mirror.new_number()
        self._end.add_class(number, kind, is_common=True)
        without_slots = tuple(item for item in members.items() if type(item[1]) is not MemberDescriptorType)
        return ["twin", number, description, self._end.pack(without_slots)]


def _is_graders(kind: type) -> bool:
    return kind.__module__.startswith(GRADER_PACKAGES)


def _public_names(value: Any) -> set[str]:
    return {name for name in dir(value) if not name.startswith("_")}


def _descriptor_parts(value: Any) -> tuple[str, tuple[Any, ...]] | None:
    """Return the built-in that makes such a member of a class, and its arguments."""
    if type(value) is property:
        return "property", (value.fget, value.fset, value.fdel)
    if type(value) is functools.cached_property:
        return "property", (value.func,)
    if type(value) in (staticmethod, classmethod):
        return type(value).__name__, (value.__func__,)
    return None


def _is_own_method(member: Any, kind: type) -> bool:
    """Return whether the member was written in the class's module, and not made by a library."""
    parts = _descriptor_parts(member)
    function = parts[1][0] if parts else member
    return type(function) is FunctionType and function.__globals__.get("__name__") == kind.__module__
