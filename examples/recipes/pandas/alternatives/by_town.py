"""Right answers, written another way."""

import pandas as pd

n_missing = int(pd.read_csv("data/homes.csv").isnull().to_numpy().sum())


def mean_price(table):
    return pd.Series({town: table["price"][table["town"] == town].mean() for town in table["town"]})
