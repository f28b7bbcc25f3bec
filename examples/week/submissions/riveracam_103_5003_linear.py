def standardize(X):
    mean, deviation = X.mean(axis=0), X.std(axis=0, ddof=1)
    return (X - mean) / deviation


def squared_loss(w, X, y):
    n = X.shape[0]
    return ((y - X.dot(w)) ** 2).sum() / n, -2 / n * X.T.dot(y - X.dot(w))
