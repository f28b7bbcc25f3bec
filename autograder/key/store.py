"""A key as bytes: one line that names the format's version, two sizes, a `wire` message and an appendix.

The appendix holds the cases' recorded calls, which may be large and which right submissions never need.
"""

import struct
from dataclasses import fields
from typing import Any

from autograder.errors import AutograderError
from autograder.key.model import Case, Check, CheckKind, Judge, Key, Slope, Task, TaskKind
from autograder.key.questions import Question
from autograder.key.suite import suite_from
from autograder.protocol import Mutation
from autograder.values import wire
from autograder.values.answers import encode_expected
from autograder.values.references import Target

FORMAT_VERSION = 3
_WITHOUT_APPENDIX = ("1", "2")
_MAGIC = b"ml-autograder key "
_MAX_FIRST_LINE = 64
_SIZES = struct.Struct("<QQ")


def dump_key(key: Key) -> bytes:
    appendix = bytearray()
    message = encode_expected(_plain(key, appendix))
    return b"".join(
        [b"%s%d\n" % (_MAGIC, FORMAT_VERSION), _SIZES.pack(len(message), len(appendix)), message, appendix]
    )


def load_key(content: bytes | memoryview) -> Key:
    """Return the key. Its cases' recorded calls are views of `content`, which are not read until needed."""
    first_line = bytes(content[:_MAX_FIRST_LINE]).partition(b"\n")[0]
    if not first_line.startswith(_MAGIC):
        raise AutograderError("This file is not an answer key.")
    version = first_line.removeprefix(_MAGIC).decode(errors="replace")
    if version not in (*_WITHOUT_APPENDIX, str(FORMAT_VERSION)):
        raise AutograderError(f"This key has format {version:.10}; upgrade ml-autograder to read it.")
    body = memoryview(content)[len(first_line) + 1 :]
    try:
        message, appendix = (body, body[:0]) if version in _WITHOUT_APPENDIX else _sections(body)
        plain = wire.decode(message)
    except wire.DamagedMessage as error:
        raise AutograderError(f"The answer key is damaged: {error}.") from None
    if version == "1":
        _upgrade_format_1(plain)
    suite = suite_from(plain["suite"]) if plain.get("suite") else None
    tasks = tuple(_task(task, appendix) for task in plain["tasks"])
    questions = tuple(Question(*question) for question in plain.get("questions", ()))
    return Key(**{**plain, "tasks": tasks, "suite": suite, "questions": questions})


def _sections(body: memoryview) -> tuple[memoryview, memoryview]:
    """Return the message and the appendix."""
    sizes = _SIZES.unpack_from(body) if len(body) >= _SIZES.size else (0, 0)
    if len(body) != _SIZES.size + sum(sizes):
        raise wire.DamagedMessage("its size differs")
    end = _SIZES.size + sizes[0]
    return body[_SIZES.size : end], body[end:]


def _upgrade_format_1(plain: dict[str, Any]) -> None:
    """Add the targets that format 1 lacks, and the kinds of checks, which it tells by their names."""
    kinds = CheckKind.LOOP_FREE.value, CheckKind.LEADERBOARD.value
    # Any preloading also readies a host for the values of other libraries.
    plain["preloaded"] = ("numpy",) if plain["packages"] else ()
    for task in plain["tasks"]:
        task["target"] = plain["module"], task["name"]
        task.update(kind=TaskKind.CALL.value, uses=(), mutation=None)
        task["checks"] = [(*c, c[0] if c[0] in kinds else CheckKind.VALUES.value) for c in task["checks"]]


def _plain(value: Any, appendix: bytearray) -> Any:
    """Return the value as data. A case's recorded calls go to the `appendix`, and it keeps their span."""
    if isinstance(value, CheckKind | TaskKind):
        return value.value
    if isinstance(value, Case):
        *others, recorded = (getattr(value, field.name) for field in fields(value))
        appendix += recorded
        return (*others, (len(appendix) - len(recorded), len(appendix))) if recorded else tuple(others)
    if isinstance(value, Key | Task):
        return {field.name: _plain(getattr(value, field.name), appendix) for field in fields(value)}
    return tuple(_plain(item, appendix) for item in value) if isinstance(value, tuple) else value


def _task(plain: dict[str, Any], appendix: memoryview) -> Task:
    typed: dict[str, Any] = {
        "target": Target(*plain["target"]),
        "checks": tuple(_check(appendix, *check) for check in plain["checks"]),
        "slope": plain["slope"] and _slope(*plain["slope"]),
        "kind": TaskKind(plain["kind"]),
        "uses": tuple(Target(*used) for used in plain["uses"]),
        "mutation": plain["mutation"] and Mutation(*plain["mutation"]),
    }
    return Task(**plain | typed)


def _check(
    appendix: memoryview, name: str, hidden: bool, points: Any, cases: Any, judge: Any, hint: str, kind: str
) -> Check:
    return Check(
        name,
        hidden,
        points,
        tuple(_case(case, appendix) for case in cases),
        _judge(*judge),
        hint,
        CheckKind(kind),
    )


def _case(plain: tuple[Any, ...], appendix: memoryview) -> Case:
    has_recorded_calls = type(plain[-1]) is tuple
    if has_recorded_calls:
        plain = (*plain[:-1], appendix[slice(*plain[-1])])
    return Case(*plain)


def _judge(rtol: float, function: str | None, threshold: float | None, parts: Any, *options: bool) -> Judge:
    return Judge(rtol, function, threshold, tuple(_judge(*part) for part in parts), *options)


def _slope(case: int, argument: int, below: Any, above: Any) -> Slope:
    return Slope(case, argument, Case(*below), Case(*above))
