"""Held-out labels in a table that would be handed out, however they are written."""

import numpy as np
import pandas as pd
import pytest

from autograder.authoring.labels import labels_of
from autograder.release.leaks.files import SearchedFile
from autograder.release.leaks.labels import labels_in

RNG = np.random.default_rng(0)
IDS = range(500, 580)
PRICES = pd.Series(RNG.lognormal(3, 1, 80), IDS)
PETS = pd.Series(RNG.choice(["cat", "dog", "emu"], 80), IDS)


def is_found(truth, column, by_id, **options):
    table = pd.DataFrame({"x": 1.5, "y": column}).rename_axis("id")
    others = table.sample(30, random_state=1).set_axis(range(30))
    table = pd.concat([others, table.sample(frac=1, random_state=2) if by_id else table, others])
    text = table.to_csv(**options)
    labels = labels_of(truth if by_id else truth.tolist(), None, None, 0.5)
    return labels_in(SearchedFile("table.csv", text.encode()), {"p.csv": labels}) is not None


@pytest.mark.parametrize("by_id", [False, True])
@pytest.mark.parametrize(
    ("truth", "column", "options"),
    [
        (PRICES, PRICES, {}),
        (PRICES, PRICES.round(), {}),
        (PRICES, PRICES.round(-1), {}),
        (PRICES, PRICES.round(2).astype("float32"), {"float_format": "%.18e"}),
        (PRICES, PRICES.astype("float32"), {}),
        (-PRICES, -PRICES, {"float_format": "%.3g"}),
        (PETS, PETS.str.upper(), {}),
        (PETS, PETS.map({"cat": 2, "dog": 0, "emu": 1}), {}),
        (PETS == "cat", (PETS == "cat").map({True: "yes", False: "no"}), {}),
        (PETS.map({"cat": -1, "dog": 1, "emu": 1}), (PETS != "cat").astype(int), {}),
    ],
)
def test_labels_are_found_rounded_or_recoded(truth, column, options, by_id):
    assert is_found(truth, column, by_id, **options)


@pytest.mark.parametrize("by_id", [False, True])
@pytest.mark.parametrize(
    ("truth", "column"),
    [
        (PRICES, (PRICES + RNG.normal(0, 0.5, 80)).round(1)),
        (PRICES, 2 * PRICES + 1),
        (PRICES / 1000, PRICES * 0),
        (PETS, PETS == "emu"),
        (PETS, pd.Series(RNG.permutation(PETS), IDS)),
        (PETS, PRICES),
        (pd.Series(map(str, PRICES), IDS) + "th", PRICES.rank()),
    ],
)
def test_a_feature_is_no_leak_however_well_it_predicts(truth, column, by_id):
    assert not is_found(truth, column, by_id)
