"""Reads a notebook's `!` line as IPython and a shell do: variables, wildcards, pipes and redirection."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FrameType

from autograder.host.commands import FAILURES, Commands, Unsupported

_TOKEN = r"""\#.*|&&|\|\||[;|&<\n]|[12]?>&[12]|[12]?>>?|(?:"[^"]*"|'[^']*'|\\ |[^\s;&|<>"'])+"""
_QUOTED = r"""("[^"]*"|'[^']*')"""
_PYTHON_VALUE = r"\{\{|\}\}|\$\$|\{([^{}]+)\}|\$(\w+(?:\.\w+)*)(?=(?:[^']*'[^']*')*[^']*$)"
_CHOICES = r"([^{}]*)\{([^{}]*,[^{}]*)\}(.*)"
_SEPARATORS = ("&&", "||", ";", "&", "\n")
_REDIRECTIONS = (">", ">>", "1>", "1>>", "2>", "2>>", "<")
_NOWHERE = "/dev/null"


class Lines(list[str]):
    """What `name = !command` binds."""

    @property
    def n(self) -> str:
        return "\n".join(self)

    @property
    def s(self) -> str:
        return " ".join(self)

    def grep(self, pattern: str, prune: bool = False) -> "Lines":
        return Lines(line for line in self if bool(re.search(pattern, line, re.IGNORECASE)) != prune)


@dataclass
class _Stage:
    """One command of a pipeline."""

    words: list[str] = field(default_factory=list)
    # The file that follows each of the `_REDIRECTIONS`.
    files: dict[str, str] = field(default_factory=dict)


def run(line: str, commands: Commands) -> tuple[str, bool]:
    """Return the output, and whether the line failed. That raises nothing, and `cd` lasts to its end."""
    folder = os.getcwd()
    output = b""
    has_failed = False
    for separator, stages in _pipelines(line):
        if separator == ("&&" if has_failed else "||"):
            continue
        has_failed = False
        try:
            output += _run_pipeline(stages, commands)
        except Unsupported:
            output += f"sh: {stages[0].words[0]}: command not found\n".encode(errors="replace")
        except FAILURES as error:
            output += f"{error}\n".encode(errors="replace")
            has_failed = True
    if os.path.isdir(folder):
        os.chdir(folder)
    return output.decode(errors="replace"), has_failed


def words_of(arguments: str) -> list[str]:
    """Return a magic's arguments as words, without their quotes or a comment."""
    tokens = (token for token in re.findall(_TOKEN, arguments) if not token.startswith("#"))
    try:
        return list(map(_unquoted, tokens))
    except Unsupported:
        return []


def with_values(line: str, caller: FrameType) -> str:
    """Return the line with Python's values for `{x}` and `$x`. If one has none, IPython fills in none."""

    def value_of(match: re.Match[str]) -> str:
        expression = match[1] or match[2]
        return str(eval(expression, caller.f_globals, caller.f_locals)) if expression else match[0][0]

    try:
        return re.sub(_PYTHON_VALUE, value_of, line)
    except Exception:
        return line


def _pipelines(line: str) -> Iterator[tuple[str, list[_Stage]]]:
    """Yield each pipeline, with the separator before it."""
    separator, stages = ";", [_Stage()]
    tokens = iter([*re.findall(_TOKEN, line.replace("&>", ">")), ";"])
    for token in tokens:
        if token in _SEPARATORS:
            if stages[0].words:
                yield separator, stages
            separator, stages = token, [_Stage()]
        elif token == "|":
            stages.append(_Stage())
        elif token in _REDIRECTIONS:
            stages[-1].files[token.removeprefix("1")] = next(tokens, "")
        elif not re.match(r"#|[12]?>&", token):
            stages[-1].words.append(token)


def _run_pipeline(stages: list[_Stage], commands: Commands) -> bytes:
    if not all(stage.words and stage.words[0] in commands.by_name for stage in stages):
        raise Unsupported
    content = b""
    for stage in stages:
        name, *arguments = (word for token in stage.words for word in _expanded(token))
        if "<" in stage.files:
            content = commands.read(_unquoted(stage.files["<"]))
        content = commands.by_name[name](arguments, content)
        # Only a command that succeeds writes, or it would empty a result that the student has handed in.
        for sign in stage.files.keys() & (">", ">>"):
            if stage.files[sign] != _NOWHERE:
                commands.write(_unquoted(stage.files[sign]), content, appends=sign == ">>")
            content = b""
    return content


def _expanded(token: str) -> list[str]:
    """Return the words that a token stands for. Only outside quotes do `{a,b}` and wildcards count."""
    bare = re.sub(_QUOTED, "", token)
    if "," in bare and (choices := re.fullmatch(_CHOICES, token)):
        before, alternatives, after = choices.groups()
        return [word for choice in alternatives.split(",") for word in _expanded(before + choice + after)]
    word = _unquoted(token)
    matches = sorted(glob.glob(word)) if re.search(r"[*?\[]", bare) else []
    return matches or [word]


def _unquoted(token: str) -> str:
    pieces = []
    for piece in re.split(_QUOTED, token):
        is_literal = piece.startswith("'")
        text = piece if is_literal else os.path.expandvars(piece)
        if not is_literal and re.search(r"\$[\w({]|`", text):
            raise Unsupported
        # Outside quotes, a backslash escapes a space, or else joins folders as on Windows.
        is_quoted = piece.startswith(("'", '"'))
        pieces.append(text[1:-1] if is_quoted else text.replace("\\ ", " ").replace("\\", "/"))
    return "".join(pieces)
