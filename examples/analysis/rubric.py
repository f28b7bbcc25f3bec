"""The points and cases of each task. The named mistakes are in mistakes.py."""

import pandas as pd
import penguins as solution
import public
from penguins import MEASUREMENTS, survey

from autograder.authoring import Args, Assignment, at_least, close, ready

assignment = Assignment(
    solution,
    title="Penguins: from a table to a prediction",
    seed=0x9C41E7B2D05A483F86B1F3A7C62E90D4,
    follow_through=True,
    packages=["pandas", "scikit-learn"],
    data=["data/penguins.csv", "data/unsexed.csv", "data/CREDITS.md"],
)

# Students never get this file, but the penguins are published. For a real contest, hold out data of your own.
SEXES = pd.read_csv("held_out.csv", index_col="id")["sex"]
# Each case is a whole table, and pandas is slow, so we draw fewer public and hidden ones than usual.
CASES = (2, 2)


def colony(rng, size):
    """Return complete rows of the survey in random order, with three or more of each sex and species."""
    groups = survey.dropna().groupby(["species", "sex"])
    return groups.sample(3 + size.n // 12, random_state=rng).sample(frac=1, random_state=rng)


def with_gaps(rng, birds):
    """Return a copy of birds that lacks two values of each measurement."""
    birds = birds.copy()
    for column in MEASUREMENTS:
        birds.loc[rng.choice(birds.index, 2, replace=False), column] = None
    return birds


n_incomplete = assignment.value("n_incomplete", points=2)
census = assignment.value("census", points=3)


@assignment.task(points=4, cases=CASES)
def fill_missing(rng, size):
    return with_gaps(rng, colony(rng, size)), size.pick(*MEASUREMENTS)


@assignment.task(points=3, cases=CASES)
def heaviest(rng, size):
    return colony(rng, size).drop_duplicates("body_mass_g"), size.pick(3, 5)


@assignment.task(points=4, cases=CASES)
def sex_gap(rng, size):
    unknown = survey[survey["sex"].isna()].sample(3, random_state=rng)
    return pd.concat([unknown, colony(rng, size)]), size.pick(*MEASUREMENTS)


@assignment.task(points=4, cases=CASES)
def z_scores(rng, size):
    return colony(rng, size), size.pick(*MEASUREMENTS)


bill_correlation = assignment.value("bill_correlation", points=2)
species_correlations = assignment.value("species_correlations", points=3)


# The solver stops near the best weights, not on them, so right models may differ a little.
@assignment.task(points=5, cases=CASES, driver=ready.train_then_predict_proba, judge=close(1e-3))
def fit_classifier(rng, size):
    train, test = colony(rng, size), colony(rng, size).head(size.m)
    return Args(train[MEASUREMENTS], train["sex"], test[MEASUREMENTS], C=size.pick(0.1, 5.0))


assignment.predictions(
    "predictions.csv",
    truth=SEXES,
    points=5,
    judge=at_least(0.8, public.accuracy),
    leaderboard="Accuracy",
    id_column="id",
    column="sex",
)
