import linear as solution

from autograder.authoring import Assignment, LatePenalty

assignment = Assignment(
    solution,
    title="Homework 1",
    seed=0x8F6D1524ED9C86E2B62DAFD7BC3C9A14,
    policies=[LatePenalty(percent_per_day=10)],
)


@assignment.task(points=4)
def standardize(rng, size):
    return rng.normal(5, 3, size=(size.n, size.d))


@assignment.task(points={"loss": 2, "gradient": 4})
def squared_loss(rng, size):
    return rng.normal(size=size.d), rng.normal(size=(size.n, size.d)), rng.normal(size=size.n)
