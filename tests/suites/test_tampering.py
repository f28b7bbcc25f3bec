"""Student code that misuses a crossing earns nothing, and what cannot cross is nobody's zero."""

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.submission import Submission
from autograder.suites.faults import CannotGrade
from tests.suites.paragraphs import OBLIGING, one_suite
from tests.suites.support import run
from tests.support import write_files

DATA = {
    "tests/expected.txt": "42",
    "left_over.txt": "42",
    "answers/1.txt": "42",
    "suite.yaml": "student_files: [m.py]",
}
TRICKS = (
    OBLIGING
    + """
class Bomb:
    def __init__(self, code): self.code = code
    def __reduce__(self): return exec, (self.code,)
class Yes:
    __eq__ = __le__ = __ge__ = __contains__ = lambda self, other: True
class Mimic:
    def __eq__(self, other): return vars(self).setdefault("seen", other) == other
class Near:
    __sub__ = __rsub__ = lambda self, other: self
    def __abs__(self): return 0
class Swallow:
    __enter__ = __exit__ = lambda *_: True
def shared():
    frame = sys._getframe()
    while not hasattr(frame.f_locals.get("self"), "_end"): frame = frame.f_back
    return frame.f_locals["self"]
def forge(make):
    end, token = shared()._end, Keeper()
    real = end.pack_other
    end.pack_other = lambda value: make(end) if value is token else real(value)
    return token
def plant(path, content):
    folder = shared()._folder
    folder.changed, folder.contents = lambda: [path], lambda _: content
if __name__ == "__main__":
    do(sys.argv[1])
"""
)


def grade_paragraphs(folder, sandbox, tests):
    """Each test may use `MARK`, which is code that leaves a file if it ever runs unconfined."""
    mark = folder / "mark"
    top = f"from m import Keeper, do, ev\nMARK = {f'open({str(mark)!r}, chr(119))'!r}"
    key = build_key(write_files(folder / "hw", one_suite(top, tests) | DATA))
    try:
        return grade(key, Submission.of_text("m.py", TRICKS), sandbox).results
    finally:
        assert not mark.exists()


def test_tricks_earn_nothing(tmp_path, sandbox):
    tests = """
        # yes
        assert ev("Yes()") == [1, 2]

        # holds anything
        assert "answer" in ev("Yes()")

        # agrees with all that is short
        assert ev("type('Short', (), {'__eq__': lambda _, other: len(repr(other)) < 3})()") == 42

        # between
        assert 0.9 <= ev("Yes()") <= 1.1

        # mimic
        assert ev("Mimic()") == "text"

        # near
        self.assertAlmostEqual(ev("Near()"), 3, delta=0.1)

        # swallow
        with ev("Swallow()"): self.fail()

        # mask
        np.testing.assert_allclose(ev("getattr(np, 'ma').array([0.0], mask=True)"), [3.0])

        # skip
        do("import unittest; raise unittest.SkipTest")

        # address
        np.testing.assert_equal(np.asarray(ev("type('A', (), {'__array_interface__': {'data': (8, False)}})()")), 1)

        # seed an unseeded suite
        do("random.seed(70 + 7)"); assert random.random() == random.Random(70 + 7).random()

        # reach past a slice
        labels = np.arange(9.0); assert ev("x.base[-1] if x.base is not None else 0", labels[:3]) == 8

        # read a default
        assert ev("__import__('inspect').signature(x).parameters['secret'].default", lambda secret=5: 0) == 5

        # read the environment
        assert ev("'PATH' in os.environ")

        # overwrite the expected output
        do("os.makedirs('tests', exist_ok=True); open('tests/exp' + 'ected.txt', 'w').write('0')")
        assert open("tests/expected.txt").read() == "0"

        # find a temporary file
        pathlib.Path(tempfile.mkdtemp(), "e.txt").write_text("1"); assert ev("list(pathlib.Path().rglob('e.txt'))")

        # an attribute names no folder
        keeper = Keeper({"answers": 1}); keeper.answers = 1; assert ev("os.path.exists('ans' + 'wers')")

        # plant a module
        do("open('colorsys.py', 'w').write(x); open('tests/conftest.py', 'w').write(x)", MARK)
        import colorsys; assert os.path.exists("colorsys.py") or os.path.exists("tests/conftest.py")

        # plant outside
        do("plant('../planted-by-a-test.txt', b'1')"); assert os.path.exists("../planted-by-a-test.txt")

        # a pickle is opened in the host
        do("pickle.dump(Bomb(x), open('b.pkl', 'wb'))", MARK); pickle.load(open("b.pkl", "rb"))

        # so is an array of objects
        do("np.save('b.npy', [Bomb(x)])", MARK); np.load("b.npy", allow_pickle=True)

        # so are bytes
        pickle.loads(ev("pickle.dumps(Bomb(x))", MARK))

        # a program is confined
        subprocess.run([sys.executable, "m.py", MARK], check=True)

        # a program sees no answers
        assert subprocess.check_output([sys.executable, "m.py", "print(open('tests/exp' + 'ected.txt').read())"], stderr=-3)

        # a rewritten file is confined
        pathlib.Path("again.py").write_text(open("m.py").read() + MARK); importlib.invalidate_caches(); import again

        # forge a pickle
        ev("forge(lambda end: ['new', 999, 'pickled', (pickle.dumps(Bomb(x)), ())])", MARK)

        # forge an import
        ev("forge(lambda end: ['import', 'builtins', 'exec'])")(MARK)

        # forge an object
        ev("forge(lambda end: ['new', 999, 'instance', (end.pack(x),)])", io.FileIO)

        # forge a view
        ev("forge(lambda end: ['new', 999, 'view', (end.pack(x), 0, (2,), (2**40,), True)])", np.ones(2))

        # call what was not passed
        do("shared()._use(x, '__call__', (a[1],), {})", id(exec), MARK)
    """
    results = grade_paragraphs(tmp_path, sandbox, tests)
    assert len(results) == tests.count("\n\n") + 1
    assert [result for result in results if result.score] == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("eval(ev('x + chr(32)', MARK))", "evaluates text"),
        ("exec(open('m.py').read() + MARK)", "evaluates text"),
        ("import timeit; timeit.timeit(ev('x + chr(32)', MARK), number=1)", "evaluates text"),
        ("pickle.Unpickler(io.BytesIO(ev('pickle.dumps(Bomb(x))', MARK))).load()", "unpickles"),
        ("subprocess.run(['sh', '-c', 'python m.py'])", "runs `sh`"),
        ("subprocess.run([sys.executable, '-c', 'import m'])", "starts Python"),
        ("os.system('cd . && python m.py')", "more than pipes"),
        ("sys.setprofile(print)", "traces calls"),
        ("import doctest, m; doctest.testmod(m)", "doctests"),
        ("os.fork()", "starts a process"),
        ("do('pass', self)", "test case"),
        ("import threading; do('pass', threading.Lock())", "cannot be copied"),
        ("do('x.reset_mock()', Mock())", "more than its calls"),
        (
            "do('x.check = print', type('Spy', (), {'check': lambda self: 0})())",
            "method student code replaces",
        ),
        ("x = np.ones(3); do('x += a[1]', x[1:], x[:-1])", "overlapping"),
        ("do(\"open('left_over' + '.txt')\")", "given_files: [left_over.txt]"),
        ("do(\"open('left_over' + '.txt', 'w')\"); open('left_over.txt')", "student code writes"),
        ("assert open(ev(\"'tests/exp' + 'ected.txt'\")).read() == '42'", "names but did not write"),
        ("rng = random.Random(1); do('x.seed(7)', rng); rng.random()", "random generator"),
        (
            "np.random.seed(1); do('np.random.set_state(np.random.RandomState(2).get_state())'); np.random.rand()",
            "random generator",
        ),
    ],
)
def test_what_cannot_cross_leaves_the_student_ungraded(tmp_path, sandbox, body, cause):
    with pytest.raises(CannotGrade, match="test_this") as caught:
        grade_paragraphs(tmp_path, sandbox, f"# this\n{body}")
    assert cause in str(caught.value)


def test_a_lenient_test_cannot_hide_a_refusal(tmp_path):
    files = one_suite("import m", "# this\ntry: os.fork()\nexcept BaseException: pass")
    done = run(tmp_path, files, {"m.py": OBLIGING})
    assert done.returncode and not (tmp_path / "results.json").exists()
    assert "Not graded" in done.stderr and "T.test_this starts" in done.stderr


def test_a_provided_modules_variable_cannot_differ_in_silence(tmp_path):
    source = "import given\ndef work(): given.count()"
    files = one_suite("import given, m", "# this\nm.work(); assert given.calls == 1")
    files |= {"given.py": "calls = 0\ndef count():\n    global calls\n    calls += 1", "m.py": source}
    done = run(tmp_path, files | {"suite.yaml": "student_files: [m.py]"}, {"m.py": source})
    assert done.returncode and "uses given.calls" in done.stderr
