"""Turns IPython's syntax into plain Python, line for line, in one pass.

IPython's own transformer moves lines, hides `%%time` bodies in strings, and rereads a cell for each magic.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from autograder.intake import limits, names
from autograder.intake.line_magics import (
    asks_for_timing,
    is_on_own_files,
    python_for,
    skipped,
    timing,
    words_of,
)
from autograder.intake.scanner import Scanner

# Cell magics whose body is Python that the student's notebook runs. Other bodies are dropped.
_RUNS_BODY = {
    *("time", "timeit", "capture", "prun", "debug"),
    *("memit", "snakeviz", "pyinstrument", "ipytest", "add_to"),
}

# Compiled on first use, since a plain module needs none of them.
_MAGIC = r"""(?x)(?P<lead>[ \t]*(?![ \t])(?:[\w.,*()\[\] \t]+=[ \t]*)?)
    (?P<magic>(?:!(?!=)|%|get_ipython\(\)\.).*)"""
_HELP = r"([ \t]*)(\?.*|[\w.*\[\]-]+\?\??[ \t]*)"
# The magics that people type without their percent sign.
_BARE_WORDS = ("pip ", "conda ", "cd ", "ls ", "mkdir ", "matplotlib ", "pylab ", "run ", "env ")
_BARE = r"""([ \t]*)(\w+ +(?!(?:if|in|is|not|or|and)\b)(?:[\w"']|\.[./]).*)"""
_FUNCTION = r"((?:async +)?def +)(\w+)"
_REGISTERED = r"@register_(?:line_)?cell_magic\s+def +(\w+)"
_REGISTERED_FOR_LINES = r"@register_line_(?:cell_)?magic\s+def +(\w+)"
_USE_OF_MAGIC = r"(?m)^([ \t]*(?:\w+ *= *)?)%(\w+)\b(.*)$"
_DEFINITION = r"@|(?:async|def|class|import|from)\b"
# Parsing takes hundreds of bytes of memory for each character.
_LONGEST_CALL = 100_000
_LONGEST_CACHED = 4000


class Written(NamedTuple):
    """A file that a `%%writefile` cell writes."""

    name: str
    text: str
    appends: bool
    # How many lines of the cell lie above the text.
    lines_above: int


def translate_cell(text: str, growth: limits.Allowance | None = None) -> tuple[str, Written | None]:
    """Return the cell as Python, and any file that it writes. Any line that it adds is at the end."""
    growth = growth or limits.growth_allowance()
    if len(text) > _LONGEST_CACHED:
        return _translate_cell(text, growth)
    python, written, grown = _translate_short_cell(text)
    growth.spend(grown)
    return python, written


# Every notebook of a class repeats the handout's cells.
@lru_cache(maxsize=512)
def _translate_short_cell(text: str) -> tuple[str, Written | None, int]:
    growth = limits.growth_allowance()
    return *_translate_cell(text, growth), growth.used


def _translate_cell(text: str, growth: limits.Allowance) -> tuple[str, Written | None]:
    lines = text.split("\n")
    magics: dict[str, list[str]] = {}
    captured = timed = None
    for index, line in enumerate(lines):
        if line.lstrip().startswith("%%"):
            magic, *arguments = words_of(line.strip()[2:]) or [""]
            magics[magic] = arguments
            lines[index] = skipped(line)
            if magic == "capture" and (captured := next(filter(str.isidentifier, arguments), None)):
                lines[index] = f"{captured} = __capture__()"
            if magic == "timeit" and asks_for_timing(options := "".join(line.split(None, 1)[1:])):
                timed, lines[index] = options, ""
            if magic not in _RUNS_BODY:
                head, body = lines[: index + 1], lines[index + 1 :]
                if magic in ("bash", "sh") and (script := _script_on_own_files(body, growth)):
                    head[-1] = script
                written = _written(arguments, body, len(head)) if magic in ("writefile", "file") else None
                return "\n".join(head + [""] * len(body)), written
        elif line.strip() and not line.lstrip().startswith("#"):
            body = translate_lines(_unindented(lines[index:]), growth)
            if timed:
                call = timing(timed, "\n".join(body))
                growth.spend(len(call))
                body = [*_only_definitions(body), call]
            elif "timeit" in magics:
                body = _only_definitions(body)
            if magics.get("add_to"):
                body = _added_to(magics["add_to"][0], body, growth)
            lines[index:] = body
            if captured:
                lines.append(f"{captured}.end()")
            break
    return "\n".join(lines), None


def _script_on_own_files(lines: list[str], growth: limits.Allowance) -> str | None:
    """Return a call that runs a `%%bash` cell, if the host knows the command of every line."""
    commands = [line for line in lines if line.strip()[:1] not in ("", "#")]
    if not commands or not all(is_on_own_files(words_of(line)) for line in commands):
        return None
    # IPython fills in no variable here. Doubled, each of these signs stands for itself.
    script = re.sub(r"[{}$]", r"\g<0>\g<0>", "\n".join(commands))
    call = f"__shell__({script!r})"
    growth.spend(len(call))
    return call


def own_cell_magics(text: str) -> list[str]:
    """Return the names of the cell magics that this code defines."""
    return re.findall(_REGISTERED, text) if "cell_magic" in text else []


def own_line_magics(text: str) -> list[str]:
    """Return the names of the line magics that this code defines."""
    return re.findall(_REGISTERED_FOR_LINES, text) if "register_line" in text else []


def with_own_line_magics(text: str, own: Collection[str], growth: limits.Allowance) -> str:
    """Return the cell with each use of one of the `own` magics as a call of its function."""

    def call(use: re.Match[str]) -> str:
        lead, name, arguments = use.groups()
        python = f"{lead}{name}({arguments.strip()!r})" if name in own else use[0]
        growth.spend(max(0, len(python) - len(use[0])))
        return python

    return re.sub(_USE_OF_MAGIC, call, text) if own else text


def call_of_own_magic(text: str, own: Collection[str], growth: limits.Allowance) -> str | None:
    """Return Python for a cell that starts with one of the `own` magics, or None for any other cell.

    Only that function knows whether the body runs, so it gets the body as text, as in Jupyter.
    """
    header, _, body = text.lstrip().partition("\n")
    name, _, arguments = header.removeprefix("%%").partition(" ")
    if not header.startswith("%%") or name not in own:
        return None
    python = "\n".join(translate_lines(body.split("\n"), growth))
    call = f"{name}({arguments.strip()!r}, {python!r})"
    growth.spend(len(call))
    lines_above = text[: text.index(header)].count("\n")
    return "\n" * lines_above + call + "\n" * (text.count("\n") - lines_above)


def translate_lines(lines: list[str], growth: limits.Allowance | None = None) -> list[str]:
    """Return the lines with line magics, shell commands and requests for help translated."""
    growth = growth or limits.growth_allowance()
    # Most code has no line that would change even at the start of a statement, and is spared the scan.
    if all(_translate_line(line) == line for line in lines):
        return lines
    scanner, result, in_magic = Scanner(), [], False
    for line in lines:
        if in_magic:
            result.append("")
            in_magic = line.endswith("\\")
            continue
        python = _translate_line(line) if scanner.starts_statement(line) else line
        in_magic = line.endswith("\\") and not python.endswith("\\")
        growth.spend(max(0, len(python) - len(line)))
        scanner.feed(python)
        result.append(python)
    return result


def shell_call(code: str) -> tuple[str, list[str]] | None:
    """Return the method and arguments of `get_ipython().method('...', ...)`, as Jupyter exports a magic."""
    import ast

    try:
        call = ast.parse(code, mode="eval").body if len(code) <= _LONGEST_CALL else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    match call:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments):
            texts = [a.value for a in arguments if isinstance(a, ast.Constant) and isinstance(a.value, str)]
            return (method, texts) if len(texts) == len(arguments) else None
    return None


def _translate_line(line: str) -> str:
    if "?" in line and (request := re.fullmatch(_HELP, line)):
        return request[1] + skipped(request[2])
    if line.lstrip(" \t").startswith(_BARE_WORDS) and (bare := re.fullmatch(_BARE, line)):
        return python_for(bare[1], bare[2])
    may_be_magic = "%" in line or "!" in line or "get_ipython" in line
    match = re.fullmatch(_MAGIC, line) if may_be_magic else None
    # `x *= !y` is a mistake, not a magic.
    if not match or match["lead"].rstrip().endswith("*="):
        return line
    magic = match["magic"]
    if magic.startswith("get_ipython"):
        call = shell_call(magic)
        if not call:
            return line
        sign = "%" if call[0] in ("run_line_magic", "magic") else "!"
        magic = sign + " ".join(call[1]).replace("\n", " ").removeprefix(sign)
    return python_for(match["lead"], magic)


def _unindented(lines: list[str]) -> list[str]:
    """Return the lines without the first one's indent or pasted prompts, as in Jupyter."""
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip(" \t"))]
    lines = [line.removeprefix(indent) for line in lines]
    if lines[0].startswith(">>> "):
        return [re.sub(r"^(?:>>>|\.\.\.)(?: |$)", "", line) for line in lines]
    return lines


def _top_level(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it starts a statement that is in no block."""
    scanner = Scanner()
    for line in lines:
        yield line, scanner.starts_statement(line) and line[:1] not in ("", " ", "\t", "#")
        scanner.feed(line)


def _only_definitions(lines: list[str]) -> list[str]:
    """Return the lines with all but definitions and imports blanked. `%%timeit` keeps no variable."""
    result, is_kept = [], True
    for line, starts in _top_level(lines):
        if starts:
            is_kept = re.match(_DEFINITION, line) is not None
        result.append(line if is_kept else "")
    return result


def _added_to(owner: str, lines: list[str], growth: limits.Allowance) -> list[str]:
    """Return the lines, and one more that makes their functions methods of `owner`, as jdc's magic does."""
    if not owner.isidentifier():
        return lines
    # Each function gets a name of its own, so that it replaces no global.
    renamed: dict[str, str] = {}
    result = []
    for line, starts in _top_level(lines):
        if starts and (function := re.match(_FUNCTION, line)):
            renamed[function[2]] = f"{owner}__{function[2]}"
            # The last line spells out both names several times.
            growth.spend(5 * len(renamed[function[2]]))
            line = function[1] + renamed[function[2]] + line[function.end() :]
        elif starts and (decorator := re.match(r"@(\w+)\.", line)) and decorator[1] in renamed:
            line = "@" + renamed[decorator[1]] + line[decorator.end(1) :]
        result.append(line)
    if not renamed:
        return result
    assignments = [f"{owner}.{name} = {function}" for name, function in renamed.items()]
    functions = ", ".join(f"({name!r}, {function})" for name, function in renamed.items())
    # The owner may be one object rather than a class, and a function may be called by its own name.
    bind = f"isinstance({owner}, type) or setattr({owner}, name, function.__get__({owner}))"
    finish = f"[({bind}, globals().setdefault(name, function)) for name, function in [{functions}]]"
    growth.spend(len(finish))
    return [*result, "; ".join([*assignments, finish])]


def _written(arguments: list[str], lines: list[str], lines_above: int) -> Written | None:
    flags = ("-a", "--append")
    name = " ".join(word for word in arguments if word not in flags).removeprefix("./")
    # A full path, such as Colab's /content/knn.py, names a folder that is not in the upload.
    name = names.base_name(name) if name.startswith(("/", "~")) else name
    if not name:
        return None
    text = "\n".join(lines)
    appends = any(flag in arguments for flag in flags)
    return Written(name, text if text.endswith("\n") else text + "\n", appends, lines_above)
