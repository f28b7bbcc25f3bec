"""What a suite holds in place of the student's objects, classes and exceptions."""

import contextlib
import operator
import sys
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, Protocol

from autograder.protocol import ARITHMETIC, COMPARISONS, SPECIAL_METHODS
from autograder.values.codecs import KNOWN_TYPES, PLAIN_TYPES
from autograder.values.references import ClassHandle, Handle, Raised

_MAX_CLASSES = 5000
_OPERATORS = {side + name for name in ARITHMETIC for side in ("", "r", "i")}
# Libraries act on other special attributes: NumPy takes `__array_interface__` for a memory address.
_READABLE = {"__name__", "__qualname__", "__doc__", "__dict__", "__slots__", "__init__", "__version__"}


class Channel(Protocol):
    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any: ...
    def refuse(self, what: str) -> NoReturn: ...


def read_attribute(channel: Channel, owner: Any, name: str) -> Any:
    if name == "__signature__":
        channel.refuse("reads the signature of one of your functions")
    if is_special(name) and name not in _READABLE:
        raise AttributeError(name)
    return channel.ask("getattr", owner, name)


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


class _Attributes:
    __slots__ = ()
    _channel_: Channel

    def __getattr__(self, name: str) -> Any:
        return read_attribute(self._channel_, self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._channel_.ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._channel_.ask("delattr", self, name)

    def __dir__(self) -> Any:
        return self._channel_.ask("dir", self)


class Proxy(_Attributes):
    __slots__ = ("__weakref__", "_handle_")

    def __repr__(self) -> Any:
        return self._channel_.ask("repr", self)

    def __str__(self) -> Any:
        return self._channel_.ask("str", self)

    def __copy__(self) -> Any:
        return self._channel_.ask("copy", self)

    def __deepcopy__(self, memo: Any) -> Any:
        return self._channel_.ask("deepcopy", self)

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        self._channel_.refuse("pickles one of your objects")

    def __enter__(self, *_: Any) -> NoReturn:
        self._channel_.refuse("uses one of your objects in a with statement")

    __exit__ = __enter__


class ProxyClass(_Attributes, type):
    """Its instances mirror the student's classes, bases included, so `isinstance` needs no help."""

    __doc__ = property(lambda cls: cls._channel_.ask("getattr", cls, "__doc__"))

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> "ProxyClass":
        parent = next(base for base in bases if isinstance(base, cls))
        parent._channel_.refuse("subclasses one of your classes")

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return cls._channel_.ask("call", cls, *args, **kwargs)

    # For enumerations.
    def __iter__(cls) -> Any:
        return cls._channel_.ask("special", cls, "iter")

    def __getitem__(cls, name: str) -> Any:
        return cls._channel_.ask("special", cls, "getitem", name)


def _special_method(name: str) -> Callable[..., Any]:
    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        ask = self._channel_.ask
        if name == "call":
            return ask("call", self, *args, **kwargs)
        if name == "array":
            return ask("array", self, *args[:1])
        if args and not isinstance(args[0], Proxy) and _may_judge(self, name):
            # Student code is never shown an expected value and asked whether it agrees.
            match ask("as_data", self):
                case [data] if not isinstance(data, Proxy):
                    is_reflected = name.startswith("r")
                    operation = getattr(operator, f"__{name[is_reflected:]}__")
                    return operation(args[0], data) if is_reflected else operation(data, args[0])
            return NotImplemented
        result = ask("special", self, name, *args)
        return NotImplemented if type(result).__name__ == "NotImplementedType" else result

    return method


def _may_judge(proxy: Any, name: str) -> bool:
    """`abs(result - expected) < tolerance` compares too, unless the suite names the result's class."""
    if name not in _OPERATORS:
        return name in COMPARISONS
    caller = sys._getframe(2).f_globals.get("__name__", "").partition(".")[0]
    is_named = any(vars(kind).get("_named_") for kind in type(proxy).__mro__)
    return caller in ("unittest", "numpy") or (name.endswith(("sub", "div")) and not is_named)


class Proxies:
    """The proxies for one host. Whatever describes them comes from student code."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._classes: dict[int, Any] = {}
        self._objects: weakref.WeakValueDictionary[int, Proxy] = weakref.WeakValueDictionary()
        self._dropped: list[int] = []
        # The packages, such as pandas, whose objects have proxies.
        self.packages: set[str] = set()

    def introduce(self, description: Any) -> None:
        match description:
            case int(handle), str(name), str(module), list(bases), list(special), bool(is_error):
                known = [KNOWN_TYPES[base] if type(base) is str else self._classes[base] for base in bases]
            case _:
                raise ValueError("not a class")
        if (
            handle in self._classes
            or len(self._classes) > _MAX_CLASSES
            or not SPECIAL_METHODS.issuperset(special)
        ):
            raise ValueError("not a new class")
        self.packages.add(module.partition(".")[0])
        namespace: dict[str, Any] = {"__module__": module[:100], "_class_handle_": handle}
        if is_error:
            parents = tuple(base for base in known if issubclass(base, BaseException)) or (Exception,)
            self._classes[handle] = type(name[:100], parents, {**namespace, "__str__": _error_text})
            return
        namespace |= {f"__{method}__": _special_method(method) for method in special}
        namespace |= {"__slots__": (), "_channel_": self._channel, "__doc__": vars(ProxyClass)["__doc__"]}
        if data_type := next((base for base in known if base in PLAIN_TYPES), None):
            # As a named tuple is still a tuple.
            namespace["__class__"] = property(lambda _: data_type)
        parents = tuple(base for base in known if isinstance(base, ProxyClass)) or (Proxy,)
        self._classes[handle] = type.__new__(ProxyClass, name[:100], parents, namespace)

    def resolve(self, reference: Any) -> Any:
        match reference:
            case ClassHandle(int(handle)):
                return self._classes[handle]
            case Handle(int(handle), int(kind)) if isinstance(self._classes[kind], ProxyClass):
                if (proxy := self._objects.get(handle)) is None:
                    proxy = self._objects[handle] = object.__new__(self._classes[kind])
                    object.__setattr__(proxy, "_handle_", handle)
                    weakref.finalize(proxy, self._dropped.append, handle).atexit = False
                return proxy
            case Raised(kind, tuple(args), str(text), dict(held)) if is_error_class(kind):
                error = kind.__new__(kind)
                with contextlib.suppress(Exception):
                    error = kind(*args)
                public = {name: value for name, value in held.items() if not str.startswith(name, "_")}
                vars(error).update(public, _text_=text)
                return error
        raise ValueError("not a proxy")

    def reference(self, value: Any) -> Handle | ClassHandle | None:
        if isinstance(value, Proxy):
            return Handle(value._handle_, vars(type(value))["_class_handle_"])
        if isinstance(value, type) and "_class_handle_" in vars(value):
            return ClassHandle(vars(value)["_class_handle_"])
        return None

    def released(self) -> list[int]:
        """The objects that the host need keep no longer."""
        dropped = [self._dropped.pop() for _ in range(len(self._dropped))]
        return [handle for handle in dropped if handle not in self._objects]


def is_error_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, BaseException)


def as_named(value: Any) -> Any:
    """A value that the suite asked the student's module for."""
    if isinstance(value, ProxyClass):
        type.__setattr__(value, "_named_", True)
    # After `MyError = Exception`, a suite's `except MyError` would swallow its own assertions.
    catches_assertions = is_error_class(value) and issubclass(AssertionError, value)
    return type(value.__name__, (value,), {}) if catches_assertions else value


def _error_text(error: BaseException) -> str:
    return str(vars(error).get("_text_", BaseException.__str__(error)))
