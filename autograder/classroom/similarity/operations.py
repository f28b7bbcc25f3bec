"""Values as the operations that make them, with one name for each way to write the same operation."""

import ast
from collections.abc import Callable, Sequence
from functools import lru_cache
from zlib import crc32

# Hashes of the tree of operations that makes a value, cut off at each depth from 1 to 3.
# Deeper trees find no more copies, since one edit changes every tree above it.
Value = tuple[int, int, int]
# Of one sum or product.
_MAX_TERMS = 8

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
    ast.Gt: "greater",
    ast.Lt: "less",
    # A test is read as its opposite where that is plainer, since a copier need only swap the branches.
    **dict.fromkeys((ast.NotEq, ast.Is, ast.IsNot), "equal"),
    ast.GtE: "less",
    ast.LtE: "greater",
    ast.NotIn: "In",
    ast.BitAnd: "logical_and",
    ast.BitOr: "logical_or",
    ast.Invert: "logical_not",
}
_SYNONYMS = {
    "matmul": "dot",
    "mm": "dot",
    "inner": "dot",
    "outer": "multiply",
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
    "not_equal": "equal",
    "greater_equal": "less",
    "less_equal": "greater",
    **dict.fromkeys(("hstack", "vstack", "column_stack", "cat"), "concatenate"),
    **dict.fromkeys(("hsplit", "vsplit", "array_split", "chunk"), "split"),
    "identity": "eye",
    "zeros_like": "zeros",
    "ones_like": "ones",
    "empty_like": "zeros",
    "empty": "zeros",
}
_COMMUTATIVE = {
    "pack",
    "either",
    "recursion",
    "add",
    "multiply",
    "equal",
    "BoolOp",
    "max",
    "min",
    "maximum",
    "minimum",
    "logical_and",
    "logical_or",
}
# However a sum or a product is bracketed, or spread over statements, it has the same terms.
# Their signs are left out, since a minus is easily moved.
_CHAINED = {"add": "add", "subtract": "add", "multiply": "multiply", "divide": "multiply"}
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
        if operation in _COMMUTATIVE:
            return own, hash((own, a1 + b1)), hash((own, a2 + b2))
        return own, hash((own, a1, b1)), hash((own, a2, b2))
    if not operands:
        return leaf(operation)
    by_depth = zip(*operands, strict=False)
    one, two, _ = map(sum, by_depth) if operation in _COMMUTATIVE else by_depth
    return own, hash((own, one)), hash((own, two))


_HALF, _ONE, _TWO = map(leaf, ("0.5", "1", "2"))
ZERO, LENGTH, NONE = map(leaf, ("0", "len", "None"))
_MINUS_ONE = combined("negative", [_ONE])
_ZEROS = ZERO, leaf("zeros")


class Algebra:
    """Applies operations so that equal expressions give equal values, and notes their fragments."""

    def __init__(self) -> None:
        # Each fragment's line in the listing. A value holds one fragment of logic for each depth.
        self.logic: dict[Value, int] = {}
        # An operation with just one of its several operands, which outlasts the rewriting of the others.
        self.links: dict[int, int] = {}
        self.style: dict[int, int] = {}
        self.wording: dict[int, int] = {}
        self._line = 0
        # The terms of each sum and product that has been read.
        self._terms: dict[tuple[str, Value], list[Value]] = {}
        # The parts of each tuple and list, in their latest order.
        self._parts: dict[Value, list[Value]] = {}

    def _apply(self, name: str, operands: list[Value], spelling: str) -> Value:
        """Return the result of an operation, and note how it was written."""
        self.wording[hash_of(name + spelling)] = self._line
        operation = _SYNONYMS.get(name, name)
        return _REWRITTEN.get(operation, Algebra._note)(self, operation, operands)

    def _compute(self, operation: str, operands: list[Value]) -> Value:
        return _REWRITTEN.get(operation, Algebra._note)(self, operation, operands)

    def _note_spelling(self, spelling: str, value: Value) -> None:
        self.style[hash((hash_of(spelling), value[1]))] = self._line

    def _note(self, operation: str, operands: list[Value]) -> Value:
        """Return the result of an operation, which is a fragment of the first line that computes it."""
        value = combined(operation, operands)
        if value not in self.logic:
            line = self.logic[value] = self._line
            if len(operands) > 1:
                for operand in operands:
                    self.links[value[0] ^ operand[1]] = line
        return value

    def _either(self, values: list[Value]) -> Value:
        """Return a value that is one of these, depending on some test."""
        distinct = list(dict.fromkeys(values))
        if len(distinct) > 1:
            return self._note("either", distinct)
        return distinct[0] if distinct else NONE

    def _updated(self, array: Value, entries: Value) -> Value:
        """Return the array as it was, unless it was empty, so that the order of updates does not matter."""
        self._note("update", [array, entries])
        return entries if array in _ZEROS else array

    def _chain(self, operation: str, operands: list[Value]) -> Value:
        if len(operands) != 2:
            return self._note(operation, operands)
        first, second = operands
        chain = _CHAINED[operation]
        if chain == "add" and (first in _ZEROS or second in _ZEROS):
            return second if first in _ZEROS else first
        earlier = self._terms.get((chain, first)) or [first]
        later = self._terms.get((chain, second)) or [second]
        if operation == "divide":
            later = [_HALF if term == _TWO else combined("reciprocal", [term]) for term in later]
        is_reciprocal = operation == "divide" and first == _ONE
        terms = later if is_reciprocal else (earlier + later)[:_MAX_TERMS]
        value = self._note(chain, terms)
        self._terms[chain, value] = terms
        return value

    def _power(self, operation: str, operands: list[Value]) -> Value:
        if operands[1:] == [_TWO]:
            return self._square("square", operands)
        if operands[1:] == [_HALF]:
            return self._note("sqrt", operands[:1])
        return self._note(operation, operands)

    def _square(self, operation: str, operands: list[Value]) -> Value:
        return self._chain("multiply", operands[:1] * 2)

    def _less(self, operation: str, operands: list[Value]) -> Value:
        return self._note("greater", operands[::-1])

    def _mean(self, operation: str, operands: list[Value]) -> Value:
        return self._chain("divide", [self._note("sum", operands), LENGTH])

    def _dot(self, operation: str, operands: list[Value]) -> Value:
        if len(operands) == 2 and operands[0] == operands[1]:
            return self._sum_of_squares(operands[:1])
        return self._note(operation, operands)

    def _norm(self, operation: str, operands: list[Value]) -> Value:
        return self._note("sqrt", [self._sum_of_squares(operands)])

    def _sum_of_squares(self, operands: list[Value]) -> Value:
        return self._note("sum", [self._square("square", operands), *operands[1:]])

    def _range(self, operation: str, operands: list[Value]) -> Value:
        if operands[1:] == [_MINUS_ONE, _MINUS_ONE]:
            return self._note("reversed", [self._note(operation, [LENGTH])])
        starts_at_zero = len(operands) == 2 and operands[0] == ZERO
        return self._note(operation, operands[1:] if starts_at_zero else operands)

    def _where(self, operation: str, operands: list[Value]) -> Value:
        if len(operands) != 3:
            return self._note(operation, operands)
        condition, chosen, otherwise = operands
        return self._updated(otherwise, self._note("store", [condition, chosen]))

    def _clip(self, operation: str, operands: list[Value]) -> Value:
        """Read a clip with one bound as the maximum, which it nearly always is."""
        given = [operand for operand in operands if operand != NONE]
        return self._note("maximum" if len(given) == 2 else operation, given)

    def _divmod(self, operation: str, operands: list[Value]) -> Value:
        parts = [self._note("FloorDiv", operands), self._note("Mod", operands)]
        packed = combined("pack", parts)
        self._parts[packed] = parts
        return packed

    def _contains(self, operation: str, operands: list[Value]) -> Value:
        return self._note("In", operands[::-1])

    def _collect(self, operation: str, operands: list[Value]) -> Value:
        """Return a list's entry in place of the list, as is done for an array that a loop fills."""
        collected = self._note(operation, operands)
        return operands[0] if operands else collected

    def _along_any_axis(self, operation: str, operands: list[Value]) -> Value:
        """Return the operation on its first operand alone, since its name may imply the rest."""
        return self._note(operation, operands[:1])

    def _sized(self, operation: str, operands: list[Value]) -> Value:
        """Return the operation without its operands, since a size can be read from any array that has it."""
        return leaf(operation)


# Operations that have another way to be written, and are read as one of the two.
_REWRITTEN: dict[str, Callable[[Algebra, str, list[Value]], Value]] = {
    **dict.fromkeys(_CHAINED, Algebra._chain),
    **dict.fromkeys(("len", "ones", "zeros"), Algebra._sized),
    **dict.fromkeys(("concatenate", "split"), Algebra._along_any_axis),
    **dict.fromkeys(("collect", "stack"), Algebra._collect),
    "__contains__": Algebra._contains,
    "clip": Algebra._clip,
    "divmod": Algebra._divmod,
    "dot": Algebra._dot,
    "less": Algebra._less,
    "mean": Algebra._mean,
    "norm": Algebra._norm,
    "power": Algebra._power,
    "range": Algebra._range,
    "square": Algebra._square,
    "where": Algebra._where,
}
