"""Picks the files that matter out of a folder, an archive or files in memory."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from autograder.errors import AutograderError
from autograder.intake import answer_files, limits, names
from autograder.intake.tree import InMemory, Node, OnDisk, Unreadable, folder_of, tidy_path
from autograder.intake.unread import EMPTY_ARCHIVE
from autograder.submission import Expected

if TYPE_CHECKING:
    from autograder.intake.archives import Archives

# Enough unread files to tell a student what was found, and a suite which files are there.
_UNREAD_KEPT = 1000
# A folder's data files beyond this many are likely a data set, which must not crowd out other folders' files.
_MANY_FILES = 100
_DEFINITION = rb"(?:def|class) +[A-Za-z_]\w{0,200}[(:\[]"
_IMPORT = rb"(?:from +[\w.]{1,200} +)?import +[\w., ]{0,500}"

ONE_MODULE = Expected()

Value = TypeVar("Value")


class Upload(NamedTuple):
    """All that decides a Submission. Names are relative, are in order, and may pass through archives."""

    # Modules and notebooks.
    files: Mapping[str, bytes]
    # Files that were not read, each with a reason that continues its name, or "" if nothing is wrong with it.
    unread: Mapping[str, str]
    data: Mapping[str, bytes]

    @property
    def names(self) -> list[str]:
        return sorted({*self.files, *self.unread, *self.data})

    @property
    def reasons(self) -> dict[str, str]:
        """Every file that was not taken as code, with what is wrong with it, if anything."""
        return {name: "" for name in self.data if name not in self.files} | dict(self.unread)

    def without_large_pdfs(self) -> "Upload":
        """Return the upload with the PDFs that only markers need left unread."""
        large = {name: "" for name, content in self.data.items() if _is_large_pdf(name, content)}
        data = {name: content for name, content in self.data.items() if name not in large}
        return Upload(self.files, dict(sorted({**large, **self.unread}.items())), data)


def _is_large_pdf(name: str, content: bytes) -> bool:
    return len(content) > limits.DOCUMENT_BYTES and names.is_pdf(name)


def gather(path: Path, module: str, expected: Expected = ONE_MODULE) -> Upload:
    """Return the upload in a file or folder."""
    try:
        if path.is_dir() or path.is_file():
            node = OnDisk.at(path)
            return sift_parts([("" if node.is_folder else node.name, node)], module, expected)
        problem = "Not a file or folder" if path.exists() else "No such file or folder"
    except OSError as error:
        raise AutograderError(f"Cannot read {error.filename or path}: {error.strerror}") from error
    raise AutograderError(f"{problem}: {path}")


def sift(files: Mapping[str, bytes], module: str, expected: Expected = ONE_MODULE) -> Upload:
    """Return the upload that these relative names and contents make."""
    folder = folder_of("", (InMemory(name, files[name]) for name in files))
    return sift_parts([("", folder)], module, expected)


def sift_parts(parts: Iterable[tuple[str, Node]], module: str, expected: Expected = ONE_MODULE) -> Upload:
    """Return the upload that these files and folders make, each under its name. A folder's may be empty."""
    with contextlib.ExitStack() as stack:
        return _Gatherer(module, expected, stack).run(parts)


class _Shortlist(Generic[Value]):
    """Keeps the values with the smallest keys, so that memory does not grow with the number of files."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._items: list[tuple[Any, Value]] = []

    def add(self, key: tuple[object, ...], value: Value) -> None:
        self._items.append((key, value))
        if len(self._items) > 2 * self._length:
            self._trim()

    def best(self) -> list[Value]:
        self._trim()
        return [value for _, value in self._items]

    def _trim(self) -> None:
        self._items.sort(key=lambda item: item[0])
        del self._items[self._length :]


class _File(NamedTuple):
    name: str
    node: Node
    size: int


class _Gatherer:
    """One pass over an upload, within the limits. Code is read as it is found, and data at the end."""

    def __init__(self, module: str, expected: Expected, stack: contextlib.ExitStack) -> None:
        self._module, self._stack = module.lower(), stack
        self._student_stems = {names.stem(path).lower() for path in expected.student_files} or {self._module}
        self._answer_names, self._has_questions = expected.answer_files, expected.has_questions
        self._answers: _Shortlist[_File] = _Shortlist(limits.ANSWER_FILES)
        self._entries = limits.Allowance(limits.ENTRIES, "files and folders")
        self._names = limits.Allowance(limits.ALL_NAMES_CHARACTERS, "characters in its files' names")
        self._code_files = limits.Allowance(limits.CODE_FILES, "modules and notebooks")
        self._code_bytes = limits.Allowance(limits.READ_BYTES, "bytes of modules and notebooks")
        self._code: dict[str, bytes] = {}
        self._tests: dict[str, bytes] = {}
        self._unread: _Shortlist[tuple[str, str]] = _Shortlist(_UNREAD_KEPT)
        self._data: _Shortlist[_File] = _Shortlist(limits.DATA_FILES)
        self._large_pdfs: _Shortlist[_File] = _Shortlist(limits.DATA_FILES)
        # Archives that wait to be opened, and the names of those that have been.
        self._unopened: _Shortlist[_File] = _Shortlist(limits.ARCHIVES)
        self._opened: list[str] = []
        self._archives: Archives | None = None
        self._files_seen = 0

    def run(self, parts: Iterable[tuple[str, Node]]) -> Upload:
        top: dict[str, Node] = {}
        for name, node in parts:
            if name:
                top[tidy_path(name)] = node.with_own_links()
            else:
                top |= self._children(node.with_own_links())
        self._walk(top, "")
        # A lone file may be the module, whatever it is called.
        if self._files_seen == 1 and not self._code:
            for file in self._data.best():
                self._take_unnamed_code(file)
        # Archives go last, and small ones first, so a data set cannot use up the limits before code is read.
        for depth in range(1, limits.ARCHIVE_DEPTH + 2):
            waiting, self._unopened = self._unopened, _Shortlist(limits.ARCHIVES)
            for file in waiting.best():
                self._unpack(file, depth)
        self._take_imported_tests()
        return self._upload()

    def _take_imported_tests(self) -> None:
        """Take back the files that look like tests, but that the student's code imports as helpers."""
        tests_named: dict[bytes, list[str]] = {}
        for name in self._tests:
            tests_named.setdefault(names.import_name(name).encode(errors="replace"), []).append(name)
        importers = list(self._code.values())
        while importers and tests_named:
            for statement in re.finditer(_IMPORT, importers.pop()):
                for word in re.findall(rb"\w+", statement[0]):
                    for name in tests_named.pop(word, ()):
                        self._code[name] = self._tests[name]
                        importers.append(self._tests[name])

    def _children(self, folder: Node) -> dict[str, Node]:
        children = {}
        for child in folder.children():
            name = child.name
            self._entries.spend(1)
            self._names.spend(len(name))
            children[name] = child
        return children

    def _walk(self, children: dict[str, Node], prefix: str) -> None:
        if prefix.count("/") > limits.FOLDER_DEPTH:
            raise limits.too_large(limits.FOLDER_DEPTH, "levels of folders")
        in_environment = not names.ENVIRONMENT_MARKS.isdisjoint(children)
        others: _Shortlist[_File] = _Shortlist(limits.DATA_FILES)
        for own_name in sorted(children):
            node, name = children[own_name], prefix + own_name
            if not own_name or any(map(names.is_clutter, own_name.split("/"))):
                continue
            if in_environment and own_name.lower() in names.ENVIRONMENT_PARTS:
                continue
            if len(name) > limits.NAME_CHARACTERS:
                self._leave_out(names.shown(name), f"has a name past the limit of {limits.NAME_CHARACTERS:,}")
            elif node.is_folder:
                self._walk(self._children(node), name + "/")
            elif node.is_link:
                is_work = names.is_code(name)
                self._leave_out(name, "is a link or a device, not a file of its own" if is_work else "")
            else:
                self._take(_File(name, node, node.size), others)
        for rank, file in enumerate(others.best()):
            is_of_data_set = rank >= _MANY_FILES
            self._data.add((is_of_data_set, len(names.folders(file.name)), file.size, file.name), file)

    def _take(self, file: _File, data: _Shortlist[_File]) -> None:
        self._files_seen += 1
        if names.is_code(file.name):
            self._take_code(file)
            return
        self._leave_out(file.name, "")
        if file.size <= (limits.DOCUMENT_BYTES if names.is_document(file.name) else limits.DATA_FILE_BYTES):
            fits = [fit for wanted in self._answer_names if (fit := answer_files.fit(file.name, wanted))]
            if fits:
                self._answers.add((min(fits), *names.nearest_first(file.name)), file)
            else:
                data.add((file.size, file.name), file)
        elif self._has_questions and names.is_pdf(file.name) and file.size <= limits.DATA_FILE_BYTES:
            # The marking site shows a PDF beside the answers.
            self._large_pdfs.add((len(names.folders(file.name)), file.size, file.name), file)
        if names.is_archive(file.name):
            self._unopened.add((file.size, file.name), file)
        elif names.base_name(file.name).lower().partition(".")[0] in self._student_stems:
            self._take_unnamed_code(file)

    def _take_code(self, file: _File) -> None:
        content = self._read_as_code(file)
        if content is None:
            return
        is_expected = names.import_name(file.name).lower() in self._student_stems
        if not is_expected and names.is_test(file.name, content, self._module):
            self._leave_out(file.name, "")
            if not names.is_handouts_checker(file.name, content, self._module):
                self._tests[file.name] = content
        else:
            self._code[file.name] = content

    def _take_unnamed_code(self, file: _File) -> None:
        """Take a file that has lost its extension, if it defines something."""
        if names.may_be_code(file.name) and file.size <= limits.DATA_FILE_BYTES:
            content = self._read_as_code(file)
            if content and re.search(_DEFINITION, content):
                self._code[file.name] = content

    def _read_as_code(self, file: _File) -> bytes | None:
        if file.size > limits.FILE_BYTES:
            self._leave_out(
                file.name, f"is over the limit of {limits.FILE_BYTES // limits.MB} MB for one file"
            )
            return None
        self._code_files.spend(1)
        self._code_bytes.spend(file.size)
        return self._read(file)

    def _read(self, file: _File) -> bytes | None:
        try:
            return file.node.read()
        except Unreadable as reason:
            self._leave_out(file.name, str(reason))
            return None

    def _leave_out(self, name: str, reason: str) -> None:
        self._unread.add((not reason, *names.nearest_first(name)), (name, reason))

    def _unpack(self, file: _File, depth: int) -> None:
        from autograder.intake.archives import Archives, blame_student

        if self._is_data_set(file) or len(self._opened) >= limits.ARCHIVES:
            return
        if depth > limits.ARCHIVE_DEPTH:
            self._leave_out(file.name, f"is past the limit of {limits.ARCHIVE_DEPTH} levels of archives")
            return
        self._archives = self._archives or Archives(self._stack, blame_student)
        self._opened.append(file.name)
        try:
            children = self._children(self._archives.open(file.node)) if file.size else {}
        except Unreadable as reason:
            self._leave_out(file.name, str(reason))
            return
        if not children:
            self._leave_out(file.name, EMPTY_ARCHIVE)
        self._walk(children, file.name + "/")

    def _is_data_set(self, archive: _File) -> bool:
        """Return whether this archive surely holds no work, and so stays packed."""
        if any(answer_files.fit(archive.name.removesuffix(".zip"), name) for name in self._answer_names):
            return False
        if self._code and "data" in names.folders(archive.name.lower()):
            return True
        # A zip is listed at once, but a tar must be unpacked from end to end.
        is_slow = archive.size > limits.DATA_FILE_BYTES and not archive.name.lower().endswith(".zip")
        return is_slow and any(names.stem(name).lower() in self._student_stems for name in self._code)

    def _upload(self) -> Upload:
        # Any other archive is also a data file, which the code may open itself.
        work = [*self._code, *(file.name for file in self._answers.best())]
        wrappers = {name for name in self._opened if any(inner.startswith(name + "/") for inner in work)}
        wanted = [*self._answers.best(), *self._data.best()] if work or self._has_questions else []
        data = self._read_data(file for file in wanted if file.name not in wrappers)
        # These have room of their own, so that a report never crowds out what the code needs.
        data |= self._read_data(self._large_pdfs.best())
        taken = {*self._code, *data, *wrappers}
        unread: dict[str, str] = {}
        for name, reason in self._unread.best():
            if reason or name not in taken:
                unread.setdefault(name, reason)
        return Upload(
            dict(sorted(self._code.items())), dict(sorted(unread.items())), dict(sorted(data.items()))
        )

    def _read_data(self, files: Iterable[_File]) -> dict[str, bytes]:
        data, room = {}, limits.DATA_BYTES
        for file in files:
            if file.size <= room:
                room -= file.size
                if (content := self._read(file)) is not None:
                    data[file.name] = content
        return data
