"""Ready-made drivers and judges pass every right way to write a thing, and fail the usual slips."""

from types import SimpleNamespace

import numpy as np
import pytest

from autograder.authoring import ready

X = np.random.default_rng(0).normal(1, 1, size=(12, 9))


def dropout(x, p, rng):
    return x * (rng.random(x.shape) >= p) / (1 - p)


def said_of(function, reference, *args, seed=0):
    expected = ready.random_statistics(reference, *args, np.random.default_rng([seed, 1]))
    statistics = ready.random_statistics(function, *args, np.random.default_rng([seed, 2]))
    return ready.same_distribution(statistics, SimpleNamespace(expected=expected))


@pytest.mark.parametrize("p", [0.0, 0.1, 0.6])
@pytest.mark.parametrize(
    "right",
    [
        lambda x, p, rng: x * rng.binomial(1, 1 - p, x.shape) * (1 / (1 - p)),
        lambda x, p, rng: (np.where(rng.random(x.shape) < p, 0, x / (1 - p)).astype(np.float32), "cache"),
    ],
)
def test_dropout_may_draw_in_any_way(right, p):
    assert all(said_of(right, dropout, X, p, seed=seed) is True for seed in range(5))


@pytest.mark.parametrize(
    ("wrong", "measure"),
    [
        (lambda x, p, rng: dropout(x, 1 - p, rng), "share of zeros"),
        (lambda x, p, rng: dropout(x, p + 0.06, rng), "share of zeros"),
        (lambda x, p, rng: x, "share of zeros"),
        (lambda x, p, rng: x * (rng.normal(size=x.shape) >= p) / (1 - p), "share of zeros"),
        (lambda x, p, rng: dropout(x, p, rng) * (1 - p), "root mean square"),
        (lambda x, p, rng: dropout(x, p, rng) * (1 - p) * (1 + p), "root mean square"),
        (lambda x, p, rng: dropout(x, p, np.random.default_rng(0)), ""),
        (lambda x, p, rng: x * (rng.random(x.shape[1]) >= p) / (1 - p), ""),
        (lambda x, p, rng: x * (rng.random((len(x), 1)) >= p) / (1 - p), ""),
        (lambda x, p, rng: dropout(x, p, rng)[::-1], "weighted sum"),
    ],
)
def test_slips_in_dropout_fail(wrong, measure):
    for seed in range(3):
        said = said_of(wrong, dropout, X, 0.3, seed=seed)
        assert said is not True and measure in said


def test_a_single_number_is_drawn_often_enough_to_tell_a_variance_from_a_deviation():
    def right(rng):
        return rng.normal(0, 2)

    assert said_of(lambda rng: 2 * rng.standard_normal(), right) is True
    assert said_of(lambda rng: rng.normal(0, 4), right) is not True


def test_a_random_function_that_returns_nothing_is_shown_as_that():
    assert ready.random_statistics(lambda: None)["one result"] is None


def test_estimators_are_fitted_and_then_asked():
    linear = pytest.importorskip("sklearn.linear_model")
    y, new = X @ np.arange(9) + 2, X[:3] + 1
    predicted = ready.fit_then_predict(linear.LinearRegression, {"fit_intercept": True}, X, y, new)
    assert predicted == pytest.approx(new @ np.arange(9) + 2)
    assert ready.train_then_predict(linear.LinearRegression().fit, X, y, new) == pytest.approx(predicted)
    attributes = ready.fitted_attributes(linear.LinearRegression, (), ["intercept_", "absent_"], X, y)
    assert attributes == {"intercept_": pytest.approx(2)}
    chances = ready.fit_then_predict_proba(linear.LogisticRegression, (), X, y > y.mean(), new)
    assert chances.sum(axis=1) == pytest.approx(1)


def test_a_lone_setting_needs_no_tuple():
    neighbors = pytest.importorskip("sklearn.neighbors")
    y = np.arange(len(X))
    assert ready.fit_then_predict(neighbors.KNeighborsRegressor, np.int64(1), X, y, X) == pytest.approx(y)


def test_fit_need_not_return_the_estimator():
    class Center:
        def __init__(self, axis):
            self.axis = axis

        def fit(self, X):
            self.mean = X.mean(self.axis)

        def transform(self, X):
            return X - self.mean

    assert ready.fit_then_transform(Center, (0,), X, X[:2]) == pytest.approx(X[:2] - X.mean(0))


def test_a_backward_pass_gets_the_cache_of_the_forward_pass():
    def forward(x, by):
        return x * by, {"by": by}

    assert ready.forward_output(forward, 2, by=3) == 6
    assert ready.backward_gradients(lambda dout, cache: dout * cache["by"], forward, 5, 2, by=3) == 15


@pytest.fixture
def gated():
    """Return a function that grades a module of three equal layers, declared in some order."""
    torch = pytest.importorskip("torch")
    x = torch.tensor(X, dtype=torch.float32)

    def graded(names, forward):
        class Gated(torch.nn.Module):
            def __init__(self, width):
                super().__init__()
                self.drop = torch.nn.Dropout()
                for name in names:
                    setattr(self, name, torch.nn.Linear(width, width))

            def forward(self, x):
                return self.drop(forward(self, x))

        outputs, gradients = ready.module_gradients(Gated, (9,), x)
        assert torch.equal(outputs["output"], ready.module_outputs(Gated, {"width": 9}, x)["output"])
        assert torch.equal(outputs["output"], ready.module_outputs(Gated, 9, x)["output"])
        tensors = (outputs["output"], *gradients.values())
        return np.concatenate([[outputs["number of weights used"]], *(t.detach().ravel() for t in tensors)])

    return graded


def test_the_names_and_order_of_a_modules_layers_do_not_matter(gated):
    reference = gated("abc", lambda m, x: m.c(m.a(x).sigmoid() * m.b(x)))
    assert gated("zyx", lambda m, x: m.z(m.y(x) * m.x(x).sigmoid())) == pytest.approx(reference, abs=1e-4)


def test_a_layer_used_in_place_of_another_shows_without_gradients(gated):
    assert gated("abc", lambda m, x: m.c(m.a(x).sigmoid() * m.b(x)))[0] == 3 * 90
    assert gated("abc", lambda m, x: m.c(m.a(x).sigmoid() * m.a(x)))[0] == 2 * 90


@pytest.mark.parametrize(
    "wrong",
    [
        lambda m, x: m.c(m.a(x).sigmoid().detach() * m.b(x)),
        lambda m, x: m.c(m.a(x).sigmoid() * m.b(x)).detach(),
        lambda m, x: m.c(m.a(x).tanh() * m.b(x)),
    ],
)
def test_a_cut_gradient_or_another_function_shows(gated, wrong):
    reference = gated("abc", lambda m, x: m.c(m.a(x).sigmoid() * m.b(x)))
    assert np.abs(gated("abc", wrong) - reference).max() > 0.1


def test_a_trained_module_is_asked_in_evaluation_mode():
    torch = pytest.importorskip("torch")
    assert ready.trained_outputs(torch.nn.Dropout, 0.9, torch.ones(20)).tolist() == [1] * 20
