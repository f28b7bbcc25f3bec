"""Packages, methods, keywords, changed arguments and conventions, from a rubric to its key."""

import py_compile
import sys
from textwrap import dedent

import numpy as np
import pytest

from autograder.authoring.build import build_key, key_of
from autograder.authoring.cache import cached_key
from autograder.authoring.draws import problems_with_draws
from autograder.authoring.handed_out import student_files
from autograder.authoring.rubric import open_rubric
from autograder.authoring.stand_ins import local_runner, under_convention
from autograder.errors import RubricError
from autograder.key.store import dump_key, load_key
from autograder.sandbox.answers import Job, answers_to
from autograder.values import wire
from autograder.values.references import Target
from tests.support import autograder, read_results, write_files

LAYERS = """
from net.util import SCALE

def forward(x, shift=0.0):
    # BEGIN SOLUTION
    return SCALE * x**2 + shift, x
    # END SOLUTION

def backward(dout, cache):
    # BEGIN SOLUTION
    return 2 * SCALE * cache * dout
    # END SOLUTION

def penalty(w):
    # BEGIN SOLUTION
    return (w**2).sum()
    # END SOLUTION

def step(w, state, *, rate=0.5):
    # BEGIN SOLUTION
    state["steps"] += 1
    return w * rate
    # END SOLUTION

def center(x):
    # BEGIN SOLUTION
    x -= x.mean()
    # END SOLUTION

def noisy(x):
    # BEGIN SOLUTION
    import numpy as np
    return x * (np.random.rand(*x.shape) < 0.5)
    # END SOLUTION
"""
LINEAR = """
from ..layers import penalty

class Model:
    def __init__(self, w):
        super(Model, self).__init__()
        self.w = w

    def forward(self, x):
        # BEGIN SOLUTION
        return x @ self.w
        # END SOLUTION

    def loss(self, x):
        # BEGIN SOLUTION
        return self.forward(x).sum() + penalty(self.w)
        # END SOLUTION

def total(w, x):
    # BEGIN SOLUTION
    return Model(w).loss(x)
    # END SOLUTION
"""
PUBLIC = """
def back(backward, forward, dout, x):
    return backward(dout, forward(x)[1])

def scores(Model, w, x):
    return Model(w).forward(x)

def loss(Model, w, x):
    return Model(w).loss(x)

def handed_on(function, *args, **kwargs):
    return function(*args, **kwargs)
"""
HEADER = """
import numpy as np
import net, public
from autograder.authoring import *
assignment = Assignment(net, title="Net", seed=5)
def task(points=1, **options):
    return assignment.task(points, cases=(2, 2), **options)
def model(rng, size):
    return rng.normal(size=size.d), rng.normal(size=(size.n, size.d))
"""
PENALTY = "@task()\ndef penalty(rng, size): return rng.normal(size=size.d)\n"
SCORES = (
    "@task(target='Model.forward', driver=public.scores)\ndef scores(rng, size): return model(rng, size)\n"
)
TOTAL = "@task()\ndef total(rng, size): return model(rng, size)\n"
FILES = {
    "net/__init__.py": "",
    "net/util.py": "SCALE = 3\nclass Tape: ...\n",
    "net/layers.py": LAYERS,
    "net/models/__init__.py": "",
    "net/models/linear.py": LINEAR,
    "net/.ipynb_checkpoints/layers-checkpoint.py": "SECRET = 1",
    "public.py": PUBLIC,
}


def write(folder, rubric, **files):
    return write_files(folder, {**FILES, "rubric.py": HEADER + dedent(rubric), **files})


def key_for(folder, rubric):
    return load_key(dump_key(build_key(write(folder, rubric))))


def cases_of(task):
    return [case for check in task.checks for case in check.cases]


def accepted(case, name):
    return wire.decode(case.accepted[name])


def test_files_with_markers_are_the_students_and_the_rest_are_given(tmp_path):
    key = key_for(tmp_path, PENALTY + SCORES)
    assert key.module == "net"
    assert key.student_files == ("net/layers.py", "net/models/linear.py")
    assert list(key.given) == ["net/__init__.py", "net/models/__init__.py", "net/util.py"]
    assert [task.target for task in key.tasks] == [
        Target("net.layers", "penalty"),
        Target("net.models.linear", "Model.forward"),
    ]
    assert b"(w**2)" not in dump_key(key)
    assert not [name for name in sys.modules if name.partition(".")[0] == "net"]


def test_a_list_of_modules_must_hold_the_helpers_that_they_import(tmp_path):
    rubric = """
        import one, util
        from autograder.authoring import Assignment
        assignment = Assignment(%s, title="T", seed=1)
        @assignment.task(points=1)
        def f(rng, size): return size.n
    """
    one = "import util\ndef f(n):\n    # BEGIN SOLUTION\n    return n + util.K\n    # END SOLUTION\n"
    write_files(
        tmp_path, {"one.py": one, "util.py": "K = 2", "two.py": "", "rubric.py": rubric % "[one, util]"}
    )
    key = build_key(tmp_path)
    assert (key.module, key.student_files, key.given) == ("one", ("one.py",), {"util.py": b"K = 2"})
    write_files(tmp_path, {"rubric.py": rubric % "[one, __import__('two')]"})
    with pytest.raises(RubricError, match=r"one.py imports util.*Assignment\(\[one, util\]"):
        build_key(tmp_path)


@pytest.mark.parametrize("has_init", [True, False])
def test_packages_of_one_name_are_kept_apart_and_edits_reach_the_cached_key(tmp_path, has_init):
    folders = [write(tmp_path / name, "@task()\ndef backward(rng, size): return 1.0, 1.0") for name in "ab"]
    for folder in folders if not has_init else ():
        (folder / "net/__init__.py").unlink()
    util = folders[1] / "net/util.py"
    util.write_text("SCALE = 4\n")

    def answer(folder):
        return cases_of(cached_key(folder).tasks[0])[0].expected

    assert list(map(answer, folders)) == [6, 8]
    # Python would take this bytecode without looking at the source.
    py_compile.compile(util, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    util.write_text("SCALE = 5\n")
    assert list(map(answer, folders)) == [6, 10]


@pytest.mark.parametrize(
    "words", ["Model.forward", "linear.Model.forward", "net.models.linear.Model.forward"]
)
def test_a_method_may_be_named_with_or_without_its_module(tmp_path, words):
    (task,) = key_for(tmp_path, SCORES.replace("Model.forward", words)).tasks
    assert (task.name, task.target) == ("scores", Target("net.models.linear", "Model.forward"))
    for case in cases_of(task):
        assert np.allclose(case.expected, case.args[1] @ case.args[0])


def test_a_driver_gets_what_the_task_uses(tmp_path):
    rubric = "@task(driver=public.back, uses=['forward'])\ndef backward(rng, size): return rng.normal(size=(2, 3))[0], 2.5"
    (task,) = key_for(tmp_path, rubric).tasks
    assert (task.uses, task.parameters) == ((Target("net.layers", "forward"),), ("dout", "x"))
    for case in cases_of(task):
        assert np.allclose(case.expected, 15 * case.args[0])


def test_keywords_reach_the_reference_and_its_mistakes(tmp_path):
    rubric = """
        @task()
        def forward(rng, size): return Args(2.0, shift=rng.normal(size=size.d))
        @forward.mistake("Add it.")
        def subtracted(x, shift=0.0): return 12 - shift, x
    """
    for case in cases_of(key_for(tmp_path, rubric).tasks[0]):
        assert np.allclose(case.expected[0], 12 + case.kwargs["shift"])
        assert np.allclose(case.as_mistaken["subtracted"].expected[0], 12 - case.kwargs["shift"])


@pytest.mark.parametrize("driver", ["None", "public.handed_on"])
@pytest.mark.parametrize("drawn", ["4.0, {'steps': 1}", "Args(4.0, state={'steps': 1})"])
def test_what_a_call_leaves_in_an_argument_is_part_of_its_answer(tmp_path, driver, drawn):
    rubric = f"""
        @task(mutates=["state"], driver={driver})
        def step(rng, size): return {drawn}
        @step.mistake("Count.")
        def uncounted(w, state): return w / 2
    """
    (task,) = key_for(tmp_path, rubric).tasks
    assert (task.parts, task.mutation) == (("result", "state"), (((1, "state"),), True))
    assert cases_of(task)[0].expected == (2, {"steps": 2})
    assert cases_of(task)[0].as_mistaken["uncounted"].expected == (2, {"steps": 1})


def test_a_call_that_returns_nothing_is_graded_by_its_argument_alone(tmp_path):
    (task,) = key_for(tmp_path, "@task(mutates='x')\ndef center(rng, size): return rng.normal(size=4)").tasks
    assert task.parts == ("x",)
    for case in cases_of(task):
        assert np.allclose(case.expected[0], case.args[0] - case.args[0].mean())


def test_a_mistake_of_a_method_is_a_function_or_a_subclass(tmp_path):
    rubric = """
        from net.models.linear import Model
        @scores.mistake("Twice.")
        def doubled(self, x): return 2 * Model.forward(self, x)
        @scores.mistake("Sign.")
        class WrongSign(Model):
            def forward(self, x): return -super().forward(x)
    """
    for case in cases_of(key_for(tmp_path, SCORES + dedent(rubric)).tasks[0]):
        assert np.allclose(case.as_mistaken["doubled"].expected, 2 * case.expected)
        assert np.allclose(case.as_mistaken["wrong-sign"].expected, -case.expected)


HALF = "@penalty.accept\ndef half(w): return net.layers.penalty(w) / 2\n"


def test_a_convention_reaches_each_task_that_relies_on_it(tmp_path):
    penalty, scores, total = key_for(tmp_path, PENALTY + HALF + SCORES + TOTAL).tasks
    for case in cases_of(penalty):
        assert np.isclose(accepted(case, "half"), case.args[0] @ case.args[0] / 2)
    assert not any(case.accepted for case in cases_of(scores))
    for case in cases_of(total):
        w, x = case.args
        assert np.isclose(case.expected, (x @ w).sum() + w @ w)
        assert np.isclose(accepted(case, "half"), (x @ w).sum() + w @ w / 2)


@pytest.mark.parametrize(
    "convention",
    [
        "def negated(self, x): return -Model.forward(self, x)",
        "class Negated(Model):\n    def forward(self, x): return -super().forward(x)",
    ],
)
def test_a_convention_of_a_method_reaches_the_code_that_makes_its_class(tmp_path, convention):
    rubric = f"{SCORES}{TOTAL}from net.models.linear import Model\n@scores.accept\n{convention}"
    for case in cases_of(key_for(tmp_path, rubric).tasks[1]):
        w, x = case.args
        assert np.isclose(accepted(case, "negated"), w @ w - (x @ w).sum())


def test_conventions_of_different_code_may_be_followed_together(tmp_path):
    rubric = f"{PENALTY}{HALF}{SCORES}{TOTAL}@scores.accept\ndef negated(self, x): return -x @ self.w\n"
    rubric += "@penalty.accept\ndef third(w): return w @ w / 3"
    for case in cases_of(key_for(tmp_path, rubric).tasks[2]):
        w, x = case.args
        assert set(case.accepted) == {"half", "third", "negated", "half + negated", "negated + third"}
        assert np.isclose(accepted(case, "half + negated"), w @ w / 2 - (x @ w).sum())


def test_a_student_who_follows_two_conventions_earns_full_marks(tmp_path):
    rubric = f"{PENALTY}{HALF}{SCORES}{TOTAL}@scores.accept\ndef negated(self, x): return -x @ self.w\n"
    folder = write(tmp_path / "hw", rubric)
    work = {
        "net/layers.py": LAYERS.replace("(w**2).sum()", "0.5 * w @ w"),
        "net/models/linear.py": LINEAR.replace("x @ self.w", "-x @ self.w"),
    }
    results = tmp_path / "results.json"
    run = autograder("grade", folder, write_files(tmp_path / "upload", work), "--out", results)
    assert run.returncode == 0, run.stderr
    assert read_results(results)["score"] == 3


def test_arguments_that_a_driver_hands_on_have_the_solutions_names(tmp_path):
    rubric = """
        @task(driver=ready.backward_gradients, uses=["forward"])
        def backward(rng, size): return Args(*rng.normal(size=(2, 3)), shift=2.0)
    """
    assert key_for(tmp_path, rubric).tasks[0].parameters == ("dout", "x", "shift")


def test_the_reference_a_mistake_and_a_convention_can_be_run_here(tmp_path):
    write(tmp_path, f"{PENALTY}{HALF}{TOTAL}@total.mistake('Sum.')\ndef zero(w, x): return 0.0")
    with open_rubric(tmp_path) as assignment:
        key = key_of(assignment, tmp_path)

        total = key.tasks[1]
        case = cases_of(total)[0]
        w, x = case.args

        def answer(*mistake):
            return answers_to(local_runner(assignment, key, *mistake), Job(total, [case]))[0].value

        with under_convention(assignment, "half"):
            assert np.isclose(answer(), (x @ w).sum() + w @ w / 2)
        assert answer("total", assignment.tasks["total"].mistakes["zero"].function) == 0
        assert np.isclose(answer(), (x @ w).sum() + w @ w)


@pytest.mark.parametrize(
    ("options", "is_refused"),
    [("", True), ("driver=ready.random_statistics, judge=ready.same_distribution", False)],
)
def test_an_answer_that_depends_on_the_draws_needs_a_judge_by_statistics(tmp_path, options, is_refused):
    write(tmp_path, f"{PENALTY}@task({options})\ndef noisy(rng, size): return np.ones((12, 10))")
    with open_rubric(tmp_path) as assignment:
        problems = problems_with_draws(assignment, key_of(assignment, tmp_path))
    assert ["noisy" in problem and "by statistics" in problem for problem in problems] == [True] * is_refused


def test_ready_made_code_joins_public_py_unless_their_names_clash(tmp_path):
    rubric = "@task(driver=ready.forward_output)\ndef forward(rng, size): return 2.0"
    key = key_for(tmp_path, rubric)
    assert {"forward_output", "back"} <= set(key.public)
    assert "same_distribution" not in key.public
    assert cases_of(key.tasks[0])[0].expected == 12
    write(tmp_path, rubric, **{"public.py": "def forward_output(f, x): return 0"})
    with pytest.raises(RubricError, match=r"rename public\.py's"):
        build_key(tmp_path)


def test_listed_packages_and_the_submodules_that_are_imported_are_preloaded(tmp_path):
    write(tmp_path, PENALTY + "assignment.packages = ['scipy']")
    write_files(
        tmp_path, {"net/lazy.py": "import json\nfrom scipy import fft\nfrom scipy.special import expit"}
    )
    assert build_key(tmp_path).preloaded == ("scipy", "scipy.fft", "scipy.special")


def with_starter(folder, **changed):
    plain = {
        path: text.replace("# BEGIN SOLUTION", "").replace("# END SOLUTION", "")
        for path, text in FILES.items()
    }
    starter = {f"starter/{path}": text for path, text in plain.items()}
    starter["starter/net/layers.py"] = plain["net/layers.py"].replace("(w**2).sum()", "0.0")
    rubric = HEADER.replace("seed=5", "seed=5, starter='starter'") + PENALTY
    return write_files(folder, {**plain, **starter, "rubric.py": rubric, **changed})


def test_with_starter_code_the_students_files_are_those_that_differ(tmp_path):
    with open_rubric(with_starter(tmp_path)) as assignment:
        key = key_of(assignment, tmp_path)
        skeletons = {file.path: file.skeleton for file in student_files(assignment)}
    assert key.student_files == ("net/layers.py",)
    assert key.tasks[0].starter == "def penalty(w):\n    return 0.0"
    assert skeletons["net/layers.py"] == (tmp_path / "starter/net/layers.py").read_text()


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"net/answers.py": "X = 1"}, "the starter code has no net/answers.py"),
        ({"starter/net/layers.py": LAYERS}, "holds the solution of penalty"),
        ({"starter/net/layers.py": "def penalty(w:"}, "mend line 1 of the starter's net/layers.py"),
    ],
)
def test_starter_code_that_would_give_a_solution_away_is_refused(tmp_path, changed, cause):
    with pytest.raises(RubricError, match=cause):
        build_key(with_starter(tmp_path, **changed))


@pytest.mark.parametrize(
    ("rubric", "cause"),
    [
        ("@task()\ndef loss(rng, size): ...", 'target="Model.loss"'),
        ("@task(target='Model.loss')\ndef f(rng, size): ...", "is a method, so it needs a driver="),
        ("@task(target='Model.los')\ndef f(rng, size): ...", "though it has Model.loss"),
        ("@task(target=net)\ndef f(rng, size): ...", "name a target in a string"),
        ("@task(driver=public.loss)\ndef Tape(rng, size): ...", "net/util.py, which has no solution markers"),
        ("@task(uses=['forward'])\ndef backward(rng, size): ...", "has uses=, so it needs a driver="),
        (
            "@task(uses=['forward'] * 4, driver=public.back)\ndef backward(rng, size): ...",
            "must take backward, forward",
        ),
        ("@task()\ndef step(rng, size): return 1.0, {'steps': 0}", r'mutates=\["state"\]'),
        ("@task(mutates=['stat'])\ndef step(rng, size): ...", "has 'stat', and must choose from"),
        (
            "@task({'a': 1, 'b': 1}, mutates=['state'])\ndef step(rng, size): return 1.0, {'steps': 0}",
            "or name result, state",
        ),
        ("@task()\ndef penalty(rng, size): return Args(np.ones(2), k=1)", "unexpected keyword argument 'k'"),
        (PENALTY + "@penalty.accept\ndef same(w): return w @ w", "Draw public inputs that tell them apart"),
        (PENALTY + "@penalty.accept('Fine.')\ndef same(w): ...", "with no brackets"),
    ],
)
def test_a_slip_in_the_rubric_is_named_with_its_remedy(tmp_path, rubric, cause):
    with pytest.raises(RubricError, match=cause):
        build_key(write(tmp_path, rubric))


def test_a_name_that_two_files_define_needs_its_module(tmp_path):
    write(tmp_path, PENALTY, **{"net/other.py": LAYERS})
    with pytest.raises(RubricError, match=r'"net\.layers\.penalty" or "net\.other\.penalty"'):
        build_key(tmp_path)
    write(tmp_path, PENALTY.replace("()", "(target='other.penalty')", 1))
    assert build_key(tmp_path).tasks[0].target == Target("net.other", "penalty")
