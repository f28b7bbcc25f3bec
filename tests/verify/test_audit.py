"""Each flaw is planted in a copy of the starter, and the audit must find it and nothing else."""

import shutil
from textwrap import dedent

import pytest

from autograder.authoring.build import build_key
from autograder.authoring.new import STARTER
from autograder.verify.audit import audits_of
from autograder.verify.model import audit_text
from autograder.verify.survivors import with_short_limits
from tests.support import autograder

RUBRIC, SOLUTION, ALTERNATIVE = "rubric.py", "linear.py", "alternatives/by_column.py"
DRAW = "rng.normal(5, 3, size=(size.n, size.d))"


def swap(file, old, new):
    def edit(folder):
        text = (folder / file).read_text(encoding="utf-8")
        assert old in text
        (folder / file).write_text(text.replace(old, new), encoding="utf-8")

    return edit


def append(file, text):
    def edit(folder):
        with open(folder / file, "a", encoding="utf-8") as opened:
            opened.write("\n" + dedent(text))

    return edit


def mistake(name, value):
    return append(RUBRIC, f"@standardize.mistake('A hint.')\ndef {name}(X):\n    return {value}\n")


def task(signature, body, draw, options="points=1"):
    name, lines = signature.partition("(")[0], ["# BEGIN SOLUTION", *body.split("\n"), "# END SOLUTION"]
    return [
        append(SOLUTION, f"def {signature}:\n" + "".join(f"    {line}\n" for line in lines)),
        append(RUBRIC, f"@assignment.task({options})\ndef {name}(rng, size):\n    return {draw}\n"),
    ]


def relu(draw):
    return task("relu(x)", "return np.where(x < 0, 0, x)", draw)


# name: the edits, then for each section that must object, what it must say.
FLAWS = {
    "weak_rubric": (
        task("ridge(w, reg)", "return w.sum() + reg * w @ w", "rng.normal(size=size.d), 0.0"),
        {"mutants": "- return w.sum() + reg * w @ w\n  + return w.sum()\n"},
    ),
    "weak_on_a_helper": (
        [
            append(SOLUTION, "# BEGIN SOLUTION\ndef _size(x):\n    return np.abs(x)\n# END SOLUTION\n"),
            *task("total(x)", "return _size(x).sum()", "rng.uniform(1, 2, size=size.n)"),
        ],
        {"mutants": 'assignment.excuse("_size", "np.abs(x) -> x", "")'},
    ),
    "weak_but_for_its_caller": (
        [
            *task("size(x)", "return np.abs(x)", "rng.uniform(1, 2, size=size.n)"),
            *task("total(x)", "return size(x).sum()", "rng.normal(size=size.n)"),
        ],
        {"mutants": 'assignment.excuse("size", "np.abs(x) -> x", "")'},
    ),
    "wrong_reference": (
        [swap(SOLUTION, "/ X.std(axis=0)", "/ X.var(axis=0)")],
        {"alternatives": "fails the public values check of standardize. Either it or the reference is wrong"},
    ),
    "wrong_gradient": (
        [swap(SOLUTION, "2 * X.T", "3 * X.T"), lambda folder: shutil.rmtree(folder / "alternatives")],
        {"gradients": "on 14 of 14 cases, its gradient is not the slope of its loss"},
    ),
    "banned_reference": (
        [swap(RUBRIC, '"scipy"', '".std"')],
        {"reference": ".std is not allowed"},
    ),
    "looping_reference": (
        [swap(SOLUTION, "X @ w - y", "np.array([x @ w for x in X]) - y")],
        {"reference": "fails the public loop-free check of squared_loss"},
    ),
    "fragile_case": (
        task("largest(x)", "return np.argmax(x)", "rng.normal(size=1).repeat(size.n)"),
        {"rubric": "largest has a fragile case"},
    ),
    "broken_rubric": ([append(RUBRIC, "1 / 0")], {"rubric": "ZeroDivisionError"}),
    "unmarked_solution": (
        [
            append(SOLUTION, "def double(x):\n    return 2 * x\n"),
            append(RUBRIC, "@assignment.task(points=3)\ndef double(rng, size):\n    return rng.normal()\n"),
        ],
        {"skeleton": "The skeleton earns 3 points for double"},
    ),
    "zeros_pass": (
        task("centre(x)", "return np.round(np.mean(x))", "rng.normal(0, 0.01, size=size.n)"),
        {"constants": "Returning zeros passes the values check of centre", "mutants": ""},
    ),
    "one_part_is_constant": (
        task("pair(x)", "return -x, x.ndim + 4", "rng.normal(size=3)", "points={'flipped': 1, 'rank': 1}"),
        {"constants": "the first case's answer every time passes the rank check of pair"},
    ),
    "imprecise_alternative": (
        [swap(ALTERNATIVE, "column_stack(columns)", "column_stack(columns) * (1 + 1e-7)")],
        {"alternatives": "off by over a hundredth of the tolerance"},
    ),
    "empty_alternative": (
        [append("alternatives/typo.py", "def standardise(X): ...")],
        {"alternatives": "alternatives/typo.py defines none of the tasks"},
    ),
    "harmless_mistake": (
        [mistake("harmless", "solution.standardize(X + 1)")],
        {"mistakes": "harmless of standardize earns full marks"},
    ),
    "twin_mistakes": (
        [mistake("twin", "solution.standardize(X) * (1 - 1 / len(X)) ** 0.5")],
        {"mistakes": "twin of standardize is never named on a public check: it cannot be told from bessel"},
    ),
    "hidden_only_mistake": (
        [mistake("late", "solution.standardize(X) + (len(X) > 40)")],
        {"mistakes": "late of standardize passes every public check"},
    ),
    "public_only_mistake": (
        [mistake("cheap", "solution.standardize(X) + (len(X) == 4)")],
        {"mistakes": "cheap of standardize passes every hidden check"},
    ),
    "raising_mistake": ([mistake("raising", "X @ X")], {"mistakes": "Your code raised ValueError"}),
    "nan_mistake": ([mistake("nan", "X * float('nan')")], {"mistakes": "all hold NaN or infinity"}),
    "brittle_judge": (
        [
            append(
                "public.py", "def least(at, case):\n    return case.args[0][int(at)] == min(case.args[0])\n"
            ),
            append(RUBRIC, "import public"),
            *task(
                "least(x)", "return np.argmin(x)", "rng.normal(size=size.n)", "points=1, judge=public.least"
            ),
        ],
        {"judges": "least returned -1000 in every entry would find that the judge least raised IndexError"},
    ),
    "judge_that_forgets_to_refuse": (
        [
            append("public.py", "def same(y, case):\n    if abs(y - case.expected) < 1e-6: return True\n"),
            append(RUBRIC, "import public"),
            *task("total(x)", "return x.sum()", "rng.normal(size=size.n)", "points=1, judge=public.same"),
        ],
        {"judges": "must return True, False or a sentence"},
    ),
    "stale_excuse": (
        [append(RUBRIC, "assignment.excuse('standardize', 'X.std(axis=0) -> X.std()', 'Once true.')")],
        {"mutants": '"X.std(axis=0) -> X.std()" in standardize matches no survivor'},
    ),
}
SOUND = {
    "hanging_mutants": task(
        "halvings(x)",
        "count = 0\nwhile x.max() // 1:\n    x = x / 2\n    count += 1\nreturn count",
        "rng.uniform(0.1, 1, size=size.n) * size.pick(1.9, 7, 100, 1000)",
        "points=1, seconds=0.2",
    ),
    "greedy_mutants": task(
        "filled(x)", "return np.full(100 ** (4 - 2), x)", "rng.normal()", "points=1, megabytes=64"
    ),
    "oversights": [
        append(SOLUTION, "def spare(x):\n    # BEGIN SOLUTION\n    return x\n    # END SOLUTION\n"),
        append(
            SOLUTION,
            """
            class Shift:
                def fit(self, x):
                    # BEGIN SOLUTION
                    self.mean = x.mean()
                    # END SOLUTION
                def apply(self, x):
                    return x - self.mean
            """,
        ),
        append(
            "public.py", "def drive(Shift, x):\n    (shift := Shift()).fit(x)\n    return shift.apply(x)\n"
        ),
        append(
            RUBRIC,
            "import public\n@assignment.task(1, driver=public.drive)\ndef Shift(rng, size): return rng.random(5)",
        ),
    ],
    "open_ended": [
        append("public.py", "def nearness(guess, truth):\n    return -abs(guess - truth)\n"),
        append(RUBRIC, "from public import nearness\nfrom autograder.authoring import HeldOut, at_least\n"),
        *task(
            "guess(x)",
            "return np.median(x)",
            "HeldOut((rng.normal(size.n, 0.1, size=50),), size.n)",
            "points=1, judge=at_least(-0.5, nearness)",
        ),
    ],
}


def planted(folder, edits):
    shutil.copytree(STARTER, folder)
    for edit in edits:
        edit(folder)
    return folder


@pytest.fixture(scope="module")
def audits(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    variants = {**{name: edits for name, (edits, _) in FLAWS.items()}, **SOUND}
    folders = [planted(course / name, edits) for name, edits in variants.items()]
    return dict(zip(variants, audits_of(folders), strict=True))


@pytest.mark.parametrize("name", FLAWS)
def test_a_flaw_is_found(audits, name):
    objections = {
        section.topic: "\n".join(section.problems) for section in audits[name].sections if section.problems
    }
    expected = FLAWS[name][1]
    assert objections.keys() == expected.keys(), audit_text(audits[name])
    for topic, words in expected.items():
        assert words in objections[topic]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_assignment_passes(audits, name):
    assert not audits[name].problems, audit_text(audits[name])


def test_what_is_left_unchecked_is_said(audits):
    text = audit_text(audits["open_ended"])
    assert "Not mutated, since any method that reaches the score is right: guess." in text
    assert "No alternative defines guess." in text
    assert "No mistake is named for guess," in text


def test_code_that_is_given_or_ungraded_by_oversight_is_noted(audits):
    [skeleton] = (section for section in audits["oversights"].sections if section.topic == "skeleton")
    assert skeleton.advice == [
        "Students must fill in spare, but no task grades it.",
        "Shift.apply has no markers, so students get its code.",
    ]


def test_mutants_get_less_time_only_where_the_reference_is_instant(tmp_path, sandbox):
    busy = "import time\nend = time.process_time() + 0.3\nwhile time.process_time() < end: pass\nreturn x"
    folder = planted(tmp_path / "hw", task("slow(x)", busy, "rng.normal()", "points=1, cases=(1, 1)"))
    key = with_short_limits(
        build_key(folder), {SOLUTION: (folder / SOLUTION).read_text(encoding="utf-8")}, sandbox
    )
    assert (key.tasks[0].seconds, key.tasks[-1].seconds) == (0.3, 3)


def test_what_release_would_refuse_is_a_problem(tmp_path):
    run = autograder(
        "verify", planted(tmp_path / "hw", [swap("lesson.md", "task standardize", "task scale")])
    )
    assert (run.returncode, run.stdout.count("✗")) == (1, 1)
    assert "lesson.md, line 5: there is no task 'scale'" in run.stdout


def test_the_printed_excuse_can_be_pasted_and_outlives_other_edits(tmp_path):
    folder = planted(tmp_path / "hw", relu("rng.normal(size=size.n * 9)"))
    refused = autograder("verify", folder)
    assert refused.returncode == 1
    [line] = [line.strip() for line in refused.stdout.splitlines() if "assignment.excuse" in line]
    assert line == 'assignment.excuse("relu", "x < 0 -> x <= 0", "")'

    append(RUBRIC, line.replace('""', '"Both give 0 at 0."'))(folder)
    swap(
        SOLUTION, "return np.where(x < 0, 0, x)", "# Clip.\n    out = np.where((x<0), 0, x)\n    return out"
    )(folder)
    accepted = autograder("verify", folder)
    assert accepted.returncode == 0, accepted.stdout
    assert "1 excused" in accepted.stdout


def test_other_seeds_expose_a_rubric_that_was_lucky(tmp_path):
    # The rubric's own seed is the only one that draws inputs far from zero.
    lucky = swap(RUBRIC, DRAW, f"{DRAW} * (1 if assignment.seed == 0 else 1e-3)")
    large_only = mistake("large_only", "solution.standardize(X) + (X.max() > 1)")
    epsilon = swap(ALTERNATIVE, "statistics.pstdev(column.tolist())", "max(column.std(), 0.01)")
    run = autograder("verify", planted(tmp_path / "hw", [lucky, large_only, epsilon]), "--seeds", 2)
    assert run.returncode == 1
    assert run.stdout.count("✗") == 1
    assert "With seed=1 or 2 (2 of 2): The mistake large-only of standardize earns full marks" in run.stdout
    assert "(2 of 2): alternatives/by_column.py fails the public values check of standardize" in run.stdout


def test_without_names_every_assignment_is_audited(tmp_path):
    planted(tmp_path / "reference/a", FLAWS["broken_rubric"][0])
    planted(tmp_path / "reference/b", [])
    run = autograder("verify", cwd=tmp_path)
    assert run.returncode == 1
    assert "The rubric of a is broken" in run.stdout
    assert "b: 2 tasks, 10 points, 7.5 of them hidden" in run.stdout
    assert run.stdout.endswith("1 problem to mend.\n")


def test_a_rubric_that_ends_python_gets_one_line(tmp_path):
    run = autograder("verify", planted(tmp_path / "hw", [append(RUBRIC, "import os; os._exit(0)")]))
    assert run.returncode == 1
    assert run.stderr.startswith("Error: Python ended abruptly")
