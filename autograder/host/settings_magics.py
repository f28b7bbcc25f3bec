"""The magics that change the process: `%cd`, `%pushd`, `%popd` and `%env`."""

import os
import re

from autograder.host.command_lines import words_of
from autograder.host.importer import Importer

_previous: list[str] = []
_pushed: list[str] = []


def run(name: str, arguments: str, importer: Importer) -> str | None:
    if name in ("env", "set_env"):
        return _environment(arguments)
    folder = " ".join(word for word in words_of(arguments) if word != "-q")
    if name == "pushd":
        _pushed.append(os.getcwd())
    if name == "popd":
        folder = _pushed.pop() if _pushed else ""
    elif folder == "-":
        folder = _previous[0] if _previous else ""
    is_elsewhere = os.path.isabs(folder) and importer.relative_path(folder) is None
    # In Jupyter, a missing folder is reported and the cell carries on.
    if os.path.isdir(folder) and not is_elsewhere:
        _previous[:] = [os.getcwd()]
        os.chdir(folder)
    return None


def _environment(setting: str) -> str | None:
    parts = re.fullmatch(r"(\w+)(?:(?:\s*=|\s)\s*(.*))?", setting)
    if not parts:
        return None
    name, value = parts.groups()
    if value is None:
        return os.environ.get(name)
    os.environ[name] = value
    return None
