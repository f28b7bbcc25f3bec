"""A tiny neural network. Each row of a matrix is one example."""
