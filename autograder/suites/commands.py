"""Reads the commands that tests run, as far as they can be done without a shell."""

import os
import re
import shlex
import sys
from typing import NamedTuple

_PYTHON = re.compile(r"(?i)python[\d.]*(\.exe)?")
_HARMLESS_FLAGS = re.compile(r"-[uBEIsSq]+|-W.+|-Xutf8")
# A shell would expand these.
_EXPANDED = re.compile(r"[$`*?~]")
_REDIRECTIONS = {"<": (0, "rb"), ">": (1, "wb"), ">>": (1, "ab"), "2>": (2, "wb"), "2>>": (2, "ab")}
_TOKEN = re.compile(
    r"""\s*(?:(2>&1|2?>>|2?>|[<|;&()\n])|((?:[^\s<>|;&()'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+))"""
)


class PythonCommand(NamedTuple):
    # A file, or with `is_module` the name after `-m`.
    program: str
    arguments: tuple[str, ...]
    is_module: bool = False
    is_unbuffered: bool = False


class Stage(NamedTuple):
    """One command of a pipeline."""

    words: list[str]
    # By descriptor, a file's name and mode. Standard error has None to follow standard output.
    files: dict[int, tuple[str, str] | None]


def is_python(words: list[str]) -> bool:
    name = os.path.basename(words[0])
    return words[0] == sys.executable or bool(_PYTHON.fullmatch(name)) or name.endswith(".py")


def python_command(words: list[str]) -> PythonCommand | None:
    """Return what a Python command runs, unless that is text or its options would matter."""
    rest = list(words if words[0].endswith(".py") else words[1:])
    is_unbuffered = False
    while rest and _HARMLESS_FLAGS.fullmatch(rest[0]):
        is_unbuffered |= rest.pop(0) == "-u"
    if len(rest) > 1 and rest[0] == "-m":
        return PythonCommand(rest[1], tuple(rest[2:]), True, is_unbuffered)
    if not rest or rest[0].startswith("-"):
        return None
    return PythonCommand(rest[0], tuple(rest[1:]), False, is_unbuffered)


def pipeline(line: str) -> list[Stage] | None:
    """Return the stages of a command line that has only pipes and redirections."""
    stages = [Stage([], {})]
    redirection = None
    line, position = line.strip(), 0
    while position < len(line):
        token = _TOKEN.match(line, position)
        if token is None:
            return None
        position = token.end()
        operator, word = token.groups()
        if word is not None:
            if _EXPANDED.search(re.sub(r"'[^']*'", "", word)):
                return None
            text = shlex.split(word)[0]
            if redirection:
                stages[-1].files[redirection[0]] = text, redirection[1]
            else:
                stages[-1].words.append(text)
            redirection = None
        elif redirection or operator not in ("|", "2>&1", *_REDIRECTIONS):
            return None
        elif operator == "|":
            stages.append(Stage([], {}))
        elif operator == "2>&1":
            stages[-1].files[2] = None
        else:
            redirection = _REDIRECTIONS[operator]
    return stages if all(stage.words for stage in stages) and not redirection else None
