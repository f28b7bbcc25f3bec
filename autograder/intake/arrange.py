"""Arranges an upload as the handout of an assignment of several files is, whatever its own shape."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from autograder.intake import limits, names
from autograder.intake.choose import Candidate, NameMatch, finalists
from autograder.intake.names import Likeness
from autograder.intake.paths import PathTree, safe_path
from autograder.intake.progress import Progress
from autograder.intake.sources import DataFile, File
from autograder.intake.subpackages import rebuilt
from autograder.loading.syntax import is_always_there
from autograder.submission import Expected, Source

_ABSOLUTE_IMPORT = re.compile(r"^[ \t]*(?:from +(\w+)|import +([\w., ]+))", re.MULTILINE)

Folder = tuple[str, ...]


class Arrangement(NamedTuple):
    modules: dict[str, Source]
    data: dict[str, bytes]
    notes: list[str]
    # The student files of which the upload has no version at all.
    missing: list[str]
    # The notes on student files whose versions tie.
    ties: list[str]


class _Move(NamedTuple):
    """Says that a folder of the upload is a folder of the handout."""

    uploaded: Folder
    handout: Folder

    def apply(self, folder: Folder) -> Folder | None:
        """Return where a folder goes, or None if it lies outside this one."""
        depth = len(self.uploaded)
        return (*self.handout, *folder[depth:]) if folder[:depth] == self.uploaded else None


def arrange(
    files: list[File],
    data: list[DataFile],
    faults: Mapping[str, str],
    expected: Expected,
    tasks: Collection[str],
) -> Arrangement:
    """Return the files by their paths in the handout. `faults` says why files could not be read."""
    modules = [file for file in files if not file.is_notebook]
    chosen, notes, missing, ties = _choose_all(modules, faults, expected, tasks)
    placer = _Placer(chosen, expected)
    placer.add_given(modules)
    placer.add_helpers(modules)
    placer.add_own_packages(modules, list(chosen.values()))
    placer.add_data(data)
    return Arrangement(placer.modules, placer.data, notes, missing, ties)


def _choose_all(
    modules: list[File], faults: Mapping[str, str], expected: Expected, tasks: Collection[str]
) -> tuple[dict[str, File], list[str], list[str], list[str]]:
    """Return the version of each student file that is graded, the notes, the missing paths and the ties."""
    progress = Progress(modules, "", tasks, expected.definitions)
    rivals: dict[str, list[File]] = {path: [] for path in expected.student_files}
    unmatched = []
    for file in modules:
        namesake = _named_after(file.path, expected, file.text)
        if namesake is None:
            unmatched.append(file)
        elif namesake in rivals:
            rivals[namesake].append(file)
    chosen: dict[str, File] = {}
    missing: list[str] = []
    ties: list[str] = []
    student_files_first = sorted(faults, key=lambda name: _named_after(name, expected) not in rivals)
    damaged = student_files_first[: limits.FAULTS_SHOWN]
    notes = [f"Left out: {names.shown(name)} {faults[name]}." for name in damaged]
    explained = {_named_after(name, expected) for name in damaged}
    for path, files in rivals.items():
        own_tasks = _tasks_in(path, expected)
        if not files and path not in explained:
            files = [file for file in unmatched if not file.written_by]
        files = [file for file in files if _may_be_version(file, path, own_tasks)]
        if len(files) > limits.CANDIDATES:
            raise limits.too_large(limits.CANDIDATES, f"files that might be {path}")
        best, note = _choose(path, files, progress, own_tasks)
        if best:
            chosen[path] = best
        if note:
            notes.append(note)
        if note and not best:
            ties.append(note)
        if not best and not note and path not in explained:
            missing.append(path)
    return chosen, notes, missing, ties


def _may_be_version(file: File, path: str, tasks: set[str]) -> bool:
    """Return whether the file is named like `path` or seems to define its tasks. This parses nothing."""
    return _likeness(file.path, path) <= Likeness.RENAMED or _defined(tasks, file.text) > 0


def _choose(path: str, files: list[File], progress: Progress, tasks: set[str]) -> tuple[File | None, str]:
    """Return the file that is graded as `path`, if any, and a note unless that goes without saying."""
    if len(files) == 1 and _likeness(files[0].path, path) <= Likeness.RENAMED:
        is_plain = names.base_name(files[0].path) == names.base_name(path) and not files[0].written_by
        return files[0], "" if is_plain else f"Graded {files[0].label} as {path}."
    everyone = [candidate for file in files if (candidate := _candidate(file, path, progress, tasks))]
    if not everyone:
        return None, ""
    best = finalists(everyone)
    labels = [candidate.file.label for candidate in best]
    if len(best) > 1:
        return None, f"{path} was not graded: {names.listed(labels)} hold different work. Submit only one."
    others = [candidate.file.label for candidate in everyone if candidate is not best[0]]
    passed_over = f", rather than {names.listed(others)}" if others else ""
    is_plain = not others and _likeness(best[0].file.path, path) is Likeness.EXACT
    return best[0].file, "" if is_plain else f"Graded {labels[0]} as {path}{passed_over}."


def _candidate(file: File, path: str, progress: Progress, tasks: set[str]) -> Candidate | None:
    likeness = _likeness(file.path, path)
    # A script such as `run_layers.py` imports the tasks, and is no version of the file that it imports.
    filled = progress.filled(file) if likeness <= Likeness.RENAMED else progress.own(file)
    filled &= tasks
    if likeness > Likeness.RENAMED and not filled:
        return None
    name_match = NameMatch.SET_ASIDE if names.says_set_aside(file.path, path) else NameMatch.NAMED
    place = (-_folders_shared(file.path, path), file.path.count("/"), bool(file.written_by))
    return Candidate(file, filled, name_match, likeness is Likeness.EXACT, place)


def _named_after(name: str, expected: Expected, text: str = "") -> str | None:
    """Return the file of the handout that an uploaded file is named after, if any."""

    def fit(path: str) -> tuple[int, ...]:
        """Return a key that is greatest for the likeliest. Later parts tell apart files of one name."""
        return (
            _likeness(name, path) <= Likeness.RENAMED,
            len(names.stem(path)),
            _folders_shared(name, path),
            _defined(_tasks_in(path, expected), text),
            -path.count("/"),
        )

    paths = (*expected.student_files, *expected.given)
    alike = [path for path in paths if _likeness(name, path) < Likeness.UNRELATED]
    return max(alike, key=fit) if len(alike) > 1 else next(iter(alike), None)


def _tasks_in(path: str, expected: Expected) -> set[str]:
    return {definition.name for definition in expected.definitions if definition.path == path}


def _defined(tasks: set[str], text: str) -> int:
    """Return how many of the tasks the text seems to define, without parsing it."""
    top_level_names = {task.partition(".")[0] for task in tasks}
    return sum(
        bool(re.search(rf"(?m)^(?:def +|class +)?{re.escape(name)} *[(:=]", text)) for name in top_level_names
    )


@lru_cache(maxsize=4096)
def _likeness(name: str, path: str) -> Likeness:
    likeness = names.likeness(names.stem(name).removesuffix(".txt"), names.stem(path))
    return likeness if name.endswith(".py") else max(likeness, Likeness.RENAMED)


@lru_cache(maxsize=1024)
def _folder(name: str) -> Folder:
    return tuple(safe_path(names.folders(name), "_").split("/")[:-1])


def _is_same_folder(uploaded: str, handout: str) -> bool:
    return names.likeness(uploaded, handout) <= Likeness.RENAMED


def _folders_shared(name: str, path: str) -> int:
    """Return how many of the folders around a file, from the innermost, are named as in the handout."""
    pairs = zip(reversed(names.folders(name)), reversed(names.folders(path)), strict=False)
    return len(list(takewhile(lambda pair: _is_same_folder(*pair), pairs)))


class _Placer:
    """Lays out the student's files, and then the rest by where it lay relative to them."""

    def __init__(self, chosen: Mapping[str, File], expected: Expected) -> None:
        self._expected = expected
        self._handout_paths = (*expected.student_files, *expected.given)
        self._tree = PathTree()
        for path in self._handout_paths:
            self._tree.claim(path)
        self._moves: list[_Move] = []
        # Further moves that may be meant, where a package's files lie in a folder of another name.
        self._alternatives: list[_Move] = []
        for path, file in chosen.items():
            self._learn(_folder(file.path), _folder(path))
        self.modules = {path: self._source(file) for path, file in chosen.items()}
        self.data: dict[str, bytes] = {}

    def _learn(self, uploaded: Folder, handout: Folder) -> None:
        """Map the uploaded folder to the handout's, and their parents too while their names agree."""
        while True:
            self._moves.append(_Move(uploaded, handout))
            if not handout:
                return
            if not uploaded or not _is_same_folder(uploaded[-1], handout[-1]):
                break
            uploaded, handout = uploaded[:-1], handout[:-1]
        # The folder is a renamed package, or its files were taken out of any of the packages around them.
        self._alternatives += [_Move(uploaded, handout[:depth]) for depth in reversed(range(len(handout)))]
        self._alternatives.append(_Move(uploaded[:-1], handout[:-1] if uploaded else ()))

    def add_given(self, modules: list[File]) -> None:
        """Keep the student's copy of a given file, which they may have changed, if it is surely that one."""
        flat_folders = {move.uploaded for move in self._alternatives}
        for path in self._expected.given:
            namesakes = [file for file in modules if _likeness(file.path, path) <= Likeness.RENAMED]
            copies = [file for file in namesakes if _folder(path) in self._places(file)]
            in_handout = sum(names.base_name(other) == names.base_name(path) for other in self._handout_paths)
            if in_handout == 1:
                copies += [file for file in namesakes if _folder(file.path) in flat_folders]
            # Flattened, one package's `__init__.py` looks like another's.
            is_doubtful = flat_folders and len({_folder(file.path) for file in namesakes}) < in_handout
            if copies and not is_doubtful:
                best = min(copies, key=lambda file: (-self._nearness(file), _likeness(file.path, path)))
                self.modules[path] = self._source(best)

    def add_helpers(self, modules: list[File]) -> None:
        """Lay out the other modules: where they lay, and wherever else an import may look for them."""
        packages = {path.partition("/")[0] for path in self._handout_paths if "/" in path}
        imported = {name for file in modules if self._alternatives for name in _imported(file.text)}
        imported = {name for name in imported - packages if not is_always_there(name)}
        for file in sorted(modules, key=self._precedence):
            places = self._places(file)
            is_version = any(_likeness(file.path, path) <= Likeness.RENAMED for path in self._handout_paths)
            is_laid_out = is_version and bool(self._alternatives)
            for folder in [*places, *_applied(self._alternatives, file)]:
                for stem in dict.fromkeys([names.stem(file.path), names.import_name(file.path)]):
                    path = safe_path(list(folder), stem + ".py")
                    top = path.removesuffix(".py").partition("/")[0]
                    is_home = folder in places or top in packages or not places
                    # A second copy of a file is made only for an import that needs it.
                    is_wanted = (is_home and not is_laid_out) or top in imported
                    if is_wanted and self._tree.claim(path):
                        self.modules[path] = self._source(file)

    def add_own_packages(self, modules: list[File], chosen: list[File]) -> None:
        folders = {_folder(file.path) for file in chosen}
        loose = [file for file in modules if _folder(file.path) in folders and file not in chosen]
        self.modules |= rebuilt(self.modules, loose, self._tree, "")

    def add_data(self, data: list[DataFile]) -> None:
        """Lay each file where a path from its module, or from the working folder, finds it."""
        roots = [move for move in self._alternatives if not move.handout]
        for file in sorted(data, key=self._precedence):
            folders = [*self._places(file)[:1], *_applied(roots, file)[:2]]
            # A file from outside the handout's folder keeps its own path, if that is still free.
            for folder in folders or [_folder(file.path)]:
                path = safe_path(list(folder), names.base_name(file.path))
                if self._tree.claim(path):
                    self.data[path] = file.content

    def _nearness(self, file: File | DataFile) -> int:
        """Return the depth of the innermost folder around the file that is known, or -1 if none is."""
        folder = _folder(file.path)
        return max((len(move.uploaded) for move in self._moves if move.apply(folder) is not None), default=-1)

    def _precedence(self, file: File | DataFile) -> tuple[object, ...]:
        """Return a key that sorts first the file that should have a path which several want."""
        is_renamed = names.import_name(file.path) != names.stem(file.path)
        return -self._nearness(file), not file.written_by, is_renamed, names.nearest_first(file.path)

    def _places(self, file: File | DataFile) -> list[Folder]:
        """Return the folders of the handout that the file belongs in: several, if packages were flattened."""
        nearness = self._nearness(file)
        return _applied([move for move in self._moves if len(move.uploaded) == nearness], file)

    def _source(self, file: File) -> Source:
        """Return the file's code, named by its path below the folder that stands for the handout's."""
        if file.written_by:
            return file.source
        folder = _folder(file.path)
        around = [
            move.uploaded for move in self._moves + self._alternatives if move.apply(folder) is not None
        ]
        own_folders = folder[min(map(len, around), default=0) :]
        return file.source._replace(
            name=names.shown(posixpath.join(*own_folders, names.base_name(file.path)))
        )


def _applied(moves: list[_Move], file: File | DataFile) -> list[Folder]:
    """Return the distinct folders to which these moves take the file."""
    folder = _folder(file.path)
    return list(dict.fromkeys(place for move in moves if (place := move.apply(folder)) is not None))


def _imported(text: str) -> Iterator[str]:
    """Yield the top-level names of what the code imports, and perhaps some more."""
    for match in _ABSOLUTE_IMPORT.finditer(text):
        yield from [match[1]] if match[1] else re.findall(r"(?<![.\w])\w+", match[2])
