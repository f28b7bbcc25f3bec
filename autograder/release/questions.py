"""The places in a handout where students answer questions."""

from collections.abc import Sequence

from autograder.authoring.lesson import Part
from autograder.key.model import Key
from autograder.key.questions import (
    ANSWERS_FILE,
    CODE_HERE,
    END_OF_ANSWER,
    END_OF_INSTRUCTIONS,
    SAVE_PLOT,
    WRITE_HERE,
    NotebookCell,
    Question,
)


def question_cells(question: Question, model: Sequence[Part]) -> list[Part]:
    """Return the cell that asks, and those for the answer. They hold the `model`, if one is given."""
    if model:
        texts = [(part.kind, f"{question.answer_label(part.kind)}\n{part.text}") for part in model]
    else:
        texts = [(cell["cell_type"], _blank_text(question, cell)) for cell in question.blank_answer]
    return [
        Part("markdown", f"{question.prompt}\n\n{question.label}\n\n{END_OF_INSTRUCTIONS}".strip()),
        *(Part(kind, text, answers=question.name) for kind, text in texts),
        Part("markdown", END_OF_ANSWER),
    ]


def _blank_text(question: Question, cell: NotebookCell) -> str:
    invitation = f"{CODE_HERE}\n{cell['source']}" if cell["cell_type"] == "code" else WRITE_HERE
    return f"{question.answer_label(cell['cell_type'])} {invitation}"


def answers_file(key: Key) -> dict[str, bytes]:
    """Return the file for students who use no notebook, by its name, if there are questions."""
    if not key.questions:
        return {}
    with_code = " with your code" if key.target_names else ""
    paragraphs = [
        f"# Answers: {' '.join(key.title.split())}",
        f"Answer here or in `{key.module}.ipynb`, and upload that file{with_code}.\n"
        "Keep the labels in bold. Markdown and `$formulas$` work.\n"
        "`![](sketch.png)` shows a picture that you upload too.",
        END_OF_INSTRUCTIONS,
    ]
    for question in key.questions:
        places = (SAVE_PLOT if cell["cell_type"] == "code" else WRITE_HERE for cell in question.blank_answer)
        paragraphs += [question.label, question.prompt, END_OF_INSTRUCTIONS]
        paragraphs += [question.answer_label("markdown"), *places]
    return {ANSWERS_FILE: ("\n\n".join(filter(None, paragraphs)) + "\n").encode()}
