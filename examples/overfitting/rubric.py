import neighbors as solution
import numpy as np

from autograder.authoring import Assignment

assignment = Assignment(
    solution,
    title="Overfitting",
    seed=0x22BC69EB07732BCE5E909A1665056FC7,
    banned=["sklearn", "scipy"],
)


@assignment.task(points=8)
def predict(rng, size):
    x_train, y_train = rng.normal(size=(2, size.n))
    return x_train, y_train, rng.normal(size=size.m), size.pick(1, 2, 3)


@predict.mistake("Your distances have a sign, so the points to one side always seem nearest.")
def signed(x_train, y_train, x, k):
    return y_train[np.argsort(x[:, None] - x_train, axis=1)[:, :k]].mean(axis=1)


@predict.mistake("You add up the neighbors' values. The prediction is their mean.")
def summed(x_train, y_train, x, k):
    return k * solution.predict(x_train, y_train, x, k)


@assignment.task(points=4)
def rmse(rng, size):
    return rng.normal(size=size.n), rng.normal(size=size.n)


@rmse.mistake("This is the mean squared error. Take its root.")
def no_root(y, y_pred):
    return solution.rmse(y, y_pred) ** 2


assignment.manual("error_curve", points=5)
assignment.manual("why_small_k", points=3)
