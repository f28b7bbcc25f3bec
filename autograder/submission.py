"""A submission, reduced to Python source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Cell(NamedTuple):
    """Python source with LF line ends, line for line as the student wrote it."""

    text: str
    # Counted from 1 over all of a notebook's cells. A module is one cell with no number.
    number: int | None = None
    # The same lines before magics were translated, for quoting.
    typed: str | None = None

    def translated(self, text: str) -> "Cell":
        return self if text == self.text else Cell(text, self.number, self.text)


class Source(NamedTuple):
    """One file, named as the student knows it."""

    name: str
    cells: tuple[Cell, ...]
    # A script that was exported from a notebook is a module.
    is_notebook: bool = False


class Definition(NamedTuple):
    """Something that a task grades, and the path of the file that should define it."""

    path: str
    name: str
    # As in `Task.starter`.
    starter: str = ""


class Expected(NamedTuple):
    """What an assignment asks for, by paths in its handout. A single module has no `student_files`."""

    student_files: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    # Such as a file of predictions.
    answer_files: tuple[str, ...] = ()
    definitions: tuple[Definition, ...] = ()
    # Then an upload's text and pictures are work, even with no code beside them.
    has_questions: bool = False


@dataclass(frozen=True, repr=False)
class Submission:
    """A student's work. `path`, `modules` and `data` are one tree, whose paths are safe to write."""

    main: Source
    # Sentences for the student, such as why this file was chosen.
    notes: tuple[str, ...] = ()
    # The relative name of each of the student's own files, read or not.
    files: tuple[str, ...] = ()
    # Where `main` lies in the tree, such as "mylib/m.py" or "svm.ipynb".
    path: str = "submission.py"
    # Every other module and notebook. One that was renamed also appears under its former name.
    modules: Mapping[str, Source] = field(default_factory=dict)
    # The student's own data files.
    data: Mapping[str, bytes] = field(default_factory=dict)
    # Set while `main` is one of an assignment's several files, such as "net.layers". The tree is then the
    # handout's, and code runs at its top.
    import_name: str = ""
    # Sentences on code that could not be chosen or read. It might have earned any point that is lost.
    unread_code: tuple[str, ...] = ()
    # By name, a sentence on each archive or data file that could not be read, and that a task may need.
    unread_data: Mapping[str, str] = field(default_factory=dict)

    @property
    def working_folder(self) -> str:
        return "" if self.import_name else self.path.rpartition("/")[0]

    @classmethod
    def of_text(cls, name: str, text: str) -> "Submission":
        return cls(Source(name, (Cell(text),)), files=(name,), path=name)

    @classmethod
    def of_files(cls, texts: Mapping[str, str], data: Mapping[str, bytes] | None = None) -> "Submission":
        """Return the work for an assignment of several files, none of which is the main one."""
        modules = {path: Source(path, (Cell(text),)) for path, text in texts.items()}
        return cls(Source("", ()), files=(*texts, *(data or ())), modules=modules, data=data or {})


def module_of(path: str) -> str:
    """Return the dotted name by which a handout's file is imported."""
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


class Ungradable(Exception):
    """The upload holds nothing to grade. The message tells the student why, and the score is zero."""


class Undecided(Ungradable):
    """There is work, but it cannot be chosen or read. In a class nobody can resubmit, so staff decide."""
