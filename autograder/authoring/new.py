"""Starts an assignment as a copy of another, under a fresh secret seed."""

import ast
import contextlib
import os
import re
import secrets
import shutil
import stat
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

from autograder.authoring.locate import RUBRIC
from autograder.authoring.rubric import open_rubric
from autograder.errors import AutograderError, RubricError

STARTER = Path(__file__).with_name("starter")
_NAME = re.compile(r"[^\W_]([\w.-]{0,62}\w)?")
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_CLUTTER = shutil.ignore_patterns("__pycache__", ".*_cache", ".ipynb_checkpoints", ".git", ".DS_Store")
# A smaller number could be in a rubric for any reason.
_MIN_DISTINCTIVE_SEED = 2**32


def destination_of(name: str) -> Path:
    """Return the folder for a new assignment: a path as it is, or a bare name under ./reference."""
    path = Path(name) if "/" in name or os.sep in name else Path("reference", name)
    last = name.replace(os.sep, "/").rstrip("/").rpartition("/")[2]
    if not _NAME.fullmatch(last) or _RESERVED_ON_WINDOWS.fullmatch(last):
        raise AutograderError(
            f"{last!r} cannot name a folder on every student's machine. "
            "Use up to 64 letters, digits, _ and -, such as hw7_trees."
        )
    return path


def new_assignment(folder: Path, source: Path = STARTER) -> None:
    """Copy the `source` to a folder, which appears whole or not at all."""
    if os.path.lexists(folder):
        raise AutograderError(f"{folder} already exists. Choose another name.")
    if folder.resolve().is_relative_to(source.resolve()):
        raise AutograderError(f"{folder} is inside the assignment that it would copy.")
    missing = [parent for parent in folder.parents if not parent.exists()]
    draft = folder.resolve().with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        _copy(source, draft)
        if (draft / RUBRIC).exists():
            _reseed(draft)
        draft.rename(folder)
    except RubricError as error:
        raise RubricError(str(error).replace(draft.name, source.name)) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        for parent in missing:
            with contextlib.suppress(OSError):
                parent.rmdir()  # Only an empty folder can go.


def _copy(source: Path, draft: Path) -> None:
    try:
        shutil.copytree(source, draft, ignore=_CLUTTER)
    except shutil.Error as error:
        unreadable, _, cause = error.args[0][0]
        raise AutograderError(f"Cannot copy {unreadable}: {cause}") from error
    finally:
        for path in (draft, *draft.rglob("*")) if draft.exists() else ():
            path.chmod(path.stat().st_mode | stat.S_IWUSR)  # An installed course may be read-only.


def _reseed(folder: Path) -> None:
    """Replace the old seed wherever it is written out, or else what the rubric gives as its seed."""
    old, fresh = _seed_of(folder), secrets.randbits(128)
    if old >= _MIN_DISTINCTIVE_SEED:
        for path in folder.glob("*.py"):
            with contextlib.suppress(SyntaxError):
                nodes = ast.walk(ast.parse(path.read_bytes()))
                copies = [node for node in nodes if isinstance(node, ast.Constant) and node.value == old]
                _overwrite(path, copies, fresh)
        if _seed_of(folder) == fresh:
            return
    rubric = folder / RUBRIC
    _overwrite(rubric, _seed_expressions(ast.parse(rubric.read_bytes())), fresh)
    if _seed_of(folder) != fresh:
        raise RubricError(
            f"Cannot give a copy of {folder.name} a fresh seed, so none was made. "
            f"Its {RUBRIC} must set the seed in one place, as Assignment(..., seed=NUMBER)."
        )


def _seed_of(folder: Path) -> int:
    with open_rubric(folder) as assignment:
        return assignment.seed


def _seed_expressions(rubric: ast.Module) -> list[ast.expr]:
    """Return what `Assignment` is given as its seed or, if that is a variable, what the variable is given."""
    seeds = _seed_arguments(rubric)
    for statement in reversed(rubric.body):
        match statement:
            case ast.Assign([variable], value) | ast.AnnAssign(variable, _, ast.expr() as value):
                if ast.unparse(variable) in map(ast.unparse, seeds):
                    return [value]
    return seeds


def _seed_arguments(rubric: ast.Module) -> list[ast.expr]:
    nodes = list(ast.walk(rubric))
    aliases = {node.asname for node in nodes if isinstance(node, ast.alias) and node.name == "Assignment"}
    seeds = []
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        called = ast.unparse(call.func).rpartition(".")[2]
        if called == "Assignment" or called in aliases:
            by_keyword = [keyword.value for keyword in call.keywords if keyword.arg == "seed"]
            seeds += by_keyword or call.args[2:3]
    return seeds


def _overwrite(path: Path, expressions: Sequence[ast.expr], seed: int) -> None:
    """Write the seed in place of each expression. Comments and line ends stay as they were."""
    if not expressions:
        return
    # `ast` counts columns in bytes.
    lines = path.read_bytes().removeprefix(BOM_UTF8).splitlines(keepends=True)
    for node in sorted(expressions, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
        lines[first : last + 1] = [b"%s0x%032X%s" % (before, seed, after)]
    path.write_bytes(b"".join(lines))
