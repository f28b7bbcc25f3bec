"""The host's end of a suite's calls. Data is copied, and the student's other objects stay behind handles."""

import sys
from collections.abc import Collection
from functools import partial, reduce
from importlib import import_module
from types import FunctionType
from typing import Any

from autograder.host import stand_ins
from autograder.host.tracebacks import message_of
from autograder.values.codecs import KNOWN_TYPES
from autograder.values.shared.classes import MAX_CLASSES, MAX_NAME, SPECIAL_METHODS, ClassDescription
from autograder.values.shared.containers import Instance, has_plain_layout
from autograder.values.shared.ends import End, Node, arguments_of_error
from autograder.values.shared.generators import ReceivedGenerator
from autograder.values.shared.obstacles import CannotCross, Obstacle
from autograder.values.shared.pickles import Unpickled

# An attribute of an exception that one of the suite's functions raised: the loan of the original.
_ORIGINAL = "_original_"
_MAX_CHAIN = 10


class HostEnd(End):
    def __init__(self, use: stand_ins.Use) -> None:
        super().__init__(1, Instance(), ReceivedGenerator(), Unpickled(self._crosses_apart))
        self._use = use
        # The modules that the suite provides, of which each side has its own import.
        self.provided: Collection[str] = ()
        # By id, the numbers of the classes that proxies stand for.
        self._described: dict[int, int] = {}

    def pack_class(self, kind: type) -> Node:
        if not self._is_provided(kind):
            return self._describe(kind)
        number = self.mirror.new_number()
        self.add_class(number, kind, is_common=True)
        return ["provided", number, kind.__module__, kind.__qualname__]

    def pack_other(self, value: Any) -> Any:
        kind = type(value)
        if issubclass(kind, BaseException):
            return self._pack_error(value)
        if self._is_copied(kind):
            return self._pack_common(value)
        return self._handle(value)

    def unpack_other(self, node: Node) -> Any:
        match node:
            case "function", number, name, parameters:
                return self.ledger.borrow(
                    number, partial(stand_ins.function, self._use, number, name, parameters)
                )
            case "object", number, sort, methods, attributes:
                details = number, sort, methods, self.unpack(attributes)
                return self.ledger.borrow(number, partial(stand_ins.lent_object, self._use, *details))
            case "import", module, path:
                return find(module, path)
            case "library class", number, module, path:
                kind = find(module, path)
                self.add_class(number, kind, is_common=module in self.provided)
                return kind
            case "twin", number, description, members:
                kind = stand_ins.twin(*self.unpack(description))
                self.add_class(number, kind, is_common=True)
                for name, member in self.unpack(members):
                    setattr(kind, name, member)
                return kind
            case "made", maker, parts:
                return self.unpack(maker)(*self.unpack(parts))
            case "error", parts:
                return _error_from(*self.unpack(parts))
        raise ValueError("not a packed value")

    def _is_copied(self, kind: type) -> bool:
        """Return whether the class's objects cross as copies, rather than as handles."""
        return self.is_common(kind) or self._is_provided(kind)

    def _is_provided(self, kind: type) -> bool:
        is_importable = getattr(sys.modules.get(kind.__module__), kind.__qualname__, None) is kind
        return kind.__module__ in self.provided and is_importable

    def _crosses_apart(self, value: Any) -> bool:
        """Return whether a value within a pickle has no pickle of its own, or is watched by itself."""
        is_twin = self.is_common(value) or self.is_common(type(value))
        is_callback = type(value) is FunctionType and value.__module__ == stand_ins.__name__
        return is_twin or is_callback or self.mirror.is_mutable(value) or id(value) in self.ledger.lent

    def _handle(self, value: Any) -> Node:
        return ["handle", self.ledger.lend(value), self._describe(type(value))]

    def _pack_common(self, value: Any) -> Node:
        import enum

        kind = type(value)
        if isinstance(value, enum.Enum):
            return ["enum", self.pack(kind), self.pack(value._value_)]
        if isinstance(value, tuple):
            return ["namedtuple", self.pack(kind), self.pack(tuple(value))]
        if not has_plain_layout(kind):
            raise CannotCross(Obstacle.NO_COPY)
        return self.mirrored(value, self.instance)

    def _pack_error(self, error: BaseException) -> Node:
        held = dict(vars(error))
        if _ORIGINAL in held:
            return ["original", self.pack(held[_ORIGINAL])]
        if isinstance(error, NameError | AttributeError | ImportError):
            held["name"] = error.name
        public = tuple((name, value) for name, value in held.items() if not name.startswith("_"))
        parts = type(error), arguments_of_error(error), message_of(error), public, *_chain_of(error)
        return ["error", self.pack(parts), ["handle", self.ledger.lend(error), self._describe(_ErrorHandle)]]

    def _describe(self, kind: type) -> Node:
        """Return the node for the class of a proxy. The first time, it describes the class."""
        if id(kind) in self._described:
            return ["class", self._described[id(kind)]]
        bases = tuple(self._describe_base(base) for base in kind.__bases__ if base is not object)
        # Those of `object` are left out. Each class's members hide those of its bases.
        inherited = {
            name: member for base in reversed(kind.__mro__[:-1]) for name, member in vars(base).items()
        }
        special = {name for name in SPECIAL_METHODS if inherited.get(f"__{name}__") is not None}
        if "__array_interface__" in inherited:
            special.add("array")
        description = ClassDescription(
            kind.__name__,
            kind.__qualname__,
            str(kind.__module__),
            bases,
            special_methods=tuple(sorted(special)),
            members=tuple(name for name in vars(kind) if type(name) is str),
            is_hashable=inherited.get("__hash__", True) is not None,
            is_error=issubclass(kind, BaseException),
        )
        names = description.name, description.qualified_name, description.module
        if max(map(len, names)) > MAX_NAME or len(self.classes) >= MAX_CLASSES:
            raise CannotCross(Obstacle.PAST_LIMITS)
        number = self._described[id(kind)] = self.mirror.new_number()
        self.classes[number] = kind
        return ["described", number, tuple(description)]

    def _describe_base(self, base: type) -> Any:
        is_known = KNOWN_TYPES.get(base.__name__) is base or self._is_copied(base)
        return self.pack(base) if is_known else self._describe(base)


class _ErrorHandle:
    """The class of the proxy by which the grader's copy of an exception reaches the original."""


def find(module: str, path: str) -> Any:
    """Return the object at a dotted path in a module, which may be the module itself."""
    return reduce(getattr, filter(None, path.split(".")), import_module(module))


def _chain_of(error: BaseException) -> tuple[Any, Any, bool]:
    """Return its cause, its context or True if that is the cause, and whether the context is hidden."""
    # The long chain of a recursion stays behind.
    oldest: BaseException | None = error
    for _ in range(_MAX_CHAIN):
        oldest = None if oldest is None else oldest.__context__
    context = error.__context__ if oldest is None else None
    is_the_cause = context is error.__cause__
    return error.__cause__, is_the_cause or context, error.__suppress_context__


def _error_from(kind: Any, args: tuple[Any, ...], attributes: Any, original: Any) -> BaseException:
    error: BaseException = kind.__new__(kind, *args)
    built_in = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    built_in.__init__(error, *args)
    vars(error).update(attributes, **{_ORIGINAL: original})
    return error
