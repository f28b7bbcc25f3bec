"""The Python that stands for one line magic or shell command."""

import re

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
_FULL_PATH = r"/(?!dev/null)|~|[A-Za-z]:/"
_VARIABLE = r"\$(\w+)|\{(\w+)\}"
# Only IPython or a shell could say what these stand for.
_EXPANDED = r"[${}`*?|&;<>~]"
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
        case ["cd", *arguments] if is_magic:
            python = _change_folder(arguments)
        case ["reset", "-f" | "-sf" | "-fs"] if is_magic:
            python = "__reset__()"
        case ["pwd"] if is_magic:
            python = f"{_OS}.getcwd()"
        case ["env" | "set_env", _, *_] if is_magic:
            python = _environment(magic.split(None, 1)[1].strip())
        case ["timeit", _, *_] if is_magic:
            timed = command.split(None, 1)[1]
            python = timing(timed) if asks_for_timing(timed) else None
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
            return f"__run__({script}, {is_interactive})"
        is_interactive |= "i" in options["switches"]
        value = (options["value"] or next(words, "")) if options["option"] else ""
        if options["option"] == "m":
            return f"__run__({value.replace('.', '/') + '.py'!r}, {is_interactive})"
    return None


def _change_folder(arguments: list[str]) -> str | None:
    folder = " ".join(word for word in arguments if word != "-q")
    if not _is_relative(folder):
        return None
    # In Jupyter, a missing folder is reported and the cell carries on.
    return f"{_OS}.path.isdir({folder!r}) and {_OS}.chdir({folder!r})"


def _shell(line: str, is_captured: bool) -> str | None:
    """Return a call of `__shell__`, which the host supplies, unless the line could only show something."""
    words = words_of(line)
    has_effect = is_captured or ">" in line or not _CHANGES_FILES.isdisjoint(words)
    if not has_effect or not is_on_own_files(words):
        return None
    return f"__shell__({line!r}, True)" if is_captured else f"__shell__({line!r})"


def is_on_own_files(words: list[str]) -> bool:
    """Return whether this is a command that the host knows, and names no place on the student's machine."""
    names_a_full_path = any(re.match(_FULL_PATH, word) for word in words)
    return bool(words) and words[0] in _CHANGES_FILES | _READS_FILES and not names_a_full_path


def asks_for_timing(arguments: str) -> bool:
    """Return whether the options of `%timeit` include `-o`."""
    options = re.match(_TIMEIT_OPTIONS, arguments)
    return options is not None and "o" in options[0]


def timing(arguments: str, body: str = "") -> str:
    """Return a call of `__timing__`, which the host supplies. With a body, the line's own code sets it up."""
    code = re.sub(_TIMEIT_OPTIONS, "", arguments, count=1)
    source = f"{code}\n{body}".strip("\n")
    return f"__timing__({source!r})"


def _environment(setting: str) -> str | None:
    parts = re.fullmatch(r"(\w+)(?:(?:\s*=|\s)\s*(.*))?", setting)
    if not parts or re.search(r"[${\0]", setting):
        return None
    name, value = parts.groups()
    if value is None:
        return f"{_OS}.environ.get({name!r})"
    return f"{_OS}.environ.update({{{name!r}: {value!r}}})"


def _is_relative(path: str) -> bool:
    """Return whether this is plainly a path in the upload. A full one names the student's own machine."""
    is_full = path.startswith("/") or path[1:2] == ":"
    return bool(path) and not is_full and not path.startswith("-") and not re.search(_EXPANDED, path)
