"""A notebook's shell commands on files, done in Python. No program is started.

Each takes its arguments and its input, and returns its output. It fails by raising one of `FAILURES`.
"""

import os
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable

from autograder.host.importer import Importer

FAILURES = (OSError, ValueError, EOFError, re.error, tarfile.TarError, zipfile.BadZipFile)
_DEFAULT_LINES = "10"

Command = Callable[[list[str], bytes], bytes]


class Unsupported(Exception):
    """The command, or this use of it, is not one of those here. It is passed over."""


class Commands:
    def __init__(self, importer: Importer, forgives: Callable[[], bool]) -> None:
        self._importer = importer
        self._forgives = forgives
        self.by_name: dict[str, Command] = {
            "cat": self._cat,
            "cd": self._cd,
            "cp": self._cp,
            "echo": _echo,
            "grep": self._grep,
            "head": self._head,
            "ln": self._cp,
            "ls": self._ls,
            "mkdir": self._mkdir,
            "mv": self._mv,
            "pwd": _pwd,
            "rm": self._rm,
            "rmdir": self._rmdir,
            "tail": self._tail,
            "tar": self._tar,
            "touch": self._touch,
            "unzip": self._unzip,
            "wc": self._wc,
        }

    def read(self, path: str) -> bytes:
        with open(self._inside(path), "rb") as file:
            return file.read()

    def write(self, path: str, content: bytes, appends: bool) -> None:
        with open(self._inside(path), "ab" if appends else "wb") as file:
            file.write(content)
        self._importer.sources.pop(self._importer.relative_path(path) or "", None)

    def _inside(self, path: str) -> str:
        """Return the path if it is in the scratch folder. The self-check's host could reach any other."""
        if self._importer.relative_path(path) is None:
            raise PermissionError(f"{path} is outside your folder")
        return path

    def _paths(self, arguments: list[str]) -> list[str]:
        return [self._inside(word) for word in _operands(arguments)]

    def _cd(self, arguments: list[str], _: bytes) -> bytes:
        (folder,) = self._paths(arguments)
        os.chdir(folder)
        return b""

    def _mkdir(self, arguments: list[str], _: bytes) -> bytes:
        for folder in self._paths(arguments):
            os.makedirs(folder, exist_ok=True)
        return b""

    def _touch(self, arguments: list[str], _: bytes) -> bytes:
        for path in self._paths(arguments):
            if not os.path.exists(path):
                open(path, "xb").close()
        return b""

    def _rm(self, arguments: list[str], _: bytes) -> bytes:
        paths = self._paths(arguments)
        # The notebook may go on to download the files again, which cannot be done here.
        for path in () if self._forgives() else paths:
            if os.path.isfile(path):
                os.remove(path)
            elif os.path.isdir(path) and _has_option(arguments, "r", "R", "recursive"):
                if os.path.basename(path.rstrip("/")) in (".", ".."):
                    raise PermissionError(f"refusing to remove {path}")
                shutil.rmtree(path)
        return b""

    def _rmdir(self, arguments: list[str], _: bytes) -> bytes:
        for folder in self._paths(arguments):
            os.rmdir(folder)
        return b""

    def _cp(self, arguments: list[str], _: bytes) -> bytes:
        return self._transfer(arguments, _copy)

    def _mv(self, arguments: list[str], _: bytes) -> bytes:
        return self._transfer(arguments, os.replace)

    def _transfer(self, arguments: list[str], transfer: Callable[[str, str], object]) -> bytes:
        *origins, target = self._paths(arguments)
        for origin in filter(os.path.exists, origins):
            name = os.path.basename(origin.rstrip("/"))
            destination = self._inside(os.path.join(target, name) if os.path.isdir(target) else target)
            if not (_has_option(arguments, "n") and os.path.exists(destination)):
                transfer(origin, destination)
                self._note_copies(origin, destination)
        return b""

    def _note_copies(self, origin: str, destination: str) -> None:
        """Note which copies are modules, so that their errors cite the lines that the student wrote."""
        old = self._importer.relative_path(origin) or ""
        new = self._importer.relative_path(destination) or ""
        sources = self._importer.sources
        sources.pop(new, None)
        for path, source in list(sources.items()):
            if path == old or path.startswith(f"{old}/"):
                sources[(new + path.removeprefix(old)).removeprefix("./")] = source

    def _unzip(self, arguments: list[str], _: bytes) -> bytes:
        if _has_option(arguments, "l", "t", "p"):
            raise Unsupported
        folder, others = _take_option(arguments, "-d", default=".")
        archive, *_members = self._paths(others)
        return self._unpack(archive if os.path.isfile(archive) else f"{archive}.zip", folder, "zip")

    def _tar(self, arguments: list[str], _: bytes) -> bytes:
        folder, (mode, *others) = _take_option(arguments, "-C", default=".")
        if not re.fullmatch(r"-?[zjJvf]*x[zjJvf]*", mode):
            raise Unsupported
        archive, *_members = self._paths(others)
        return self._unpack(archive, folder, "tar")

    def _unpack(self, archive: str, folder: str, kind: str) -> bytes:
        """Unpack the archive, but keep the files that are there: they are the student's latest."""
        with tempfile.TemporaryDirectory(dir=self._inside(".")) as unpacked:
            shutil.unpack_archive(archive, unpacked, kind)
            shutil.copytree(unpacked, self._inside(folder), copy_function=_move_if_new, dirs_exist_ok=True)
        return b""

    def _ls(self, arguments: list[str], _: bytes) -> bytes:
        names = []
        for path in self._paths(arguments) or [self._inside(".")]:
            os.stat(path)
            if os.path.isdir(path) and not _has_option(arguments, "d"):
                shows_all = _has_option(arguments, "a", "A")
                names += sorted(name for name in os.listdir(path) if shows_all or not name.startswith("."))
            else:
                names.append(path)
        return "".join(f"{name}\n" for name in names).encode()

    def _cat(self, arguments: list[str], given: bytes) -> bytes:
        paths = _operands(arguments)
        return b"".join(map(self.read, paths)) if paths else given

    def _head(self, arguments: list[str], given: bytes) -> bytes:
        count, lines = self._count_and_lines(arguments, given)
        return b"".join(lines[: int(count)])

    def _tail(self, arguments: list[str], given: bytes) -> bytes:
        count, lines = self._count_and_lines(arguments, given)
        start = int(count) - 1 if count.startswith("+") else len(lines) - abs(int(count))
        return b"".join(lines[max(start, 0) :])

    def _count_and_lines(self, arguments: list[str], given: bytes) -> tuple[str, list[bytes]]:
        spelled_out = [re.sub(r"^-(?=\d+$)", "-n", word) for word in arguments]
        count, paths = _take_option(spelled_out, "-n", default=_DEFAULT_LINES)
        if paths != _operands(paths):
            raise Unsupported
        return count, self._cat(paths, given).splitlines(keepends=True)

    def _grep(self, arguments: list[str], given: bytes) -> bytes:
        pattern, *paths = _operands(arguments)
        if any(word.startswith("-") and word.strip("-Eiv") for word in arguments):
            raise Unsupported
        search = re.compile(pattern.encode(), re.IGNORECASE if _has_option(arguments, "i") else 0).search
        is_inverted = _has_option(arguments, "v")
        lines = self._cat(paths, given).splitlines()
        return b"".join(line + b"\n" for line in lines if bool(search(line)) != is_inverted)

    def _wc(self, arguments: list[str], given: bytes) -> bytes:
        content = self._cat(arguments, given)
        counts = {"l": content.count(b"\n"), "w": len(content.split()), "c": len(content)}
        asked = [count for option, count in counts.items() if _has_option(arguments, option)]
        words = [*map(str, asked or counts.values()), *_operands(arguments)]
        return f"{' '.join(words)}\n".encode()


def _echo(arguments: list[str], _: bytes) -> bytes:
    has_options = bool(arguments) and re.fullmatch(r"-[ne]+", arguments[0]) is not None
    options, words = (arguments[0], arguments[1:]) if has_options else ("", arguments)
    text = " ".join(words)
    if "e" in options:
        text = text.replace("\\n", "\n").replace("\\t", "\t")
    return (text if "n" in options else f"{text}\n").encode()


def _pwd(arguments: list[str], _: bytes) -> bytes:
    return os.getcwdb() + b"\n"


def _copy(origin: str, destination: str) -> None:
    if os.path.isdir(origin):
        shutil.copytree(origin, destination, dirs_exist_ok=True)
    else:
        shutil.copyfile(origin, destination)


def _move_if_new(origin: str, destination: str) -> None:
    if not os.path.lexists(destination):
        os.replace(origin, destination)


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if not word.startswith("-")]


def _has_option(arguments: list[str], *names: str) -> bool:
    """Return whether one of these letters, or of these long names, is among the options."""
    options = [word[1:] for word in arguments if word.startswith("-")]
    letters = set("".join(option for option in options if not option.startswith("-")))
    return any(name in letters or f"-{name}" in options for name in names)


def _take_option(arguments: list[str], option: str, default: str) -> tuple[str, list[str]]:
    """Return the value of an option that takes one, and the other arguments."""
    value, others = default, []
    words = iter(arguments)
    for word in words:
        if word.startswith(option):
            value = word.removeprefix(option) or next(words, "")
        else:
            others.append(word)
    return value, others
