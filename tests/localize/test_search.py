"""Each wrong function is the solution with a known line spoiled, which is the oracle."""

import pytest

from tests.localize.course import SOLUTION, line_with, spoiled, with_body

SLIPS = [
    ("spread", "total / len(X)", "total / (len(X) - 1)"),
    ("spread", "total / len(X)", "total / X.shape[1]"),
    ("spread", "squares.sum()", "squares.max()"),
    ("spread", "centred(X) ** 2", "centred(X ** 2)"),
    ("longest", "sum(axis=1)", "sum(axis=0)"),
    ("longest", "np.sort(lengths)[::-1]", "np.argsort(lengths)[::-1]"),
    ("longest", "np.abs(centred(X)).sum(axis=1)", "np.abs(centred(X).sum(axis=1))"),
    ("ridge", "loss += reg", "loss = reg"),
    ("ridge", "np.sum(w**2)", "np.sum(w) ** 2"),
    ("ridge", "+= 2 * reg * w", "+= reg * w"),
    ("ridge", "X.T @ errors", "X.T @ y"),
    ("ridge", "return loss, gradient", "return gradient, loss"),
    ("descend", "w -= 0.1", "w += 0.1"),
    ("descend", "ridge(w, X, y, 0.5)", "ridge(w0, X, y, 0.5)"),
    ("descend", "    return w\n", "        return w \n"),
    ("transform", "X - self.low", "X - self.high"),
    ("transform", "X.max(axis=0)", "X.max()"),
    ("transform", "shifted / (self.high - self.low)", "shifted / self.high - self.low"),
]


@pytest.mark.parametrize(("task", "old", "new"), SLIPS)
def test_the_spoiled_line_is_quoted_and_the_edit_is_not(failures, task, old, new):
    source = spoiled((old, new))
    number = line_with(new.strip("\n"), source)
    quoted = f"work.py, line {number}: {source.splitlines()[number - 1].strip()}"
    results = failures(source, task)
    assert results
    for result in results:
        assert (result.file, result.cell, result.line) == ("work.py", None, number)
        assert result.message.endswith(quoted)
        assert old.strip() not in (result.message + result.example).replace(quoted, "")


def test_a_helper_that_two_tasks_call_is_blamed_for_both(failures):
    source = spoiled(("X.mean(axis=0)", "X.mean()"))
    lines = {result.task: result.line for result in failures(source)}
    assert lines == dict.fromkeys(["spread", "longest"], line_with("X.mean()", source))


def test_a_helper_is_not_blamed_if_its_edit_would_break_a_task_that_passes(failures):
    helper = "def power(X):\n    return X ** 3\n"
    source = spoiled(
        ("centred(X) ** 2", "power(centred(X))"),
        ("np.abs(centred(X))", "np.abs(np.cbrt(power(centred(X))))"),
    )
    (alone,) = failures(source + helper, "spread")
    (together,) = failures(source + helper)
    assert alone.line == line_with("X ** 3", source + helper) != together.line


def test_the_loss_and_the_gradient_each_get_their_own_line(failures):
    source = spoiled(("loss += reg", "loss += 0.5 * reg"), ("+= 2 * reg * w", "+= reg * w"))
    lines = {result.check: result.line for result in failures(source, "ridge")}
    assert lines == {"loss": line_with("0.5 * reg", source), "gradient": line_with("+= reg * w", source)}


def test_a_statement_of_several_lines_is_quoted_at_the_faulty_one(failures):
    body = """
        return (
            (centred(X) ** 2)
            .max()
            / len(X)
        )
    """
    source = with_body("spread", body)
    assert [result.line for result in failures(source, "spread")] == [line_with(".max()", source)]


def test_code_with_braces_and_lists_of_lists(failures):
    body = """
        kind = "half"
        divisor = {"half": 2.0}[kind]
        rows = []
        for value in x:
            row = [value / divisor]
            rows.append(row)
        return np.sin(np.array(rows)[:, 0])
    """
    source = with_body("halved", body)
    assert [result.line for result in failures(source, "halved")] == [line_with("np.sin", source)]


@pytest.mark.parametrize(
    ("task", "body", "text"),
    [
        ("longest", "C = centred(X)\nsizes = abs(C).ravel().reshape(C.shape[1], len(C))\nreturn -np.sort(-sizes.sum(0))", "reshape"),
        ("longest", "C = X - X.mean(axis=0)\nlow = abs(C).min(axis=0)\nreturn -np.sort(-(abs(C) - low).sum(1) - X.shape[1] * abs(C).min(1))", "low ="),
        ("halved", "inverse = (np.eye(len(x)) * 2) ** -1\nreturn inverse @ x", "** -1"),
        ("halved", "out = 0 * x\nplaces = np.tile(np.arange(len(x)), 5)\nout[places] += x[places] / 10\nreturn out", "+="),
        ("halved", "best = -1\nfor size, scaled in choices(x):\n    if size > best:\n        kept = scaled\nreturn kept", "if size"),
    ],
    ids=["reshaped for transposed", "axis and keepdims", "reciprocal for inverse", "repeated index", "best not kept"],
)  # fmt: skip
def test_an_idiom_that_only_looks_right_is_found(failures, task, body, text):
    source = with_body(task, body) + "choices = lambda x: [(5, x / 7), (9, x / 2), (6, x / 11)]"
    assert [result.line for result in failures(source, task)] == [line_with(text, source)]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("y = np.sin(x)\nzero = y - np.sin(x)\nreturn (y + y + y) / 6 + zero", "(y + y"),
        ("c, d = np.sin(x), np.cos(x)\na = c - np.sin(x) + x / 8\nb = d - np.cos(x) + x * 3 / 8\nreturn np.add(c, d)", "np.add"),
        ("rows = cube(x).reshape(4, -1)\nreturn rows[2] / 2", "reshape"),
    ],
    ids=["one variable throughout", "two variables made and not used", "axes not moved"],
)  # fmt: skip
def test_one_slip_that_shows_in_several_places_of_a_line_is_found(failures, body, text):
    source = with_body("halved", body) + "cube = lambda x: np.stack([x, x * 0], 1)[None].repeat(2, 0)"
    assert [result.line for result in failures(source, "halved")] == [line_with(text, source)]


def test_a_result_that_is_returned_by_name_is_blamed_where_it_is_computed(failures):
    source = with_body("longest", "rising = np.sort(np.abs(centred(X)).sum(axis=1))\nreturn rising")
    assert [result.line for result in failures(source, "longest")] == [line_with("rising =", source)]


@pytest.mark.parametrize("entry", ["out[i]", "out[i:][0]"])
def test_an_array_that_is_filled_and_returned_is_blamed_where_it_is_filled(failures, entry):
    body = f"out = np.empty(len(x))\nfor i in range(len(x)):\n    {entry} = x[i]\nreturn out"
    source = with_body("halved", body)
    assert [result.line for result in failures(source, "halved")] == [line_with(entry, source)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("loss += reg * np.sum(w**2)", "W = column(w=w)\n    loss += reg * np.sum(W @ W.T)"),
        ("X.T @ errors / n\n    gradient += 2 * reg * w", "X.T @ errors\n    gradient /= n + 2 * reg * w"),
    ],
    ids=["a product with the transpose for a square", "a term in the divisor"],
)
def test_a_penalty_that_only_looks_right_is_found(failures, old, new):
    source = spoiled((old, new)) + "column = lambda w: w[:, None]"
    lines = [result.line for result in failures(source, "ridge")]
    assert lines == [line_with(new.splitlines()[-1], source)]


def test_a_line_that_packs_a_right_part_with_a_wrong_one_stays_a_suspect(failures):
    body = "return np.mean((X @ w - y) ** 2) + reg * w @ w, half(w=w, X=X, y=y, reg=reg)"
    source = with_body("ridge", body) + "half = lambda w, X, y, reg: X.T @ (X @ w - y) / len(y) + reg * w"
    assert [result.line for result in failures(source, "ridge")] == [line_with("half(w=w", source)]


def test_a_change_to_a_shared_value_and_an_addition_after_it_disagree(failures):
    # The loss lacks a logarithm. To drop the exponential instead would also mend it.
    body = """
        errors = np.exp(X @ w - y)
        loss = np.mean(errors**2) + reg * w @ w
        return loss, np.cumsum(X.T @ np.log(errors))
    """
    source = with_body("ridge", body)
    assert [result.line for result in failures(source, "ridge")] == [None, None]


def test_an_exception_is_traced_to_the_line_that_causes_it(failures):
    source = spoiled(("X.mean(axis=0)", "X.mean(axis=1)"))
    (result,) = failures(source, "spread")
    assert result.outcome == "error" and "return X - means" in result.message
    assert result.line == line_with("X.mean(axis=1)", source)


def test_an_exception_in_a_task_that_passes_is_laid_to_its_caller(failures):
    source = with_body("descend", "return ridge(None, None, None, None)")
    (result,) = failures(source)
    assert result.outcome == "error" and result.line == line_with("ridge(None", source)


@pytest.mark.parametrize(
    "body",
    [
        "negated = -x\nreturn negated / -2 * -1",
        "first = x * 3\nsecond = first / 3\nreturn second",
        "sums = np.cumsum(x)\nreturn sums ** 3 + np.sin(x)",
    ],
    ids=["either sign", "any line could halve it", "no repair"],
)
def test_nothing_is_said_without_one_sure_place(failures, body):
    (result,) = failures(with_body("halved", body), "halved")
    assert result.line is None and "line" not in result.message


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("if len(x) % 2 == 0:\n    return np.cumsum(x) ** 3\nreturn x / 2", None),
        ("if len(x) % 2 == 0:\n    return -x / 2\nreturn x / 2", "-x / 2"),
        ("sign = np.sign(x[0])\nif x[0] < 0:\n    return x * sign / 2\nreturn x * sign / -2", "if x[0]"),
    ],
    ids=["beyond repair", "a slip in the branch", "a slip in the condition"],
)  # fmt: skip
def test_a_condition_is_not_blamed_for_its_branch(failures, body, text):
    source = with_body("halved", body)
    assert [result.line for result in failures(source, "halved")] == [text and line_with(text, source)]


def test_a_named_mistake_gets_its_hint_alone(failures):
    (result,) = failures(spoiled(("x / 2", "x * 2")), "halved")
    assert (result.message, result.line) == ("You doubled it.", None)


def test_only_the_task_that_is_at_fault_gets_a_line(failures):
    source = spoiled(("X.T @ errors", "X.T @ y"))
    lines = {result.task: result.line for result in failures(source)}
    assert lines == {"ridge": line_with("X.T @ y", source), "descend": None}


def test_a_fault_of_its_own_is_found_beside_an_inherited_one(failures):
    source = spoiled(("X.T @ errors", "X.T @ y"), ("step < steps", "step < 1"))
    lines = {result.task: result.line for result in failures(source)}
    assert lines == {"ridge": line_with("X.T @ y", source), "descend": line_with("step < 1", source)}


def test_code_that_comes_right_by_itself_is_not_blamed(failures):
    body = "CALLS.append(1)\nscale = 2 if len(CALLS) > 8 else 2.7\nreturn x / scale"
    (result,) = failures("CALLS = []\n" + with_body("halved", body), "halved")
    assert result.line is None


def test_the_last_definition_is_searched_behind_its_decorator(failures):
    decorator = "def logged(f):\n    def wrapper(*args):\n        return f(*args)\n    return wrapper\n"
    source = f"{SOLUTION}{decorator}@logged\ndef halved(x):\n    print(x)\n    return x // 2\n"
    assert [result.line for result in failures(source, "halved")] == [line_with("x // 2", source)]


@pytest.mark.parametrize(
    ("task", "source", "text"),
    [
        ("descend", spoiled(("w0.copy()", "w0")), "w -= 0.1"),
        (
            "halved",
            with_body("halved", "view = x[:]\nview /= 2\nresult = view + 0\nreturn result"),
            "view /=",
        ),
        ("spread", spoiled(("return X - means", "X -= means\n    return X")), "X -= means"),
    ],
    ids=["in a loop", "through a view", "in a helper"],
)
def test_the_line_that_changes_an_argument_is_given(failures, task, source, text):
    (result,) = failures(source, task)
    assert result.diagnosis == "changed-arguments" and text in result.message
    assert result.line == line_with(text, source)


@pytest.mark.parametrize(
    ("task", "body", "outcome", "text"),
    [
        ("halved", "y = x\nraise ValueError(y)", "error", "raise ValueError"),
        ("descend", "w = w0\nwhile True: pass", "timeout", "while True"),
    ],
)
def test_a_place_that_is_known_needs_no_repair(failures, task, body, outcome, text):
    source = with_body(task, body)
    (result,) = failures(source, task)
    assert (result.outcome, result.line) == (outcome, line_with(text, source))
