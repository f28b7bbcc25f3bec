"""What a suite can have a host do to the student's objects."""

import builtins
import copy
import io
import operator
import os
import sys
import time
import types
from collections.abc import Callable, KeysView
from importlib import import_module
from typing import Any, NoReturn

import numpy as np

from autograder.host.contents import held_value, members
from autograder.host.tracebacks import folders_left_out
from autograder.values.codecs import PLAIN_TYPES
from autograder.values.shared.mirror import Copied

# Takes a module's names, its file's path, and that file's code as the grader sends it.
Fill = Callable[[dict[str, Any], str, bytes], None]


def _call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


def _call_special(kind: type, name: str, value: Any, *args: Any) -> Any:
    return _inherited(kind, f"__{name}__", value)(*args)


def _inherited(kind: type, name: str, value: Any) -> Any:
    """Return the attribute as this class has it, whatever the object or a subclass has put over it."""
    member = next(vars(base)[name] for base in kind.__mro__ if name in vars(base))
    return member.__get__(value, type(value)) if hasattr(type(member), "__get__") else member


def _as_data(value: Any, comparison: str | None = None) -> tuple[Any, ...]:
    """Return, in a tuple, the plain value that the object extends, unless its class compares otherwise."""
    if isinstance(value, KeysView):
        return (set(value),)
    for kind in PLAIN_TYPES:
        method = f"__{comparison}__"
        is_compared_plainly = getattr(type(value), method, None) is getattr(kind, method, None)
        if isinstance(value, kind) and is_compared_plainly:
            return (str.__str__(value) if kind is str else kind(value),)  # type: ignore[arg-type]
    return ()


def _signature(value: Any) -> tuple[Any, ...]:
    import inspect

    def optional(item: Any) -> tuple[Any, ...]:
        return () if item is inspect.Parameter.empty else (item,)

    found = inspect.signature(value)
    parameters = found.parameters.values()
    described = tuple((p.name, int(p.kind), optional(p.default), optional(p.annotation)) for p in parameters)
    return described, optional(found.return_annotation)


def _fields(value: Any) -> tuple[Any, ...]:
    import dataclasses

    def options(field: Any) -> tuple[tuple[str, Any], ...]:
        names = ("default", "default_factory", "init", "repr", "compare", "kw_only")
        found = ((name, getattr(field, name)) for name in names)
        return tuple(item for item in found if item[1] is not dataclasses.MISSING)

    if not dataclasses.is_dataclass(value):
        raise AttributeError("__dataclass_fields__")
    return tuple((field.name, field.type, options(field)) for field in dataclasses.fields(value))


def _subclass(name: str, bases: tuple[type, ...], members: tuple[tuple[str, Any], ...]) -> type:
    return types.new_class(name, bases, exec_body=lambda namespace: namespace.update(members))


def _pickle(value: Any) -> bytes:
    import pickle

    return pickle.dumps(value)


def _unpickle(content: bytes) -> Any:
    import pickle

    return pickle.loads(content)


def _keys(module: str, registry: str) -> Copied:
    """Return the texts among the keys of a library's dict."""
    keys = getattr(sys.modules.get(module), registry, ())
    return Copied(tuple(key for key in keys if type(key) is str))


def run_module(fill: Fill, name: str, path: str, code: bytes, names: Any = ()) -> Any:
    """Return a new module of this name, in which `fill` has run a file's `code`."""
    parent, _, child = name.rpartition(".")
    if parent and parent not in sys.modules and path.startswith(parent.replace(".", "/") + "/"):
        # As in Python, the package comes first, and may import this module itself.
        import_module(parent)
        if name in sys.modules:
            return sys.modules[name]
    module = types.ModuleType(name)
    file = os.path.join(folders_left_out[0], path)
    vars(module).update(names, __file__=file, __package__=parent)
    if os.path.basename(file) == "__init__.py":
        loaded = {other.removeprefix(f"{name}."): sys.modules[other] for other in _modules_in(name)}
        vars(module).update(loaded, __package__=name, __path__=[os.path.dirname(file)])
    earlier = sys.modules.get(name)
    sys.modules[name] = module
    try:
        fill(vars(module), path, code)
    except BaseException:
        # The next import must not find half a module. A program's own stays, for its threads.
        if earlier is None:
            sys.modules.pop(name, None)
        elif name != "__main__":
            sys.modules[name] = earlier
        raise
    if parent in sys.modules:
        setattr(sys.modules[parent], child, module)
    return module


def _modules_in(package: str) -> list[str]:
    return [name for name in sys.modules if name.rpartition(".")[0] == package]


class _Pipe(io.RawIOBase):
    """One of a program's standard streams, which leads to the test that started it."""

    def __init__(self, descriptor: int, transfer: Callable[..., Any]) -> None:
        self._descriptor = descriptor
        self._transfer = transfer

    def readable(self) -> bool:
        return self._descriptor == 0

    def writable(self) -> bool:
        return self._descriptor != 0

    def readinto(self, buffer: Any) -> int:
        data = self._transfer(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def write(self, data: Any) -> int:
        self._transfer(self._descriptor, bytes(data))
        return len(data)


def run_program(
    fill: Fill,
    path: str,
    code: bytes,
    arguments: tuple[str, ...],
    is_unbuffered: bool,
    read: Callable[[int], bytes],
    write: Callable[[int, bytes], None],
) -> int:
    """Return the program's exit status. This host serves nothing else."""
    import atexit
    import threading
    import traceback
    import warnings

    def end(status: int) -> NoReturn:
        raise SystemExit(status)

    def show_warning(*details: Any) -> None:
        errors.write(warnings.formatwarning(*details[:4]))

    output, errors = (
        io.TextIOWrapper(io.BufferedWriter(_Pipe(number, write)), "utf-8", line_buffering=by_line)
        for number, by_line in ((1, is_unbuffered), (2, True))
    )
    typed = io.TextIOWrapper(io.BufferedReader(_Pipe(0, read)), "utf-8", newline="\n")
    vars(sys).update(stdin=typed, stdout=output, stderr=errors, argv=list(arguments))
    vars(sys).update(__stdin__=typed, __stdout__=output, __stderr__=errors)
    os._exit, warnings.showwarning = end, show_warning  # type: ignore[assignment]
    warnings.simplefilter("default")
    for category in (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning):
        warnings.simplefilter("ignore", category)
    atexit._clear()
    try:
        run_module(fill, "__main__", path, code)
        status = 0
    except SystemExit as ending:
        is_status = ending.code is None or isinstance(ending.code, int)
        status = int(ending.code or 0) if is_status else 1
        if not is_status:
            print(ending.code, file=errors)
    except BaseException:
        traceback.print_exc(file=errors)
        status = 1
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    atexit._run_exitfuncs()
    for stream in (output, errors):
        if not stream.closed:
            stream.flush()
    return status % 256


_BUILT_IN = ("getattr", "setattr", "delattr", "str", "repr")
OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": _call,
    "special": _call_special,
    "inherited": _inherited,
    "item": operator.getitem,
    "as_data": _as_data,
    "held_value": held_value,
    "members": members,
    "array": np.asarray,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "signature": _signature,
    "fields": _fields,
    "subclass": _subclass,
    "pickle": _pickle,
    "unpickle": _unpickle,
    "import": import_module,
    "imported": lambda: Copied(tuple(sys.modules)),
    "keys": _keys,
    "dir": lambda value: Copied(dir(value)),
    "forget": lambda name: sys.modules.pop(name, None) is not None,
    "process_time": time.process_time,
    **{name: vars(builtins)[name] for name in _BUILT_IN},
}
