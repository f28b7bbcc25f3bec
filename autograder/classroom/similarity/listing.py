"""What staff are shown of a submission: for each task, its blocks and the helpers that it calls."""

import ast
from collections.abc import Container, Iterator
from typing import NamedTuple

from autograder.classroom.similarity.compared_code import MAX_CHARACTERS, MAX_LINES, Block
from autograder.classroom.similarity.operations import hash_of


class Excerpt(NamedTuple):
    """Lines of one file or cell. The listing's lines count from 0 through all of a submission's excerpts."""

    # The graded function or class that these lines are, or serve.
    task: str
    place: str
    first_line: int
    # Docstrings and the handout's own comments are left as empty lines.
    text: str


class TooMuchCode(Exception):
    pass


class Listing:
    def __init__(self, given_comments: Container[str]) -> None:
        self.excerpts: list[Excerpt] = []
        self.length = 0
        # The line of each of the current task's comments, by its hash.
        self.comments: dict[int, int] = {}
        self._given_comments = given_comments
        self._task = ""
        self._characters = 0
        self._offsets: dict[ast.stmt, int] = {}

    def start_task(self, task: str) -> None:
        self._task, self._offsets, self.comments = task, {}, {}

    def add(self, block: Block) -> int:
        """Add the block, once. Return what turns a line's number in its file into that in the listing."""
        node = block.node
        if node not in self._offsets:
            lines = block.lines[node.lineno - 1 : node.end_lineno]
            self._characters += sum(map(len, lines))
            if self.length + len(lines) > MAX_LINES or self._characters > MAX_CHARACTERS:
                raise TooMuchCode
            for docstring in _docstrings(node):
                start, end = docstring.lineno - node.lineno, (docstring.end_lineno or 0) - node.lineno + 1
                lines[start:end] = [""] * (end - start)
            self._take_comments(lines)
            self._offsets[node] = self.length - node.lineno
            self.excerpts.append(Excerpt(self._task, block.place, node.lineno, "\n".join(lines)))
            self.length += len(lines)
        return self._offsets[node]

    def _take_comments(self, lines: list[str]) -> None:
        """Note the student's own comments, whatever their spacing and case, and blank the handout's."""
        for number, line in enumerate(lines):
            if "#" not in line:
                continue
            if line.strip() in self._given_comments:
                lines[number] = ""
            elif comment := "".join(line.partition("#")[2].lower().split()).strip("#"):
                self.comments[hash_of(f"#{comment}")] = self.length + number


def _docstrings(node: ast.stmt) -> Iterator[ast.stmt]:
    """Yield those of a function, or of a class and its methods, that have lines of their own."""
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        return
    first = node.body[0]
    if type(first) is ast.Expr and type(first.value) is ast.Constant and first.lineno > node.lineno:
        yield first
    if type(node) is ast.ClassDef:
        for method in node.body:
            yield from _docstrings(method)
