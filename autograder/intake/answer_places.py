"""Says which question each cell of a document answers.

A label in the cell's own text decides, wherever the cell lies. A cell without one continues the question
above it, until the next cell that came with the handout. Students often write just below the line that
ends an answer, so that line is not such a cell.
Metadata is easily lost or copied, so it counts only where these two rules give no question.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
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

_NEARLY_EQUAL = 0.8
# Near matches are slow to find.
_MAX_COMPARISONS, _LONGEST_COMPARED = 300, 1_000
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
        self._questions = {name.lower(): question for name, question in questions_by_any_name(key).items()}
        # Any name in backquotes makes a label, since a question may have been renamed or removed.
        self._label = re.compile(_LABEL.format(names="|".join([*self._questions, r"(?<=`)\w{1,200}(?=`)"])))
        self._comparisons_left = _MAX_COMPARISONS
        self._prose_by_first_line = {_lines(text)[0]: text for text in key.handout_prose}
        self._prose = {_lines(text) for text in key.handout_prose}
        self._experiments = {_lines(text) for text in key.handout_code}
        self._given_lines = {line for text in key.skeletons.values() for line in _lines(text)}
        starts = (text for question in key.questions for text in (*question.starts, *question.former_starts))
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
        for cell in (piece for whole in cells for piece in self._unmerged(whole)):
            if self.has_label(cell.text):
                for name, text in self._split(cell.text):
                    question = self._questions.get(name)
                    current = question.name if question else None
                    in_prompt, answer = self._own_texts(text, _every_wording(question) if question else "")
                    if current:
                        # This may be an older wording, so it counts only if there is no other answer.
                        yield Placed(cell._replace(text=in_prompt, tag=current), None)
                    yield Placed(cell._replace(text=answer, tag=""), current)
            elif (added := self._added_to_handout(cell)) is not None:
                yield Placed(cell._replace(text=added), current)
                current = None
            else:
                tagged = self._questions.get(cell.tag.lower())
                current = current or (tagged.name if tagged else None)
                own = cell._replace(text=_without_placeholders(cell.text), tag=tagged.name if tagged else "")
                yield Placed(own, current)

    def _unmerged(self, cell: DocumentCell) -> list[DocumentCell]:
        """Return a cell in two, if the end of one answer was merged with the next question."""
        above, _, below = cell.text.partition(END_OF_ANSWER)
        if self.has_label(below) and not self.has_label(above):
            return [cell._replace(text=above), cell._replace(text=below)]
        return [cell]

    def _split(self, text: str) -> Iterator[tuple[str, str]]:
        """Yield each question's stretch of a text that has labels. The first has what lies above them."""
        question, start = None, 0
        for label in self._label.finditer(text):
            named = (label["asked"] or label["answered"]).lower()
            if question and named != question:
                yield question, text[start : label.start()]
                start = label.start()
            question = named
        if question:
            yield question, text[start:]

    def _own_texts(self, text: str, prompt: str) -> tuple[str, str]:
        """Return what the student added inside the question's prompt, and what after it."""
        asked = next((label for label in self._label.finditer(text) if label["asked"]), None)
        if not asked:
            return "", _without_placeholders(self._label.sub("", text))
        above = text[: asked.start()].rpartition(END_OF_INSTRUCTIONS)[2]
        below, has_end, answer = self._label.sub("", text[asked.start() :]).partition(END_OF_INSTRUCTIONS)
        in_prompt = self._without_lines(above + below, prompt)
        # With no line to end the prompt, all that the student added is their answer.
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
            is_task = self._task.search(cell.text) and not cell.shows_a_plot()
            return "" if is_skeleton or is_task or lines in self._experiments else None
        if END_OF_INSTRUCTIONS in cell.text:
            return cell.text.partition(END_OF_INSTRUCTIONS)[2]
        if lines in self._prose:
            return ""
        first = self._handouts_wording(lines[0], self._prose_by_first_line)
        return self._without_lines(cell.text, self._prose_by_first_line[first]) if first else None

    def _without_lines(self, text: str, original: str) -> str:
        """Return the text without the lines of `original`, each removed as often as `original` has it."""
        unseen = list(_lines(original))
        kept = []
        for line in text.split("\n"):
            if given := self._handouts_wording(line.strip(), unseen):
                unseen.remove(given)
            else:
                kept.append(line)
        return "\n".join(kept)

    def _handouts_wording(self, line: str, given: Collection[str]) -> str | None:
        """Return the given line that equals this one, or nearly does, as after a lesson is reworded."""
        if line in given:
            return line
        if not line or self._comparisons_left <= 0 or len(line) > _LONGEST_COMPARED:
            return None
        self._comparisons_left -= 1
        # A line that was only added to holds the student's own words.
        reworded = [one for one in given if one not in line]
        return next(iter(get_close_matches(line, reworded, n=1, cutoff=_NEARLY_EQUAL)), None)


def questions_by_any_name(key: Key) -> dict[str, Question]:
    """Return the questions by their names, and by the former names that students' files may have."""
    questions = {question.name: question for question in key.questions}
    renamed = {former: questions[name] for former, name in key.former_names.items() if name in questions}
    return renamed | questions


def _every_wording(question: Question) -> str:
    """Return the lines of the prompt in all its editions, each as often as any one edition has it."""
    lines: Counter[str] = Counter()
    for prompt in (question.prompt, *question.former_prompts):
        lines |= Counter(_lines(prompt))
    return "\n".join(lines.elements())


def _lines(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split("\n"))))


def _without_placeholders(text: str) -> str:
    for placeholder in (WRITE_HERE, CODE_HERE, SAVE_PLOT, END_OF_ANSWER, END_OF_INSTRUCTIONS):
        text = text.replace(placeholder, "")
    return text
