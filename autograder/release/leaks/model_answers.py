"""Recognizes the model answer to a question."""

import base64
import re

from autograder.intake.pictures import SVG, pictures_in
from autograder.key.model import Key
from autograder.key.questions import NotebookCell
from autograder.release.leaks.files import SearchedFile

# With fewer words than this, a sentence may be in a lesson for its own reasons.
_MIN_WORDS = 10


def model_answer_in(file: SearchedFile, key: Key) -> str | None:
    """Return words for the model answer of which the file holds a sentence or a picture, if there is one."""
    questions = [question for question in key.questions if question.model_answer]
    words = _words(file.text) if questions else ""
    for question in questions:
        for cell in (cell for cell in question.model_answer if cell["cell_type"] == "markdown"):
            has_sentence = any(sentence in words for sentence in _secret_sentences(cell, question.prompt))
            if has_sentence or file.content in _pictures(cell):
                return f"the model answer to {question.name}"
    return None


def _secret_sentences(cell: NotebookCell, prompt: str) -> list[str]:
    """Return the cell's long sentences, but for those that repeat its question."""
    sentences = map(_words, re.split(r"[.!?]\s|\n\n", cell["source"]))
    return [words for words in sentences if len(words.split()) >= _MIN_WORDS and words not in _words(prompt)]


def _words(text: str) -> str:
    """Return the text's words in lower case, each with one space on either side."""
    return f" {' '.join(re.findall('[a-z0-9]+', text.lower()))} "


def _pictures(cell: NotebookCell) -> list[bytes]:
    versions = (version for picture in pictures_in(cell) for version in picture.items())
    return [data.encode() if media_type == SVG else base64.b64decode(data) for media_type, data in versions]
