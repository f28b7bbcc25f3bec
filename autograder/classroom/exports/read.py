"""Tells which layout an export has, and leaves each student with one attempt."""

import contextlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from autograder.classroom.exports import blackboard, canvas, gradescope, moodle, plain
from autograder.classroom.exports.model import Export, Handin, Notice
from autograder.errors import AutograderError
from autograder.intake import names
from autograder.intake.archives import Archives, PastLimit
from autograder.intake.gather import sift_parts
from autograder.intake.tree import Node, OnDisk, Unreadable
from autograder.key.model import Key
from autograder.key.questions import ANSWERS_FILE
from autograder.submission import Ungradable

_SYSTEM_FILES = re.compile(
    r"thumbs\.db|desktop\.ini|\.ds_store|__macosx|\._.*|__pycache__|\.ipynb_checkpoints|\.git.*",
    re.IGNORECASE,
)
_MAX_WRAPPERS = 10
# An export may be as large as this many of the largest uploads.
_MAX_UPLOADS = 20
_PLATFORMS_BY_FILE_NAME = (
    (moodle.NAME, moodle.read),
    (blackboard.NAME, blackboard.read),
    (canvas.NAME, canvas.read),
)


@contextlib.contextmanager
def open_export(path: Path, key: Key, out: Path, known: Collection[str] = ()) -> Iterator[Export]:
    """Yield the export. The class's folder, `out`, may lie directly inside it, and has the ids in `known`."""
    with contextlib.ExitStack() as stack:
        archives = Archives(stack, _blame_platform, _MAX_UPLOADS)
        export = _latest_attempts(_read(path.resolve(), key, str(out.resolve()), known, archives))
        if not export.handins:
            raise AutograderError(f"{path} holds no submissions.")
        yield export


def _read(path: Path, key: Key, out: str, known: Collection[str], archives: Archives) -> Export:
    """Return the export, which may lie inside several folders and archives that hold nothing else."""
    given, folder = _root(path, archives)
    notices: list[Notice] = []
    for depth in range(_MAX_WRAPPERS):
        items = _submitted(folder, out, notices)
        if export := _as_platform(items, key):
            return export._replace(notices=notices + export.notices)
        if depth == 0 and _has_known_ids([given], known) and not _has_known_ids(items, known):
            items = [given]  # It is one student's own folder.
            break
        if not (inner := _class_inside(items, key, archives, known)):
            break
        folder = inner
        outside = (item for item in items if item.name != folder.name)
        notices += [Notice(item.name, f"Not graded: it lies outside {folder.name}.") for item in outside]
    if known and depth > 0 and not _has_known_ids(items, known):
        cause = "Read as a folder of new students. If it is one student's, leave only one version in it."
        notices.append(Notice(folder.name, cause))
    export = plain.read(items, key)
    return export._replace(notices=notices + export.notices)


def _root(path: Path, archives: Archives) -> tuple[Node, Node]:
    """Return the export as it lies on disk, and as a folder."""
    if not path.exists():
        raise AutograderError(f"No such file or folder: {path}")
    node = OnDisk.at(path)
    root = node if node.is_folder else _opened(node, archives)
    if root is None:
        raise AutograderError(
            f"{path} is neither a folder nor a whole zip. For one submission, use `autograder grade`."
        )
    return node, root


def _opened(file: Node, archives: Archives) -> Node | None:
    """Return the file as a folder, or None if it is no archive."""
    try:
        return archives.open(file)
    except PastLimit as reason:
        raise AutograderError(f"{file.name} {reason}. Unpack it first.") from None
    except Unreadable:
        return None


def _blame_platform(path: str, reason: str) -> Exception:
    """Return an error that is no student's fault, and so never a zero."""
    return AutograderError(f"The export's {path} {reason}; download the export again.")


def _submitted(folder: Node, out: str, notices: list[Notice]) -> list[Node]:
    """Return the folder's entries that may be work, and add a notice for each doubtful one that is not."""
    items = []
    for item in sorted(folder.children(), key=lambda child: child.name):
        if _SYSTEM_FILES.fullmatch(item.name) or (isinstance(item, OnDisk) and item.location == out):
            continue
        if names.is_clutter(item.name):
            notices.append(Notice(item.name, "Not graded: its name marks it as hidden, or as a tool's."))
        elif item.is_link:
            notices.append(Notice(item.name, "Not graded: it is a link, which could lead to others' work."))
        else:
            items.append(item)
    return items


def _as_platform(items: list[Node], key: Key) -> Export | None:
    """Return the export if these entries are named as a platform names them."""
    if export := gradescope.read(items):
        return export
    entries = sum(not plain.looks_like_staff_file(item) for item in items)
    for pattern, read in _PLATFORMS_BY_FILE_NAME:
        matching = [item for item in items if pattern.fullmatch(item.name)]
        # A few names in a plain folder may look like a platform's by chance.
        is_majority = matching and 2 * len(matching) >= entries
        if is_majority and (export := read(matching, _file_names(key))):
            cause = f"Not graded: {export.platform} does not name a submission like this."
            strays = [Notice(item.name, cause) for item in items if not pattern.fullmatch(item.name)]
            return export._replace(notices=export.notices + strays)
    return None


def _file_names(key: Key) -> list[str]:
    """Return the name of each file that a submission may be expected to hold, without its folders."""
    expected = key.expected
    code = expected.student_files or (f"{key.module}.py", f"{key.module}.ipynb")
    return [names.base_name(path) for path in (*code, *expected.given, *expected.answer_files)]


def _class_inside(items: list[Node], key: Key, archives: Archives, known: Collection[str]) -> Node | None:
    """Return the folder or archive that holds the class, unless it is the work of a class of one."""
    work = [
        item for item in items if item.is_folder or names.is_archive(item.name) or names.is_code(item.name)
    ]
    # There must be just one, though a zip may lie beside the folder that it was unzipped to.
    if len(set(map(plain.id_of, work))) != 1 or any(names.is_code(item.name) for item in work):
        return None
    inner = next((item for item in work if item.is_folder), None) or _opened(work[0], archives)
    if not inner:
        return None
    inside = _submitted(inner, "", [])
    if _as_platform(inside, key):
        return inner
    has_classmates = any(item not in work and not plain.looks_like_staff_file(item) for item in items)
    if key.has_only_questions:
        has_classmates = has_classmates or any(plain.may_hold_written_answers(item, key) for item in items)
    if has_classmates or _has_known_ids(work, known):
        return None
    return inner if _has_known_ids(inside, known) or not _is_one_students(inside, key) else None


def _has_known_ids(items: list[Node], known: Collection[str]) -> bool:
    return any(plain.id_of(item) in known for item in items)


def _is_one_students(items: list[Node], key: Key) -> bool:
    """Return whether these are the parts of one submission, and not the submissions of several."""
    titles = {names.import_name(item.name).lower() for item in items}
    packages = [folder for path in key.student_files for folder in names.folders(path)]
    expected = {names.stem(name).lower() for name in (key.module, key.name, *packages, *_file_names(key))}
    if not items or titles & expected or any(item.name.lower() == ANSWERS_FILE for item in items):
        return True
    parts = [item for item in items if not plain.looks_like_staff_file(item)]
    if len(set(map(plain.id_of, parts))) < 2:
        return bool(parts) and all(names.is_code(item.name) for item in parts)
    # Two students each define the tasks. One student's code, helpers and report define each task once.
    defined_by: dict[str, str] = {}
    for item in parts:
        for name in _defined_in(item, key):
            if defined_by.setdefault(name, plain.id_of(item)) != plain.id_of(item):
                return False
    return bool(defined_by)


def _defined_in(item: Node, key: Key) -> list[str]:
    """Return the graded names that a file, folder or archive seems to define."""
    graded = {name.partition(".")[0] for name in key.target_names}
    try:
        upload = sift_parts([(item.name, item)], key.module, key.expected)
    except (Ungradable, AutograderError, OSError):
        return list(graded)  # What cannot be read is taken for a whole submission.
    code = b"\n".join(upload.files.values()).decode(errors="replace")
    return [name for name in graded if re.search(rf"(?:def|class) +{name}\b|{name} *=(?!=)", code)]


def _latest_attempts(export: Export) -> Export:
    """Return the export with each student in their latest attempt only."""
    latest: dict[str, Handin] = {}
    handins, notices = [], list(export.notices)
    for handin in sorted(export.handins, key=lambda handin: handin.time, reverse=True):
        people = []
        for person in handin.people:
            if (later := latest.setdefault(person.id, handin)) is handin:
                people.append(person)
            else:
                notices.append(Notice(person.id, f"Graded the later {later.label}, not {handin.label}."))
        if people:
            handins.append(handin._replace(people=tuple(dict.fromkeys(people))))
    return Export(export.platform, handins, notices)
