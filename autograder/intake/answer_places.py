"""Says which question each cell of a document answers.

A label in the cell's own text decides, wherever the cell lies. A cell without one continues the question
above it, until the end of that answer or any other cell that came with the handout.
Metadata is lost and copied too easily to do more than place a cell that neither of those does.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autograder.intake.documents import DocumentCell
from autograder.key.model import Key
from autograder.key.questions import (
    CODE_HERE,
    END_OF_ANSWER,
    END_OF_INSTRUCTIONS,
    SAVE_PLOT,
    WRITE_HERE,
    Question,
)

# The colon and the points tell a label from a sentence that mentions another question.
_LABEL = r"""(?imx) ^ [ \t\#>*_]{{0,20}} (?:
    Question [ `]{{1,3}} (?P<asked>{names}) [ `*]{{0,5}} \( [\d.e+]+ \ points? [^()\n]{{0,30}} \)
  | Answer (?:\ to)? [ `]{{1,3}} (?P<answered>{names}) [`*]{{0,3}} : (?:\*\*)? [ ]*
)"""


class Placed(NamedTuple):
    """A cell, with only the student's own text left in it."""

    cell: DocumentCell
    # None if it is under no question.
    question: str | None


class Placer:
    def __init__(self, key: Key) -> None:
        self._questions = {question.name.lower(): question for question in key.questions}
        self._label = re.compile(_LABEL.format(names="|".join(map(re.escape, self._questions))))
        self._prose_by_first_line = {_lines(text)[0]: text for text in key.handout_prose}
        self._prose = {_lines(text) for text in key.handout_prose}
        self._experiments = {_lines(text) for text in key.handout_code}
        self._given_lines = {line for text in key.skeletons.values() for line in _lines(text)}
        starts = (cell["source"] for question in key.questions for cell in question.blank_answer)
        self._blanks = {(), *map(_lines, starts)}
        graded = "|".join(re.escape(name.partition(".")[0]) for name in key.target_names) or "(?!)"
        self._task = re.compile(rf"(?m)^(?:(?:def|class) +(?:{graded})\b|(?:{graded}) *=)")

    def has_label(self, text: str) -> bool:
        return self._label.search(text) is not None

    def place(self, cells: Iterable[DocumentCell]) -> Iterator[Placed]:
        """Yield each cell that has something of the student's own."""
        return (placed for placed in self._place(cells) if _lines(placed.cell.text) not in self._blanks)

    def _place(self, cells: Iterable[DocumentCell]) -> Iterator[Placed]:
        current: str | None = None
        for cell in cells:
            if self.has_label(cell.text):
                for question, text in self._split(cell.text):
                    current = question.name
                    in_prompt, answer = self._own_texts(text, question)
                    # It may only be an older wording, which must not change an answer that has been marked.
                    yield Placed(cell._replace(text=in_prompt, tag=current), None)
                    yield Placed(cell._replace(text=answer, tag=""), current)
            elif (added := self._added_to_handout(cell)) is not None:
                yield Placed(cell._replace(text=added), current)
                current = None
            else:
                tagged = self._questions.get(cell.tag.lower())
                current = current or (tagged.name if tagged else None)
                yield Placed(cell._replace(text=_without_placeholders(cell.text)), current)
            if END_OF_ANSWER in cell.text:
                current = None

    def _split(self, text: str) -> Iterator[tuple[Question, str]]:
        """Yield each question's stretch of a text that has labels. The first has what lies above them."""
        question, start = None, 0
        for label in self._label.finditer(text):
            named = self._questions[(label["asked"] or label["answered"]).lower()]
            if question and named is not question:
                yield question, text[start : label.start()]
                start = label.start()
            question = named
        if question:
            yield question, text[start:]

    def _own_texts(self, text: str, question: Question) -> tuple[str, str]:
        """Return what the student added inside the question's prompt, and what after it."""
        asked = next((label for label in self._label.finditer(text) if label["asked"]), None)
        if not asked:
            return "", _without_placeholders(self._label.sub("", text))
        above = text[: asked.start()].rpartition(END_OF_INSTRUCTIONS)[2]
        below, has_end, answer = self._label.sub("", text[asked.start() :]).partition(END_OF_INSTRUCTIONS)
        in_prompt = _without_lines(above + below, question.prompt)
        if not has_end:
            return "", _without_placeholders(in_prompt)
        return _without_placeholders(in_prompt), _without_placeholders(answer)

    def _added_to_handout(self, cell: DocumentCell) -> str | None:
        """Return what the student typed into one of the handout's cells, or None if it is not one."""
        lines = _lines(cell.text)
        if not lines:
            return None
        if cell.is_code:
            is_skeleton = len(lines) > 1 and self._given_lines.issuperset(lines)
            return "" if is_skeleton or lines in self._experiments or self._task.search(cell.text) else None
        if END_OF_INSTRUCTIONS in cell.text:
            return cell.text.partition(END_OF_INSTRUCTIONS)[2]
        if lines in self._prose:
            return ""
        original = self._prose_by_first_line.get(lines[0])
        return _without_lines(cell.text, original) if original else None


def _lines(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split("\n"))))


def _without_lines(text: str, original: str) -> str:
    """Return the text without the lines of `original`. Each goes only as often as it is there."""
    unseen = Counter(_lines(original))
    kept = []
    for line in text.split("\n"):
        if unseen.get(line.strip()):
            unseen[line.strip()] -= 1
        else:
            kept.append(line)
    return "\n".join(kept)


def _without_placeholders(text: str) -> str:
    for placeholder in (WRITE_HERE, CODE_HERE, SAVE_PLOT, END_OF_ANSWER, END_OF_INSTRUCTIONS):
        text = text.replace(placeholder, "")
    return text
