"""Parses as much of a cell as Python allows, so that a syntax error costs only its own block."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

_STARTS_BLOCK = r"(?![\s#)\]}]|$|(?:else|elif|except|finally)\b)"
_METHOD = r"(?P<indent>[ \t]+)def +(?P<name>\w+)"
_UNFINISHED = "never closed|unterminated triple|EOF"
# Retrying with ever more blocks is quadratic, so the characters spent on it are capped.
_RETRY_BUDGET = 5_000_000
# A line of comment, a word, a sign, or the start of a line of code.
# With a brace, what looks like a comment could be code inside an f-string.
_TOKEN = re.compile(r"^[ \t]*#[^{\n]*$|\w+|\S|\n(?=[ \t]*[^\s#])", re.MULTILINE)
_SHORT_TEXT = 20_000
MAX_BLOCK_TOKENS = 200_000
MAX_TOKENS = 300_000
MAX_STATEMENTS = 20_000
_TOO_LARGE = (
    f"This statement is too large to load: it has over {MAX_BLOCK_TOKENS:,} words and signs. "
    "Put pasted data in a file of its own."
)
_TOO_MUCH_CODE = (
    f"This is too much code to load: the limits are {MAX_TOKENS:,} words and signs, "
    f"and {MAX_STATEMENTS:,} top-level statements."
)
UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


class Broken(NamedTuple):
    """Lines that are not Python."""

    lineno: int
    end_lineno: int
    error_line: int
    error: str
    # Whether these lines are a whole file or cell, and so may define anything.
    covers_all: bool = False

    @property
    def is_past_limit(self) -> bool:
        """Whether the lines were too much to parse, and so may be sound Python."""
        return self.error in (_TOO_LARGE, _TOO_MUCH_CODE)


class TokenBudget:
    """What is left of a submission's limits. Parsing takes hundreds of bytes for each word or sign."""

    def __init__(self) -> None:
        self.statements_left = MAX_STATEMENTS
        self._tokens_left = MAX_TOKENS
        self._uncounted: list[str] = []
        self._uncounted_length = 0

    def spend(self, text: str) -> bool:
        """Take the text's words and signs from the budget, or return False if there are too many."""
        # No text has more of them than characters, so most submissions need no counting.
        if self._uncounted_length + len(text) <= self._tokens_left:
            self._uncounted.append(text)
            self._uncounted_length += len(text)
            return True
        self._tokens_left -= sum(map(count_tokens, self._uncounted))
        self._uncounted, self._uncounted_length = [], 0
        tokens = count_tokens(text)
        if tokens > self._tokens_left:
            return False
        self._tokens_left -= tokens
        return True


def too_much_code(text: str) -> Broken:
    return Broken(1, text.count("\n") + 1, 1, _TOO_MUCH_CODE, covers_all=True)


def describe(error: Exception, offset: int = 0) -> str:
    """Return the error's message, for text that starts `offset` lines into its cell."""
    if not isinstance(error, SyntaxError):
        return f"SyntaxError: {error if isinstance(error, ValueError) else 'nested too deeply'}"
    message = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + offset), error.msg)
    version = "{}.{}".format(*sys.version_info)
    return f"{type(error).__name__}: {message} (in Python {version}, which the grader runs)"


def parse_whole(text: str) -> Sequence[ast.stmt]:
    """Return the statements, or raise as Python does. They may be shared, so leave them unchanged."""
    return _parse_short(text) if len(text) <= _SHORT_TEXT else ast.parse(text).body


# A submission is parsed to choose its file, to grade it, and to compare it with the rest of its class.
@lru_cache(maxsize=16)
def _parse_short(text: str) -> Sequence[ast.stmt]:
    return ast.parse(text).body


def parse(text: str, budget: TokenBudget) -> list[ast.stmt | Broken]:
    oversized: list[Broken] = []
    if _is_oversized(text):
        text, oversized = _without_oversized_blocks(text)
    if not budget.spend(text):
        return [too_much_code(text)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            nodes: list[ast.stmt | Broken] = list(parse_whole(text))
        except UNREADABLE:
            nodes = list(islice(_parse_blocks(text.split("\n")), MAX_STATEMENTS + 1))
    return sorted([*nodes, *oversized], key=lambda node: node.lineno) if oversized else nodes


def count_tokens(text: str) -> int:
    """Return the number of words and signs, up to one more than the limit."""
    return _TOKEN.subn("", text, count=MAX_TOKENS + 1)[1]


def _is_oversized(text: str) -> bool:
    return len(text) > MAX_BLOCK_TOKENS and count_tokens(text) > MAX_BLOCK_TOKENS


def _without_oversized_blocks(text: str) -> tuple[str, list[Broken]]:
    lines = text.split("\n")
    oversized = []
    for start, end in pairwise(_block_edges(lines)):
        if _is_oversized("\n".join(lines[start:end])):
            oversized.append(Broken(start + 1, end, start + 1, _TOO_LARGE))
            lines[start:end] = [""] * (end - start)
    return "\n".join(lines), oversized


def _parse_blocks(lines: list[str]) -> Iterator[ast.stmt | Broken]:
    edges = _block_edges(lines)
    budget = _RETRY_BUDGET
    block = 0
    while block < len(edges) - 1:
        start, first_error = edges[block], None
        # A string or a bracket may run on through lines that look like the start of a block.
        for end in range(block + 1, len(edges)):
            text = "\n".join(lines[start : edges[end]])
            try:
                tree = ast.parse(text)
            except UNREADABLE as error:
                first_error = first_error or error
                budget -= len(text)
                if budget > 0 and re.search(_UNFINISHED, str(error)):
                    continue
            else:
                yield from ast.increment_lineno(tree, start).body
                block, first_error = end, None
            break
        if first_error and (mended := _with_broken_methods_replaced(lines, start, edges[block + 1])):
            yield from mended
            block += 1
        elif first_error:
            block += 1
            line = min(start + (getattr(first_error, "lineno", None) or 1), edges[block])
            yield Broken(start + 1, edges[block], line, describe(first_error, start))


def _with_broken_methods_replaced(lines: list[str], start: int, end: int) -> list[ast.stmt]:
    """Return a class in which each method with a syntax error raises it, so that the others still work.

    Returns nothing for a block that is no class, or is broken elsewhere too.
    """
    block = lines[start:end]
    headers = [(at, found) for at, line in enumerate(block) if (found := re.match(_METHOD, line))]
    if not headers or not any(line.startswith("class ") for line in block[: headers[0][0]]):
        return []
    indent = headers[0][1]["indent"]
    headers = [(at, found) for at, found in headers if found["indent"] == indent]
    for (first, header), stop in zip(headers, [*(at for at, _ in headers[1:]), len(block)], strict=True):
        while block[stop - 1].startswith(f"{indent}@"):
            stop -= 1  # It is the next method's.
        try:
            ast.parse("\n".join(["class _:", *block[first:stop]]))
        except UNREADABLE as error:
            at = min(max(first + (getattr(error, "lineno", None) or 2) - 2, first), stop - 1)
            message = describe(error, start + first - 1).partition(": ")[2]
            block[first:stop] = [""] * (stop - first)
            block[at] = f"{indent}def {header['name']}(*_, **__): raise SyntaxError({message!r})"
    try:
        return ast.increment_lineno(ast.parse("\n".join(block)), start).body
    except UNREADABLE:
        return []


def _block_edges(lines: list[str]) -> list[int]:
    edges: list[int] = []
    decorated = False
    for number, line in enumerate(lines):
        if re.match(_STARTS_BLOCK, line) or (not edges and line.strip()[:1] not in ("", "#")):
            if not decorated:
                edges.append(number)
            decorated = line.startswith("@")
    return [*edges, len(lines)]
