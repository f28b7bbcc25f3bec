"""What students get wrong, and what each is told. A name becomes the diagnosis."""

import pandas as pd
import penguins as solution
from penguins import survey
from rubric import (
    bill_correlation,
    census,
    fill_missing,
    fit_classifier,
    heaviest,
    n_incomplete,
    sex_gap,
    species_correlations,
    z_scores,
)
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler


@n_incomplete.mistake("You count missing values. A bird that lacks several of them is still one bird.")
def counts_cells():
    return survey.isna().sum().sum()


@n_incomplete.mistake("You count the columns that have a gap. Birds are rows.")
def counts_columns():
    return survey.isna().any().sum()


@n_incomplete.mistake("You count the birds that lack nothing.")
def counts_complete():
    return len(survey.dropna())


@census.mistake("You leave out the birds that lack a value. Their species and island are known.")
def complete_birds_only():
    complete = survey.dropna()
    return pd.crosstab(complete["species"], complete["island"])


@census.mistake("A species that does not live on an island has NaN there. That count should be 0.")
def gaps_for_zeros():
    return survey.value_counts(["species", "island"]).sort_index().unstack()


@fill_missing.mistake("You fill with the median of all the birds. Use that of the bird's own species.")
def overall_median(birds, column):
    return birds.fillna({column: birds[column].median()})


@fill_missing.mistake("You fill with the mean of the species. Use its median.")
def species_mean(birds, column):
    return birds.fillna({column: birds.groupby("species")[column].transform("mean")})


@fill_missing.mistake(
    "No gap is filled. `fillna` returns a new table, and matches values to rows by their index."
)
def nothing_filled(birds, column):
    return birds.copy()


@heaviest.mistake("These are the lightest birds. A sort puts the smallest first unless told otherwise.")
def lightest(birds, k):
    return birds.nsmallest(k, "body_mass_g")


@sex_gap.mistake("You count birds of unknown sex as females. A missing value is also unequal to 'male'.")
def unknown_as_female(birds, column):
    return solution.sex_gap(birds.fillna({"sex": "female"}), column)


@sex_gap.mistake("You compare medians. Compare means.")
def medians(birds, column):
    middles = birds.pivot_table(column, index="species", columns="sex", aggfunc="median")
    return middles["male"] - middles["female"]


@z_scores.mistake("You compare each bird with all the birds. Compare it with its own species.")
def pooled(birds, column):
    return (birds[column] - birds[column].mean()) / birds[column].std()


@z_scores.mistake("Your standard deviation divides by N, as NumPy's does. Here it divides by N - 1.")
def divides_by_n(birds, column):
    return birds.groupby("species")[column].transform(lambda x: (x - x.mean()) / x.std(ddof=0))


@bill_correlation.mistake("You also leave out birds whose sex is missing, though their bills were measured.")
def drops_unsexed():
    complete = survey.dropna()
    return complete["bill_length_mm"].corr(complete["bill_depth_mm"])


@bill_correlation.mistake("That is the covariance, which has units. A correlation lies between -1 and 1.")
def covariance():
    return survey["bill_length_mm"].cov(survey["bill_depth_mm"])


@species_correlations.mistake(
    "You also leave out birds whose sex is missing, though their bills were measured."
)
def drops_unsexed_in_each():
    complete = survey.dropna()
    return complete.groupby("species")["bill_length_mm"].corr(complete["bill_depth_mm"])


@fit_classifier.mistake("Your model does not standardize, so grams and millimetres are penalized alike.")
def unscaled(X, y, C=1.0):
    return LogisticRegression(C=C).fit(X, y)


@fit_classifier.mistake("You scale each feature to lie between 0 and 1. Give it mean 0 and variance 1.")
def min_max(X, y, C=1.0):
    return make_pipeline(MinMaxScaler(), LogisticRegression(C=C)).fit(X, y)


@fit_classifier.mistake("Your model is the same whatever C is. Pass it on to the logistic regression.")
def ignores_c(X, y, C=1.0):
    return solution.fit_classifier(X, y)
