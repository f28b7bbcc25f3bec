"""A submission as a suite sees it: its modules, the names in them, and its files."""

import ast
import json
import posixpath
from dataclasses import replace
from importlib.util import find_spec
from pathlib import PurePosixPath

from autograder.intake import names
from autograder.key.model import Key
from autograder.key.suite import Suite
from autograder.loading.program import Program
from autograder.sandbox.answers import Failure
from autograder.sandbox.session import Session
from autograder.submission import Cell, Source, Submission
from autograder.suites.exchange import ACTIVE_FILE


def as_suite_expects(key: Key, suite: Suite, submission: Submission) -> Submission:
    """Return the submission with the suite's first module as its main one, and with the files provided."""
    if submission.import_name:
        return submission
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
        modules[posixpath.join(posixpath.dirname(path), file)] = source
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
    path = source_path(suite, program, module)
    if path is None or name is None:
        return Failure("missing", None, f"{module.rpartition('.')[2]}.py is not among your files.")
    file = program.sources[path].name
    return session.why_unbound(name) or Failure("missing", None, f"{file} does not define {name}.")


def is_submitted(suite: Suite, program: Program, path: str) -> bool:
    """As tolerant as intake: of folders, letter case, `report (1).pdf`, and a notebook for a module."""
    file = PurePosixPath(path)
    for module in suite.modules:
        if names.is_code(file.name) and file.stem == module.rpartition(".")[2]:
            return loaded_name(suite, program, module) is not None
    return any(file.name.lower() in _spellings(name) for name in program.submission.files)


def uploads_of(suite: Suite, program: Program, folder: str) -> tuple[dict[str, bytes], dict[str, str]]:
    """Return the student's files by where the tests look for them, and the submission's path of each module.

    Those that the suite asks for lie among its own, and the whole upload lies in `folder`.
    """
    paths = {suite.path_of(module): source_path(suite, program, module) for module in suite.modules}
    modules = {expected: path for expected, path in paths.items() if path}
    data: dict[str, bytes] = {}
    top = program.submission.working_folder
    for name in program.submission.files:
        content = next(
            (c for path, c in program.submission.data.items() if f"/{name}".endswith(f"/{path}")), b""
        )
        data |= dict.fromkeys(_spellings(name), content)
    data |= {path.removeprefix(f"{top}/"): content for path, content in program.submission.data.items()}
    data = {name: content for name, content in data.items() if not ACTIVE_FILE.fullmatch(name)}
    if program.submission.main.is_notebook:
        data |= {name: _as_notebook(program.submission.main) for name in data if name.endswith(".ipynb")}
    asked = {path: data.get(path, data.get(posixpath.basename(path).lower())) for path in suite.student_files}
    contents = {path: content for path, content in asked.items() if content is not None}
    contents |= {f"{folder}/{name}": content for name, content in (data | contents).items()}
    # A test may put this folder on its path, where a student's `numpy.py` must hide nothing.
    taken = {PurePosixPath(file).stem for file in suite.files}
    helpers = {f"{name}.py": path for name, path in program.import_names.items() if name.isidentifier()}
    helpers = {
        file: path for file, path in helpers.items() if file[:-3] not in taken and not find_spec(file[:-3])
    }
    modules |= {f"{folder}/{file}": path for file, path in (helpers | modules).items()}
    contents |= {
        file: text_of(program.sources[path]).encode(errors="replace") for file, path in modules.items()
    }
    return contents, modules


def source_path(suite: Suite, program: Program, module: str) -> str | None:
    """Return the path in the submission of one of the suite's student modules, if it was submitted."""
    loaded = loaded_name(suite, program, module)
    if loaded is None:
        return None
    return program.submission.path if module == suite.modules[0] else program.import_names[loaded]


def trees_of(program: Program) -> list[ast.AST]:
    """Return the statements that parse, in the student's files and in those provided."""
    statements = (statement for path in program.sources for statement in program.statements_in(path))
    return [statement.node for statement in statements if isinstance(statement.node, ast.AST)]


def text_of(source: Source) -> str:
    return "\n".join(cell.text for cell in source.cells)


def _as_notebook(source: Source) -> bytes:
    """Return a notebook of the code cells, which are all that is kept of one."""
    blank: dict[str, object] = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    cells = [blank | {"source": (cell.typed or cell.text).splitlines(keepends=True)} for cell in source.cells]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def _spellings(upload: str) -> tuple[str, ...]:
    """The names that an uploaded file answers to."""
    own, lower = PurePosixPath(upload), PurePosixPath(upload.lower())
    return own.name, lower.name, names.import_name(lower.stem) + lower.suffix
