"""Rebuilds, from their imports, the student's own packages whose files were uploaded loose."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from autograder.host import quiet
from autograder.intake import names
from autograder.intake.paths import PathTree
from autograder.intake.sources import File
from autograder.loading.syntax import is_always_there
from autograder.submission import Source

# Patterns, since a file with a syntax error in one function still runs its imports.
_IMPORT = re.compile(
    r"^[ \t]*(?:from +(?P<dots>\.*)(?P<module>[\w.]*) +)?import +(?P<items>\([^()]*\)|[\w., *]+)",
    re.MULTILINE,
)
_ITEM = re.compile(r"([\w.*]+)(?: +as +(\w+))?")
_DEFINED = re.compile(r"^[ \t]*(?:def|class) +(\w+)|^(\w+) *[:=]", re.MULTILINE)
_ATTRIBUTE = re.compile(r"\b(\w+)\.(?=(\w+))")


class _Wanted(NamedTuple):
    """What may be a module, as the parts of its path in the tree, and the names that are taken from it."""

    parts: tuple[str, ...]
    taken: set[str]


def rebuilt(modules: Mapping[str, Source], loose: list[File], tree: PathTree, root: str) -> dict[str, Source]:
    """Return a second path for each loose file that an import would otherwise fail to find.

    `root` is the folder that imports start from. The paths are claimed in `tree`.
    """
    loose_files = _LooseFiles(loose)
    added: dict[str, Source] = {}
    importers = list(modules.items())
    for importer, source in importers:
        for wanted in _wanted_by(importer, "\n".join(cell.text for cell in source.cells), root):
            if tree.has_module_on(wanted.parts):
                continue
            for path, file in loose_files.candidates(wanted, tree, root):
                if tree.claim(path):
                    added[path] = file.source
                    importers.append((path, file.source))
                    break
    return added


class _LooseFiles:
    """The loose files, by the name that each is imported under, with the names that it offers."""

    def __init__(self, files: list[File]) -> None:
        self._files: dict[str, list[tuple[File, set[str]]]] = {}
        for file in files:
            name = names.import_name(file.path)
            offered = {function or variable for function, variable in _DEFINED.findall(file.text)}
            if name == "__init__":
                offered |= {bound for match in _IMPORT.finditer(file.text) for _, bound in _items(match)}
            self._files.setdefault(name, []).append((file, offered))
        self._init = next((file for file, _ in self._files.get("__init__", ())), None)
        self._exported = self._imported_from_siblings(self._init) if self._init else set()

    def candidates(self, wanted: _Wanted, tree: PathTree, root: str) -> Iterator[tuple[str, File]]:
        """Yield paths for the files that offer what is imported. One that only has the name is no match."""
        path = "/".join(wanted.parts)
        folder = path.rpartition("/")[0]
        if folder == root:
            # A package at the top would hide a library of its name, so it must surely be the student's.
            if self._init and wanted.taken and wanted.taken <= self._exported:
                yield f"{path}/__init__.py", self._init
            return
        places = {wanted.parts[-1]: f"{path}.py"}
        # With an `__init__.py`, a folder at the top would hide a library of its name.
        if tree.has_folder(folder):
            places["__init__"] = f"{path}/__init__.py"
        for name, place in places.items():
            for file, offered in self._files.get(name, ()):
                may_offer_any = bool(wanted.taken) and "*" in offered
                if offered & wanted.taken or "*" in wanted.taken or may_offer_any:
                    yield place, file

    def _imported_from_siblings(self, init: File) -> set[str]:
        """Return the names that an `__init__.py` takes from the loose files, by relative imports."""
        taken: dict[str, set[str]] = {}
        for match in _IMPORT.finditer(init.text):
            if match["dots"] == "." and match["module"] in self._files:
                taken.setdefault(match["module"], set()).update(bound for _, bound in _items(match))
        imported: set[str] = set()
        for module, listed in taken.items():
            _, offered = self._files[module][0]
            imported |= (listed | offered) if "*" in listed else listed
        return imported - {"*"}


def _wanted_by(importer: str, text: str, root: str) -> Iterator[_Wanted]:
    """Yield each module that the code's imports may mean, except Python's own and the usual libraries."""
    attributes: dict[str, set[str]] = {}
    for owner, attribute in _ATTRIBUTE.findall(text):
        attributes.setdefault(owner, set()).add(attribute)
    top, own_folder = _parts(root, "/"), _parts(importer, "/")[:-1]
    for match in _IMPORT.finditer(text):
        levels_up = len(match["dots"] or "") - 1
        if levels_up >= len(own_folder) - len(top):
            continue
        start = own_folder[: len(own_folder) - levels_up] if match["dots"] else top
        module = (*start, *_parts(match["module"] or "", "."))
        items = _items(match)
        found = [
            _Wanted((*module, *_parts(name, ".")), attributes.get(bound, set())) for name, bound in items
        ]
        if match["module"]:
            found.insert(0, _Wanted(module, {name for name, _ in items}))
        for wanted in found:
            inner = wanted.parts[len(top) :]
            if inner and not is_always_there(inner[0]) and inner[0] not in quiet.PACKAGES:
                yield wanted


def _items(statement: re.Match[str]) -> list[tuple[str, str]]:
    """Return each name that an import lists, with the word that the code then knows it by."""
    listed = _ITEM.findall(re.sub("#.*", "", statement["items"]))
    return [(name, alias or name.rpartition(".")[2]) for name, alias in listed]


def _parts(text: str, separator: str) -> tuple[str, ...]:
    return tuple(filter(None, text.split(separator)))
