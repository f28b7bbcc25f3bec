import math


def predict(x_train, y_train, x, k):
    predictions = []
    for point in x:
        ranked = sorted((abs(point - near), value) for near, value in zip(x_train, y_train, strict=True))
        predictions.append(sum(value for _, value in ranked[:k]) / k)
    return predictions


def rmse(y, y_pred):
    return math.dist(y, y_pred) / math.sqrt(len(y))
