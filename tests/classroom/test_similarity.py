"""Copies come out on top, whatever their disguise, and what is common or given counts for nothing."""

import csv
import io
import json
import pickle
import random
import subprocess
import sys
import textwrap
from dataclasses import replace

import numpy as np
import pytest

from autograder.authoring.cache import cached_key
from autograder.classroom.similarity.files import Work, similarity_files
from autograder.classroom.similarity.hashes import Kind, kinds_of
from autograder.classroom.similarity.profile import fragments_in, profile_of
from autograder.classroom.similarity.scores import scored_pairs
from autograder.intake.find import read_upload
from autograder.report.model import Report, Result
from autograder.submission import Submission
from tests.classroom.disguises import disguised
from tests.support import ROOT

EXAMPLE = ROOT / "examples" / "overfitting"
ORIGINAL = """
import numpy as np

def predict(x_train, y_train, x, k):
    n = x.shape[0]
    gaps = (x[:, None] - x_train) ** 2
    out = np.zeros(n)
    for i in range(n):
        out[i] = np.dot(y_train, np.argsort(np.argsort(gaps[i])) < k)
    out /= k
    return out
"""
BY_HAND = """
import numpy
from numpy import argsort as order

def vote(values, row, count):
    '''Weighs the values.'''
    ranks = order(row).argsort()
    return values @ (count > ranks)

def predict(a, b, c, k):
    result = numpy.zeros(len(c), dtype=float)
    difference = c.reshape(-1, 1) - a
    squares = difference * difference
    for row in numpy.arange(len(c)):
        result[row] = vote(b, squares[row, :], count=k)
    return result / k
"""


@pytest.fixture(scope="module")
def key():
    return cached_key(EXAMPLE)


def own_solution(rng):
    """A function of random steps, which two students share only by chance."""
    known, lines = (
        ["x_train", "y_train", "x", "k"],
        ["import numpy as np", "def predict(x_train, y_train, x, k):"],
    )
    steps = (
        "np.sum({}, axis=1)",
        "{} + {}",
        "{} * {}",
        "{} / {}",
        "np.dot({}, {})",
        "{} ** 2",
        "{}[{}]",
        "{} - {}",
    )
    for name in "abcdefgh":
        lines.append(f"    {name}1 = {rng.choice(steps).format(known[-1], rng.choice(known))}")
        known.append(f"{name}1")
    return "\n".join([*lines, "    return h1", ""])


def honest_class(size):
    return {f"s{number}": own_solution(random.Random(number)) for number in range(size)}


def profile(key, source):
    return profile_of(key, Submission.of_text("neighbors.py", source))


def files_of(key, sources, results=None):
    reports = {id: Report("", tuple((results or {}).get(id, ()))) for id in sources}
    return similarity_files(key, [Work((id,), "", profile(key, sources[id]), reports[id]) for id in sources])


def rows_of(key, sources, results=None):
    return list(csv.DictReader(io.StringIO(files_of(key, sources, results)["similarity.csv"].decode())))


def pairs_of(key, sources):
    return [{row["first"], row["second"]} for row in rows_of(key, sources)]


def logic_of(profile):
    hashes = fragments_in(profile).hashes
    return set(hashes[kinds_of(hashes) == Kind.LOGIC].tolist())


def logic_of_body(key, body):
    return logic_of(profile(key, "def predict(x_train, y_train, x, k):\n" + textwrap.indent(body, " ")))


def test_names_helpers_and_spellings_leave_the_logic_as_it_is(key):
    assert len(logic_of(profile(key, ORIGINAL))) > 20
    assert logic_of(profile(key, BY_HAND)) == logic_of(profile(key, ORIGINAL))


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        ("return np.maximum(0, x @ k)", "relu = lambda v: np.maximum(v, 0); return relu(x.dot(k))"),
        ("return np.maximum(0, x @ k)", "def relu(v): return np.maximum(v, 0)\n    return relu(x.dot(k))"),
        ("return np.sqrt(((x - k) ** 2).sum(1))", "return np.linalg.norm(x - k, axis=1)"),
        ("return np.square(x - k).sum()", "gap = x - k; return gap @ gap"),
        ("return x[:k] - y_train[range(k)]", "return -np.take(y_train, np.arange(0, k)) + x[0:k, ...]"),
        ("a, b, c = x; return a @ b + c", "c, (a, b) = x; return a @ b + c"),
        ("a, b, c = x; return a @ b + c", "return x[2] @ x[0] + x[1]"),
        ("return np.exp(x) / k", "def both(): return k, np.exp(x)\n    b, a = both(); return a / b"),
        ("return np.concatenate((x, k), axis=1)", "return np.hstack([x, k])"),
        ("for t in reversed(range(len(x))): k += t", "for t in range(x.shape[0] - 1, -1, -1): k += t"),
        ("for a, b in zip(x, y_train): k += a * b", "for i in range(len(x)): k += x[i] * y_train[i]"),
        ("return np.exp(x @ k) - x", "return -(x - np.exp((x @ k).T).T)"),
        ("for i, a in enumerate(x): k += a / i", "for i in range(len(x)): k += x[i, :] / i"),
        ("x[k] = 0; x[x < 1] = 1; return x.sum()", "x[x < 1] = 1; x[k] = 0; return x.sum()"),
        ("return x['W' + str(k)] @ x['b%d' % k]", "return x[f'W{k}'] @ x['b{}'.format(k)]"),
        ("return x['rate'] * k", "return x.get('rate') * k"),
        ("return np.exp(x @ k)", "cache = {}; cache['z'] = x @ k; return np.exp(cache['z'])"),
        ("return np.maximum(0, x @ k)", "return (x @ k).clip(min=0)"),
        ("return np.maximum(0, x @ k)", "return np.clip(x @ k, 0, None)"),
        ("return x[:, None] * k[None, :]", "return np.outer(x, k)"),
        ("return np.exp(0.5 * x * k)", "return np.exp(x / 2 * k)"),
        ("return x[k // 3] + k % 3", "row, column = divmod(k, 3); return x[row] + column"),
        ("return k in x", "return x.__contains__(k)"),
        (
            "z = np.zeros(k)\n    for i in range(k): z = np.exp(x[i])\n    return z.sum()",
            "return np.stack([np.exp(x[i]) for i in range(k)]).sum()",
        ),
    ],
)
def test_another_way_to_write_a_step_keeps_its_logic(key, plain, other):
    start = "import numpy as np\ndef predict(x_train, y_train, x, k):\n    "
    assert set() < logic_of(profile(key, start + plain)) <= logic_of(profile(key, start + other))


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        (
            "for a in x:\n if a not in k:\n  k.add(a)\nreturn k",
            "for a in x:\n if a in k: continue\n k.add(a)\nreturn k",
        ),
        ("if x > k: return x.sum()\nreturn k", "if x <= k: return k\nelse: return x.sum()"),
        ("if x is None or not k: print(x)", "if not (k and x != None): print(x)"),
        ("if k: z = x.sum()\nelse: z = x @ k\nreturn z + 1", "return 1 + (x.sum() if k else x @ k)"),
        ("return max(x @ k, -float('inf'))", "return max(float('-inf'), x @ k)"),
        ("c = {'a': x, 'b': k}\nreturn c['a'] @ c['b']", "c = {'v': k, 'u': x}\nreturn c['u'] @ c['v']"),
        ("c = {}; c['a'] = x\nreturn k.pop()['a']", "c = {}; c['u'] = x\nreturn k.pop()['u']"),
        (
            "def go(a, n): return go(a.next(), n - 1) if n else a\nreturn go(x, k)",
            "def down(m, b): return down(m - 1, b.next()) if m else b\nreturn down(k, x)",
        ),
        ("return abs(x.sum() if k else x @ k)", "return abs(x @ k if not k else x.sum())"),
        ("if k: x = x.sum()\nreturn abs(x)", "return abs(x if k == 0 else x.sum())"),
        ("if k: x = x + 1\nelse: x = x * 3\nreturn x", "if not k: x = x * 3\nelse: x = x + 1\nreturn x"),
        ("if k:\n x = abs(x)\n return x\nreturn x.sum()", "if k: return abs(x)\nreturn x.sum()"),
        (
            "def f(a):\n if k: return a.sum()\n return a @ k\nreturn abs(f(x))",
            "def f(a):\n if not k: return a @ k\n return a.sum()\nreturn abs(f(x))",
        ),
        ("if len(x.keys()) == 0: return k", "if not x.keys(): return k"),
        ("c = {'a': abs(x)}\nreturn k.add(c)", "c = {}; c['u'] = abs(x)\nreturn k.add(c)"),
    ],
)
def test_tests_keys_and_recursion_have_the_same_logic_however_they_are_written(key, plain, other):
    assert logic_of_body(key, plain) == logic_of_body(key, other) != set()


def test_a_cycle_of_helpers_has_the_same_logic_wherever_it_is_entered(key):
    cycle = (
        "def ours(a, n): return max(theirs(a.left(), n + 1), a.value())\n"
        "def theirs(a, n): return min(ours(a.right(), n * 3), a.cost())\n"
    )
    logic = logic_of_body(key, cycle + "return ours(x, 0)")
    assert logic == logic_of_body(key, cycle + "return theirs(x, n=0)")
    assert logic != logic_of_body(key, cycle.replace("n + 1", "n") + "return ours(x, 0)")


def test_a_helper_that_is_not_recursive_is_read_with_its_arguments(key):
    recursive = "def go(a): return go(a.next())\n"
    in_helper = logic_of_body(key, recursive + "def start(a): return go(abs(a))\nreturn start(x @ k)")
    assert in_helper == logic_of_body(key, recursive + "return go(abs(x @ k))")


def test_each_part_of_a_joined_test_is_a_test(key):
    assert logic_of_body(key, "if x.any() and k > 3: pass") > logic_of_body(key, "if x.any(): pass")


def test_a_step_is_still_linked_to_one_operand_when_the_other_is_rewritten(key):
    step, rewritten = (logic_of_body(key, f"return abs(x) @ {other}") for other in ("k", "k.sum()"))
    apart = logic_of_body(key, "return abs(x), y_train @ y_train.sum()")
    assert step & rewritten > step & apart


def test_a_keyword_is_style_and_a_spelling_is_wording(key):
    def differences(first, second):
        sources = (f"def predict(x_train, y_train, x, k):\n    return {text}" for text in (first, second))
        hashes = (fragments_in(profile(key, source)).hashes for source in sources)
        return set(kinds_of(np.setxor1d(*hashes)).tolist())

    assert differences("np.sum(x)", "x.sum()") == {Kind.WORDING}
    assert Kind.STYLE in differences("np.zeros(shape=k)", "np.zeros(k)")


def test_a_loop_that_counts_by_hand_is_read_as_a_for_loop(key):
    by_hand = logic_of_body(key, "i = 0\nwhile i < len(x):\n k += x[i] * i\n i += 1")
    assert by_hand == logic_of_body(key, "for i, a in enumerate(x): k += a * i") != set()


def test_the_test_that_a_step_depends_on_is_logic(key):
    inside = logic_of_body(key, "if x in k:\n k.add(x)\n x.pop()")
    assert inside > logic_of_body(key, "if x in k:\n k.add(x)\nx.pop()")


def test_a_key_that_the_student_did_not_choose_is_logic(key):
    assert logic_of_body(key, "return k['stride'] * x") != logic_of_body(key, "return k['pad'] * x")


def test_an_inner_helper_that_nothing_calls_is_read(key):
    assert logic_of_body(key, "def old(a, b, c): return abs(c)") == logic_of_body(key, "abs(x)") != set()


def test_a_method_of_the_students_own_is_a_helper(key):
    start = "class predict:\n    def fit(self, x):\n        return "
    helper = "self.soften(x - 1).sum()\n    def soften(self, z):\n        return 1 / abs(z)"
    assert logic_of(profile(key, start + "(1 / abs(x - 1)).sum()")) == logic_of(profile(key, start + helper))


@pytest.mark.parametrize("form", ["notebook", "helper's file", "alias", "syntax error"])
def test_the_form_of_an_upload_hides_nothing(key, form):
    cells = [
        {"cell_type": "code", "source": text} for text in ("%matplotlib inline", *BY_HAND.split("\n\nd"))
    ]
    for cell in cells[2:]:
        cell["source"] = "d" + cell["source"]
    helper, _, rest = BY_HAND.partition("def predict")
    files = {
        "notebook": {"neighbors.ipynb": json.dumps({"cells": cells})},
        "helper's file": {"neighbors.py": f"import numpy\nimport util\ndef predict{rest}", "util.py": helper},
        "alias": {"neighbors.py": ORIGINAL.replace("def predict", "def mine") + "predict = mine\n"},
        "syntax error": {"neighbors.py": ORIGINAL + "def rmse(y, y_pred):\n    return (\n"},
    }[form]
    submission = read_upload({name: text.encode() for name, text in files.items()}, key.module, key.names)
    assert logic_of(profile_of(key, submission)) == logic_of(profile(key, ORIGINAL))


def test_disguised_copies_rank_first(key):
    sources = honest_class(60)
    sources |= {f"c{n}": disguised(sources[f"s{n}"], random.Random(n), share=0.9) for n in range(15)}
    top = pairs_of(key, sources)[:15]
    assert all({f"s{n}", f"c{n}"} in top for n in range(15))


def test_a_copy_outranks_a_pair_that_shares_one_long_trick(key):
    trick = " + ".join(f"np.tanh(np.roll(np.cumsum(x * {n}), k) / {n + 1}).std()" for n in range(2, 9))
    sources = honest_class(40)
    for id in "s1", "s2":
        sources[id] = sources[id].replace("    return h1", f"    bonus = {trick}\n    return h1 + bonus")
    sources["copy"] = disguised(sources["s3"], random.Random(0))
    assert pairs_of(key, sources)[:2] == [{"copy", "s3"}, {"s1", "s2"}]


def test_a_pair_that_nobody_else_accounts_for_outranks_closer_ones_with_a_common_source():
    likenesses = np.eye(12)
    # Three follow one source, two others have only each other, and the rest are like nobody.
    likenesses[:3, :3] = 0.6
    likenesses[3:5, 3:5] = 0.5
    likenesses += 0.15 * (likenesses == 0)
    np.fill_diagonal(likenesses, 1)
    circles = [[student, *(other for other in range(12) if other != student)] for student in range(12)]
    pairs = scored_pairs(circles, (likenesses[np.ix_(circle, circle)] for circle in circles))
    assert max(pairs)[1:] == (3, 4)
    assert {pair[1:] for pair in pairs} == {(3, 4), (0, 1), (0, 2), (1, 2)}


def test_a_classmate_who_is_only_like_the_original_scores_little_with_its_copy():
    likenesses = np.eye(3)
    original, copy, classmate = range(3)
    for first, second, likeness in (original, copy, 0.8), (original, classmate, 0.5), (copy, classmate, 0.4):
        likenesses[first, second] = likenesses[second, first] = likeness
    circles = [[0, 1, 2], [1, 0, 2], [2, 0, 1]]
    pairs = scored_pairs(circles, (likenesses[np.ix_(circle, circle)] for circle in circles))
    scores = {pair[1:]: pair.score for pair in pairs}
    assert scores[copy, classmate] < scores[original, classmate] / 4 < scores[original, copy]


def test_a_copy_is_found_by_its_mix_of_common_choices(key):
    ways = [
        (f"np.{name}(x) + {n}", f"np.{name}(k) * {n}") for n, name in enumerate(["exp", "log", "sin"] * 20)
    ]

    def solution(picks):
        steps = (f"    print({way[pick]})\n" for way, pick in zip(ways, picks, strict=True))
        return "import numpy as np\ndef predict(x_train, y_train, x, k):\n" + "".join(steps)

    picks = {f"s{n}": random.Random(n).choices([0, 1], k=len(ways)) for n in range(40)}
    sources = {id: solution(own) for id, own in picks.items()}
    sources["copy"] = disguised(sources["s5"], random.Random(0))
    assert pairs_of(key, sources)[0] == {"copy", "s5"}


def test_a_copy_is_found_by_the_order_of_a_tuple(key):
    def solution(seed):
        parts = random.Random(seed).sample(
            ["x", "k", "x + k", "x * k", "x @ k", "abs(x)", "x[k]", "x < k"], 8
        )
        return f"def predict(x_train, y_train, x, k):\n    return {', '.join(parts)}\n"

    sources = {f"s{n}": solution(n) for n in range(40)}
    sources["copy"] = sources["s5"].replace("abs(x)", "(x * x) ** 0.5")
    assert pairs_of(key, sources)[0] == {"copy", "s5"}


def test_a_copy_is_found_by_a_function_that_nothing_calls(key):
    sources = honest_class(30)
    assert {"s3", "s7"} not in pairs_of(key, sources)
    leftover = own_solution(random.Random("first")).replace("predict", "first_try")
    sources["s3"] += leftover
    sources["s7"] += leftover.replace("first_try", "old")
    tasks = {(row["first"], row["second"]): row["tasks"] for row in rows_of(key, sources)}
    assert "(other functions)" in tasks["s3", "s7"]


def test_an_unusual_constant_counts_in_any_operation(key):
    def shared(first, second):
        sources = (f"def predict(x_train, y_train, x, k):\n    return {text}" for text in (first, second))
        ours, theirs = (set(fragments_in(profile(key, source)).hashes.tolist()) for source in sources)
        return len(ours & theirs)

    assert shared("x + 3e-5", "max(k, 0.00003)") == shared("x + 3e-5", "max(k, 0.00004)") + 1


def test_padding_does_not_lower_a_copys_score(key):
    sources = honest_class(30)
    padding = "".join(f"    np.step{n}()\n" for n in range(50))
    copies = sources["s5"], sources["s5"].replace("    return", f"{padding}    return")
    plain, padded = (rows_of(key, sources | {"copy": copy})[0] for copy in copies)
    assert plain["first"] == "copy" and padded["score"] == plain["score"]


def test_leaving_out_the_same_task_makes_nobody_alike(key):
    sources = honest_class(30)
    ways = ["np.sqrt(np.mean((y - p) ** 2))", "np.linalg.norm(y - p) / len(y) ** 0.5", "np.std(y - p)"]
    for number in range(2, 30):
        sources[f"s{number}"] += f"def rmse(y, p):\n    return {ways[number % 3]}\n"

    def score(sources):
        return [
            row["score"] for row in rows_of(key, sources) if (row["first"], row["second"]) == ("s0", "s1")
        ]

    assert score(sources) == score(honest_class(30)) == []


@pytest.mark.parametrize(("size", "others"), [(4, 30), (12, 40), (12, 200)])
def test_every_member_of_a_ring_is_listed(key, size, others):
    ring = {f"c{n}": disguised(ORIGINAL, random.Random(n)) for n in range(size)}
    inside = [pair for pair in pairs_of(key, honest_class(others) | ring) if pair <= ring.keys()]
    assert set().union(*inside) == ring.keys()


def test_a_class_of_copies_in_pairs_has_them_all_listed(key):
    sources = honest_class(8)
    sources |= {f"copy of {id}": source for id, source in sources.items()}
    assert all({id, f"copy of {id}"} in pairs_of(key, sources)[:8] for id in honest_class(8))


def test_the_skeleton_and_what_most_share_count_for_nothing(key):
    alike = {"a": ORIGINAL, "b": ORIGINAL}
    assert pairs_of(key, honest_class(5) | alike)[0] == {"a", "b"}
    assert {"a", "b"} not in pairs_of(
        replace(key, skeletons={"neighbors.py": ORIGINAL}), honest_class(5) | alike
    )
    assert not pairs_of(key, dict.fromkeys("abcdefgh", ORIGINAL))


@pytest.mark.parametrize("named", [False, True])
def test_a_pairs_shared_wrong_answer_is_listed_unless_the_rubric_names_it(key, named):
    wrong = Result("rmse", "values", False, 0, 1, "wrong", named=named, fingerprint="f")
    sources = honest_class(20) | {"a": ORIGINAL, "b": ORIGINAL}
    assert rows_of(key, sources, {"a": [wrong], "b": [wrong]})[0]["same wrong answers"] == (
        "" if named else "rmse"
    )
    other = wrong._replace(fingerprint="g")
    assert rows_of(key, sources, {"a": [wrong], "b": [other]})[0]["same wrong answers"] == ""


def test_the_order_of_the_class_changes_nothing(key):
    sources = honest_class(30)
    assert files_of(key, sources) == files_of(key, dict(reversed(sources.items())))


@pytest.mark.parametrize("sources", [{}, {"a": ORIGINAL}, {"a": "", "b": ""}])
def test_a_class_with_nothing_to_compare_gets_its_files(key, sources):
    files = files_of(key, sources)
    assert len(files["similarity.csv"].splitlines()) == 1 and b"No two" in files["similarity.html"]


def test_the_page_shows_both_sides_as_text(key):
    sly = ORIGINAL.replace("/= k", "/= k  # </pre><script>alert(1)</script>")
    page = files_of(key, honest_class(9) | {"<b>a": sly, "b": BY_HAND})["similarity.html"].decode()
    first = page.partition("</details>")[0]
    assert "out /= k" in first and "ranks = order(row)" in first and "class=strong" in first
    assert "<script" not in page and "<b>a" not in page and "Weighs the values" not in page


@pytest.mark.parametrize(
    "body",
    [
        "return " + "x + " * 900 + "x",
        "return predict(again(x))\ndef again(x):\n    return again(again(x))",
        "def f(v): return -v\n    return g(x)" + "\n" * 99 + "def g(x):\n    return f(x)",
        "x = x + 1\n    " * 21_000 + "return x",
        "".join(f"if x: v{n} = k + {n}\n    " for n in range(9_000)) + "return x",
        "match x:\n        case [a, *b] if a: return {**a, 1: f'{b!r:>{k}}', 2: lambda: 0x"
        + "f" * 5000
        + "}",
    ],
    ids=["deep", "recursive", "inner helper elsewhere", "long", "many branches", "rare syntax"],
)
def test_odd_code_is_compared_as_far_as_it_can_be(key, body):
    source = f"def rmse(y, p):\n    return abs(y - p).max() / 7\ndef predict(x, k):\n    {body}\n"
    assert pairs_of(key, honest_class(5) | {"a": source, "b": source})[0] == {"a", "b"}


def test_a_profile_is_the_same_in_every_process(key):
    script = (
        "import pickle, sys; from autograder.classroom.similarity.profile import profile_of;"
        "print(profile_of(*pickle.load(sys.stdin.buffer)))"
    )
    given = pickle.dumps((key.for_students(), Submission.of_text("neighbors.py", BY_HAND)))
    run = subprocess.run(
        [sys.executable, "-c", script], input=given, capture_output=True, cwd=ROOT, check=True
    )
    assert run.stdout.decode().strip() == profile(key, BY_HAND)


@pytest.mark.parametrize("example", ["layers", "clustering"])
def test_classes_and_packages_are_read(example):
    folder = ROOT / "examples" / example
    key = cached_key(folder)
    upload = {path: (folder / path).read_bytes() for path in key.skeletons}
    submission = read_upload(upload, key.module, key.target_names, expected=key.expected)
    works = [Work((id,), "", profile_of(key, submission), Report("", ())) for id in "ab"]
    [_, row] = similarity_files(key, works)["similarity.csv"].decode().splitlines()
    assert {"layers": "affine_backward", "clustering": "PCA"}[example] in row
