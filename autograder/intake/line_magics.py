"""The Python that stands for one line magic or shell command."""

import re
from collections.abc import Iterable
from itertools import takewhile

# No real command is longer, and splitting a huge one into words would take much memory.
_LONGEST_COMMAND = 4096
_WORD = r"""(?:"[^"]*"|'[^']*'|\\ |\S)+"""
_QUOTED = r"""(["'])(.*?)\1"""
_TIMER = r"(?:%(?:time|prun)[ \t]+(?:(?:-[lsTD][ \t]*\S+|-[qr]|--no-raise-error)[ \t]+){0,9}){1,9}"
# A group of %run's options: those that stand alone, then perhaps one that takes a value.
_RUN_OPTIONS = r"-(?P<switches>[nidtpreG]*)(?:(?P<option>[NbDlsTm])(?P<value>.*))?"
_TIMEIT_OPTIONS = r"(?:-[qotc]*(?:[nrp] *\d+|[qotc])(?: +|$))*"
_CHANGES_FILES = frozenset({"cp", "ln", "mkdir", "mv", "rm", "rmdir", "tar", "touch", "unzip"})
_READS_FILES = frozenset({"cat", "cd", "echo", "grep", "head", "ls", "pwd", "tail", "wc"})
_FULL_PATH = r"/(?!dev/null|tmp\b)|~|[A-Za-z]:/"
_VARIABLE = r"\$(\w+)|\{(\w+)\}"
# Binds no name, and works even where the student has a variable called `os`.
_OS = "__import__('os')"

_PYLAB_MODULES = (
    "import numpy; import numpy as np; import matplotlib; import matplotlib.pyplot as plt; "
    "from matplotlib import pyplot; import pylab; from matplotlib import mlab"
)
_PYLAB_NAMES = "from pylab import *; from numpy import *"
_PYLAB_EXTRAS = "from IPython.display import display; from IPython.core.pylabtools import figsize, getfigs"


def python_for(lead: str, magic: str) -> str:
    """Return one line. `lead` is the indent and any assignment, and a shell command starts with `!`."""
    if timer := re.match(_TIMER, magic):
        timed = magic[timer.end() :]
        if timed and timed[0] not in "%!#":
            return lead + timed
        magic = timed if timed.startswith(("%", "!")) else magic
    python: str | None
    is_magic = not magic.startswith("!")
    command = magic.lstrip("%!").strip()
    match words_of(command):
        case ["pylab", *options] if is_magic and not lead.strip():
            python = _pylab(options, is_indented=bool(lead))
        case ["run", *arguments] if is_magic:
            python = _run(arguments)
        case ["cd" | "pushd" | "popd" as name, *arguments] if is_magic:
            python = None if _names_a_full_path(arguments) else _setting(name, command)
        case ["aimport", module] if is_magic and not lead.strip() and re.fullmatch(r"[\w.]+", module):
            python = f"import {module}"
        case ["reset", "-f" | "-sf" | "-fs"] if is_magic:
            python = "__reset__()"
        case ["pwd"] if is_magic:
            python = f"{_OS}.getcwd()"
        case ["env" | "set_env" as name, _, *_] if is_magic:
            python = _setting(name, command)
        case ["timeit", _, *_] if is_magic:
            timed = command.split(None, 1)[1]
            python = timing(timed) if asks_for_timing(timed) else None
        case [_, *_] if lead.strip() and not is_magic:
            # Even of a command that the host lacks, later code may read the output.
            python = f"__shell__({command!r}, True)"
        case _:
            python = _shell(command, is_captured=bool(lead.strip()))
    # One stand-in value cannot be unpacked into several names.
    if python is None and "," in lead:
        return lead.removesuffix(lead.lstrip()) + skipped(lead + magic)
    return lead + (python or skipped(magic))


def skipped(magic: str) -> str:
    """Return a statement or value that uses no name, and is never taken for a docstring."""
    return repr([magic.strip()[:_LONGEST_COMMAND]])


def words_of(command: str) -> list[str]:
    """Return a command's words, without their quotes. A backslash escapes a space, or else joins folders."""
    if len(command) > _LONGEST_COMMAND or command.endswith("\\"):
        return []
    words = (re.sub(_QUOTED, r"\2", word) for word in re.findall(_WORD, command))
    return [word.replace("\\ ", " ").replace("\\", "/") for word in words]


def _pylab(options: list[str], is_indented: bool) -> str:
    names = [] if "--no-import-all" in options else [_PYLAB_NAMES]
    imports = "; ".join([_PYLAB_MODULES, *names, _PYLAB_EXTRAS])
    # In a function, `import *` is an error, and the magic still binds global names.
    return f"exec({imports!r}, globals())" if is_indented else imports


def _run(arguments: list[str]) -> str | None:
    """Return a call of `__run__`, which the loader supplies."""
    is_interactive = False
    words = iter(arguments)
    for word in words:
        options = re.fullmatch(_RUN_OPTIONS, word)
        if not options:
            variable = re.fullmatch(_VARIABLE, word)
            script = f"str({variable[1] or variable[2]})" if variable else repr(word)
            return _run_call(script, is_interactive, words)
        is_interactive |= "i" in options["switches"]
        value = (options["value"] or next(words, "")) if options["option"] else ""
        if options["option"] == "m":
            return _run_call(repr(value.replace(".", "/") + ".py"), is_interactive, words)
    return None


def _run_call(script: str, is_interactive: bool, words: Iterable[str]) -> str:
    before_comment = takewhile(lambda word: not word.startswith("#"), words)
    arguments = " ".join(f'"{word}"' if " " in word else word for word in before_comment)
    return (
        f"__run__({script}, {is_interactive}, {arguments!r})"
        if arguments
        else f"__run__({script}, {is_interactive})"
    )


def _setting(name: str, command: str) -> str:
    """Return a call of `__setting__`, which the host supplies."""
    return f"__setting__({name!r}, {command.removeprefix(name).strip()!r})"


def _shell(line: str, is_captured: bool) -> str | None:
    """Return a call of `__shell__`, which the host supplies, unless the line could only show something."""
    words = words_of(line)
    has_effect = is_captured or ">" in line or not _CHANGES_FILES.isdisjoint(words)
    if not has_effect or not is_on_own_files(words):
        return None
    return f"__shell__({line!r}, True)" if is_captured else f"__shell__({line!r})"


def is_on_own_files(words: list[str]) -> bool:
    """Return whether this is a command that the host knows, and names no place on the student's machine."""
    return bool(words) and words[0] in _CHANGES_FILES | _READS_FILES and not _names_a_full_path(words)


def _names_a_full_path(words: list[str]) -> bool:
    return any(re.match(_FULL_PATH, word) for word in words)


def asks_for_timing(arguments: str) -> bool:
    """Return whether the options of `%timeit` include `-o`."""
    options = re.match(_TIMEIT_OPTIONS, arguments)
    return options is not None and "o" in options[0]


def timing(arguments: str, body: str = "") -> str:
    """Return a call of `__timing__`, which the host supplies. With a body, the line's own code sets it up."""
    code = re.sub(_TIMEIT_OPTIONS, "", arguments, count=1)
    source = f"{code}\n{body}".strip("\n")
    return f"__timing__({source!r})"
