"""The grader's end of a suite's calls. Whatever a host sends comes from student code, and may be forged."""

import enum
from importlib import import_module
from pathlib import PurePath
from typing import Any

import numpy as np

from autograder.suites.likenesses import Likeness, library_error
from autograder.suites.outgoing import Outgoing
from autograder.suites.proxies import Channel, ProxyClass, Remote, error_class, is_error_class, proxy_class
from autograder.suites.surroundings import TEST_FRAMEWORKS, Surroundings
from autograder.suites.texts import Texts
from autograder.values.records import exactly
from autograder.values.shared.classes import MAX_CLASSES, MAX_NAME, SPECIAL_METHODS, ClassDescription
from autograder.values.shared.containers import GuardedInstance
from autograder.values.shared.ends import End, Node
from autograder.values.shared.generators import Follower


class GraderEnd(End):
    def __init__(
        self, channel: Channel, surroundings: Surroundings, texts: Texts, follower: Follower
    ) -> None:
        self.outgoing = Outgoing(self, channel, surroundings, texts, follower)
        super().__init__(0, GuardedInstance(self.is_common), self.outgoing.generator, self.outgoing.pickled)
        # Whether the suite has passed anything but data.
        self.has_sent_objects = False
        self._channel = channel
        self._surroundings = surroundings
        self._texts = texts

    def pack_text(self, text: str) -> str:
        return self._texts.outgoing(text)

    def pack_class(self, kind: type) -> Node:
        self.has_sent_objects = True
        return self.outgoing.pack_class(kind)

    def pack_other(self, value: Any) -> Any:
        self.has_sent_objects = True
        return self.outgoing.pack_object(value)

    def may_show_leaf(self, tensor: Any) -> bool:
        """A test's own weights are no part of an input that was computed with them."""
        return self.mirror.is_mutable(tensor)

    def unpack_text(self, text: str) -> str:
        return self._texts.incoming(text)

    def unpack_bytes(self, content: bytes) -> bytes:
        self._texts.hear_bytes(content)
        return content

    def unpack_constant_again(self, number: int) -> Any:
        constant = super().unpack_constant_again(number)
        is_hosts = number % 2 == 1
        if is_hosts:
            self._hear_again(constant)
        return constant

    def unpack_data(self, value: Any) -> Any:
        value = super().unpack_data(value)
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "SU":
            self._texts.hear_array(value)
        if hasattr(value, "mask") and not self._surroundings.keeps_masks:
            return np.ma.MaskedArray(value.data)
        return value

    def unpack_other(self, node: Node) -> Any:
        match node:
            case "handle", number, packed_class:
                kind: Any = self.unpack(packed_class)
                if type(kind) is not ProxyClass:
                    raise ValueError("not the class of a proxy")
                return self.ledger.borrow(number, lambda: object.__new__(kind))
            case "described", number, tuple(fields):
                kind = self._class_from(ClassDescription(*fields))
                self.add_class(number, kind, is_common=False)
                return kind
            case "provided", number, str(module), str(name) if module in self._surroundings.provided:
                kind = _provided_class(module, name)
                self.add_class(number, kind, is_common=True)
                return kind
            case "enum", kind, value if issubclass(common := self._common_class(kind), enum.Enum):
                return common(self.unpack(value))
            case "namedtuple", kind, items:
                return tuple.__new__(self._common_class(kind), exactly(tuple, self.unpack(items)))
            case "error", parts, handle:
                return _error_from(self.unpack(parts), self.unpack(handle))
            case "original", loan if isinstance(error := self.unpack(loan), BaseException):
                return error
        raise ValueError("not a packed value")

    def _hear_again(self, constant: Any) -> None:
        """Text that student code repeats in a later test may name a file there too."""
        for part in constant if type(constant) is tuple else [constant]:
            if type(part) is str or issubclass(type(part), PurePath):
                self._texts.incoming(str(part))

    def _class_from(self, packed: ClassDescription) -> type:
        """Return the class that stands here for one of the host's."""
        names = (packed.name, packed.qualified_name, packed.module)
        for name in (*names, *exactly(tuple, packed.members)):
            exactly(str, name)
        described = packed._replace(bases=self.unpack(exactly(tuple, packed.bases)))
        has_sound_parts = (
            all(issubclass(type(base), type) for base in described.bases)
            and max(map(len, self.unpack(names))) <= MAX_NAME
            and SPECIAL_METHODS.issuperset(exactly(tuple, described.special_methods))
        )
        if not has_sound_parts or len(self.classes) > MAX_CLASSES:
            raise ValueError("not a class")
        packages = self._surroundings.packages
        likeness = Likeness(described, packages)
        remote = Remote(self._channel, frozenset(described.special_methods), likeness)
        if described.is_error:
            # By the suite's own errors, such as a framework's for skipping, a host could steer a test.
            described = described._replace(bases=tuple(filter(_may_be_raised, described.bases)))
            known = library_error(described.module, described.qualified_name, packages)
            return known or error_class(described, remote)
        likeness.proxy_class = kind = proxy_class(described, remote)
        return kind

    def _common_class(self, packed: Any) -> Any:
        kind = self.unpack(packed)
        if not self.is_common(kind):
            raise ValueError("not a common class")
        return kind


def _provided_class(module: str, name: str) -> type:
    try:
        kind = vars(import_module(module))[name]
    except ImportError as error:
        raise ValueError("not a provided module") from error
    if not isinstance(kind, type) or kind.__module__ != module:
        raise ValueError("not a provided class")
    return kind


def _may_be_raised(kind: Any) -> bool:
    if not is_error_class(kind) or not issubclass(kind, Exception | SystemExit):
        return False
    return not any(base.__module__.startswith(TEST_FRAMEWORKS) for base in kind.__mro__)


def _error_from(parts: Any, handle: Any) -> BaseException:
    """Return an exception that no code but Python's own has had a part in making."""
    kind, args, text, attributes, cause, context, hides_context = parts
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
    context = cause if context is True else context
    if issubclass(type(context), BaseException):
        error.__context__ = context
    error.__suppress_context__ = exactly(bool, hides_context)
    return error
