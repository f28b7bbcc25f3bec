"""General diagnoses for a result of the wrong type or shape."""

from typing import Any

import numpy as np

from autograder.judge.check_run import CheckRun, Finding, capitalized, inert_arguments
from autograder.judge.compare import is_close, leaves
from autograder.judge.credits import Credit
from autograder.judge.mismatch import Differs, Mismatch, as_array, is_table, is_tensor
from autograder.judge.tolerance import Rules
from autograder.key.model import Case, TaskKind
from autograder.sandbox.answers import Oversized
from autograder.values.records import Record
from autograder.values.references import Opaque


def kind_of(value: Any) -> str:
    """Return words for the value's type and shape, such as "an array of shape (3,)"."""
    if isinstance(value, Oversized):
        return f"a {value.kind[:100]} that is far too large"
    if isinstance(value, Opaque):
        return f"a {value.kind[:100]}"
    if isinstance(value, Record):
        return value.description()
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if isinstance(value, int | float | complex | np.generic | np.ndarray):
        return "a single number"
    if isinstance(value, list):
        # An array of text or of objects arrives as a list.
        return f"a list or array of {len(value)} items"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)} items"
    return "None" if value is None else f"a {type(value).__name__}"


def diagnose_form(run: CheckRun, mismatch: Mismatch, credit: Credit, case: Case) -> Finding:
    """Return the cause of a mismatch, whose path starts at the credit's part of the result."""
    actual, expected = mismatch.actual, mismatch.expected
    path = credit.path + mismatch.path
    subject = capitalized(run.describe(path))

    def finding(slug: str, predicate: str) -> Finding:
        # Tables are shown with their forms anyway.
        forms = "" if is_table(expected) else f"expected {kind_of(expected)}, got {kind_of(actual)}"
        return Finding(slug, f"{subject} {predicate}", forms=forms)

    if actual is None:
        is_whole_result = not path and not run.task.mutation and run.task.kind is TaskKind.CALL
        message = "It returned nothing. Is a `return` missing?" if is_whole_result else f"{subject} is None."
        return Finding("nothing-returned", message)
    if is_table(expected) and mismatch.kind is not Differs.TYPE:
        from autograder.judge.table_errors import diagnose_table

        return diagnose_table(run, mismatch, path, credit.rules(case))
    if mismatch.kind is Differs.SHAPE:
        arrays = as_array(actual), as_array(expected)
        if any(array is None for array in arrays):
            return finding("wrong-shape", "has the wrong shape.")
        return finding(*_shape(*arrays, inert_arguments(case), credit.rules(case), run.axis_keyword))
    if mismatch.kind is Differs.DETACHED:
        causes = "`.detach()`, `.item()`, `.numpy()`, `.data`, `torch.no_grad()` or `torch.tensor(...)`"
        return Finding(
            "detached", f"{subject} is detached, so no gradient can flow through it. Look for {causes}."
        )
    if mismatch.kind is Differs.DTYPE:
        forms = f"expected {expected.dtype}, got {actual.dtype}"
        return Finding("wrong-dtype", f"{subject} has the wrong dtype.", forms=forms)
    if mismatch.kind is Differs.ENTRIES:
        return Finding(None, f"{subject} has its zeros in the wrong places.")
    if mismatch.kind is Differs.MASK:
        return Finding("wrong-mask", f"{subject} should be a masked array, and does not have the right mask.")
    if mismatch.kind is Differs.KEYS:
        is_public = run.is_form_public(path, expected)
        predicate = f"should have exactly the keys {_keys(expected)}" if is_public else "has the wrong keys"
        return Finding("wrong-keys", f"{subject} {predicate}.", f"got the keys {_keys(actual)}")
    if isinstance(actual, Oversized):
        return finding("too-large", "is far larger than the answer should be.")
    if isinstance(expected, tuple):
        if run.task.parts and not path:
            return finding("wrong-parts", f"should be ({', '.join(run.task.parts)}).")
        is_public = run.is_form_public(path, expected)
        length = len(expected) if is_public else "the right number of"
        return finding("wrong-parts", f"should be a tuple of {length} items.")
    if mismatch.kind is Differs.LENGTH:
        return finding("wrong-length", "has the wrong number of items.")
    if is_table(actual) and is_table(expected):
        brackets = "Of a DataFrame, `df[name]` is a Series and `df[[name]]` a DataFrame."
        return finding("wrong-type", f"should be {_noun(expected)}, not {_noun(actual)}. {brackets}")
    if isinstance(expected, Record):
        return finding("wrong-type", f"should be {_noun(expected)}.")
    return finding("wrong-type", "has the wrong type.")


def diagnose_blank_form(run: CheckRun, mismatch: Mismatch) -> Finding:
    """Return how a variable or a file differs from its form. No value is known here, so none is spoken of."""
    if mismatch.kind in (Differs.COLUMNS, Differs.DETACHED):
        return diagnose_form(run, mismatch, run.whole, run.check.cases[0])
    subject = capitalized(run.describe(mismatch.path))
    slug = {Differs.TYPE: "wrong-type", Differs.LENGTH: "wrong-length"}.get(mismatch.kind, "wrong-shape")
    expected, actual = (
        f"a dict of {len(value)} items" if type(value) is dict else kind_of(value)
        for value in (mismatch.expected, mismatch.actual)
    )
    return Finding(slug, f"{subject} should be {expected}, but is {actual}.")


def _noun(record: Any) -> str:
    if is_table(record):
        return "a Series" if record.is_series else "a DataFrame"
    return "a tensor" if is_tensor(record) else "a sparse matrix"


def _keys(mapping: dict[Any, Any]) -> str:
    return f"[{', '.join(map(_key, mapping))}]"[:300]


def _key(key: Any) -> str:
    # Python refuses to print a very long integer.
    is_short_integer = isinstance(key, int | np.integer) and int(key).bit_length() < 64
    return str(key) if is_short_integer else repr(key) if isinstance(key, str | float) else kind_of(key)


def _shape(actual: Any, expected: Any, args: Any, rules: Rules, axis: str) -> tuple[str, str]:
    """Return the slug for two arrays of different shapes, and the words that follow "Your result"."""
    rules = rules._replace(check_type=False)
    if np.squeeze(actual).shape == np.squeeze(expected).shape and actual.ndim != expected.ndim:
        if actual.ndim < expected.ndim:
            return "missing-axis", "lacks an axis of length 1, like (N,) for (N, 1)."
        wanted = (
            "like (N,), not (1, N)" if actual.shape[0] == 1 < actual.shape[-1] else "like (N,), not (N, 1)"
        )
        if expected.ndim == 0:
            wanted = "a single number, not an array that holds one"
        return "extra-axis", f"has an extra axis of length 1. It should be {wanted}."
    if actual.ndim > 1 and actual.T.shape == expected.shape:
        if is_close(actual.T, expected, rules):
            return "transposed", "is transposed: the values are right, with rows and columns exchanged."
        return "transposed", "has its rows and columns the wrong way round."
    if actual.size == expected.size and is_close(actual.reshape(expected.shape), expected, rules):
        return "wrong-shape", "has the right values in the wrong shape."
    if expected.ndim == 0:
        for name, reduce in (("summed", np.sum), ("averaged", np.mean)):
            with np.errstate(all="ignore"):
                if actual.size and is_close(reduce(actual), expected, rules):
                    return "not-reduced", f"should be one number: its entries still need to be {name}."
        return "wrong-shape", "should be a single number, not an array."
    if actual.ndim == 0:
        predicate = "is one number where an array is expected."
        if _is_reduction_of(actual, expected, rules):
            return "wrong-axis", f"{predicate} Does a reduction lack its `{axis}`?"
        return "wrong-shape", predicate
    inputs = (leaf for _, leaf in leaves(args) if isinstance(leaf, np.ndarray))
    if any(_is_reduced_another_way(actual, expected, array) for array in inputs):
        advice = f"Check which `{axis}` you reduce or loop over."
        return "wrong-axis", f"has the length of another axis of the inputs. {advice}"
    return "wrong-shape", "has the wrong shape."


def _is_reduced_another_way(actual: Any, expected: Any, array: Any) -> bool:
    """Return whether both have the shape that the array has once one of its axes is reduced."""
    sides = array.shape
    dropped = {sides[:at] + sides[at + 1 :] for at in range(array.ndim)}
    kept = {(*sides[:at], 1, *sides[at + 1 :]) for at in range(array.ndim) if sides[at] > 1}
    return any({actual.shape, expected.shape} <= shapes for shapes in (dropped, kept))


def _is_reduction_of(number: Any, array: Any, rules: Rules) -> bool:
    """Return whether the number is what the array's own reduction would give over all axes."""
    reductions: tuple[Any, ...] = np.sum, np.mean, np.max, np.min, np.linalg.norm
    with np.errstate(all="ignore"):
        return bool(array.size) and any(is_close(number, reduce(array), rules) for reduce in reductions)
