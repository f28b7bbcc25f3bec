"""Named mistakes in softmax regression and its parts."""

import logistic as solution
import numpy as np
from rubric import cross_entropy, kl_divergence, name_epsilons, one_hot, softmax, train_softmax


def scaled(W, X, y, loss=1.0, gradient=1.0):
    right = solution.cross_entropy(W, X, y)
    return loss * right[0], gradient * right[1]


def from_probabilities(P, X, y):
    return -np.log(P[range(len(y)), y]).sum(), (P - solution.one_hot(y, P.shape[1])).T @ X


def with_loss(W, X, y, loss):
    """`loss(P, Y)` beside the right gradient, where P holds the probabilities and Y the one-hot labels."""
    return loss(solution.softmax(X @ W.T), solution.one_hot(y, len(W))), solution.cross_entropy(W, X, y)[1]


def with_slopes(W, X, y, slopes):
    """The right loss, and the gradient that follows if `slopes(P, Y)` is the gradient in the scores."""
    d_scores = slopes(solution.softmax(X @ W.T), solution.one_hot(y, len(W)))
    return solution.cross_entropy(W, X, y)[0], d_scores.T @ X


@one_hot.mistake("Each 1 is one column too far left. Labels start at 0, as columns do.")
def labels_from_one(y, classes):
    return solution.one_hot(y - 1, classes)


@one_hot.mistake("Whole columns are set to 1. Pair each row's index with its own label.")
def whole_columns(y, classes):
    return np.ones((len(y), classes))


@one_hot.mistake("The other classes are marked -1. They should be 0.")
def signs(y, classes):
    return 2 * solution.one_hot(y, classes) - 1


@one_hot.mistake("Your rows are sorted by label. Row i should belong to y[i].")
def sorted_rows(y, classes):
    return solution.one_hot(np.sort(y), classes)


@one_hot.mistake("Your width comes from the labels, but the highest classes may not occur. Use `classes`.")
def width_from_labels(y, classes):
    return solution.one_hot(y, y.max() + 1)


@softmax.mistake("Your columns sum to 1. Each row is one example, so each row should.")
def over_examples(Z):
    return solution.softmax(Z.T).T


@softmax.mistake("The whole matrix sums to 1. Each row should, so the sum needs an axis.")
def over_everything(Z):
    return solution.softmax(Z.reshape(1, -1)).reshape(Z.shape)


@softmax.mistake("You shifted each column by its maximum, which changes the result. Shift each row.")
def shifted_columns(Z):
    return solution.softmax(Z - Z.max(axis=0))


@softmax.mistake("The lowest score gets the most probability. Check the sign inside exp.")
def negated_scores(Z):
    return solution.softmax(-Z)


@softmax.mistake("You normalized the scores themselves. Their exponentials are what should sum to 1.")
def no_exponential(Z):
    return Z / Z.sum(axis=1, keepdims=True)


@softmax.mistake("The numerator is shifted but the denominator is not. The shift cancels only if both are.")
def half_shifted(Z):
    return np.exp(Z - Z.max(axis=1, keepdims=True)) / np.exp(Z).sum(axis=1, keepdims=True)


@softmax.mistake("These are log probabilities. The task asks for the probabilities.")
def logarithms(Z):
    return np.log(solution.softmax(Z))


@softmax.mistake(
    "Clipping makes a row's large scores all equal. Shift each row instead, which keeps its gaps."
)
def clipped(Z):
    return solution.softmax(np.clip(Z, -500, 500))


@cross_entropy.mistake("You averaged over the examples. This loss, and so its gradient, is a sum.")
def averaged(W, X, y):
    return scaled(W, X, y, loss=1 / len(y), gradient=1 / len(y))


@cross_entropy.mistake("Your loss is the mean over the examples. It should be their sum.")
def loss_averaged(W, X, y):
    return scaled(W, X, y, loss=1 / len(y))


@cross_entropy.mistake("Your gradient is divided by N. The loss is a sum, so its gradient is too.")
def gradient_averaged(W, X, y):
    return scaled(W, X, y, gradient=1 / len(y))


@cross_entropy.mistake("This is the log-likelihood and its gradient. The loss is its negative.")
def log_likelihood(W, X, y):
    return scaled(W, X, y, loss=-1, gradient=-1)


@cross_entropy.mistake("Your loss lacks its leading minus sign. A cross-entropy is never negative.")
def loss_negated(W, X, y):
    return scaled(W, X, y, loss=-1)


@cross_entropy.mistake("Your gradient has the wrong sign. It should point to where the loss grows.")
def gradient_negated(W, X, y):
    return scaled(W, X, y, gradient=-1)


@cross_entropy.mistake("Your loss is in bits. Use the natural logarithm.")
def base_two(W, X, y):
    return scaled(W, X, y, loss=1 / np.log(2))


@cross_entropy.mistake("Your loss uses logarithms to base 10. Use the natural logarithm.")
def base_ten(W, X, y):
    return scaled(W, X, y, loss=1 / np.log(10))


@cross_entropy.mistake("Your softmax runs over the examples. It should run over each example's classes.")
def softmax_over_examples(W, X, y):
    return from_probabilities(over_examples(X @ W.T), X, y)


@cross_entropy.mistake("Your softmax runs over the whole matrix of scores. Each row needs its own sum.")
def softmax_over_everything(W, X, y):
    return from_probabilities(over_everything(X @ W.T), X, y)


@cross_entropy.mistake("You shifted each class's scores by their maximum. Shift each example's instead.")
def shifted_by_class(W, X, y):
    return from_probabilities(shifted_columns(X @ W.T), X, y)


@cross_entropy.mistake("Your loss adds -ln p for every class. Only each example's own label counts.")
def every_class(W, X, y):
    return with_loss(W, X, y, lambda P, Y: -np.log(P).sum())


@cross_entropy.mistake("Your loss scores each row against every label: indexing with [:, y] gives (N, N).")
def every_label(W, X, y):
    return with_loss(W, X, y, lambda P, Y: -np.log(P[:, y]).sum())


@cross_entropy.mistake("Your loss adds up the probabilities without taking their logarithms.")
def no_logarithm(W, X, y):
    return with_loss(W, X, y, lambda P, Y: -np.sum(P * Y))


@cross_entropy.mistake("Your loss has ln(1 - p) terms for the other classes. Softmax needs none.")
def binary_terms(W, X, y):
    return with_loss(W, X, y, lambda P, Y: -np.log(np.where(Y, P, 1 - P)).sum())


@cross_entropy.mistake(
    "Your loss shifts the scores inside the sum of exponentials, but not the right class's score outside it."
)
def shift_not_undone(W, X, y):
    return with_loss(W, X, y, lambda P, Y: -np.log(P[Y == 1]).sum() - np.max(X @ W.T, axis=1).sum())


@cross_entropy.mistake("Your gradient ignores the labels. The right class's score has a term of its own.")
def labels_ignored(W, X, y):
    return with_slopes(W, X, y, lambda P, Y: P)


@cross_entropy.mistake(
    "Your gradient moves only each example's own class. Every class is in the denominator."
)
def own_class_only(W, X, y):
    return with_slopes(W, X, y, lambda P, Y: (P - 1) * Y)


@cross_entropy.mistake("Your gradient subtracts 1 for every class. Do so only for each example's own label.")
def one_from_every_class(W, X, y):
    return with_slopes(W, X, y, lambda P, Y: P - 1)


@cross_entropy.mistake("Your gradient compares the labels with raw scores, not with probabilities.")
def scores_in_gradient(W, X, y):
    return with_slopes(W, X, y, lambda P, Y: X @ W.T - Y)


@cross_entropy.mistake(
    "Only one example of each class reaches the labels' term of your gradient. An update such as "
    "`dW[y] -= ...` does not accumulate over repeated indices."
)
def repeated_indices(W, X, y):
    loss, dW = labels_ignored(W, X, y)
    dW[y] -= X
    return loss, dW


@name_epsilons(cross_entropy)
def with_epsilon(epsilon, W, X, y):
    return with_loss(W, X, y, lambda P, Y: -np.log(P[Y == 1] + epsilon).sum())


@kl_divergence.mistake("You exchanged p and q. The order matters: p does the weighting.")
def arguments_exchanged(p, q):
    return solution.kl_divergence(q, p)


@kl_divergence.mistake(
    "The sign is flipped, as when the ratio is upside down. A divergence is never negative."
)
def ratio_inverted(p, q):
    return -solution.kl_divergence(p, q)


@kl_divergence.mistake("Your result is in bits. Use the natural logarithm.")
def in_bits(p, q):
    return solution.kl_divergence(p, q) / np.log(2)


@kl_divergence.mistake("You averaged the terms. The divergence is their sum.")
def mean_of_terms(p, q):
    return solution.kl_divergence(p, q) / len(p)


@kl_divergence.mistake(
    "This is the cross-entropy of p and q. The divergence also has p inside the logarithm."
)
def entropy_left_in(p, q):
    return -p @ np.log(q)


@kl_divergence.mistake("The log ratios are not weighted by p.")
def unweighted(p, q):
    return np.sum(np.log(p / q)[p > 0])


@train_softmax.mistake("Your weights are all zero. No update reaches the array that you return.")
def never_updated(X, y, classes):
    return np.zeros((classes, X.shape[1]))


@train_softmax.mistake("Each row is only the sum of its class's images. The weights still need to be fitted.")
def class_sums(X, y, classes):
    return solution.one_hot(y, classes).T @ X


@train_softmax.mistake(
    "You fitted the labels as numbers. Each class needs its own targets and row of weights."
)
def labels_as_numbers(X, y, classes):
    return np.linalg.lstsq(X, y, rcond=None)[0]
