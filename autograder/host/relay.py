"""Answers one task's calls of another from outside, in place of the student's own function.

The grader holds the answers, and gives one only for the arguments that it belongs to.
"""

import contextlib
import dis
import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from autograder.host.replay import replay
from autograder.host.steps import Namespace, failed_imports
from autograder.host.tracebacks import IsOwn
from autograder.protocol import MAX_QUESTION_BYTES
from autograder.values.answers import encode_answer
from autograder.values.references import Target

# Among the attributes of a method's object.
CLASS_NAME = "__class__"
# Code that calls a function with arguments of its own should not wait for a refusal each time.
_MAX_REFUSALS = 20
_HOOK = "the hook"

LookUp = Callable[[Target], Any]
# Takes a target's position and a question, and returns the encoded answer, if it has one.
Ask = Callable[[int, bytes], bytes | None]
# Takes a target's position, its module or class, its own code, and the call's arguments and keywords.
Handle = Callable[[int, Any, Callable[..., Any], Any, Any], Any]


def relaying(
    targets: Sequence[Target], look_up: LookUp, is_own: IsOwn, ask: Ask
) -> contextlib.AbstractContextManager[None]:
    """Inside, a call of one of the targets asks first, and runs its own code only if there is no answer."""
    refusals = Counter[int]()

    def handle(position: int, owner: Any, own: Any, args: Any, kwargs: Any) -> Any:
        if refusals[position] < _MAX_REFUSALS and (answer := ask(position, _question(owner, args, kwargs))):
            return replay(answer, args, kwargs)
        refusals[position] += 1
        return own(*args, **kwargs)

    return intercepting(targets, look_up, is_own, handle)


@contextlib.contextmanager
def intercepting(targets: Sequence[Target], look_up: LookUp, is_own: IsOwn, handle: Handle) -> Iterator[None]:
    """Inside, `handle` gets each call of the targets."""
    with contextlib.ExitStack() as undo:
        for position, target in enumerate(targets):
            try:
                owner, name = place_of(target, look_up)
            except Exception:
                continue  # Nothing can call what lies in a missing file or class.
            _replace(owner, name, is_own, partial(handle, position, owner), undo)
        yield


def place_of(target: Target, look_up: LookUp) -> tuple[Any, str]:
    """Return the module or class that holds a target's code, and its name there. A class's is `__init__`."""
    owner_name, _, name = target.name.rpartition(".")
    owner = look_up(Target(target.module, owner_name))
    return (
        (getattr(owner, name), "__init__") if isinstance(getattr(owner, name, None), type) else (owner, name)
    )


def plain_call(owner: Any, args: Any, kwargs: Any) -> tuple[dict[str, Any], Any, Any]:
    """Return the attributes of a method's object, the arguments without that object, and the keywords."""
    if isinstance(owner, type) and args and isinstance(args[0], owner):
        return {CLASS_NAME: type(args[0]).__name__, **vars(args[0])}, (None, *args[1:]), kwargs
    return {}, args, kwargs


def _question(owner: Any, args: Any, kwargs: Any) -> bytes:
    try:
        return encode_answer(plain_call(owner, args, kwargs), MAX_QUESTION_BYTES)
    except Exception:
        return b""


def _replace(owner: Any, name: str, is_own: IsOwn, handle: Any, undo: contextlib.ExitStack) -> None:
    function = getattr(owner, name, None)
    is_plain = type(function) is FunctionType and not inspect.isgeneratorfunction(function)
    if isinstance(function, FunctionType) and is_plain and is_own(function.__code__.co_filename):
        # A change of its code also reaches the copies that imports, tables and default arguments hold.
        undo.callback(setattr, function, "__code__", function.__code__)
        function.__code__ = _code_that_calls(partial(handle, _copy_of(function)), function.__code__)
    elif name != "__init__":
        is_here = name in vars(owner)
        undo.callback(
            partial(setattr, owner, name, vars(owner)[name]) if is_here else partial(delattr, owner, name)
        )
        own = function if callable(function) else partial(_absent, name)
        setattr(owner, name, lambda *args, **kwargs: handle(own, args, kwargs))
        for namespace, alias in _lacking(owner, name):
            undo.callback(namespace.pop, alias, None)
            namespace[alias] = getattr(owner, name)


def _lacking(module: Any, name: str) -> Iterator[tuple[Namespace, str]]:
    """Yield each place that `from module import name` would have filled, had the module defined it."""
    for source, namespace, code in failed_imports:
        if source == module.__name__:
            for load, store in pairwise(dis.get_instructions(code)):
                if (load.opname, load.argval) == ("IMPORT_FROM", name) and store.argval not in namespace:
                    yield namespace, store.argval


def _absent(name: str, *args: Any, **kwargs: Any) -> None:
    raise NameError(f"name {name!r} is not defined", name=name)


def _copy_of(function: FunctionType) -> FunctionType:
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _code_that_calls(hook: Callable[[Any, Any], Any], replaced: CodeType) -> CodeType:
    template = _template(len(replaced.co_freevars))
    return template.replace(co_consts=tuple(hook if c == _HOOK else c for c in template.co_consts))


@cache
def _template(free_variables: int) -> CodeType:
    """A function takes only code with as many free variables as its own."""
    names = "".join(f"v{number}, " for number in range(free_variables))
    source = f"""
def outer({names}):
    def relayed(*args, **kwargs):
        if False:
            ({names})
        hook = {_HOOK!r}
        return hook(args, kwargs)
    return relayed
"""
    namespace: dict[str, Any] = {}
    exec(compile(source, __file__, "exec"), namespace)
    code: CodeType = namespace["outer"](*range(free_variables)).__code__
    return code
