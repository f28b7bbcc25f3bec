"""What a suite holds in place of the student's objects, classes and exceptions."""

import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, Protocol

from autograder.suites.comparisons import Comparisons
from autograder.values.shared.classes import ClassDescription, is_special

# The special attributes that a library may read from a proxy. The suite's own code may read most others.
_READABLE = frozenset(
    f"__{name}__"
    for name in (
        *("name", "qualname", "module", "doc", "dict", "slots", "init", "version", "file", "code"),
        *("defaults", "kwdefaults", "annotations", "self", "func", "members", "abstractmethods"),
        *("origin", "args", "parameters", "metadata", "unpacked"),
        *("sklearn_clone", "sklearn_tags", "sklearn_is_fitted"),
    )
)
# Libraries act on these, whoever calls them: NumPy takes `__array_interface__` for a memory address.
_NEVER_READ = ("__array", "__cuda", "__dlpack", "__torch", "__buffer", "__path__")
_LOCAL_TO_CLASSES = ("__name__", "__qualname__", "__module__")


class Channel(Protocol):
    comparisons: Comparisons

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any: ...
    def refuse(self, what: str) -> NoReturn: ...
    def is_suites(self, namespace: dict[str, Any]) -> bool: ...


class Remote:
    """What is known of one of the host's classes. A proxy's class has it as `_remote_`."""

    def __init__(self, channel: Channel, special: frozenset[str], likeness: Callable[[], Any]) -> None:
        """`likeness` returns the class that `isinstance` should see as well, if there is one."""
        self.channel = channel
        self.special = special
        self.likeness = likeness


def is_proxy(value: Any) -> bool:
    """Return whether the value stands for an object or a class of the student's."""
    return issubclass(type(value), (Proxy, ProxyClass, ErrorClass))


def may_read_special(name: str, is_by_a_test: bool) -> bool:
    return is_by_a_test and not name.startswith(_NEVER_READ)


def remote_of(value: Any) -> Remote:
    kind = value if issubclass(type(value), type) else type(value)
    return type.__getattribute__(kind, "_remote_")  # type: ignore[no-any-return]


def _read(owner: Any, name: str, read_locally: Callable[[Any, str], Any]) -> Any:
    channel = remote_of(owner).channel
    if name == "_remote_":
        return remote_of(owner)
    if not is_special(name):
        return channel.comparisons.check_attribute(owner, name, channel.ask("getattr", owner, name))
    if name in _READABLE:
        return channel.ask("getattr", owner, name)
    if name == "__signature__":
        return _signature_of(owner)
    if name == "__dataclass_fields__":
        return _fields_of(owner)
    try:
        return read_locally(owner, name)
    except AttributeError:
        if not may_read_special(name, channel.is_suites(sys._getframe(2).f_globals)):
            raise
    return channel.ask("getattr", owner, name)


def _fields_of(owner: Any) -> dict[str, Any]:
    """Return real fields, which `dataclasses` tells by identity. Its own way to make them evaluates text."""
    fields = {}
    for name, annotation, options in remote_of(owner).channel.ask("fields", owner):
        fields[name] = field = dataclasses.field(**dict(options))
        field.name, field.type, field._field_type = name, annotation, vars(dataclasses)["_FIELD"]
    return fields


def _signature_of(owner: Any) -> inspect.Signature:
    if not callable(owner):
        raise AttributeError("__signature__")
    described, returned = remote_of(owner).channel.ask("signature", owner)
    nothing = (inspect.Parameter.empty,)
    parameters = [
        inspect.Parameter(name, kind, default=(default or nothing)[0], annotation=(annotation or nothing)[0])
        for name, kind, default, annotation in described
    ]
    return inspect.Signature(parameters, return_annotation=(returned or nothing)[0])


def revive(content: bytes) -> Any:
    """Stands in a proxy's pickle for the host's unpickling. The guard, while it is active, supplies that."""
    return revivers[-1](content)


revivers: list[Callable[[bytes], Any]] = []


class _Attributes:
    __slots__ = ()

    def __setattr__(self, name: str, value: Any) -> None:
        remote_of(self).channel.ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        remote_of(self).channel.ask("delattr", self, name)

    def __dir__(self) -> Any:
        return remote_of(self).channel.ask("dir", self)


class Proxy(_Attributes):
    __slots__ = ("__weakref__",)

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return remote_of(self).likeness() or type(self)
        return _read(self, name, object.__getattribute__)

    def __bool__(self) -> bool:
        remote = remote_of(self)

        def ask() -> bool:
            if "bool" in remote.special:
                return bool(remote.channel.ask("special", type(self), "bool", self))
            return "len" not in remote.special or bool(len(self))

        return bool(remote.channel.comparisons.answer(self, "bool", (), ask))

    def __repr__(self) -> Any:
        return remote_of(self).channel.ask("repr", self)

    def __str__(self) -> Any:
        return remote_of(self).channel.ask("str", self)

    def __copy__(self) -> Any:
        return remote_of(self).channel.ask("copy", self)

    def __deepcopy__(self, memo: Any) -> Any:
        return remote_of(self).channel.ask("deepcopy", self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """The host pickles the real object, and only a host ever opens that pickle."""
        return revive, (remote_of(self).channel.ask("pickle", self),)


class ProxyClass(_Attributes, type):
    """Its instances mirror the student's classes, bases included, so `isinstance` needs no help."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        """A test's subclass is made in the host, where its methods are callbacks."""
        parent = next(base for base in bases if isinstance(base, cls))
        cell = namespace.pop("__classcell__", None)
        members = tuple((key, value) for key, value in namespace.items() if key != "__classdictcell__")
        made = remote_of(parent).channel.ask("subclass", name, bases, members)
        if cell is not None:
            cell.cell_contents = made
        return made

    def __init__(cls, *_: Any) -> None:
        pass

    def __getattribute__(cls, name: str) -> Any:
        if name in _LOCAL_TO_CLASSES:
            return type.__getattribute__(cls, name)
        if name == "__dict__":
            return _Members(_read(cls, name, type.__getattribute__))
        return _read(cls, name, type.__getattribute__)

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return remote_of(cls).channel.ask("call", cls, *args, **kwargs)

    def __eq__(cls, other: object) -> bool:
        """It equals the likeness that its objects give as their `__class__`."""
        return cls is other or (not is_proxy(other) and getattr(other, "_proxy_class_", None) is cls)

    __hash__ = type.__hash__

    def __getitem__(cls, item: Any) -> Any:
        """Return a member of an enumeration, or a generic class with its parameters."""
        return remote_of(cls).channel.ask("item", cls, item)

    # For enumerations.
    def __iter__(cls) -> Any:
        without_aliases = {id(member): member for member in cls.__members__.values()}
        return iter(without_aliases.values())

    def __reversed__(cls) -> Any:
        return reversed([*cls])

    def __len__(cls) -> int:
        if not hasattr(cls, "__members__"):
            raise TypeError("object of type 'type' has no len()")
        return sum(1 for _ in cls)

    def __bool__(cls) -> bool:
        return True


class _Members(Mapping[str, Any]):
    """A class's `__dict__`. The default of `get` stays here, since it may be a framework's own object."""

    def __init__(self, proxy: Any) -> None:
        self._proxy = proxy

    def __getitem__(self, name: str) -> Any:
        return self._proxy[name]

    def __iter__(self) -> Iterator[str]:
        yield from self._proxy

    def __len__(self) -> int:
        return len(self._proxy)


class ErrorClass(type):
    """Its instances are real exception classes, since `except` accepts nothing else."""

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        if "_remote_" not in vars(cls):
            return super().__call__(*args, **kwargs)
        return remote_of(cls).channel.ask("call", cls, *args, **kwargs)


class _Inherited:
    """A member of one of the student's classes, for `super()` to find."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __set_name__(self, owner: type, _: str) -> None:
        self._owner = owner

    def __get__(self, instance: Any, _: Any = None) -> Any:
        return remote_of(self._owner).channel.ask("inherited", self._owner, self._name, instance)


def proxy_class(described: ClassDescription, remote: Remote) -> type:
    """Return the class of the proxies for objects of one of the host's classes."""
    ordinary = [member for member in described.members if not is_special(member) or member == "__init__"]
    namespace: dict[str, Any] = {member: _Inherited(member) for member in ordinary}
    # Each method finds its class here, once that is made.
    made: list[type] = []
    namespace |= {f"__{method}__": _special_method(made, method) for method in remote.special - {"bool"}}
    if "hash" not in remote.special:
        namespace["__hash__"] = object.__hash__ if described.is_hashable else None
    namespace |= {"__slots__": (), **_names_of(described), "_remote_": remote}
    parents = tuple(base for base in described.bases if type(base) is ProxyClass) or (Proxy,)
    made.append(type.__new__(ProxyClass, described.name, parents, namespace))
    return made[0]


def error_class(described: ClassDescription, remote: Remote) -> type:
    """Return a real exception class that stands for one of the host's."""
    namespace = {"__str__": _error_text, "__getattr__": _error_attribute, "_remote_": remote}
    return ErrorClass(described.name, described.bases or (Exception,), namespace | _names_of(described))


def _names_of(described: ClassDescription) -> dict[str, Any]:
    return {"__module__": described.module, "__qualname__": described.qualified_name}


def _special_method(made: list[type], name: str) -> Callable[..., Any]:
    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        channel = remote_of(self).channel

        def ask(*operands: Any) -> Any:
            if name == "call":
                is_inherited = type(self) is not made[0]
                function = channel.ask("inherited", made[0], "__call__", self) if is_inherited else self
                return channel.ask("call", function, *operands, **kwargs)
            if name == "array":
                return channel.ask("array", self, *operands[:1])
            return channel.ask("special", made[0], name, self, *operands)

        if name == "exit":
            return _exit(ask, *args)
        return channel.comparisons.answer(self, name, args, ask)

    return method


def _exit(ask: Callable[..., Any], kind: Any, error: Any, _: Any) -> bool:
    """The student's `with` block may swallow errors, but never the test's verdict."""
    if isinstance(error, AssertionError) or not isinstance(error, Exception):
        ask(None, None, None)
        return False
    return bool(ask(kind, error, None))


def is_error_class(value: Any) -> bool:
    return issubclass(type(value), type) and issubclass(value, BaseException)


def as_named(value: Any) -> Any:
    """Return a value that the suite asked the student's module for."""
    # After `MyError = Exception`, a suite's `except MyError` would swallow its own assertions.
    catches_assertions = is_error_class(value) and issubclass(AssertionError, value)
    return type(value.__name__, (value,), {}) if catches_assertions else value


def _error_text(error: BaseException) -> str:
    return str(vars(error).get("_text_", BaseException.__str__(error)))


def _error_attribute(error: BaseException, name: str) -> Any:
    if name.startswith("_") or "_handle_" not in vars(error):
        raise AttributeError(name)
    return getattr(vars(error)["_handle_"], name)
