"""Made-up prices of homes, in thousands."""

import pandas as pd

homes = pd.read_csv("data/homes.csv", index_col="id")

# Set n_missing to the number of empty cells in `homes`.
# BEGIN SOLUTION
n_missing = homes.isna().sum().sum()
# END SOLUTION


def mean_price(table):
    """Return a Series of each town's mean price, indexed by town, in any order."""
    # BEGIN SOLUTION
    return table.groupby("town")["price"].mean()
    # END SOLUTION
