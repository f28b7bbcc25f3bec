"""Values as the operations that make them, with one name for each way to write the same operation."""

import ast
from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

# Hashes of the tree of operations that makes a value, cut off at a depth of 1, 2, 3 and 4.
Value = tuple[int, int, int, int]

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.MatMult: "dot",
    ast.Pow: "power",
    ast.USub: "negative",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.BitAnd: "logical_and",
    ast.BitOr: "logical_or",
    ast.Invert: "logical_not",
}
SYNONYMS = {
    "matmul": "dot",
    "mm": "dot",
    "T": "transpose",
    "t": "transpose",
    "arange": "range",
    "absolute": "abs",
    "fabs": "abs",
    "amax": "max",
    "amin": "min",
    "average": "mean",
    "pow": "power",
    "true_divide": "divide",
    "identity": "eye",
    "zeros_like": "zeros",
    "ones_like": "ones",
    "empty_like": "zeros",
    "empty": "zeros",
}
MIRRORED = {"less": "greater", "less_equal": "greater_equal"}
COMMUTATIVE = {"equal", "not_equal", "maximum", "minimum", "logical_and", "logical_or"}
# However a sum or a product is bracketed, or spread over statements, it has the same terms.
CHAINED = {"add": "add", "subtract": "add", "multiply": "multiply", "divide": "multiply"}
# These change only a value's type or shape, and are easily added or taken away.
CONVERSIONS = {
    *("float", "int", "list", "tuple", "array", "asarray", "astype", "copy", "item", "tolist", "float64"),
    *("reshape", "ravel", "flatten", "squeeze", "expand_dims"),
}
IGNORED_KEYWORDS = {"keepdims", "keepdim", "dtype"}


@lru_cache(maxsize=10_000)
def code_for(word: str) -> int:
    """Return a hash that is the same in every process, as Python's own hash of a tuple of numbers is."""
    return crc32(word.encode(errors="replace"))


@lru_cache(maxsize=10_000)
def leaf(word: str) -> Value:
    code = code_for(word)
    return code, code, code, code


def in_any_order(operation: str, terms: Sequence[Value]) -> Value:
    code = code_for(operation)
    one, two, three, _ = map(sum, zip(*terms, strict=False))
    return code, hash((code, one)), hash((code, two)), hash((code, three))


def combined(operation: str, operands: Sequence[Value]) -> Value:
    code = code_for(operation)
    # Nearly all have one operand or two, for which the general way takes twice as long.
    match operands:
        case []:
            return leaf(operation)
        case [a]:
            return code, hash((code, a[0])), hash((code, a[1])), hash((code, a[2]))
        case [a, b] if operation in COMMUTATIVE:
            return code, hash((code, a[0] + b[0])), hash((code, a[1] + b[1])), hash((code, a[2] + b[2]))
        case [a, b]:
            return code, hash((code, a[0], b[0])), hash((code, a[1], b[1])), hash((code, a[2], b[2]))
    one, two, three, _ = zip(*operands, strict=False)
    return code, hash((code, one)), hash((code, two)), hash((code, three))
