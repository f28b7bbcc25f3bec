"""A driver and its judge for a random function, such as dropout. It may draw its numbers in any way.

The driver calls the function many times, and measures each result in several ways. The judge compares the
spread of each measure with the reference's, by the two-sample Kolmogorov-Smirnov test.
"""

import math
from typing import Any

import numpy as np

# The chance that a right function fails one case is below this.
_FALSE_FAILURE_RATE = 1e-9
_QUANTILES = 50
# A small result tells little, so it is drawn more often.
_FEWEST_PAIRS, _MOST_PAIRS, _ENTRIES_WANTED = 300, 4000, 30_000
_WEIGHTED_SUMS = 4
# Allows for single precision.
_ROUNDING = 1e-4
_ZEROS, _SIZE = "the share of zeros", "the root mean square"


def random_statistics(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return one result, and each measure's quantiles. Of (output, cache), only the output counts."""

    def draw() -> Any:
        result = function(*args, **kwargs)
        result = result[0] if isinstance(result, tuple) else result
        return np.array(result.detach().numpy() if hasattr(result, "detach") else result)

    example = draw()
    if example.dtype.kind not in "biuf" or not example.size:
        return {"one result": example.tolist(), "quantiles": {}}
    pairs = _pairs_to_draw(example)
    first, second = (np.array([draw() for _ in range(pairs)], dtype=float) for _ in range(2))
    step = pairs // _QUANTILES
    quantiles = {
        name: np.sort(values)[step // 2 :: step] for name, values in _measures(first, second).items()
    }
    return {"one result": example, "quantiles": quantiles}


def same_distribution(statistics: Any, case: Any) -> bool | str:
    """Return True, or a sentence about the first measure that is further off than chance allows."""
    expected = case.expected["quantiles"]
    pairs = _pairs_to_draw(case.expected["one result"])
    distance = math.sqrt(math.log(math.e * len(expected) / _FALSE_FAILURE_RATE) / pairs)
    shift = math.ceil(distance * _QUANTILES)
    for name, right in expected.items():
        yours = statistics["quantiles"][name]
        rounding = _ROUNDING * (1 if name == _ZEROS else expected[_SIZE].max())
        is_too_low = np.any(yours[shift:] < right[:-shift] - rounding)
        is_too_high = np.any(yours[:-shift] > right[shift:] + rounding)
        if is_too_low or is_too_high:
            return f"Over {pairs} calls, {name} is {_usual(yours)}. It should be {_usual(right)}."
    return True


def _pairs_to_draw(example: Any) -> int:
    pairs = min(max(_ENTRIES_WANTED // int(np.size(example)), _FEWEST_PAIRS), _MOST_PAIRS)
    return pairs - pairs % _QUANTILES


def _measures(first: Any, second: Any) -> dict[str, Any]:
    """Return each measure's value for each pair of results. The results lie along axis 0."""
    entries = first.reshape(len(first), -1)
    change = first - second
    measures = {
        _ZEROS: np.mean(entries == 0, axis=1),
        _SIZE: _root_mean_squares(first),
        "the change from one call to the next": _root_mean_squares(change),
        "the mean": entries.mean(axis=1),
        "the smallest entry": entries.min(axis=1),
        "the largest entry": entries.max(axis=1),
    }
    # These are too large if a whole row or column shares one draw.
    for axis in range(first.ndim - 1):
        name = f"the change in the means along axis {axis}"
        measures[name] = _root_mean_squares(change.mean(axis=axis + 1))
    # These notice right values in the wrong places.
    size = entries.shape[1]
    weights = np.random.RandomState(0).standard_normal((_WEIGHTED_SUMS, size)) / math.sqrt(size)
    for number, weight in enumerate(weights, 1):
        measures[f"weighted sum {number} of the entries"] = entries @ weight
    return measures


def _root_mean_squares(results: Any) -> Any:
    return np.sqrt(np.mean(results.reshape(len(results), -1) ** 2, axis=1))


def _usual(quantiles: Any) -> str:
    low, high = (f"{value:.3g}" for value in np.quantile(quantiles, [0.1, 0.9]))
    return low if low == high else f"mostly from {low} to {high}"
