"""A key as bytes: one line that names the format's version, then a `wire` message."""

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

FORMAT_VERSION = 2
_MAGIC = b"ml-autograder key "


def dump_key(key: Key) -> bytes:
    return b"%s%d\n%s" % (_MAGIC, FORMAT_VERSION, encode_expected(_plain(key)))


def load_key(content: bytes) -> Key:
    first_line, _, message = content.partition(b"\n")
    if not first_line.startswith(_MAGIC):
        raise AutograderError("This file is not an answer key.")
    version = first_line.removeprefix(_MAGIC).decode(errors="replace")
    if version not in ("1", str(FORMAT_VERSION)):
        raise AutograderError(f"This key has format {version:.10}; upgrade ml-autograder to read it.")
    try:
        plain = wire.decode(message)
    except wire.DamagedMessage as error:
        raise AutograderError(f"The answer key is damaged: {error}.") from None
    if version == "1":
        _upgrade_format_1(plain)
    suite = suite_from(plain["suite"]) if plain.get("suite") else None
    tasks = tuple(map(_task, plain["tasks"]))
    questions = tuple(Question(*question) for question in plain.get("questions", ()))
    return Key(**{**plain, "tasks": tasks, "suite": suite, "questions": questions})


def _upgrade_format_1(plain: dict[str, Any]) -> None:
    """It has no targets, and tells the kinds of checks by their names."""
    kinds = CheckKind.LOOP_FREE.value, CheckKind.LEADERBOARD.value
    # Any preloading also readies a host for the values of other libraries.
    plain["preloaded"] = ("numpy",) if plain["packages"] else ()
    for task in plain["tasks"]:
        task["target"] = plain["module"], task["name"]
        task.update(kind=TaskKind.CALL.value, uses=(), mutation=None)
        task["checks"] = [(*c, c[0] if c[0] in kinds else CheckKind.VALUES.value) for c in task["checks"]]


def _plain(value: Any) -> Any:
    if isinstance(value, CheckKind | TaskKind):
        return value.value
    if isinstance(value, Case):
        return tuple(getattr(value, field.name) for field in fields(value))
    if isinstance(value, Key | Task):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    return tuple(map(_plain, value)) if isinstance(value, tuple) else value


def _task(plain: dict[str, Any]) -> Task:
    typed: dict[str, Any] = {
        "target": Target(*plain["target"]),
        "checks": tuple(_check(*check) for check in plain["checks"]),
        "slope": plain["slope"] and _slope(*plain["slope"]),
        "kind": TaskKind(plain["kind"]),
        "uses": tuple(Target(*used) for used in plain["uses"]),
        "mutation": plain["mutation"] and Mutation(*plain["mutation"]),
    }
    return Task(**plain | typed)


def _check(name: str, hidden: bool, points: Any, cases: Any, judge: Any, hint: str, kind: str) -> Check:
    return Check(
        name, hidden, points, tuple(Case(*case) for case in cases), _judge(*judge), hint, CheckKind(kind)
    )


def _judge(rtol: float, function: str | None, threshold: float | None, parts: Any, *options: bool) -> Judge:
    return Judge(rtol, function, threshold, tuple(_judge(*part) for part in parts), *options)


def _slope(case: int, argument: int, below: Any, above: Any) -> Slope:
    return Slope(case, argument, Case(*below), Case(*above))
