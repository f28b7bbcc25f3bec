"""A submission as a suite sees it: its modules, the names in them, and its files."""

import posixpath
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from autograder.intake import names
from autograder.key.model import Key
from autograder.key.suite import Suite
from autograder.loading.program import Program
from autograder.sandbox.answers import Failure
from autograder.sandbox.session import Session
from autograder.submission import Cell, Source, Submission


def as_suite_expects(key: Key, suite: Suite, submission: Submission) -> Submission:
    """Return the submission with the suite's first module as its main one, and with the files provided."""
    main, path, modules = submission.main, submission.path, dict(submission.modules)
    folder = posixpath.dirname(path)
    if (title := names.import_name(main.name)).lower() in key.other_modules:
        # Intake took another of the student's modules for the main one.
        modules[posixpath.join(folder, f"{title}.py")] = main
        beside = posixpath.join(folder, f"{key.module}.py")
        path = next((path for path in (beside, *modules) if _is_file_of(key.module, path, modules)), beside)
        main = modules.pop(path, Source(f"{key.module}.py", ()))
    for file in suite.provided:
        source = Source(file, (Cell(suite.files[file].decode("utf-8-sig")),))
        modules.setdefault(posixpath.join(posixpath.dirname(path), file), source)
    return replace(submission, main=main, path=path, modules=modules)


def _is_file_of(module: str, path: str, modules: dict[str, Source]) -> bool:
    return path in modules and posixpath.basename(path) == f"{module}.py"


def loaded_name(suite: Suite, program: Program, module: str) -> str | None:
    """Return the name by which the host imports one of the suite's student modules, if it was submitted."""
    if module == suite.modules[0]:
        return module if program.submission.main.cells else None
    titles = (module.lower(), module.rpartition(".")[2].lower())
    return next((name for title in titles for name in program.import_names if name.lower() == title), None)


def absence(suite: Suite, session: Session, module: str, name: str | None) -> Failure:
    """Why the suite could not have this module, or this name from it."""
    program = session.program
    loaded = loaded_name(suite, program, module)
    if loaded is None or name is None:
        return Failure("missing", None, f"{module.rpartition('.')[2]}.py is not among your files.")
    is_main = module == suite.modules[0]
    file = program.sources[program.submission.path if is_main else program.import_names[loaded]].name
    return session.why_unbound(name) or Failure("missing", None, f"{file} does not define {name}.")


def is_submitted(suite: Suite, program: Program, path: str) -> bool:
    """As tolerant as intake: of folders, letter case, `report (1).pdf`, and a notebook for a module."""
    file = PurePosixPath(path)
    for module in suite.modules:
        if names.is_code(file.name) and file.stem == module.rpartition(".")[2]:
            return loaded_name(suite, program, module) is not None
    return any(file.name.lower() in _spellings(name) for name in program.submission.files)


def mark_uploads(suite: Suite, program: Program, folder: Path) -> None:
    """Empty files, for a suite that looks for uploads by itself."""
    modules = [f"{module.rpartition('.')[2]}.py" for module in suite.modules]
    others = [spelling for name in program.submission.files for spelling in _spellings(name)]
    folder.mkdir(exist_ok=True)
    for name in (*modules, *others):
        if re.fullmatch(r"\w[\w .-]{0,100}", name) and is_submitted(suite, program, name):
            (folder / name).touch()


def _spellings(upload: str) -> tuple[str, ...]:
    """The names that an uploaded file answers to."""
    own, lower = PurePosixPath(upload), PurePosixPath(upload.lower())
    return own.name, lower.name, names.import_name(lower.stem) + lower.suffix
