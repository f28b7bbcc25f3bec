"""A question that staff mark by hand, and the words by which a handout shows where its answer goes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# A cell as nbformat 4 has it, in plain JSON, with each text as one string.
NotebookCell = Mapping[str, Any]

# Where students who use no notebook answer.
ANSWERS_FILE = "answers.md"
# The field of an answer cell's metadata that names its question.
ANSWER_TAG = "answer_to"
# Ends each prompt, and each text that `release` adds to a lesson. It does not show in a notebook.
END_OF_INSTRUCTIONS = "<!-- end of instructions -->"
END_OF_ANSWER = "*(End of this answer. If you need more cells, add them above this line.)*"
WRITE_HERE = "*Replace these words with your answer.*"
CODE_LABEL = "# Answer `"
CODE_HERE = "write your code below, and run it."
SAVE_PLOT = "*Save your plot beside this file, under the name of this question with `.png` added.*"


class Question(NamedTuple):
    name: str
    points: float
    # Markdown.
    prompt: str = ""
    # For staff alone. Neither a handout's key nor a bundle's has it.
    model_answer: tuple[NotebookCell, ...] = ()
    # The cells that the handout has for the answer, without their labels. Code may have a start.
    blank_answer: tuple[NotebookCell, ...] = ()
    # Only in a class's key: the wording of earlier editions, which students' files may have.
    former_prompts: tuple[str, ...] = ()
    former_starts: tuple[str, ...] = ()

    @property
    def starts(self) -> tuple[str, ...]:
        return tuple(cell["source"] for cell in self.blank_answer)

    @property
    def wants_code(self) -> bool:
        return any(cell["cell_type"] == "code" for cell in self.blank_answer)

    @property
    def label(self) -> str:
        unit = "point" if self.points == 1 else "points"
        return f"**Question `{self.name}`** ({self.points:g} {unit}, marked by staff)"

    def answer_label(self, cell_type: str) -> str:
        return f"{CODE_LABEL}{self.name}`:" if cell_type == "code" else f"**Answer `{self.name}`:**"
