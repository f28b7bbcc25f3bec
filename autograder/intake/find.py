"""Reading an upload as a Submission."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from autograder.intake import limits, names
from autograder.intake.entries import UNREAD, Unreadable
from autograder.intake.gather import gather, sift
from autograder.intake.helpers import helpers_of
from autograder.intake.layout import lay_out
from autograder.intake.sources import File, read_files
from autograder.submission import Submission, Ungradable


def read_submission(
    path: Path, module: str, tasks: Collection[str], others: Collection[str] = ()
) -> Submission:
    """`path` is a module, notebook, folder or zip; `module` is the expected stem, such as "knn"."""
    return read_upload(gather(path, module), module, tasks, others)


def read_upload(
    upload: Mapping[str, bytes], module: str, tasks: Collection[str], others: Collection[str] = ()
) -> Submission:
    """`upload` maps relative names to contents, and may hold zips. Modules named in `others` are work too."""
    upload = sift(upload, module)
    files, unread = _read_all(upload)
    rivals = [file for file in files if _may_hold_work(file, module, tasks)]
    rivals = rivals or [file for file in files if names.import_name(file.path).lower() in others][:1]
    faults = [f"{names.shown(name)} {reason}." for name, reason in unread.items() if reason][:8]
    if not rivals:
        raise _nothing_to_grade(files, unread, faults, module, tasks)
    main, notes = rivals[0], []
    if len(rivals) > 1 or faults:
        from autograder.intake.choose import choose

        chosen, why = choose(rivals, files, module, tasks)
        # The work is then most likely in the file that could not be read.
        if faults and not chosen.filled:
            raise Ungradable(" ".join([*faults, f"{chosen.file.label} has no task filled in."]))
        main, notes = chosen.file, [why, *(f"Left out: {fault}" for fault in faults)]
    elif main.label not in (f"{module}.py", f"{module}.ipynb"):
        notes = [f"Graded {main.label}."]
    if not main.is_notebook and not main.written_by and len(main.source.cells) > 1:
        notes.append(f"Cells of {main.source.name} are counted by its '# In[ ]:' lines.")
    helpers = {
        name: file.source._replace(name=_helper_name(name, file))
        for name, file in helpers_of(main, files, module).items()
    }
    layout = lay_out(main, files, {}, module)
    return Submission(
        main.source,
        helpers,
        notes=tuple(notes),
        files=tuple(name.removesuffix(UNREAD) for name in upload),
        path=layout.path,
        modules=layout.modules,
        data=layout.data,
    )


def _read_all(upload: Mapping[str, bytes]) -> tuple[list[File], dict[str, str]]:
    """The files that hold code, and the others with the reason, if there is one to give."""
    files, unread = [], {}
    code = limits.CodeAllowance()
    for name, content in upload.items():
        if name.endswith(UNREAD):
            reason = content.decode(errors="replace")
            unread[name.removesuffix(UNREAD)] = reason if reason.isprintable() else ""
            continue
        try:
            files += read_files(name, content, code)
        except Unreadable as error:
            unread[name] = str(error) if names.is_code(name) else ""
    if len(files) > limits.CODE_FILES:
        raise limits.too_large(limits.CODE_FILES, "modules and notebooks")
    return files, unread


def _may_hold_work(file: File, module: str, tasks: Collection[str]) -> bool:
    """A quick look that parses nothing, and errs towards yes."""
    text = file.text
    if not names.is_code(file.path):
        return any(f"def {task}" in text or f"class {task}" in text for task in tasks)
    if names.stem(file.path).lower() == module.lower():
        return bool(text.strip())
    return "import *" in text or any(
        task in text and re.search(rf"\b{re.escape(task)}\b", text) for task in tasks
    )


def _helper_name(dotted: str, file: File) -> str:
    """With its package's folders, since every package has an `__init__.py`."""
    depth = dotted.count(".") + (names.stem(file.path) == "__init__")
    if file.written_by or not depth:
        return file.source.name
    return "/".join([*names.folders(file.path)[-depth:], file.source.name])


def _nothing_to_grade(
    files: list[File], unread: dict[str, str], faults: list[str], module: str, tasks: Collection[str]
) -> Ungradable:
    found = [file.label + ("" if file.text.strip() else " (no code in it)") for file in files]
    found += [names.shown(name) for name in unread]
    expected = f"Expected {module}.py or {module}.ipynb, defining {names.listed(list(tasks), most=3)}"
    return Ungradable(
        " ".join(
            [
                *faults,
                f"Nothing to grade. {expected}, but found {names.listed(found) or 'no files of your own'}.",
            ]
        )
    )
