"""Tests that pass in one process pass here. Each is run both ways, so plain Python is the oracle."""

import pytest

from tests.suites.paragraphs import OBLIGING, assert_all_pass
from tests.suites.support import graded


def test_values(tmp_path):
    tests = """
        # kept at any size
        W = np.ones((784, 256)); k = Keeper(); k.x = {"W": [W]}
        k.do("x['W'][0] -= 1"); assert W.sum() == 0
        W += 2; assert k.do("r = x['W'][0].mean()") == 2

        # many kept values
        lists = [[n] for n in range(100)]; keepers = [Keeper(one) for one in lists]
        for k in keepers: k.do("x.append(1)")
        assert all(len(one) == 2 for one in lists)

        # returned values stay in step
        k = Keeper(); got = k.do("r = me.x = [1]"); got.append(2)
        assert k.do("r = sum(x)") == 3 and k.x is got

        # aliases and rings
        row = [0]; grid = [row, row]; do("x[0].append(1)", grid); assert grid == [[0, 1], [0, 1]]
        ring = do("r = []; r.append(r)"); assert ring[0] is ring
        deep = ev("functools.reduce(lambda inner, _: [inner], range(500), [])"); assert len(str(deep)) == 1002

        # identity of what cannot change
        pair, text, token = tuple([1, 2]), " ".join("ab"), object()
        assert all(Keeper(one).do("r = x") is one for one in (pair, text, token, np.inf, 0.5, 10**4, np.float32(1)))
        assert ev("[np.nan]") == [np.nan] and ev("[float('nan')]") != ev("[float('nan')]")

        # views
        X = np.arange(12.0).reshape(3, 4); column = ev("x[:, 1]", X); column[:] = 0
        assert X[:, 1].sum() == 0 and np.shares_memory(X, column) and not np.shares_memory(X, ev("x + 0", X))
        assert do("a[1][:] = 7; r = x[0, 0]", X, X[0]) == 7
        do("x[:] = -1", X[:, ::2]); assert X[1].tolist() == [-1, 0, -1, 7]

        # layouts and dtypes
        assert ev("x.flags.f_contiguous", np.ones((2, 3), order="F")) and ev("x.T * 2", np.ones((2, 3))).flags.f_contiguous
        frozen = np.ones(2); frozen.flags.writeable = False
        self.assertRaises(ValueError, do, "x += 1", frozen)
        table = np.zeros(2, [("n", "i4"), ("w", "U3")]); do("x['n'] = 5", table); assert table["n"].sum() == 10
        cells = np.array([[1], None], object); do("x[0].append(2)", cells); assert cells[0] == [1, 2]
        assert ev("np.ma.masked_less([1, 2], 2)").mask.tolist() == [True, False]
        assert ev("np.float32") is np.float32 and ev("x.dtype", frozen) == np.float64
        assert type(ev("np.matrix([[1]])")) is np.matrix and ev("np.array(3)").shape == ()

        # containers
        values = [Counter("aab"), OrderedDict(a=1), deque([1], 3), {1}, bytearray(b"a"), defaultdict(lambda: 5)]
        do("x[0]['b'] += 2; x[1]['z'] = 0; x[1].move_to_end('a'); x[2].extend('abc'); x[3].add(2); x[4] += b'b'; x[5][0] += 1", values)
        assert values == [Counter("aabbb"), OrderedDict(z=0, a=1), deque("abc"), {1, 2}, b"ab", {0: 6}]
        assert ev("list(x)", {"a": 1}.items()) == [("a", 1)] and ev("{'a': 1}.keys()") == {"a"}
        assert ev("list(range(99)) + [2**70]")[-1] == 2**70 and ev("[0.5] * 99") == [0.5] * 99

        # constants
        for value in (datetime.datetime(2020, 1, 2, tzinfo=datetime.timezone.utc), datetime.timedelta(1), pathlib.Path("a/b"), 1j, range(3), frozenset([1]), ..., slice(1, 2)):
            back = ev("copy.deepcopy(x)", value); assert (type(back), back) == (type(value), value)

        # iterators
        numbers = (n for n in range(5)); assert ev("next(x) + next(x)", numbers) == 1 and next(numbers) == 2
        assert ev("sum(x)", map(abs, [-1, -2])) == 3 and isinstance(ev("(n for n in [1])"), types.GeneratorType)
        self.assertRaises(StopIteration, do, "next(iter([]))")

        # own objects
        @dataclasses.dataclass
        class Node:
            value: int
            next: object = None
            def twice(self): return 2 * self.value
            @property
            def size(self): return 1 + (self.next.size if self.next else 0)
        head = Node(1, Node(2))
        assert ev("x.twice() + x.size", head) == 4 and ev("dataclasses.asdict(x)['value']", head) == 1
        tail = do("r = x.next; r.next = x; x.next = None", head); assert tail.next is head and tail.size == 2
        assert ev("type(x)(5)", head) == Node(5) and ev("isinstance(x, a[1])", head, Node)

        # own classes of other sorts
        Color = enum.Enum("Color", "RED BLUE"); Point = namedtuple("Point", "x y")
        assert ev("type(x).BLUE", Color.RED) is Color.BLUE and ev("x._replace(y=x.x)", Point(1, 2)) == Point(1, 1)
        class Counting(list):
            reads = 0
            def __getitem__(self, at): self.reads += 1; return super().__getitem__(at)
        items = Counting([1, 2]); assert do("x.append(3); r = x[2] + x[0]", items) == 4 and items.reads == 2
        space = types.SimpleNamespace(rate=1); do("x.rate /= 2", space); assert space.rate == 0.5

        # mocks
        net = MagicMock(); net.loss.return_value = 3
        assert do("x.optimizer.step(1); r = x.loss() + len(x)", net) == 3
        net.optimizer.step.assert_called_once_with(1)

        # errors of callbacks
        class Mine(KeyError): pass
        def fail(): raise Mine("why")
        self.assertRaises(Mine, do, "x()", fail)
        assert do("try: x()\\nexcept KeyError as e: r = e.args", fail) == ("why",)
        self.assertRaises(json.JSONDecodeError, ev, "json.loads('{')")

        # seeded draws
        for library, draw in ((np.random, "np.random.randn(3).tolist()"), (random, "random.gauss(0, 1)")):
            library.seed(1); mixed = [ev(draw), library.random(), ev(draw)]
            library.seed(1); own = (lambda: np.random.randn(3).tolist()) if library is np.random else (lambda: random.gauss(0, 1))
            assert mixed == [own(), library.random(), own()]
        do("np.random.seed(x)", 42); assert np.random.rand() == np.random.RandomState(42).rand()

        # a seed that the test knows
        do("random.seed(3); random.random()"); same = random.Random(3); same.random()
        assert random.random() == same.random()

        # passed generators
        for make, draw in ((np.random.default_rng, "x.integers(9, size=3, dtype='i4')"), (np.random.RandomState, "x.randn(9999)"), (random.Random, "x.random()")):
            one, other = make(3), make(3); ev(draw, one); ev(draw, other)
            assert one.random() == ev("x.random()", other) != make(3).random()

        # patches of libraries
        with patch("time.sleep") as sleep, patch("numpy.linalg.inv", side_effect=RuntimeError), patch("builtins.sorted", return_value=7):
            assert do("time.sleep(99); r = sorted([2, 1])") == 7
            self.assertRaises(RuntimeError, ev, "np.linalg.inv(1)")
        sleep.assert_called_once_with(99); assert ev("sorted([2, 1])") == [1, 2]
        with patch("builtins.open", mock_open(read_data="a\\nb")) as opened:
            assert do("with open('f') as f: r = list(f)") == ["a\\n", "b"]; time.sleep(0.12)
        opened.assert_called_once_with("f")
        real, math.floor = math.floor, lambda x: "patched"
        assert ev("math.floor(1)") == "patched"; math.floor = real

        # scripted input
        with patch("builtins.input", side_effect=[*map(str, range(3000)), EOFError]) as typed:
            assert ev("sum(int(input(n % 2)) for n in range(2500))") == sum(range(2500))
            assert (typed.call_count, typed.call_args.args, input()) == (2500, (1,), "2500")
            self.assertRaises(EOFError, do, "while True: input()")

        # the process as a whole
        assert "wave" not in sys.modules; do("import wave"); assert "wave" in sys.modules
        start = time.process_time(); do("end = time.process_time() + 0.2\\nwhile time.process_time() < end: pass")
        assert time.process_time() - start >= 0.2

        # settings
        with patch.dict(os.environ, RATE="3"), patch("sys.argv", ["m", "-v"]), np.printoptions(precision=1):
            assert ev("os.environ['RATE'], sys.argv[1], str(np.array([1 / 3]))") == ("3", "-v", "[0.3]")
        assert ev("'RATE' not in os.environ")
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert do("try: warnings.warn('no')\\nexcept UserWarning: r = 1") == 1
        with self.assertLogs("train", "INFO") as logs: do("logging.getLogger('train').info('step %d', 1)")
        assert logs.output == ["INFO:train:step 1"]
    """
    assert_all_pass(tmp_path, "from m import Keeper, do, ev", tests, {"m.py": OBLIGING})


CLASSES = """
import collections.abc, contextlib, dataclasses, functools
from given import Node
@functools.total_ordering
class Number:
    def __init__(self, n): self.n = n
    def __eq__(self, other): return self.n == getattr(other, "n", other)
    def __lt__(self, other): return self.n < getattr(other, "n", other)
    def __sub__(self, other): return Number(self.n - other)
    def __rsub__(self, other): return Number(other - self.n)
    def __truediv__(self, other): return Number(self.n / other)
    def __abs__(self): return abs(self.n)
def number(n): return Number(n)
class Base:
    def __init__(self, size): self.size = size
    def area(self, unit: str = "m") -> int:
        return self.side() ** 2
    def side(self): return self.size
    def __len__(self): return self.size
class Table(collections.abc.Mapping):
    __getitem__, __iter__, __len__ = {1: 2}.__getitem__, {1: 2}.__iter__, {1: 2}.__len__
class Full(Exception):
    def __init__(self, size): super().__init__(f"{size} items"); self.size = size
    def advice(self): return "pop"
@dataclasses.dataclass
class Pair:
    low: int
    high: object = 2
def push(): raise Full(3) from KeyError()
@contextlib.contextmanager
def forgiving(log):
    try: yield 1
    except KeyError: log.append("caught")
def grow(node): return Node(node.value + 1, node)
"""


def test_objects(tmp_path):
    tests = """
        # operators with plain values
        assert m.number(2) == 2 and 2 == m.number(2) and m.number([1, 2]) == [1, 2] and m.number("ab") == "ab"
        assert m.number(2) != 3 and 1 < m.number(2) <= 2 and m.number([]) == []
        assert (m.number(5) - 3).n == 2 and (5 - m.number(3)).n == 2 and (m.number(6) / 3).n == 2
        self.assertAlmostEqual(m.number(2.0001), 2, delta=0.001); self.assertRaises(TypeError, hash, m.number(1))

        # subclass
        class Double(m.Base):
            def __init__(self, size): super().__init__(size); self.factor = 2
            def side(self): return self.factor * super().side()
            def __len__(self): return super().__len__() + 1
        one = Double(3); assert (one.area(), len(one)) == (36, 4) and isinstance(one, m.Base) and type(one) is Double

        # patched class
        with patch.object(m.Base, "side", return_value=5): assert m.Base(1).area() == 25
        with patch("m.Base.side", autospec=True, return_value=4): assert m.Base(1).area() == 16
        assert m.Base(2).area() == 4

        # standard bases
        assert isinstance(m.Table(), collections.abc.Mapping) and issubclass(m.Table, collections.abc.Mapping)
        assert isinstance(m.Base(1), collections.abc.Sized) and not isinstance(m.Base(1), collections.abc.Iterable)
        assert dict(m.Table()) == {1: 2} and m.Table() == {1: 2} and not m.Base(0) and inspect.isclass(m.Base)
        assert type(1) is int and isinstance(int, type) and type("A", (), {"a": 1}).a == 1

        # inspection
        assert str(inspect.signature(m.Base(1).area)) == "(unit: str = 'm') -> int"
        assert inspect.getsource(m.Base.side).strip() == "def side(self): return self.size"
        assert "class Full" in inspect.getsource(m) and "class Full" in open(m.__file__).read()
        assert m.push.__code__.co_argcount == 0 and inspect.isfunction(m.push) and inspect.ismethod(m.Base(1).side)
        assert "push" in dict(inspect.getmembers(m, inspect.isfunction)) and "push" in vars(m) and "side" in vars(m.Base)

        # every member of the module
        assert {type(getattr(m, name)).__name__ for name in dir(m)} >= {"module", "function", "dict"}
        assert not any("autograder" in str(getattr(getattr(m, name), "__module__", "")) for name in vars(m))

        # errors
        with self.assertRaises(m.Full) as caught: m.push()
        error = caught.exception
        assert (str(error), error.size, error.advice(), type(error.__cause__)) == ("3 items", 3, "pop", KeyError)
        assert str(m.Full(1)) == "1 items"

        # dataclasses
        assert dataclasses.asdict(m.Pair(1, [m.Pair(3)])) == {"low": 1, "high": [{"low": 3, "high": 2}]}
        assert dataclasses.replace(m.Pair(1), high=5) == m.Pair(1, 5) and not dataclasses.is_dataclass(m.Base)
        assert [(field.name, field.type) for field in dataclasses.fields(m.Pair)] == [("low", int), ("high", object)]

        # pickled
        assert [one.area() for one in pickle.loads(pickle.dumps([m.Base(2)]))] == [4]

        # with
        log = []
        with m.forgiving(log) as one: {}[one]
        assert log == ["caught"]

        # given classes
        first = Node(1); second = m.grow(first)
        assert type(second) is Node and second.next is first and second.total() == 3
    """
    given = "class Node:\n    def __init__(self, value, next=None): self.value, self.next = value, next\n    def total(self): return self.value + (self.next.total() if self.next else 0)"
    more = {"given.py": given, "m.py": CLASSES}
    assert_all_pass(tmp_path, "import m\nfrom given import Node", tests, {"m.py": CLASSES}, more)


def test_files(tmp_path):
    tests = """
        # written and read
        do("np.save(x, [1, 2]); os.makedirs('out/deep'); open('out/deep/log.txt', 'w').write('hi')", "w.npy")
        assert np.load("w.npy").tolist() == [1, 2] and os.listdir("out/deep") == ["log.txt"]
        do("os.remove('w.npy')"); assert not os.path.exists("w.npy")

        # by a fixed name
        for text in "12":
            pathlib.Path("input.txt").write_text(text); assert ev("open('input.txt').read()") == text
        os.remove("input.txt"); assert not ev("os.path.exists('input.txt')")

        # temporary
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, "a.txt"); path.write_text("a")
            assert ev("os.listdir(x)", folder) == ["a.txt"] and ev("x", path) == path
            made = do("r = os.path.join(x['to'], 'b.txt'); open(r, 'w').write('b')", {"to": folder})
            assert made == os.path.join(folder, "b.txt") and open(made).read() == "b"

        # in another folder
        here = os.getcwd(); os.chdir(tempfile.mkdtemp())
        try:
            pathlib.Path("c.txt").write_text("c"); do("os.rename('c.txt', 'd.txt')"); assert os.listdir() == ["d.txt"]
        finally: os.chdir(here)

        # the suites data
        with patch("builtins.input", return_value="tests/rows.txt"): assert ev("open(input()).read()") == "1\\n2\\n"
        assert ev("sorted(os.listdir(x))", "images") == ["a.txt", "b.txt"]

        # open files
        with open("tests/rows.txt") as file:
            assert ev("x.readline()", file) == "1\\n" and file.read() == "2\\n"
            file.seek(0); assert ev("np.loadtxt(x).sum()", file) == 3
        with open("o.txt", "w") as file: do("print(1, file=x)", file)
        assert open("o.txt").read() == "1\\n"
        text = io.StringIO("ab"); do("x.read(1); x.write('c')", text); assert text.getvalue() == "ac"

        # an open archive
        np.savez("tests/set.npz", X=[1, 2])
        with np.load("tests/set.npz") as archive: assert ev("x['X'].sum()", archive) == 3

        # pickles
        do("pickle.dump({'w': [1]}, open('model.pkl', 'wb'))")
        with open("model.pkl", "rb") as file: assert pickle.load(file) == {"w": [1]}
        with open("tests/own.pkl", "wb") as file: pickle.dump(np.ones(1), file)
        with open("tests/own.pkl", "rb") as file: assert pickle.load(file) == 1

        # uploads
        assert open("answers.txt").read() == "b" and os.stat("m.py").st_size == len(open("m.py").read())
    """
    more = {"tests/rows.txt": "1\n2\n", "images/a.txt": "", "images/b.txt": ""}
    assert_all_pass(tmp_path, "from m import do, ev", tests, {"m.py": OBLIGING, "answers.txt": "b"}, more)


PROGRAM = """
import sys
from m import ev
if __name__ == "__main__":
    for path in sys.argv[1:]:
        open("copy.txt", "w").write(open(path).read())
    while (line := input("> ")) != "quit":
        print(ev(line))
    sys.exit(3)
"""
SCRIPT = "import sys\nn = int(input())\nprint(2 * n)\nif n > 9: sys.exit()\nprint('small')"


def test_programs(tmp_path):
    tests = """
        # input and status
        done = subprocess.run([sys.executable, "prog.py"], input="1 + 1\\nquit\\n", capture_output=True, text=True)
        assert (done.stdout, done.returncode) == ("> 2\\n> ", 3)

        # an error
        done = subprocess.run([sys.executable, "-m", "prog"], input=b"1 / 0\\n", capture_output=True)
        assert done.returncode == 1 and done.stderr.endswith(b"ZeroDivisionError: division by zero\\n")

        # a dialogue beside other calls
        keeper = Keeper(1)
        with subprocess.Popen([sys.executable, "-u", "prog.py"], stdin=-1, stdout=-1, text=True) as program:
            for n in range(2):
                program.stdin.write(f"{n} + 5\\n"); program.stdin.flush()
                assert program.stdout.readline() == f"> {n + 5}\\n" and keeper.x == 1
            assert program.poll() is None
            program.terminate(); assert program.wait() == -15

        # a timeout
        with self.assertRaises(subprocess.TimeoutExpired):
            subprocess.run([sys.executable, "prog.py"], input=b"time.sleep(9)\\n", timeout=0.3, stdout=-3)

        # a shell and files
        pathlib.Path("in.txt").write_text("quit\\n")
        assert os.system(f"{sys.executable} prog.py tests/rows.txt < in.txt > out.txt 2>&1") == 3 << 8
        assert (open("out.txt").read(), open("copy.txt").read()) == ("> ", "rows")
        assert subprocess.getoutput(f"echo 4 | {sys.executable} script.py | grep 8") == "8"

        # imports
        for typed, expected in (("2", "4\\nsmall\\n"), ("10", "20\\n")):
            sys.modules.pop("script", None)
            with patch("builtins.input", return_value=typed), contextlib.redirect_stdout(io.StringIO()) as out:
                with contextlib.suppress(SystemExit): import script
            assert out.getvalue() == expected

        # other ways to run a file
        def by_spec(path="script.py"):
            spec = importlib.util.spec_from_file_location("theirs", path)
            spec.loader.exec_module(module := importlib.util.module_from_spec(spec)); return module.n
        def by_exec(): exec(open("script.py").read(), names := {}); return names["n"]
        def by_reload(): import script; return importlib.reload(script).n
        ways = by_spec, by_exec, by_reload, lambda: runpy.run_path("script.py")["n"], lambda: by_spec(shutil.copy("script.py", "other.py"))
        for n, way in enumerate(ways):
            with patch("sys.stdin", io.StringIO(f"{n}\\n" * 2)): assert way() == n
    """
    upload = {"m.py": OBLIGING, "prog.py": PROGRAM, "script.py": SCRIPT}
    assert_all_pass(tmp_path, "from m import Keeper", tests, upload, {"tests/rows.txt": "rows"})


def test_frames_and_estimators(tmp_path):
    pytest.importorskip("pandas")
    pytest.importorskip("sklearn")
    libraries = """
import pandas as pd, scipy.sparse, scipy.stats
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
X, y = np.arange(8.0)[:, None], np.arange(8.0)
"""
    own = "class Mean(RegressorMixin, BaseEstimator):\n    def fit(self, X, y): self.mean_ = y.mean(); return self\n    def predict(self, X): return np.full(len(X), self.mean_)\n"
    tests = """
        # frames
        frame = pd.DataFrame({"a": [1, 2], "b": ["x", None], "c": pd.Categorical(["u", "v"])}, index=pd.date_range("2020", periods=2))
        pd.testing.assert_frame_equal(ev("x.copy()", frame), frame)
        assert do("x['a'] *= 2; x.drop(columns='b', inplace=True); r = x", frame) is frame
        assert list(frame) == ["a", "c"] and frame["a"].tolist() == [2, 4]
        k = Keeper(frame); frame.loc[:, "a"] = 0; assert k.do("r = x.a.sum()") == 0
        assert type(ev("x.columns", frame)) is pd.Index and ev("x.index[0]", frame) == pd.Timestamp("2020")
        assert ev("x.dtypes", frame)["c"] == "category" and ev("x.groupby('a')", frame).ngroups == 1
        column = frame["a"].copy(); do("x.iloc[0] = 9", column); assert (column.name, column.sum()) == ("a", 9)

        # sparse
        matrix = ev("scipy.sparse.csr_matrix(np.eye(2))"); assert scipy.sparse.issparse(matrix) and matrix.nnz == 2
        do("x.data *= 3", matrix); assert matrix.sum() == 6
        column = scipy.sparse.csr_matrix(np.ones((9, 1)))
        k = Keeper(row := column.T); column[0] = 0; column.eliminate_zeros()
        assert k.do("r = x.toarray().sum()") == row.toarray().sum() == 8

        # passed estimators
        for model in (Ridge(alpha=2), DecisionTreeRegressor(), make_pipeline(scaler := StandardScaler(), Ridge())):
            assert ev("x.fit(X, y)", model) is model
            np.testing.assert_allclose(model.predict(X), clone(model).fit(X, y).predict(X))
        assert scaler.mean_ == 3.5 and ev("len(list(x.split(X)))", KFold(4)) == 4
        assert ev("x.cdf(1)", scipy.stats.norm(1)) == 0.5 == ev("x.cdf(0)", scipy.stats.norm)

        # the suites own estimator
        class Zero(BaseEstimator):
            def __init__(self, level=0): self.level = level
            def fit(self, X, y): self.size_ = len(X); return self
        assert ev("clone(x).fit(X, y)", Zero(2)).get_params() == {"level": 2}

        # returned estimators
        model = ev("Ridge().fit(X, y)")
        assert isinstance(model, Ridge) and type(model) is Ridge and not isinstance(model, StandardScaler)
        assert isinstance(Mean(), RegressorMixin) and isinstance(Mean(), BaseEstimator) and issubclass(Mean, BaseEstimator)
        assert len(cross_val_score(Mean(), X, y, cv=2)) == 2 and model.score(X, y) > 0.9
        self.assertRaises(NotFittedError, ev, "Ridge().predict(X)")
    """
    top = f"from m import Keeper, Mean, do, ev{libraries}"
    assert_all_pass(tmp_path, top, tests, {"m.py": OBLIGING + libraries + own})


def test_tensors(tmp_path):
    pytest.importorskip("torch")
    own = "import torch\nclass Net(torch.nn.Module):\n    def __init__(self): super().__init__(); self.fc = torch.nn.Linear(2, 1)\n    def forward(self, x): return self.fc(x)\n"
    tests = """
        # values
        x = torch.ones(2); out = ev("x * 2", x); assert type(out) is torch.Tensor and out.shape == ev("x.shape", x)
        do("x.add_(1)", x); assert torch.equal(x, out) and ev("x.bfloat16()", x).dtype is ev("torch.bfloat16")
        assert ev("x > 0", x).all() and ev("x.sum()", x).item() == 4

        # gradients
        x = torch.tensor([1.0, 2.0], dtype=torch.float64, requires_grad=True)
        ev("x ** 2", x * 3).sum().backward(); assert x.grad.tolist() == [18, 36]
        assert torch.autograd.gradcheck(lambda x: ev("x.sin()", x), x) and torch.autograd.gradgradcheck(lambda x: ev("x ** 3", x), x)
        with torch.no_grad(): assert not ev("x * 2", x).requires_grad

        # the students module
        net = Net(); assert isinstance(net, torch.nn.Module) and isinstance(net.fc, torch.nn.Linear)
        net.fc.weight.data.fill_(1); torch.nn.init.zeros_(net.fc.bias)
        optimizer = torch.optim.SGD(net.parameters(), lr=0.5)
        for expected in (2, 0.5):
            optimizer.zero_grad(); out = net(torch.ones(2)); assert out.item() == expected
            out.backward(); optimizer.step()
        net.load_state_dict(Net().state_dict()); assert sum(p.numel() for p in net.parameters()) == 3

        # the suites module
        class Own(torch.nn.Module):
            def __init__(self): super().__init__(); self.fc = torch.nn.Linear(2, 1)
            def forward(self, x): return self.fc(x).tanh()
        for net in (torch.nn.Sequential(torch.nn.Linear(2, 1)), Own()):
            same = copy.deepcopy(net); optimizers = [torch.optim.Adam(one.parameters()) for one in (net, same)]
            loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.ones(4, 2)), 2)
            do("for (b,) in a[2]: a[1].zero_grad(); x(b).sum().backward(); a[1].step()\\nx.eval()", net, optimizers[0], loader)
            for (b,) in loader: optimizers[1].zero_grad(); same(b).sum().backward(); optimizers[1].step()
            assert not net.training and torch.equal(net(torch.ones(2)), same(torch.ones(2)))

        # seeds
        torch.manual_seed(1); mixed = [ev("torch.randn(3)"), torch.randn(3), ev("torch.randn(3)")]
        torch.manual_seed(1); assert all(torch.equal(one, torch.randn(3)) for one in mixed)
    """
    assert_all_pass(tmp_path, "import torch\nfrom m import Net, do, ev", tests, {"m.py": OBLIGING + own})


def test_a_script_trades_files_as_it_loads(tmp_path):
    upload = {"m.py": "open('made.txt', 'w').write('1')", "second.py": "text = open('given.txt').read()"}
    tests = """
        # it writes
        assert open("made.txt").read() == "1"

        # it reads
        pathlib.Path("given.txt").write_text("2"); import second; assert second.text == "2"
    """
    assert_all_pass(tmp_path, "import m", tests, upload)


def test_plots(tmp_path):
    pytest.importorskip("matplotlib")
    pyplot = "import matplotlib.pyplot as plt\n"
    tests = """
        # the current figure
        plt.figure(); do("plt.plot([1, 2]); plt.title('Loss')")
        assert (plt.gca().get_title(), plt.gca().lines[0].get_ydata().tolist()) == ("Loss", [1, 2])
        assert isinstance(plt.gcf(), plt.Figure)
    """
    assert_all_pass(tmp_path, f"{pyplot}from m import do", tests, {"m.py": pyplot + OBLIGING})


def test_monkeypatch_puts_back_what_it_replaced(tmp_path):
    tests = """
        import m
        def test_patched(monkeypatch):
            monkeypatch.setattr("m.K", 4); monkeypatch.setattr(m.box, "size", 5); monkeypatch.delattr(m.Box, "size")
            assert m.read() == (4, 5, None)
        def test_after(): assert m.read() == (1, 2, 2)
    """
    source = "K = 1\nclass Box: size = 2\nbox = Box()\ndef read(): return K, box.size, vars(Box).get('size')"
    assert graded(tmp_path, {"test_it.py": tests}, {"m.py": source})["score"] == 2
