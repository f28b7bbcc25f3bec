"""TeX in Markdown. As in Jupyter, formulas are taken out first, so that `a_1 * b_1` is never emphasis."""

import re

from markupsafe import escape
from math_core import LatexError, LatexToMathML

# The converter recurses without a limit, so a longer formula, or a macro, could overflow the stack.
_MAX_FORMULA = 3_000
_DEFINES_A_MACRO = re.compile(r"\\([a-z]*(command|def|environment)|(future)?let\b)")
_converter = LatexToMathML(allow_unreliable_rendering=True, ignore_unknown_commands=True, fancy_error=False)

_FORMULA = r"""
    \$\$ (?P<block>(?:\\.|[^\\])+?) \$\$
  | \$ (?P<inline>(?:\\.|[^\\$\n]|\n(?!\ *\n))+) \$
  | \\\\\[ (?P<bracketed>.+?) \\\\\]
  | \\\\\( (?P<parenthesised>.+?) \\\\\)
  | (?P<environment>\\begin\{(?P<name>[a-z]+\*?)\} .*? \\end\{(?P=name)\})
"""
# Code between backticks, and an escaped dollar sign. Neither starts a formula.
_LITERAL = r"(?<!`)(?P<ticks>`+)(?!`) .+? (?<!`)(?P=ticks)(?!`) | \\\$"
_FORMULA_OR_LITERAL = re.compile(rf"(?P<literal>{_LITERAL}) | {_FORMULA}", re.VERBOSE | re.DOTALL)
_INLINE_KINDS = ("inline", "parenthesised")
# A formula as it was typed, in hexadecimal, between two characters that no printable text has.
_PLACEHOLDER = re.compile("\x01([0-9a-f]+)\x02")


def hide_formulas(markdown: str) -> str:
    """Return the text, which must be printable, with a placeholder for each formula."""
    return _FORMULA_OR_LITERAL.sub(_placeholder, markdown)


def restore_formulas(text: str) -> str:
    """Return the text with each hidden formula as it was typed."""
    return _PLACEHOLDER.sub(_typed, text)


def typeset_formulas(html: str) -> str:
    """Return the HTML with each hidden formula as MathML."""
    return _PLACEHOLDER.sub(_typeset, html)


def _placeholder(found: re.Match[str]) -> str:
    if found["literal"]:
        return found[0]
    line_start = found.string.rfind("\n", 0, found.start()) + 1
    is_in_a_quotation = found.string.startswith(">", line_start)
    formula = found[0].replace("\n>", "\n ") if is_in_a_quotation else found[0]
    return f"\x01{formula.encode().hex()}\x02"


def _typed(placeholder: re.Match[str]) -> str:
    return bytes.fromhex(placeholder[1]).decode()


def _typeset(placeholder: re.Match[str]) -> str:
    """Return the formula as MathML, or as code if it cannot be converted."""
    typed = _typed(placeholder)
    found = _FORMULA_OR_LITERAL.fullmatch(typed)
    if not found or not found.lastgroup:
        return f"<code>{escape(typed)}</code>"
    tex = found[found.lastgroup]
    as_code = f"<code>{escape(tex)}</code>"
    if len(tex) > _MAX_FORMULA or _DEFINES_A_MACRO.search(tex):
        return as_code
    try:
        return _converter.convert_with_local_state(tex, displaystyle=found.lastgroup not in _INLINE_KINDS)
    except LatexError:
        return as_code
