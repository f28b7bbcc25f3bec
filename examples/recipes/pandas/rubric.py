import homes as solution
import pandas as pd
import public

from autograder.authoring import Assignment, at_most, close

assignment = Assignment(
    solution,
    title="House prices",
    seed=0x5E48AA16C69D635CAD4B89D06D4C1947,
    packages=["pandas"],
    data=["data/homes.csv", "data/for_sale.csv"],
)

n_missing = assignment.value("n_missing", points=2)


@assignment.task(points=4, judge=close(check_row_order=False))
def mean_price(rng, size):
    towns = rng.choice(["Ash", "Elm", "Oak"], size.n + 3)
    return pd.DataFrame({"town": towns, "price": rng.uniform(100, 500, len(towns))})


assignment.predictions(
    "predictions.csv",
    truth=pd.read_csv("held_out.csv", index_col="id")["price"],
    points=4,
    judge=at_most(30, public.rmse),
)


@n_missing.mistake("You counted rows. Count cells.")
def rows():
    return solution.homes.isna().any(axis=1).sum()


@mean_price.mistake("These are the totals of the towns, not their means.")
def totals(table):
    return table.groupby("town")["price"].sum()
