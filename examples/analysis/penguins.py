"""The penguins of the Palmer Archipelago. Each row of a table is one bird, and its index is the bird's id.

No function here changes its arguments.
"""

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
survey = pd.read_csv("data/penguins.csv", index_col="id")

# How many birds of the survey lack at least one value? An integer.
# BEGIN SOLUTION
n_incomplete = survey.isna().any(axis="columns").sum()
# END SOLUTION

# How many birds of the whole survey are of each species on each island? A DataFrame with a row for each
# species and a column for each island, both in alphabetical order. Where there are none, the count is 0.
# BEGIN SOLUTION
census = pd.crosstab(survey["species"], survey["island"])
# END SOLUTION


def fill_missing(birds, column):
    """Return a copy of birds in which each gap in that column holds the median of the bird's own species.

    Every species has some value in that column. Gaps in other columns stay as they are.
    """
    # BEGIN SOLUTION
    medians = birds.groupby("species")[column].transform("median")
    return birds.fillna({column: medians})
    # END SOLUTION


def heaviest(birds, k):
    """Return the whole rows of the k birds with the greatest body_mass_g, heaviest first, with their ids.

    No mass is missing, and there are no ties.
    """
    # BEGIN SOLUTION
    return birds.sort_values("body_mass_g", ascending=False).head(k)
    # END SOLUTION


def sex_gap(birds, column):
    """Return a Series with, for each species, its males' mean in that column minus its females' mean.

    The species are in alphabetical order, and each has both sexes. Birds whose sex is missing are left out.
    """
    # BEGIN SOLUTION
    means = birds.groupby(["sex", "species"])[column].mean()
    return means["male"] - means["female"]
    # END SOLUTION


def z_scores(birds, column):
    """Return a Series, indexed like birds: by how many standard deviations each exceeds its species' mean.

    The standard deviation is that of the bird's species, and divides by N - 1. No value is missing.
    """
    # BEGIN SOLUTION
    by_species = birds.groupby("species")[column]
    return (birds[column] - by_species.transform("mean")) / by_species.transform("std")
    # END SOLUTION


# Pearson's correlation of bill length with bill depth, over all the birds of the survey that have both.
# A number, not rounded.
# BEGIN SOLUTION
bill_correlation = survey["bill_length_mm"].corr(survey["bill_depth_mm"])
# END SOLUTION

# The same correlation within each species. A Series, indexed by species in alphabetical order.
# BEGIN SOLUTION
species_correlations = survey.groupby("species")["bill_length_mm"].corr(survey["bill_depth_mm"])
# END SOLUTION


def fit_classifier(X, y, C=1.0):
    """Return a scikit-learn model, fitted to the features X (a DataFrame) and the labels y (a Series).

    It standardizes each feature with the mean and standard deviation that it has in X, then applies logistic
    regression with this C and otherwise the default settings. Its predict_proba takes unscaled features.
    """
    # BEGIN SOLUTION
    model = make_pipeline(StandardScaler(), LogisticRegression(C=C))
    return model.fit(X, y)
    # END SOLUTION
