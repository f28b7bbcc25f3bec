"""Values as the operations that make them, with one name for each way to write the same operation."""

import ast
from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

# Hashes of the tree of operations that makes a value, cut off at each depth from 1 to DEPTH.
# Deeper trees find no more copies, since one edit changes every tree above it.
Value = tuple[int, int, int]
DEPTH = 3

_KINDS_OF_OPERATOR = ast.operator, ast.unaryop, ast.cmpop
# Each operator's name: that of NumPy's function for it, or else Python's own.
OPERATORS: dict[type[ast.AST], str] = {
    **{operator: operator.__name__ for kind in _KINDS_OF_OPERATOR for operator in kind.__subclasses__()},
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
    "inner": "dot",
    "arange": "range",
    "xrange": "range",
    "absolute": "abs",
    "fabs": "abs",
    "amax": "max",
    "amin": "min",
    "average": "mean",
    "pow": "power",
    "true_divide": "divide",
    "take": "entry",
    **dict.fromkeys(("hstack", "vstack", "column_stack", "cat"), "concatenate"),
    **dict.fromkeys(("hsplit", "vsplit", "array_split", "chunk"), "split"),
    "identity": "eye",
    "zeros_like": "zeros",
    "ones_like": "ones",
    "empty_like": "zeros",
    "empty": "zeros",
}
MIRRORED = {"less": "greater", "less_equal": "greater_equal"}
COMMUTATIVE = {
    "pack",
    "add",
    "multiply",
    "equal",
    "not_equal",
    "maximum",
    "minimum",
    "logical_and",
    "logical_or",
}
# However a sum or a product is bracketed, or spread over statements, it has the same terms.
# Their signs are left out, since a minus is easily moved.
CHAINED = {"add": "add", "subtract": "add", "multiply": "multiply", "divide": "multiply"}
# These change only a value's type or shape, and are easily added or taken away.
CONVERSIONS = {
    *("float", "int", "list", "tuple", "array", "asarray", "astype", "copy", "item", "tolist", "float64"),
    *("reshape", "ravel", "flatten", "squeeze", "expand_dims", "unsqueeze", "view"),
    *("T", "t", "transpose", "permute", "swapaxes", "moveaxis"),
}
IGNORED_KEYWORDS = {"keepdims", "keepdim", "dtype"}


@lru_cache(maxsize=10_000)
def hash_of(word: str) -> int:
    """Return a hash that is the same in every process, as Python's own is for tuples of numbers."""
    return crc32(word.encode(errors="replace"))


@lru_cache(maxsize=10_000)
def leaf(word: str) -> Value:
    """Return a value that has no operands, such as a constant or a parameter."""
    own = hash_of(word)
    return own, own, own


def combined(operation: str, operands: Sequence[Value]) -> Value:
    """Return the operation's result. Its hash at each depth is made from the operands' at one depth less."""
    own = hash_of(operation)
    # Nearly all have one operand or two, for which the general way takes twice as long.
    if len(operands) == 1:
        a1, a2, _ = operands[0]
        return own, hash((own, a1)), hash((own, a2))
    if len(operands) == 2:
        (a1, a2, _), (b1, b2, _) = operands
        if operation in COMMUTATIVE:
            return own, hash((own, a1 + b1)), hash((own, a2 + b2))
        return own, hash((own, a1, b1)), hash((own, a2, b2))
    if not operands:
        return leaf(operation)
    by_depth = zip(*operands, strict=False)
    one, two, _ = map(sum, by_depth) if operation in COMMUTATIVE else by_depth
    return own, hash((own, one)), hash((own, two))
