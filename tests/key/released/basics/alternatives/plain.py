def energy(x):
    return x @ x
