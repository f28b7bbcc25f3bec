"""Reading an upload as a Submission."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from autograder.intake import answer_files, limits, names
from autograder.intake.gather import ONE_MODULE, Upload, gather, sift
from autograder.intake.layout import lay_out
from autograder.intake.sources import DataFile, File, Writing, read_file
from autograder.intake.tree import Unreadable
from autograder.intake.unread import unread_archives, unread_code, unread_files
from autograder.submission import Expected, Source, Submission, Undecided, Ungradable

# The last part of a path in quotation marks.
_FILE_NAME = r"""[/"']([^/"'\n]{1,255})(?=["'])"""


class _Contents(NamedTuple):
    """An upload whose code has been read, which is far smaller without its notebooks' outputs."""

    files: list[File]
    data: list[DataFile]
    # Every file that is not code, with what is wrong with it, or "".
    others: dict[str, str]
    names: tuple[str, ...]
    # The data files that were not read.
    left_out: list[str]


def read_submission(
    path: Path,
    module: str,
    tasks: Collection[str],
    others: Collection[str] = (),
    *,
    expected: Expected = ONE_MODULE,
) -> Submission:
    """Return the Submission in a module, notebook, folder or archive.

    `module` is the expected stem, such as "knn". Modules named in `others` are work too.
    An assignment of several files, or with answer files, says so in `expected`.
    """
    contents = _read_code(gather(path, module, expected))
    return _submission(contents, module, tasks, others, expected)


def read_upload(
    files: Mapping[str, bytes],
    module: str,
    tasks: Collection[str],
    others: Collection[str] = (),
    *,
    expected: Expected = ONE_MODULE,
) -> Submission:
    """Return the Submission in these relative names and contents, which may include archives."""
    return submission_in(sift(files, module, expected), module, tasks, others, expected=expected)


def submission_in(
    upload: Upload,
    module: str,
    tasks: Collection[str],
    others: Collection[str] = (),
    *,
    expected: Expected = ONE_MODULE,
) -> Submission:
    """Return the Submission in an upload that has been gathered already."""
    return _submission(_read_code(upload), module, tasks, others, expected)


def _read_code(upload: Upload) -> _Contents:
    uploaded: dict[str, File] = {}
    writings: list[Writing] = []
    others = upload.reasons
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
    left_out = [name for name, reason in upload.unread.items() if not reason and _is_data(name)]
    return _Contents(files, data, dict(sorted(others.items())), tuple(upload.names), left_out)


def _is_data(name: str) -> bool:
    return not names.is_code(name) and not names.is_document(name)


def _submission(
    contents: _Contents, module: str, tasks: Collection[str], others: Collection[str], expected: Expected
) -> Submission:
    has_answers = any(answer_files.ranked(contents.names, wanted) for wanted in expected.answer_files)
    if expected.student_files:
        submission = _several_files(contents, tasks, expected, has_answers)
    else:
        try:
            submission = _one_module(contents, module, tasks, others, expected)
        except Ungradable as problem:
            if not has_answers:
                raise
            submission = _answers_alone(contents, module, str(problem) if tasks else "")
            if isinstance(problem, Undecided):
                submission = replace(submission, unread_code=(str(problem),))
    if not contents.others and not expected.answer_files:
        return submission
    absent = _absent_data(contents, submission)
    return replace(
        submission,
        notes=(*submission.notes, *_answer_notes(submission, expected), *dict.fromkeys(absent.values())),
        unread_code=submission.unread_code or tuple(unread_code(contents.others).values()),
        unread_data=unread_archives(contents.others) | absent,
    )


def _refusal(contents: _Contents, sentences: Sequence[str]) -> Ungradable:
    """Return the error for an upload in which no work was found. It may be in a file that was not read."""
    unread = unread_files(contents.others)
    foreign = [unread[name] for name in unread if names.is_foreign_archive(name)]
    message = " ".join([*foreign[: limits.FAULTS_SHOWN], *sentences])
    return Undecided(message) if unread else Ungradable(message)


def _absent_data(contents: _Contents, submission: Submission) -> dict[str, str]:
    """Return a note for each data file that was uploaded and that the code names, but will not find."""
    if not contents.left_out:
        return {}
    absent = set(map(names.base_name, contents.left_out)) - set(map(names.base_name, submission.data))
    named = absent.intersection(name for file in contents.files for name in re.findall(_FILE_NAME, file.text))
    note = (
        f"Your code cannot open {names.listed(sorted(map(names.shown, named)))} here. "
        f"Data files cannot be links, and are limited to {limits.DATA_FILE_BYTES // limits.MB} MB each, "
        f"{limits.DATA_BYTES // limits.MB} MB together, and {limits.DATA_FILES:,} files."
    )
    return dict.fromkeys(named, note)


def _several_files(
    contents: _Contents, tasks: Collection[str], expected: Expected, has_answers: bool
) -> Submission:
    from autograder.intake.arrange import arrange

    faults = {name: reason for name, reason in contents.others.items() if reason}
    arranged = arrange(contents.files, contents.data, faults, expected, tasks)
    if not has_answers and arranged.modules.keys().isdisjoint(expected.student_files):
        wanted = names.listed([*expected.student_files, *expected.answer_files])
        sentences = [*arranged.notes, f"Nothing to grade. Expected {wanted}, but found {_found(contents)}."]
        raise Undecided(" ".join(sentences)) if arranged.ties else _refusal(contents, sentences)
    notes = [*arranged.notes, *(f"Your submission has no {path}." for path in arranged.missing)]
    return Submission(
        Source("", ()),
        tuple(notes),
        contents.names,
        modules=arranged.modules,
        data=arranged.data,
        unread_code=tuple(arranged.ties),
    )


def _answers_alone(contents: _Contents, module: str, why: str) -> Submission:
    """Return a Submission without code. `why` tells the student what became of that."""
    empty = File(f"{module}.py", Source(f"{module}.py", ()))
    layout = lay_out(empty, [], contents.data, module)
    note = why.replace("Nothing to grade.", "No code to grade.")
    return Submission(empty.source, (note,) if note else (), contents.names, layout.path, data=layout.data)


def _answer_notes(submission: Submission, expected: Expected) -> Iterator[str]:
    """Yield which file stands for each answer file, unless that goes without saying."""
    for wanted in expected.answer_files:
        versions = answer_files.best_versions(submission.data, wanted)
        if len(versions) != 1:
            continue
        path = versions[0]
        rivals = answer_files.ranked(submission.data, wanted)
        others = [
            names.shown(other) for _, other in rivals if submission.data[other] != submission.data[path]
        ]
        if others:
            yield f"Took {names.shown(path)} for {wanted}, rather than {names.listed(others)}."
        elif names.base_name(path) != names.base_name(wanted):
            yield f"Took {names.shown(path)} for {wanted}."


def _one_module(
    contents: _Contents, module: str, tasks: Collection[str], others: Collection[str], expected: Expected
) -> Submission:
    main, notes = _main_file(contents, module, tasks, others, expected)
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
    contents: _Contents, module: str, tasks: Collection[str], others: Collection[str], expected: Expected
) -> tuple[File, list[str]]:
    """Return the file to grade, and what the student should know about that choice."""
    files = contents.files
    rivals = [file for file in files if _may_hold_work(file, module, tasks)]
    rivals = rivals or [file for file in files if names.import_name(file.path).lower() in others][:1]
    faults = [f"{names.shown(name)} {reason}." for name, reason in contents.others.items() if reason]
    faults = faults[: limits.FAULTS_SHOWN]
    if not rivals:
        raise _refusal(contents, [*faults, _nothing_to_grade(contents, module, tasks)])
    if len(rivals) == 1 and not faults:
        main = rivals[0]
        # The report gives the file's name, but not its folders.
        return main, [] if main.label == main.source.name else [f"Graded {main.label}."]

    from autograder.intake.choose import choose

    chosen, why = choose(rivals, files, module, tasks, expected)
    # The work is then most likely in the file that could not be read.
    if faults and not chosen.filled:
        raise _refusal(contents, [*faults, f"{chosen.file.label} has no task filled in."])
    return chosen.file, [why, *(f"Left out: {fault}" for fault in faults)]


def _may_hold_work(file: File, module: str, tasks: Collection[str]) -> bool:
    """Return whether the file may define or import a task. This parses nothing, and errs towards yes."""
    text = file.text
    top_level_names = {task.partition(".")[0] for task in tasks}
    if not names.is_code(file.path):
        return any(f"def {name}" in text or f"class {name}" in text for name in top_level_names)
    if names.stem(file.path).lower() == module.lower():
        return bool(text.strip())
    takes_every_name = "import *" in text or "__run__(" in text
    return takes_every_name or any(
        name in text and re.search(rf"\b{re.escape(name)}\b", text) for name in top_level_names
    )


def _nothing_to_grade(contents: _Contents, module: str, tasks: Collection[str]) -> str:
    expected = f"Expected {module}.py or {module}.ipynb, defining {names.listed(list(tasks), most=3)}"
    return f"Nothing to grade. {expected}, but found {_found(contents)}."


def _found(contents: _Contents) -> str:
    found = [file.label + ("" if file.text.strip() else " (no code in it)") for file in contents.files]
    found += [names.shown(name) for name in contents.others]
    return names.listed(found) or "no files of your own"
