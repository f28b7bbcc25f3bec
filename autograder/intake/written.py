"""Collects each question's answer from all the files of an upload."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from autograder.intake import limits, names
from autograder.intake.answer_cells import MAX_TEXT, AnswerBuilder
from autograder.intake.answer_places import Placed, Placer, questions_by_any_name
from autograder.intake.documents import (
    MAX_LINES,
    DocumentCell,
    notebook_cells,
    script_cells,
    text_of,
)
from autograder.intake.gather import Upload
from autograder.intake.pictures import Picture, is_picture, picture_of
from autograder.intake.sources import holds_a_notebook
from autograder.intake.tree import Unreadable
from autograder.intake.unread import unread_archives
from autograder.key.model import Key
from autograder.key.questions import Question
from autograder.report.model import WrittenAnswer
from autograder.submission import Ungradable

_TEXT_FILES = (".md", ".markdown", ".txt")
_OTHER_PURPOSES = {"readme", "requirements", "license", "credits", "log"}
_GUESS = "No answer, or no plot, was under this question's label, so staff see what lies under no question."


class _Document(NamedTuple):
    name: str
    cells: list[Placed]


class _Version(NamedTuple):
    """The cells that one file has for one question."""

    file: str
    cells: list[DocumentCell]

    @property
    def place(self) -> str:
        numbers = [str(number) for number in dict.fromkeys(cell.number for cell in self.cells) if number]
        where = f", cell{'s' if len(numbers) > 1 else ''} {names.listed(numbers)}" if numbers else ""
        return names.shown(self.file) + where


class FoundAnswers(NamedTuple):
    by_question: dict[str, WrittenAnswer]
    # Sentences for the student, about text that is part of no answer.
    notes: list[str]


def find_answers(key: Key, upload: Upload) -> FoundAnswers:
    search = _Search(key, upload)
    answers = {question.name: search.answer_to(question) for question in key.questions}
    return FoundAnswers(answers, search.notes())


class _Search:
    def __init__(self, key: Key, upload: Upload) -> None:
        self._key, self._upload = key, upload
        self._unsearched = [name for name in upload.names if self._may_hide_answers(name)]
        self._unsearched += unread_archives(upload.reasons)
        self._placer = Placer(key)
        self._json_steps = limits.CodeAllowance().json_steps
        self._lines = limits.Allowance(MAX_LINES, "lines")
        self._own_data = {name: data for name, data in upload.data.items() if data not in key.data.values()}
        self._documents = list(self._read())
        self._pictures = sorted(filter(is_picture, self._own_data), key=names.nearest_first)

    def answer_to(self, question: Question) -> WrittenAnswer:
        builder = AnswerBuilder()
        versions = self._versions(question)
        pictures = [name for name in self._pictures if self._question_named_by(name) == question.name]
        current = [one for one in versions if not names.says_set_aside(one.file, self._key.module)]
        if current and (older := [version.place for version in versions if version not in current]):
            builder.note(f"Left out as an older version: {names.listed(older)}.")
        self._add(builder, current or versions, pictures)
        is_blank = not versions and not pictures
        if is_blank or (question.wants_code and not builder.has_picture):
            self._add_unplaced(builder, with_text=is_blank, with_plots=question.wants_code)
        if not is_blank and (loose := self._loose_text()):
            builder.note(f"Text under no question is not shown here: {loose}.")
        self._note_unsearched(builder, is_blank)
        return builder.answer()

    def notes(self) -> list[str]:
        if not (loose := self._loose_text()):
            return []
        return [f"Text of yours is under no question: {loose}. If it is an answer, put it under its label."]

    def _add(self, builder: AnswerBuilder, versions: list[_Version], pictures: list[str]) -> None:
        for version in versions:
            builder.add_version(version.cells, version.place, partial(self._linked, version.file, builder))
        for name in pictures:
            builder.add_picture(picture_of(name, self._upload.data[name]), names.shown(name))

    def _add_unplaced(self, builder: AnswerBuilder, with_text: bool, with_plots: bool) -> None:
        """Add the text or plots that lie under no question, since they may be the missing answer."""
        versions = self._unplaced(with_text, with_plots)
        pictures = [name for name in self._pictures if not self._question_named_by(name)]
        if versions or pictures:
            builder.note(_GUESS)
            self._add(builder, versions, pictures)

    def _loose_text(self) -> str:
        return names.listed([version.place for version in self._unplaced(with_text=True, with_plots=False)])

    def _note_unsearched(self, builder: AnswerBuilder, is_blank: bool) -> None:
        """Name the files that could not be searched. An answer may point to a report, so it depends on it."""
        unsearched = [name for name in self._unsearched if is_blank or names.is_document(name)]
        if unsearched:
            builder.note(f"Not searched for answers: {names.listed(list(map(names.shown, unsearched)))}.")
        for name in filter(names.is_document, unsearched):
            # A report that is too large to read counts as changed whenever the code beside it changes.
            builder.depend_on(self._upload.data.get(name) or b"".join(self._upload.files.values()))

    def _may_hide_answers(self, name: str) -> bool:
        is_wanted = names.is_code(name) or name.lower().endswith(_TEXT_FILES) or is_picture(name)
        is_read = name in self._upload.files or name in self._upload.data
        is_checker = names.stem(name) in ("check", "conftest", f"test_{self._key.module}")
        return names.is_document(name) or (is_wanted and not is_read and not is_checker)

    def _read(self) -> Iterator[_Document]:
        texts = {name: text for name, text in self._own_data.items() if name.lower().endswith(_TEXT_FILES)}
        files = {**texts, **self._upload.files}
        for name in sorted(files, key=names.nearest_first):
            try:
                yield _Document(name, self._cells_of(name, files[name]))
            except (Unreadable, Ungradable):
                self._unsearched.append(name)

    def _cells_of(self, name: str, content: bytes) -> list[Placed]:
        if name in self._upload.files and holds_a_notebook(content):
            cells = notebook_cells(content, self._json_steps)
            self._lines.spend(sum(cell.text.count("\n") + 1 for cell in cells))
            return list(self._placer.place(cells))
        text = text_of(content)
        title = names.base_name(name)
        is_for_reading = not names.is_code(name) and _OTHER_PURPOSES.isdisjoint(names.words(title))
        may_be_prose = (
            is_for_reading and len(text) <= MAX_TEXT and title not in self._key.expected.answer_files
        )
        if not may_be_prose and not self._placer.has_label(text):
            return []
        self._lines.spend(text.count("\n") + 1)
        if not names.is_code(name):
            return list(self._placer.place([DocumentCell(False, text)]))
        # A module's other comments are about its code.
        return [placed for placed in self._placer.place(script_cells(text)) if placed.question]

    def _versions(self, question: Question) -> list[_Version]:
        """Return the question's cells in each file, or else those that only their metadata gives it."""
        placed: list[_Version] = []
        tagged: list[_Version] = []
        for name, cells in self._documents:
            placed.append(_Version(name, [cell for cell, owner in cells if owner == question.name]))
            tagged.append(_Version(name, [cell for cell, _ in cells if cell.tag == question.name]))
        placed = [version for version in placed if version.cells]
        return placed or [version for version in tagged if version.cells]

    def _unplaced(self, with_text: bool, with_plots: bool) -> list[_Version]:
        """Return each file's prose, plots or both that lie under no question."""

        def is_wanted(cell: DocumentCell) -> bool:
            return (with_plots and cell.shows_a_plot()) if cell.is_code else with_text

        versions = []
        for name, cells in self._documents:
            loose = (cell for cell, question in cells if question is None)
            shown = list(filter(is_wanted, loose))
            if shown:
                versions.append(_Version(name, shown))
        return versions

    def _question_named_by(self, picture: str) -> str | None:
        """Return the question whose name is a word of the file's, as in `curve (2).png`. The longest wins."""
        title = names.base_name(picture).lower().replace("-", "_").replace(" ", "_")
        asked = questions_by_any_name(self._key)
        named = (name for name in asked if re.search(rf"(?<![^\W_]){name.lower()}(?![^\W_])", title))
        longest = max(named, key=len, default=None)
        return asked[longest].name if longest else None

    def _linked(self, document: str, builder: AnswerBuilder, address: str) -> Picture | None:
        """Return a linked picture. An upload may lose its folders, so then the file's own name will do."""
        path = address.replace("\\", "/").removeprefix("./")
        beside = document.removesuffix(names.base_name(document)) + path
        namesakes = [name for name in self._pictures if names.base_name(name) == names.base_name(path)]
        for name in (beside, *namesakes):
            if name in self._upload.data and is_picture(name):
                return picture_of(name, self._upload.data[name])
        builder.note(f"It links to {names.shown(address)}, which is not among the upload's pictures.")
        return None
