"""What run_autograder does, as far as its commands spell it out."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from autograder.authoring.suite.folder import SuiteFolder

RUN_AUTOGRADER = "run_autograder"
_UPLOAD = re.compile(r"(?:.*/)?submission/([\w./ -]+\.\w+)")
_INTERPRETER = re.compile(r"(?:.*/)?(?:python[\d.]*|bash|sh|source|\.)|\$\{?\w+\}?")
# Whatever follows one of these in a command is still that command.
_KEYWORDS = ("if", "then", "else", "do", "!", "{", "exec", "time", "env", "export")


@dataclass
class Commands:
    shell_scripts: list[str] = field(default_factory=list)
    python_scripts: list[str] = field(default_factory=list)
    # The arguments of each call of pytest.
    pytest_calls: list[list[str]] = field(default_factory=list)
    # Where the tests find the files that are taken from the submission by name.
    uploads: list[str] = field(default_factory=list)
    # The working folder of each Python script, and of pytest under that name.
    working_folders: dict[str, str] = field(default_factory=dict)
    python_path: list[str] = field(default_factory=list)


def read_commands(folder: SuiteFolder) -> Commands:
    commands = Commands()
    if re.match(r"#!.*python", folder.text(RUN_AUTOGRADER)):
        commands.python_scripts.append(RUN_AUTOGRADER)
    else:
        _read_script(folder, RUN_AUTOGRADER, "", commands)
    return commands


def commands_in(text: str) -> Iterator[list[str]]:
    """Yield the words of each simple command, without its redirections."""
    for line in text.replace("\r\n", "\n").replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            tokens = list(lexer)
        except ValueError:
            continue  # A string of several lines.
        words: list[str] = []
        is_redirected = False
        for token in (*tokens, ";"):
            if token and not token.strip("();&|"):
                if words:
                    yield words
                words, is_redirected = [], False
            elif token.startswith(("<", ">", "&>")):
                has_descriptor = words[-1:] in (["1"], ["2"]) and not is_redirected
                if has_descriptor:
                    words.pop()
                is_redirected = True
            elif not is_redirected and (words or token not in _KEYWORDS):
                words.append(token)


def _read_script(folder: SuiteFolder, script: str, working_folder: str, commands: Commands) -> None:
    commands.shell_scripts.append(script)
    for words in commands_in(folder.text(script)):
        commands.uploads += _uploads_in(folder, words, working_folder)
        for word in words:
            if word.startswith("PYTHONPATH="):
                places = (folder.find(path, working_folder) for path in word.partition("=")[2].split(":"))
                commands.python_path += filter(None, places)
        names = [posixpath.basename(word) for word in words]
        if words[0] == "cd":
            working_folder = folder.find(words[-1], working_folder) or ""
        elif "pytest" in names and not {"install", "echo"} & set(words):
            commands.pytest_calls.append(words[names.index("pytest") + 1 :])
            commands.working_folders["pytest"] = working_folder
        elif (called := _script_called(folder, words, working_folder)) and called.endswith(".py"):
            commands.python_scripts.append(called)
            commands.working_folders[called] = working_folder
        elif called and called not in commands.shell_scripts:
            _read_script(folder, called, working_folder, commands)


def _script_called(folder: SuiteFolder, words: list[str], working_folder: str) -> str | None:
    """Return the suite's own file that a command runs, as in `timeout 60 python3 -u grade.py`."""
    interpreters = [at for at, word in enumerate(words) if _INTERPRETER.fullmatch(word)]
    starts_with_a_path = "/" in words[0] and "=" not in words[0]
    if starts_with_a_path and 0 not in interpreters:
        following = words
    elif interpreters:
        following = words[interpreters[0] + 1 :]
    else:
        return None
    name = next((word for word in following if not word.startswith("-")), None)
    if name is None or words[0] in ("cp", "mv", "echo") or _UPLOAD.fullmatch(name):
        return None
    is_module = "-m" in following[: following.index(name)]
    found = folder.find(f"{name.replace('.', '/')}.py" if is_module else name, working_folder)
    return found if found in folder.files else None


def _uploads_in(folder: SuiteFolder, words: list[str], working_folder: str) -> list[str]:
    """Return where a command leaves the submitted files that it names."""
    if words[0] not in ("cp", "mv"):
        # Such as a notebook that is converted where it lies.
        named = (match[1] for word in words[1:] if (match := _UPLOAD.fullmatch(word)))
        return [name for name in named if name.endswith((".py", ".ipynb")) and words[0] not in ("rm", "echo")]
    *sources, target = (word for word in words if not word.startswith("-"))
    names = [posixpath.basename(match[1]) for word in sources if (match := _UPLOAD.fullmatch(word))]
    above, name = posixpath.split(target)
    target_is_a_file = re.fullmatch(r"[\w -]+\.\w+", name)
    if names and target_is_a_file:
        target, names = above, [name]
    place = folder.find(target, working_folder)
    return [posixpath.join(place or "", name) for name in names]
