"""The places in a handout where students answer questions, and the search for model answers that leak."""

import base64
import re
from collections.abc import Sequence

from autograder.authoring.lesson import Part
from autograder.intake.pictures import SVG, pictures_in
from autograder.key.model import Key
from autograder.key.questions import (
    ANSWERS_FILE,
    CODE_HERE,
    END_OF_ANSWER,
    END_OF_INSTRUCTIONS,
    SAVE_PLOT,
    WRITE_HERE,
    Question,
)

# With fewer words than this, a sentence may be in a lesson for its own reasons.
_DISTINCTIVE_WORDS = 10


def question_cells(question: Question, model: Sequence[Part]) -> list[Part]:
    """Return the cell that asks, and those for the answer. They hold the `model`, if one is given."""
    cells = [Part("markdown", f"{question.prompt}\n\n{question.label}\n\n{END_OF_INSTRUCTIONS}".strip())]
    for part in model:
        cells.append(
            Part(part.kind, f"{question.answer_label(part.kind)}\n{part.text}", answers=question.name)
        )
    for blank in () if model else question.blank_answer:
        kind = blank["cell_type"]
        body = f"{CODE_HERE}\n{blank['source']}" if kind == "code" else WRITE_HERE
        cells.append(Part(kind, f"{question.answer_label(kind)} {body}", answers=question.name))
    return [*cells, Part("markdown", END_OF_ANSWER)]


def answers_file(key: Key) -> dict[str, bytes]:
    """Return the file for students who use no notebook, by its name, if there are questions."""
    if not key.questions:
        return {}
    paragraphs = [
        f"# Answers: {' '.join(key.title.split())}",
        f"Answer here or in `{key.module}.ipynb`, and upload that file with your code.\n"
        "Keep the labels in bold. Markdown and `$formulas$` work.\n"
        "`![](sketch.png)` shows a picture that you upload too.",
        END_OF_INSTRUCTIONS,
    ]
    for question in key.questions:
        places = (SAVE_PLOT if cell["cell_type"] == "code" else WRITE_HERE for cell in question.blank_answer)
        paragraphs += [question.label, question.prompt, END_OF_INSTRUCTIONS]
        paragraphs += [question.answer_label("markdown"), *places]
    return {ANSWERS_FILE: ("\n\n".join(filter(None, paragraphs)) + "\n").encode()}


def model_answer_in(content: bytes, text: str, key: Key) -> str | None:
    """Return words for the model answer of which a file holds a sentence or a picture, if there is one."""
    if not any(question.model_answer for question in key.questions):
        return None
    words = _words(text)
    for question in key.questions:
        prose = [cell for cell in question.model_answer if cell["cell_type"] == "markdown"]
        sentences = (_words(one) for cell in prose for one in re.split(r"[.!?]\s|\n\n", cell["source"]))
        # An answer may well repeat its question.
        secret = (sentence for sentence in sentences if sentence not in _words(question.prompt))
        has_sentence = any(len(one.split()) >= _DISTINCTIVE_WORDS and one in words for one in secret)
        pictures = (item for cell in prose for picture in pictures_in(cell) for item in picture.items())
        has_picture = any(content == _bytes_of(media_type, data) for media_type, data in pictures)
        if has_sentence or has_picture:
            return f"the model answer to {question.name}"
    return None


def _words(text: str) -> str:
    return f" {' '.join(re.findall('[a-z0-9]+', text.lower()))} "


def _bytes_of(media_type: str, data: str) -> bytes:
    return data.encode() if media_type == SVG else base64.b64decode(data)
