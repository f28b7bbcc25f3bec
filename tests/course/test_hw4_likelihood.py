import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import BernoulliNB

from autograder.authoring.cache import cached_key
from autograder.authoring.rubric import open_rubric
from autograder.judge.scoring import Scorer
from autograder.sandbox.local import LocalRunner
from tests.support import REFERENCE

FOLDER = REFERENCE / "hw4_likelihood"
with open_rubric(FOLDER) as assignment:
    likelihood = assignment.solution


@pytest.fixture(scope="module")
def key():
    return cached_key(FOLDER)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data(rng):
    return rng.normal(size=(40, 3)), rng.normal(loc=2, size=40)


def failures(key, name, function):
    scorer, task = Scorer(key, LocalRunner({name: function}, key)), key.tasks[key.names.index(name)]
    return [
        result for hidden in (False, True) for result in scorer.results(task, hidden) if not result.passed
    ]


def test_log_likelihood_agrees_with_scipy_on_thousands_of_rows(rng):
    X, y, w = rng.normal(size=(5000, 3)), rng.normal(size=5000), rng.normal(size=3)
    expected = stats.norm(X @ w, np.sqrt(2.5)).logpdf(y).sum()
    assert likelihood.gaussian_log_likelihood(X, y, w, 2.5) == pytest.approx(expected)


def test_mle_variance_is_where_the_likelihood_peaks(data):
    X, y = data
    w = LinearRegression(fit_intercept=False).fit(X, y).coef_
    peak = optimize.minimize_scalar(lambda v: -stats.norm(X @ w, v**0.5).logpdf(y).sum(), bounds=(0.1, 50))
    assert likelihood.mle_variance(X, y) == pytest.approx(peak.x, rel=1e-5)


def test_noise_free_data_has_no_variance(data):
    X, _ = data
    assert likelihood.mle_variance(X, X @ [1, -2, 3]) < 1e-25


def test_estimator_covariance_agrees_with_scipy(data):
    X, y = data
    _, expected = optimize.curve_fit(
        lambda X, *w: X @ w, X, y, p0=np.ones(3), sigma=np.full(len(y), 2.0), absolute_sigma=True
    )
    assert_allclose(likelihood.estimator_covariance(X, 4.0), expected, atol=1e-6)


def test_bias_and_variance_add_up_to_the_squared_error(rng):
    assert likelihood.bias_variance(np.array([[1.0, 0.0], [3.0, 4.0]]), np.array([0.0, 3.0])) == (2.5, 2.5)
    predictions, truth = rng.normal(size=(7, 5)), rng.normal(size=5)
    total = np.mean((predictions - truth) ** 2)
    assert sum(likelihood.bias_variance(predictions, truth)) == pytest.approx(total)


def test_structural_and_approximation_errors_add_up_to_the_error_of_w_hat(data, rng):
    (X, y), w_hat = data, rng.normal(size=3)
    structural, approximation = likelihood.error_decomposition(X, y, w_hat)
    best = LinearRegression(fit_intercept=False).fit(X, y).predict(X)
    assert structural == pytest.approx(np.mean((y - best) ** 2))
    assert structural + approximation == pytest.approx(np.mean((y - X @ w_hat) ** 2))


@pytest.mark.parametrize(("features", "options"), [(6, {}), (6, {"alpha": 0.3}), (4000, {})])
def test_naive_bayes_agrees_with_scikit_learn(rng, features, options):
    X, y = rng.integers(2, size=(50, features)).astype(float), rng.integers(3, size=50)
    oracle = BernoulliNB(**options).fit(X, y)
    priors, theta = likelihood.naive_bayes_fit(X, y, 3, **options)
    assert_allclose(np.log(priors), oracle.class_log_prior_)
    assert_allclose(np.log(theta), oracle.feature_log_prob_)
    log_posterior = likelihood.naive_bayes_log_posterior(priors, theta, X)
    assert_allclose(log_posterior, oracle.predict_log_proba(X), atol=1e-8)


def test_samples_have_the_joint_distribution_of_independent_features(rng):
    sample = likelihood.naive_bayes_sample(np.array([[0.5, 0.5], [0.2, 0.7]]), 1, 20_000, rng)
    expected = 20_000 * np.outer([0.8, 0.2], [0.3, 0.7]).ravel()
    assert stats.chisquare(np.bincount(sample @ [2, 1]), expected).pvalue > 0.001


def test_a_right_sampler_fails_less_than_once_in_a_billion(key):
    """By exact binomial tails, given the samples that this key holds."""
    chance = 0.0
    for case in (case for check in key.tasks[-1].checks for case in check.cases):
        theta, label, n, _ = case.args
        both = np.outer(theta[label], theta[label])
        np.fill_diagonal(both, theta[label])
        allowed = np.sqrt(n * np.log(2 * both.size / key.public["FALSE_ALARM"]))
        counts, stored = stats.binom(n, both), case.expected.T @ case.expected
        chance += np.sum(counts.cdf(stored - allowed) + counts.sf(stored + allowed))
    assert chance < 1e-9


WRONG_SAMPLERS = {
    "Every row is the same": lambda theta, c, n, rng: np.tile(rng.random(len(theta[c])) < theta[c], (n, 1)),
    "0 or 1": lambda theta, c, n, rng: np.tile(theta[c], (n, 1)),
    "expected about": lambda theta, c, n, rng: rng.random((n, len(theta[c]))) < theta.mean(axis=0),
    "drawn independently": lambda theta, c, n, rng: (
        (rng.random((n, 1)) + np.arange(len(theta[c])) / 4) % 1 < theta[c]
    ),
}


@pytest.mark.parametrize(("words", "sampler"), WRONG_SAMPLERS.items())
def test_the_judge_says_what_is_wrong_with_a_sample(key, words, sampler):
    public, hidden = failures(key, "naive_bayes_sample", sampler)
    assert hidden.hidden
    assert words in public.message


def log_joint(priors, theta, X):
    return np.log(priors) + X @ np.log(theta).T + (1 - X) @ np.log(1 - theta).T


def log_of_shares(weights, epsilon=0.0):
    return np.log(weights / weights.sum(axis=1, keepdims=True) + epsilon)


def product_of_densities(X, y, w, variance):
    return np.log(np.prod(stats.norm.pdf(y, X @ w, np.sqrt(variance))))


UNDERFLOWING = {
    "product": lambda *args: log_of_shares(np.exp(log_joint(*args))),
    "one shift": lambda *args: log_of_shares(np.exp(log_joint(*args) - log_joint(*args).max())),
    "log of softmax": lambda *args: log_of_shares(special.softmax(log_joint(*args), axis=1)),
    "epsilon": lambda *args: log_of_shares(special.softmax(log_joint(*args), axis=1), 1e-10),
}


@pytest.mark.parametrize("function", UNDERFLOWING.values(), ids=UNDERFLOWING)
def test_an_underflowing_posterior_loses_only_the_check_on_many_features(key, function):
    assert [r.check for r in failures(key, "naive_bayes_log_posterior", function)] == ["many-features"] * 2


def test_a_product_of_densities_loses_only_the_check_on_many_rows(key):
    failed = failures(key, "gaussian_log_likelihood", product_of_densities)
    assert [result.check for result in failed] == ["many-rows"] * 2
