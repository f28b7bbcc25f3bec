"""Named mistakes in logistic regression and the least-squares SVM."""

import logistic as solution
import numpy as np
from rubric import (
    binary_cross_entropy,
    logistic_predict,
    ls_svm_fit,
    ls_svm_predict,
    naive_bayes_to_logistic,
    name_epsilons,
    sigmoid,
)


def scaled(w, X, y, loss=1.0, gradient=1.0):
    right = solution.binary_cross_entropy(w, X, y)
    return loss * right[0], gradient * right[1]


def weighted_terms(w, X, y, ones, zeros):
    """The loss with its terms for the labels 1 and 0 weighted apart, and the right gradient."""
    terms = ones * y * np.logaddexp(0, -X @ w) + zeros * (1 - y) * np.logaddexp(0, X @ w)
    return terms.sum(), solution.binary_cross_entropy(w, X, y)[1]


def log_ratios(priors, theta):
    """Class 1 against class 0: for the priors, for features that are on, and for features that are off."""
    return np.log(priors[1] / priors[0]), np.log(theta[1] / theta[0]), np.log((1 - theta[1]) / (1 - theta[0]))


@sigmoid.mistake("This is sigmoid(-z), which falls as z rises. Check the sign in the exponent.")
def mirrored(z):
    return solution.sigmoid(-z)


@sigmoid.mistake("Only the 1 is in your denominator. The exponential belongs there too: check the brackets.")
def missing_brackets(z):
    return 1 + np.exp(-z)


@sigmoid.mistake("Your denominator subtracts the exponential. It should add it.")
def minus_in_denominator(z):
    return 1 / (1 - np.exp(-z))


@sigmoid.mistake("Negative inputs get the value of their absolute value. They should fall below 0.5.")
def sign_lost(z):
    return solution.sigmoid(np.abs(z))


@binary_cross_entropy.mistake("You averaged over the examples. This loss, and so its gradient, is a sum.")
def averaged(w, X, y):
    return scaled(w, X, y, loss=1 / len(y), gradient=1 / len(y))


@binary_cross_entropy.mistake("Your loss is the mean over the examples. It should be their sum.")
def loss_averaged(w, X, y):
    return scaled(w, X, y, loss=1 / len(y))


@binary_cross_entropy.mistake("Your gradient is divided by N. The loss is a sum, so its gradient is too.")
def gradient_averaged(w, X, y):
    return scaled(w, X, y, gradient=1 / len(y))


@binary_cross_entropy.mistake("This is the log-likelihood and its gradient. The loss is its negative.")
def log_likelihood(w, X, y):
    return scaled(w, X, y, loss=-1, gradient=-1)


@binary_cross_entropy.mistake("Your loss lacks its leading minus sign. A cross-entropy is never negative.")
def loss_negated(w, X, y):
    return scaled(w, X, y, loss=-1)


@binary_cross_entropy.mistake("Your gradient has the wrong sign. It should point to where the loss grows.")
def gradient_negated(w, X, y):
    return scaled(w, X, y, gradient=-1)


@binary_cross_entropy.mistake(
    "The minus sign reaches only the y ln p term, as some lecture notes misprint it. It covers both terms."
)
def minus_on_first_term(w, X, y):
    return weighted_terms(w, X, y, ones=1, zeros=-1)


@binary_cross_entropy.mistake("The minus sign reaches only the ln(1 - p) term. It covers both terms.")
def minus_on_second_term(w, X, y):
    return weighted_terms(w, X, y, ones=-1, zeros=1)


@binary_cross_entropy.mistake("Examples labelled 0 add nothing to your loss. They have a term of their own.")
def zeros_ignored(w, X, y):
    return weighted_terms(w, X, y, ones=1, zeros=0)


@binary_cross_entropy.mistake("Your loss takes p for the probability of label 0. It is that of label 1.")
def terms_exchanged(w, X, y):
    return solution.binary_cross_entropy(w, X, 1 - y)[0], solution.binary_cross_entropy(w, X, y)[1]


@binary_cross_entropy.mistake("Your loss is the form for labels of ±1. Here the labels are 0 and 1.")
def signed_labels(w, X, y):
    return np.logaddexp(0, -y * (X @ w)).sum(), solution.binary_cross_entropy(w, X, y)[1]


@binary_cross_entropy.mistake("Your gradient has an extra p (1 - p). The logarithm's slope cancels that.")
def extra_slope(w, X, y):
    p = solution.sigmoid(X @ w)
    return solution.binary_cross_entropy(w, X, y)[0], X.T @ ((p - y) * p * (1 - p))


@binary_cross_entropy.mistake("Your gradient compares the labels with raw scores, not with probabilities.")
def scores_in_gradient(w, X, y):
    return solution.binary_cross_entropy(w, X, y)[0], X.T @ (X @ w - y)


@name_epsilons(binary_cross_entropy)
def with_epsilon(epsilon, w, X, y):
    p = solution.sigmoid(X @ w)
    return -np.sum(np.log(np.where(y == 1, p, 1 - p) + epsilon)), X.T @ (p - y)


@logistic_predict.mistake("You compared the raw score with the threshold. The threshold is a probability.")
def score_thresholded(w, X, threshold=0.5):
    return X @ w >= threshold


@logistic_predict.mistake("You always cut at a probability of 0.5. Use the `threshold` that you are given.")
def threshold_ignored(w, X, threshold=0.5):
    return solution.logistic_predict(w, X)


@logistic_predict.mistake("You round the probability. Compare it with the `threshold` that you are given.")
def rounded(w, X, threshold=0.5):
    return np.round(solution.sigmoid(X @ w))


@logistic_predict.mistake("A probability exactly at the threshold gets 0. It should get 1.")
def strict_threshold(w, X, threshold=0.5):
    return solution.sigmoid(X @ w) > threshold


@logistic_predict.mistake("Your labels are -1 and +1. This task uses 0 and 1.")
def signs(w, X, threshold=0.5):
    return 2 * solution.logistic_predict(w, X, threshold) - 1


@logistic_predict.mistake("These are the probabilities. They still need to be compared with the threshold.")
def probabilities(w, X, threshold=0.5):
    return solution.sigmoid(X @ w)


@ls_svm_fit.mistake("`reg` has no effect: this is the plain least-squares fit.")
def no_penalty(X, Y, reg):
    return solution.ls_svm_fit(X, Y, 0.0)


@ls_svm_fit.mistake("Your penalty is N times too strong, as if the errors were averaged. They are summed.")
def mean_errors(X, Y, reg):
    return solution.ls_svm_fit(X, Y, reg * len(X))


@ls_svm_fit.mistake("Your penalty is half as strong as it should be. It is reg Σ W² here, with no 0.5.")
def half_penalty(X, Y, reg):
    return solution.ls_svm_fit(X, Y, reg / 2)


@ls_svm_fit.mistake("Your penalty is twice too strong. Both terms' gradients have a 2, so it cancels.")
def double_penalty(X, Y, reg):
    return solution.ls_svm_fit(X, Y, 2 * reg)


@ls_svm_fit.mistake("You squared `reg`. It multiplies the squared weights as it is.")
def squared_penalty(X, Y, reg):
    return solution.ls_svm_fit(X, Y, reg**2)


@ls_svm_fit.mistake("`reg` is added to every entry of XᵀX. The penalty touches only its diagonal.")
def penalty_everywhere(X, Y, reg):
    return np.linalg.solve(X.T @ X + reg, X.T @ Y).T


@ls_svm_fit.mistake("You turned the one-hot targets into ±1. Fit `Y` as given.")
def recoded_targets(X, Y, reg):
    return solution.ls_svm_fit(X, np.where(Y > 0, 1, -1), reg)


@ls_svm_predict.mistake("For a W of shape (D,) your labels are 0 and 1. They should be -1 and +1.")
def zeros_and_ones(W, X):
    return np.maximum(solution.ls_svm_predict(W, X), 0)


@ls_svm_predict.mistake("For a W of shape (D,) you cut at 0.5. With labels of ±1, the boundary is at 0.")
def cut_at_half(W, X):
    return np.where(X @ W > 0.5, 1, -1) if W.ndim == 1 else solution.ls_svm_predict(W, X)


@ls_svm_predict.mistake("A score of exactly 0 gets the label 0, as from np.sign. It should get -1.")
def zero_at_zero(W, X):
    return np.sign(X @ W) if W.ndim == 1 else solution.ls_svm_predict(W, X)


@ls_svm_predict.mistake("A score of exactly 0 gets +1. Only scores above 0 should.")
def plus_one_at_zero(W, X):
    return np.where(X @ W >= 0, 1, -1) if W.ndim == 1 else solution.ls_svm_predict(W, X)


@ls_svm_predict.mistake("You chose the class with the lowest score. The highest wins.")
def lowest_score(W, X):
    return solution.ls_svm_predict(W if W.ndim == 1 else -W, X)


@ls_svm_predict.mistake("You returned the highest score itself. The task asks which class has it.")
def score_not_class(W, X):
    return solution.ls_svm_predict(W, X) if W.ndim == 1 else np.max(X @ W.T, axis=1)


@ls_svm_predict.mistake("These are the scores. They still need to be turned into labels.")
def raw_scores(W, X):
    return X @ W.T


@naive_bayes_to_logistic.mistake("These give the posterior of class 0. Class 1 goes on top in the odds.")
def classes_exchanged(priors, theta):
    return solution.naive_bayes_to_logistic(priors[::-1], theta[::-1])


@naive_bayes_to_logistic.mistake("Features that are 0 are left out. They are evidence too, in both w and b.")
def off_ignored(priors, theta):
    prior, on, _ = log_ratios(priors, theta)
    return on, prior


@naive_bayes_to_logistic.mistake(
    "Your w counts what a feature adds when it is 1, but not that it then stops adding what it does at 0."
)
def off_missing_from_w(priors, theta):
    prior, on, off = log_ratios(priors, theta)
    return on, prior + off.sum()


@naive_bayes_to_logistic.mistake("Your b has only the priors. It should be the whole log odds at x = 0.")
def off_missing_from_b(priors, theta):
    prior, on, off = log_ratios(priors, theta)
    return on - off, prior


@naive_bayes_to_logistic.mistake("Your b leaves out the priors.")
def priors_ignored(priors, theta):
    return solution.naive_bayes_to_logistic([0.5, 0.5], theta)


@naive_bayes_to_logistic.mistake("The priors' ratio in b is upside down. Class 1 goes on top.")
def priors_exchanged(priors, theta):
    return solution.naive_bayes_to_logistic(priors[::-1], theta)


@naive_bayes_to_logistic.mistake("In w, the term for a feature that is 0 has the wrong sign.")
def off_added_to_w(priors, theta):
    prior, on, off = log_ratios(priors, theta)
    return on + off, prior + off.sum()
