"""What a file's name says about it. Names are relative, are joined by `/`, and may pass through archives."""

import re
from enum import IntEnum
from pathlib import PurePosixPath

# Browsers and editors add a second extension to files that they take for plain text.
_CODE = re.compile(r"(.+?)(?:\.py|\.ipynb){1,3}(?:\.txt|\.json)?", re.IGNORECASE)
_COPY_NUMBER = re.compile(r"(?: ?\(\d+\)|-\d+| \d+)$")
_SET_ASIDE = {"old", "older", "backup", "backups", "bak", "draft", "previous", "prev", "test", "tests"}
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_FOREIGN_ARCHIVES = (".rar", ".7z", ".zipx", ".tar.zst", ".py.gz", ".ipynb.gz")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".pages", ".ppt", ".pptx", ".html", ".mp4", ".mov")
_TOOL_FOLDERS = {"__macosx", "__pycache__", "_checker", "site-packages", "dist-packages", "node_modules"}

ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
# Only these are left out, because `python -m venv .` puts an environment right beside the student's work.
ENVIRONMENT_PARTS = {
    *ENVIRONMENT_MARKS,
    *("bin", "scripts", "lib", "lib64", "libs", "dlls", "library", "include", "share", "etc"),
    *("pkgs", "tools", "ssl", "man", "compiler_compat"),
}


class Likeness(IntEnum):
    """How much a name is like the expected one, the most first."""

    EXACT = 0
    # As a browser or a file manager does it: `Layers`, `layers (1)`.
    RENAMED = 1
    # With words of the student's own: `layers_final`, `jd-layers`.
    EXTENDED = 2
    UNRELATED = 3


def likeness(stem: str, expected: str) -> Likeness:
    if stem == expected:
        return Likeness.EXACT
    stem, expected = stem.lower(), expected.lower()
    if expected not in stem:
        return Likeness.UNRELATED
    return Likeness.RENAMED if expected in (stem, _COPY_NUMBER.sub("", stem)) else Likeness.EXTENDED


def words(name: str) -> list[str]:
    return re.findall("[a-z]+", name.lower())


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def is_code(name: str) -> bool:
    return _CODE.fullmatch(base_name(name)) is not None


def is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVES)


def is_foreign_archive(name: str) -> bool:
    """Return whether this is an archive of a kind that is never opened."""
    return name.lower().endswith(_FOREIGN_ARCHIVES)


def is_pdf(name: str) -> bool:
    return name.lower().endswith(".pdf")


def is_document(name: str) -> bool:
    """Return whether this is for people to read or watch, such as a report."""
    return name.lower().endswith(_DOCUMENTS)


def may_be_code(name: str) -> bool:
    """Return whether this could be code that lost its extension. Much else looks the same."""
    return PurePosixPath(name).suffix.lower() in ("", ".txt", ".json")


def is_clutter(part: str) -> bool:
    """Return whether a tool made this file or folder, as it does hidden ones and installed packages."""
    return (part.startswith(".") and part != "..") or part.lower() in _TOOL_FOLDERS


def is_test(name: str, content: bytes, module: str) -> bool:
    """Return whether this is the handout's checker or a test. `train_test.py` alone may be a helper."""
    title = import_name(name).lower()
    if title == module.lower() or ".ipynb" in base_name(name).lower():
        return False
    if title in ("check", "conftest", f"test_{module.lower()}"):
        return True
    named_as_test = title.startswith("test_") or title.endswith("_test")
    return named_as_test and re.search(rb"def test|(?:import|from) (?:pytest|unittest)", content) is not None


def is_handouts_checker(name: str, content: bytes, module: str) -> bool:
    """Return whether a test is one of the files that run the handout's public checks."""
    title = import_name(name).lower()
    return title in ("conftest", f"test_{module.lower()}") or (title == "check" and b'"_checker' in content)


def says_set_aside(name: str, expected: str) -> bool:
    """Return whether the name has a word such as `old` that the expected name lacks."""
    return not _SET_ASIDE.isdisjoint(set(words(name)) - set(words(expected)))


def stem(name: str) -> str:
    """Return a module's or notebook's name without its extensions, and any other file's whole."""
    match = _CODE.fullmatch(base_name(name))
    return match[1] if match else base_name(name)


def import_name(name: str) -> str:
    """Return the name that code imports the file by: `utils` for a second download, `utils (1).py`."""
    return _COPY_NUMBER.sub("", stem(name))


def folders(name: str) -> list[str]:
    """Return the folders that would hold the file if each archive were unpacked where it lies."""
    return [part for part in name.split("/")[:-1] if not is_archive(part)]


def nearest_first(name: str) -> tuple[int, str]:
    """Return a key that sorts first the file in the fewest folders."""
    return name.count("/"), name


def shown(name: str) -> str:
    """Return the name as one short printable line."""
    short = name if len(name) <= 100 else "..." + name[-97:]
    if short.isprintable():
        return short
    return "".join(letter if letter.isprintable() else "?" for letter in short)


def listed(items: list[str], most: int = 8) -> str:
    """Return words such as "a, b and c", or "a, b and more"."""
    items = [*items[:most], "more"] if len(items) > most else items
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
