"""Written from the docstrings with loops and masks, so its tables have other names and dtypes."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

table = pd.read_csv("data/penguins.csv")
SPECIES = sorted(set(table.species))

n_incomplete = len(table) - len(table.dropna())

census = pd.DataFrame(0.0, index=SPECIES, columns=sorted(set(table.island)))
for bird in table.itertuples():
    census.loc[bird.species, bird.island] += 1


def fill_missing(birds, column):
    filled = birds.copy()
    for name in set(birds.species):
        kin = birds.species == name
        filled.loc[kin & birds[column].isna(), column] = np.nanmedian(birds.loc[kin, column])
    return filled


def heaviest(birds, k):
    return birds.iloc[np.argsort(-birds.body_mass_g.to_numpy())[:k]]


def sex_gap(birds, column):
    gaps = {}
    for name, kin in birds.groupby("species"):
        gaps[name] = kin.loc[kin.sex == "male", column].mean() - kin.loc[kin.sex == "female", column].mean()
    return pd.Series(gaps)


def z_scores(birds, column):
    scores = pd.Series(0.0, index=birds.index)
    for _, kin in birds.groupby("species"):
        values = kin[column].to_numpy()
        scores[kin.index] = (values - np.mean(values)) / np.std(values, ddof=1)
    return scores


def correlation(birds):
    bills = birds[["bill_length_mm", "bill_depth_mm"]].dropna()
    return float(np.corrcoef(bills.to_numpy().T)[0, 1])


bill_correlation = correlation(table)
species_correlations = pd.Series({name: correlation(table[table.species == name]) for name in SPECIES})


def fit_classifier(X, y, C=1.0):
    steps = Pipeline([("scale", StandardScaler()), ("classify", LogisticRegression(C=C, max_iter=1000))])
    steps.fit(X, y)
    return steps
