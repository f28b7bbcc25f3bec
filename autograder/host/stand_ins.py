"""What student code gets for the suite's functions, classes, mocks and open files."""

import io
import types
from collections import namedtuple
from collections.abc import Callable
from typing import Any

# Has the grader call a method of what it has lent. Takes the loan's number, the method, and the arguments.
Use = Callable[[int, str, tuple[Any, ...], dict[str, Any]], Any]


def function(use: Use, number: int, name: str, parameters: Any) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        return use(number, "__call__", args, kwargs)

    call.__name__ = call.__qualname__ = name
    if parameters is not None:
        from inspect import Parameter, Signature

        listed = [
            Parameter(name, kind, default=None if has_default else Parameter.empty)
            for name, kind, has_default in parameters
        ]
        vars(call)["__signature__"] = Signature(listed)
    return call


class _Mock:
    _use_: Callable[..., Any]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._use_("getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._use_("setattr", name)


_BASES: dict[str, type] = {
    "mock": _Mock,
    "text": io.TextIOBase,
    "binary": io.BufferedIOBase,
    "iterator": object,
}


def lent_object(use: Use, number: int, sort: str, methods: tuple[str, ...], attributes: Any) -> Any:
    """Return an object that has the grader do each of these `methods`."""

    def forwarded(name: str) -> Any:
        # A bound method holds the object, and so keeps the loan alive.
        return lambda _, /, *args, **kwargs: use(number, name, args, kwargs)

    namespace = {name: forwarded(name) for name in methods} | dict(attributes)
    namespace["_use_"] = lambda _, name, *args: use(number, name, args, {})
    if sort in ("text", "binary"):
        # The real file is the test's to close.
        namespace["__del__"] = lambda _: None
        namespace["closed"] = property(lambda _: use(number, "getattr", ("closed",), {}))
    return type(sort, (_BASES[sort],), namespace)()


def twin(name: str, module: str, bases: tuple[type, ...], sort: str, fields: Any) -> type:
    """Return a class like one of the suite's, still without its members."""
    if sort == "enum":
        import enum

        mixed_in = bases[0] if len(bases) > 1 else None
        base: Any = bases[-1] if bases[-1].__module__ == "enum" else enum.Enum
        return base(name, list(fields), module=module, type=mixed_in)  # type: ignore[no-any-return]
    if sort == "namedtuple":
        return namedtuple(name, fields, module=module)
    kind = types.new_class(name, bases, exec_body=lambda namespace: namespace.update(__module__=module))
    if sort == "dataclass":
        import dataclasses

        like: Any = dataclasses.make_dataclass(name, fields)
        for attribute in ("__dataclass_fields__", "__dataclass_params__"):
            setattr(kind, attribute, getattr(like, attribute))
    return kind
