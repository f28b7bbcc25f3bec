"""Where two processes could differ from one, a test behaves as in plain Python or the student is not graded."""

import pytest

from tests.suites.paragraphs import OBLIGING, assert_all_pass, one_suite
from tests.suites.support import endings, graded, plain, run, suite

GIVEN = """
calls, rate, log = 0, 1, []
def count():
    global calls
    calls += 1
def calls_so_far(): return calls
def set_rate(new):
    global rate
    rate = new
def scaled(x): return rate * x
def note(entry): log.append(entry)
def notes(): return list(log)
"""
UPLOAD = {"m.py": "import given\n" + OBLIGING}
MORE = {"given.py": GIVEN, "suite.yaml": "student_files: [m.py]\ngiven_files: [given.py]"}
TOP = "import given\nfrom m import Keeper, do, ev"


def test_as_in_plain_python(tmp_path):
    tests = """
        # identity within containers
        pair, text, number = tuple([1, 2]), " ".join("ab"), float("1.5")
        back = ev("[*x['held']]", {"held": [pair, text, number]})
        assert back[0] is pair and back[1] is text and back[2] is number
        assert ev("tuple([*x])", pair) is not pair and ev("x[0] is x[1]", [text, text])

        # identity of what student code keeps
        keeper = Keeper(); keeper.do("me.x = [tuple([1, 2]), 10**6 + len(a)]")
        self.assertIs(keeper.do("r = x[0]"), keeper.do("r = x[0]")); self.assertIs(keeper.x[1], keeper.do("r = x[1]"))

        # a given variable that no test names
        given.set_rate(3); assert ev("given.scaled(2)") == 6
        given.note("a"); assert ev("given.notes()") == ["a"]

        # json of subclasses
        table = ev("type('Table', (dict,), {})(a=type('Row', (list,), {})([1, 2]))")
        assert json.dumps(table) == '{"a": [1, 2]}' and json.loads(json.dumps([table], indent=1)) == [{"a": [1, 2]}]
        self.assertRaises(TypeError, json.dumps, Keeper())

        # very many draws that the test never follows
        np.random.seed(1); do("for _ in range(34): np.random.rand(2**20)")
        np.random.seed(2); assert ev("np.random.rand()") == np.random.RandomState(2).rand()

        # deep tuples
        deep = ()
        for n in range(100): deep = (n, deep, [n])
        assert ev("copy.deepcopy(x)", deep) == deep and ev("x, (x, 1)", deep) == (deep, (deep, 1))

        # rare dtypes
        for array in (np.ones((2, 3), np.longdouble) / 3, np.ones(2, np.clongdouble), np.zeros(2, "V3")):
            back = ev("x.copy()", array); assert back.dtype == array.dtype and (back == array).all()
        assert ev("np.ma.array([None])").shape == (1,)
    """
    assert_all_pass(tmp_path, TOP, tests, UPLOAD, MORE)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("do('given.count()'); assert given.calls_so_far() == 1", "uses given.calls"),
        ("do('given.note(1)'); assert given.notes() == [1]", "uses given.log"),
        ("rows = [(n, 0.5) for n in range(99)]; assert ev('x[7]', rows) is rows[7]", "two equal values"),
        (
            "np.random.seed(1); do('for _ in range(34): np.random.rand(2**20)'); np.random.rand()",
            "has drawn very far",
        ),
        ("assert len(ev('np.zeros(x, bool)', 300 * 2**20))", "too large"),
    ],
)
def test_what_passes_only_in_one_process_is_not_graded(tmp_path, body, cause):
    files = one_suite(TOP, f"# this\n{body}") | MORE
    assert plain(tmp_path, files, UPLOAD, seconds=300)["score"] == 1
    done = run(tmp_path, files, UPLOAD)
    assert done.returncode and not (tmp_path / "results.json").exists()
    assert "T.test_this" in done.stderr and cause in done.stderr


def test_an_obstacle_without_grounds_is_no_way_out_of_a_zero(tmp_path):
    tests = """
        # large
        assert ev("np.zeros(300 * 2**20, bool)") == 1

        # deep
        assert ev("functools.reduce(lambda inner, n: (n, inner), range(900), ())") == 1

        # printed
        with contextlib.redirect_stdout(io.StringIO()) as out: do("print('a' * 2**25)")
        assert out.getvalue() == "1"

        # claimed
        do("from autograder.values.shared.obstacles import *; raise CannotCross(Obstacle.NOT_REBUILT)")

        # the others stand
        assert ev("1") == 1
    """
    files = one_suite("from m import do, ev", tests)
    assert endings(graded(tmp_path, files, {"m.py": OBLIGING})) == {
        "large": "memory",
        "deep": "memory",
        "printed": "memory",
        "claimed": "error",
        "the_others_stand": "passed",
    }


TAGGING = {
    "tags.py": """
        class Tags:
            def __init__(self): self.functions = []
            def tag(self, function): self.functions.append(function); return function
        problem = Tags()
    """,
    "demo.py": "from tags import problem\n@problem.tag\ndef plot(): pass",
    "suite.yaml": "student_files: [one.py, two.py]\ngiven_files: [tags.py]",
}
TAGGED = "from tags import problem\n@problem.tag\ndef f(): return {}"


@pytest.mark.parametrize(
    ("in_work", "in_test", "outcome"),
    [
        ("3", "3", "passed"),
        ("4", "3", "wrong"),
        ("len(problem.functions)", "3", None),
        ("3", "len(demo.problem.functions)", None),
    ],
)
def test_a_given_decorator_may_record_the_suites_functions_if_none_reads_them(
    tmp_path, in_work, in_test, outcome
):
    files = TAGGING | suite(f"""
        import demo, one, two
        class T(unittest.TestCase):
            @weight(1)
            def test_f(self): self.assertEqual((one.f(), two.f()), (1, {in_test}))
    """)
    work = {"one.py": TAGGED.format(1), "two.py": TAGGED.format(in_work)}
    if outcome:
        assert endings(graded(tmp_path, files, work)) == {"f": outcome}
    else:
        assert "Not graded" in run(tmp_path, files, work).stderr
