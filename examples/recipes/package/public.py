"""Drivers. Students get this file, so it makes calls and solves nothing."""


def predictions(Network, W, x):
    return Network(W).predict(x)
