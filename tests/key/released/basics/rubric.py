from pathlib import Path

import basics as solution
import numpy as np
import public

from autograder.authoring import (
    Assignment,
    HeldOut,
    LatePenalty,
    Size,
    SubmissionLimit,
    at_least,
    close,
    exact,
)

assignment = Assignment(
    solution,
    title="Basics",
    seed=0x3D0A6C51F7E2489B8C14D95E27B60AF3,
    banned=["sklearn", "numpy.polyfit"],
    data=["data/gain.csv"],
    packages=["scipy"],
    public_share=0.4,
    policies=[LatePenalty(10, grace_minutes=15, max_percent=50), SubmissionLimit(5, hours=24)],
)
GAIN = float(np.loadtxt(Path(__file__).parent / "data" / "gain.csv"))
FEW = (2, 3)


@assignment.task(points=4, loop_free=1, cases=FEW, banned=["sum", ".dot"])
def energy(rng, size: Size):
    return rng.integers(-9, 9, size=size.n).astype(np.int16)


@energy.check("fractions", points=2, judge=close(rtol=1e-9), cases=(2, 2), hint="Do not round.")
def _(rng, size):
    return rng.uniform(1, 2, size=size.h)


@assignment.task(points={"loss": 2, "gradient": 3}, cases=FEW, seconds=0.5, megabytes=256)
def squared_loss(rng, size):
    return rng.normal(size=size.d), rng.standard_normal(size.d)


@squared_loss.mistake("Your gradient is half of what it should be.")
def lost_two(w, y):
    return np.sum((w - y) ** 2), w - y


@assignment.task(points={"unit": 2, "length": 1}, judge={"unit": public.up_to_sign}, cases=FEW)
def direction(rng, size):
    return rng.normal(size=size.c + size.index + size.last)


@assignment.task(points=3, driver=public.fit_then_transform, cases=FEW)
def Centerer(rng, size):
    return rng.normal(3, 1, size=size.n), rng.normal(size=size.m)


@assignment.task(points=5, judge=at_least(0.9, public.accuracy), leaderboard="Accuracy", cases=(1, 1))
def classify(rng, size):
    y = rng.integers(2, size={"public": 30, "hidden": 40, "leaderboard": 50}[size.audience])
    return HeldOut((rng.normal(4 * y - 2, 0.9),), held_out=y)


@assignment.task(points=2, judge=exact, cases=FEW)
def lengths(rng, size):
    return ["ab" * int(count) for count in rng.integers(1, 9, size=3 + size.hidden)]


@assignment.task(points=2, extra_credit=True, cases=FEW)
def rectify(rng, size):
    x = rng.normal(size=size.n)
    size.require(x.min() < 0 < x.max())
    return x, size.pick(GAIN, 0.5)


assignment.excuse("rectify", "x < 0 -> x <= 0", "Both give 0 at 0.")

import mistakes  # noqa: E402, F401
