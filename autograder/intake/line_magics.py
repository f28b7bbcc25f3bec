"""The Python that stands for one line magic or shell command."""

import re
from itertools import takewhile

# No real command is longer, and splitting a huge one into words would take much memory.
_LONGEST_COMMAND = 4096
_WORD = r"""(?:"[^"]*"|'[^']*'|\\ |\S)+"""
_QUOTED = r"""(["'])(.*?)\1"""
_TIMER = r"(?:%(?:time|prun)[ \t]+(?:(?:-[lsTD][ \t]*\S+|-[qr]|--no-raise-error)[ \t]+){0,9}){1,9}"
# A group of %run's options: those that stand alone, then perhaps one that takes a value.
_RUN_OPTIONS = r"-(?P<switches>[nidtpreG]*)(?:(?P<option>[NbDlsTm])(?P<value>.*))?"
# Those that change nothing about where files end up.
_COPY_OPTIONS = r"-[rRfvap]+|--(?:recursive|force|verbose)"
_TAR_EXTRACTS = r"-?[zjJvf]*x[zjJvf]*"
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
    # One stand-in value cannot be unpacked into several names.
    if "," in lead:
        return lead.removesuffix(lead.lstrip()) + skipped(lead + magic)
    python: str | None
    is_magic = not magic.startswith("!")
    match words_of(magic.lstrip("%!")):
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
        case ["mkdir", *arguments]:
            python = _make_folders(arguments)
        case ["cp" | "mv" as command, *arguments]:
            python = _copy(arguments, moves=command == "mv")
        case ["unzip", *arguments] if not is_magic:
            python = _unpack(_first_command(arguments), "-d", "zip")
        case ["tar", mode, *arguments] if not is_magic and re.fullmatch(_TAR_EXTRACTS, mode):
            python = _unpack(_first_command(arguments), "-C", "tar")
        case ["timeit", *_] if is_magic and lead.strip():
            python = "__timing__()"
        case _:
            python = None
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


def _first_command(arguments: list[str]) -> list[str]:
    """Return the words before any comment or further command."""
    return list(takewhile(lambda word: word[:1] != "#" and word not in ("&&", "||", ";", "|"), arguments))


def _copy(arguments: list[str], moves: bool) -> str | None:
    """Return a call of `__copy__`, which the host supplies, and which expands wildcards."""
    paths = [word for word in _first_command(arguments) if not re.fullmatch(_COPY_OPTIONS, word)]
    if len(paths) < 2 or not all(_is_relative(re.sub(r"[*?]", "x", path)) for path in paths):
        return None
    return f"__copy__({paths[:-1]!r}, {paths[-1]!r}, {moves})"


def _unpack(arguments: list[str], folder_option: str, kind: str) -> str | None:
    """Return a call of `__unpack__`, which the host supplies."""
    archives, folder = [], "."
    words = takewhile(lambda word: not re.match(r"[12&]?>", word), arguments)
    for word in words:
        if word == folder_option:
            folder = next(words, "")
        elif not word.startswith("-"):
            archives.append(word)
    if not archives or not _is_relative(re.sub(r"[*?]", "x", archives[0])) or not _is_relative(folder):
        return None
    return f"__unpack__({archives[0]!r}, {folder!r}, {kind!r})"


def _make_folders(arguments: list[str]) -> str | None:
    folders = [word for word in _first_command(arguments) if _is_relative(word)]
    # A command that fails raises nothing, so only what is sure to be absent is made.
    calls = [f"{_OS}.path.exists({folder!r}) or {_OS}.makedirs({folder!r})" for folder in folders]
    # Not a list, which would mark a command that was skipped.
    return f"({', '.join(calls)},)" if calls else None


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
