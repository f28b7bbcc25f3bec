"""A small neural-network library. Each row of a matrix is one example."""
