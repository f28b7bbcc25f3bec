"""The functions, words and options that students take for one another, or leave out."""

# Functions that are taken for one another.
FUNCTION_FAMILIES = [
    family.split()
    for family in (
        "sum mean max min prod median std var",
        "log log2 log10 log1p exp",
        "sqrt square abs sign",
        "argmax argmin max min",
        "argsort sort",
        "maximum max",
        "minimum min",
        "dot multiply outer",
        "matmul multiply",
        "zeros ones eye",
        "empty zeros",
        "empty_like zeros_like",
        "floor ceil round",
        "hstack vstack column_stack",
        "stack concatenate",
        "stack cat",
        "repeat tile",
        "cumsum sum",
        "split array_split",
        "append extend",
        "tanh sigmoid relu",
        "rand randn",
        "count size nunique sum",
        "loc iloc",
        "agg transform",
        "inv pinv",
        "reshape transpose",
        "view permute",
    )
]
# What may have been meant by each.
BUILTINS = {"int": ("round", "float"), "round": ("int",), "sum": ("len", "max"), "len": ("sum",)}
# Text that chooses what a function does, as in `agg("mean")`.
WORD_FAMILIES = [
    family.split()
    for family in (
        "mean sum median std var min max count size",
        "left right inner outer",
        "index columns",
        "first last",
    )
]
REDUCTIONS = {"sum", "mean", "max", "min", "amax", "amin", "std", "var", "prod", "median", "norm", "reduce"}
REDUCTIONS |= {"argmax", "argmin", "any", "all", "logsumexp", "average", "count_nonzero"}
ALONG_AN_AXIS = {"argsort", "sort", "cumsum", "concatenate", "stack", "cat", "append", "delete", "diff"}
# The keywords that each function is often called without.
OPTIONS = {
    "std": ("ddof=0", "ddof=1", "unbiased=False"),
    "var": ("ddof=0", "ddof=1", "unbiased=False"),
    "cov": ("rowvar=False", "bias=True"),
    "norm": ("ord=1",),
    "sorted": ("reverse=True",),
    "sort": ("reverse=True", "descending=True"),
    "argsort": ("kind='stable'", "descending=True"),
    "sort_values": ("ascending=False",),
    "value_counts": ("normalize=True",),
    "merge": ("how='left'",),
    "topk": ("largest=False",),
    "triu_indices": ("k=1",),
    "zeros_like": ("dtype=float",),
    "empty_like": ("dtype=float",),
    "array": ("dtype=float",),
}
