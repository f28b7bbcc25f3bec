"""Finds solution markers, and turns a solution into its skeleton."""

import ast
import re
from collections.abc import Collection

from autograder.errors import RubricError

# Lenient on purpose: a marker that went unnoticed would hand out the solution.
_GAP = r"[ \t\xa0\\*_-]*"
_BEGIN = rf"(?:BEGIN|START){_GAP}(?:OF{_GAP})?SOLUTIONS?|SOLUTION{_GAP}(?:BEGIN|START)S?"
_END = rf"END{_GAP}(?:OF{_GAP})?SOLUTIONS?|SOLUTION{_GAP}ENDS?"
_WORDS = re.compile(rf"(?P<begin>{_BEGIN})|{_END}", re.IGNORECASE)
# What may stand around the words: HTML tags, and all but letters and digits.
_DECORATION = re.compile(r"</?(?!begin|end)[a-z]\w*(?: [^<>]*)?/?>|[\W_]", re.IGNORECASE)
# In a comment, a remark may follow the words.
_COMMENT = re.compile(r"(?:#|<!--)\s*(?:(?P<begin>BEGIN)|END)[\s_-]*SOLUTION\b", re.IGNORECASE)
_COMMENT_LINE = re.compile(rf"\s*#*{_COMMENT.pattern}(?!.*-->\s*\S)", re.IGNORECASE)
# "The end solution" is ordinary prose, but neither of these is.
_AMID_TEXT = re.compile(rf"(?i:BEGIN{_GAP}SOLUTION)|(?<![A-Z])(?:{_BEGIN}|{_END})(?![A-Z])")
# Names that are assigned in these are not the module's.
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)


def solution_blocks(source: str, name: str) -> list[range]:
    """Return the indices of the lines of each marked block, markers included."""
    blocks, start = [], None
    for index, line in enumerate(source.split("\n")):
        marker = _marker_on(line)
        if marker is None:
            if _COMMENT.search(line):
                raise RubricError(f"{name}, line {index + 1}: a solution marker needs a line of its own.")
        elif marker["begin"] and start is None:
            start = index
        elif not marker["begin"] and start is not None:
            blocks.append(range(start, index + 1))
            start = None
        else:
            raise RubricError(f"{name}, line {index + 1}: unbalanced solution marker.")
    if start is not None:
        raise RubricError(f"{name}, line {start + 1}: unbalanced solution marker, never ended.")
    return blocks


def holds_marker(line: str) -> bool:
    """Return whether a line is a marker, or has one amid other text."""
    if "solution" not in line.lower():
        return False
    return bool(_marker_on(line) or _COMMENT.search(line) or _AMID_TEXT.search(line))


def skeleton_of(source: str, name: str, variables: Collection[str] = ()) -> str:
    """Return a module without its marked blocks.

    A block inside a function leaves a to-do, and so does one that assigns any of the `variables`.
    """
    lines = source.split("\n")
    blocks = solution_blocks(source, name)
    in_strings = _lines_inside_strings(source)
    assigned = _assignments(source, variables)
    for block in reversed(blocks):
        assigned_here = dict.fromkeys(variable for index, variable in assigned if index in block)
        stub = stub_for(lines[block.start], assigned_here)
        lines[block.start : block.stop] = [] if block.start in in_strings else stub
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).rstrip("\n") + "\n"


def stub_for(marker: str, variables: Collection[str] = ()) -> list[str]:
    """Return the lines that replace the code under an opening marker, which assigns the `variables`."""
    margin = marker.removesuffix(marker.lstrip())
    if variables:
        todo = f"{margin}# TODO: replace the dots with your code."
        return [todo, *(f"{margin}{variable} = ..." for variable in variables)]
    if not margin:
        return []
    return [f"{margin}# TODO: replace the next line with your code.", f"{margin}raise NotImplementedError"]


def _marker_on(line: str) -> re.Match[str] | None:
    """Return the marker that is all of this line. Its group `begin` is set if it opens a block."""
    if "solution" not in line.lower() or len(_WORDS.findall(line)) != 1:
        return None
    return _COMMENT_LINE.match(line) or _WORDS.fullmatch(_DECORATION.sub("", line))


def _assignments(source: str, variables: Collection[str]) -> list[tuple[int, str]]:
    """Return the index of each line that assigns one of the module's `variables`, with that one's name."""
    found = []
    pending: list[ast.AST] = [ast.parse(source)] if variables else []
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in variables:
            found.append((node.lineno - 1, node.col_offset, node.id))
        elif not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)
    return [(index, variable) for index, _, variable in sorted(found)]


def _lines_inside_strings(source: str) -> set[int]:
    """Return the indices of the lines that continue a string, such as a docstring."""
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:
        return set()
    strings = [node for node in nodes if isinstance(node, ast.Constant)]
    return {index for node in strings for index in range(node.lineno, node.end_lineno or 0)}
