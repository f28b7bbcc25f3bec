"""Reading an upload as a Submission."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from autograder.intake import limits, names
from autograder.intake.gather import Upload, gather, sift
from autograder.intake.layout import lay_out
from autograder.intake.sources import DataFile, File, Writing, read_file
from autograder.intake.tree import Unreadable
from autograder.submission import Submission, Ungradable

_FAULTS_SHOWN = 8


class _Contents(NamedTuple):
    """An upload whose code has been read, which is far smaller without its notebooks' outputs."""

    files: list[File]
    data: list[DataFile]
    # Every file that is not code, with what is wrong with it, or "".
    others: dict[str, str]
    names: tuple[str, ...]


def read_submission(
    path: Path, module: str, tasks: Collection[str], others: Collection[str] = ()
) -> Submission:
    """Return the Submission in a module, notebook, folder or archive.

    `module` is the expected stem, such as "knn". Modules named in `others` are work too.
    """
    contents = _read_code(gather(path, module))
    return _submission(contents, module, tasks, others)


def read_upload(
    files: Mapping[str, bytes], module: str, tasks: Collection[str], others: Collection[str] = ()
) -> Submission:
    """Return the Submission in these relative names and contents, which may include archives."""
    return submission_in(sift(files, module), module, tasks, others)


def submission_in(
    upload: Upload, module: str, tasks: Collection[str], others: Collection[str] = ()
) -> Submission:
    """Return the Submission in an upload that has been gathered already."""
    return _submission(_read_code(upload), module, tasks, others)


def _read_code(upload: Upload) -> _Contents:
    uploaded: dict[str, File] = {}
    writings: list[Writing] = []
    others = {name: "" for name in upload.data if name not in upload.files} | dict(upload.unread)
    allowance = limits.CodeAllowance()
    allowance.files.spend(len(upload.files))
    for name, content in upload.files.items():
        try:
            uploaded[name], writes = read_file(name, content, allowance)
            writings += writes
        except Unreadable as error:
            others[name] = str(error) if names.is_code(name) else ""
    files = list(uploaded.values())
    data = [DataFile(name, content) for name, content in upload.data.items()]
    for writing in writings:
        if writing.only_appends:
            # The uploaded file is then held twice.
            allowance.bytes.spend(len(upload.files.get(writing.path) or upload.data.get(writing.path, b"")))
        if writing.path.endswith(".py"):
            files.append(writing.as_module(uploaded))
        else:
            data.append(writing.as_data(upload.data))
    return _Contents(files, data, dict(sorted(others.items())), tuple(upload.names))


def _submission(
    contents: _Contents, module: str, tasks: Collection[str], others: Collection[str]
) -> Submission:
    main, notes = _main_file(contents, module, tasks, others)
    if not main.is_notebook and not main.written_by and len(main.source.cells) > 1:
        notes.append(f"Cells of {main.source.name} are counted by its '# In[ ]:' lines.")
    layout = lay_out(main, contents.files, contents.data, module)
    return Submission(
        main.source,
        notes=tuple(notes),
        files=contents.names,
        path=layout.path,
        modules=layout.modules,
        data=layout.data,
    )


def _main_file(
    contents: _Contents, module: str, tasks: Collection[str], others: Collection[str]
) -> tuple[File, list[str]]:
    """Return the file to grade, and what the student should know about that choice."""
    files = contents.files
    rivals = [file for file in files if _may_hold_work(file, module, tasks)]
    rivals = rivals or [file for file in files if names.import_name(file.path).lower() in others][:1]
    faults = [f"{names.shown(name)} {reason}." for name, reason in contents.others.items() if reason]
    faults = faults[:_FAULTS_SHOWN]
    if not rivals:
        raise Ungradable(" ".join([*faults, _nothing_to_grade(contents, module, tasks)]))
    if len(rivals) == 1 and not faults:
        main = rivals[0]
        # The report gives the file's name, but not its folders.
        return main, [] if main.label == main.source.name else [f"Graded {main.label}."]

    from autograder.intake.choose import choose

    chosen, why = choose(rivals, files, module, tasks)
    # The work is then most likely in the file that could not be read.
    if faults and not chosen.filled:
        raise Ungradable(" ".join([*faults, f"{chosen.file.label} has no task filled in."]))
    return chosen.file, [why, *(f"Left out: {fault}" for fault in faults)]


def _may_hold_work(file: File, module: str, tasks: Collection[str]) -> bool:
    """Return the answer of a quick look that parses nothing, and errs towards yes."""
    text = file.text
    if not names.is_code(file.path):
        return any(f"def {task}" in text or f"class {task}" in text for task in tasks)
    if names.stem(file.path).lower() == module.lower():
        return bool(text.strip())
    takes_every_name = "import *" in text or "__run__(" in text
    return takes_every_name or any(
        task in text and re.search(rf"\b{re.escape(task)}\b", text) for task in tasks
    )


def _nothing_to_grade(contents: _Contents, module: str, tasks: Collection[str]) -> str:
    found = [file.label + ("" if file.text.strip() else " (no code in it)") for file in contents.files]
    found += [names.shown(name) for name in contents.others]
    expected = f"Expected {module}.py or {module}.ipynb, defining {names.listed(list(tasks), most=3)}"
    return f"Nothing to grade. {expected}, but found {names.listed(found) or 'no files of your own'}."
