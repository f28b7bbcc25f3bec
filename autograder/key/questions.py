"""A question that staff mark by hand."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# A cell as nbformat 4 has it, in plain JSON, with each text as one string.
NotebookCell = Mapping[str, Any]


class Question(NamedTuple):
    name: str
    points: float
    # Markdown.
    prompt: str = ""
    # For staff alone. Neither a handout's key nor a bundle's has it.
    model_answer: tuple[NotebookCell, ...] = ()
    # The cells that the handout has for the answer.
    blank_answer: tuple[NotebookCell, ...] = ()

    @property
    def wants_code(self) -> bool:
        return any(cell["cell_type"] == "code" for cell in self.blank_answer)
