"""The score of the predictions. Students get this file."""


def rmse(predictions, truth):
    return ((predictions - truth) ** 2).mean() ** 0.5
