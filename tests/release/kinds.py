"""Small assignments of each kind: a package, one with starter code, and an analysis."""

import numpy as np

from tests.support import write_files

PACKAGE = {
    "net/__init__.py": "",
    "net/helpers.py": "def rows(x):\n    return len(x)\n",
    "net/layers.py": '''\
import numpy as np

from .helpers import rows


def forward(x):
    """Return the squares, and a cache."""
    # BEGIN SOLUTION
    return x * x, 2 * x
    # END SOLUTION


def backward(upstream, cache):
    # BEGIN SOLUTION
    return upstream * cache
    # END SOLUTION


def penalty(W, reg=1.0):
    # BEGIN SOLUTION
    return reg * np.sum(W * W), 2 * reg * W
    # END SOLUTION


class Scaler:
    def fit(self, X):
        # BEGIN SOLUTION
        self.centre = X.sum(axis=0) / rows(X)
        # END SOLUTION

    def apply(self, X):
        # BEGIN SOLUTION
        return X - self.centre
        # END SOLUTION
''',
    "net/optim.py": """\
from net.layers import penalty


def step(w, state, rate=0.1):
    # BEGIN SOLUTION
    state["count"] += 1
    return w - rate * penalty(w)[1]
    # END SOLUTION
""",
    "public.py": """\
def output(forward, x):
    return forward(x)[0]


def back(backward, forward, x, upstream):
    return backward(upstream, forward(x)[1])


def centre(Scaler, X):
    scaler = Scaler()
    scaler.fit(X)
    return scaler.centre


def applied(Scaler, X, Z):
    scaler = Scaler()
    scaler.fit(X)
    return scaler.apply(Z)
""",
    "rubric.py": """\
import net
import numpy as np
import public

from autograder.authoring import Args, Assignment

assignment = Assignment(net, title="Net", seed=0x5A17C3E9B2D04F68A1C7E3B5D9F20486)


@assignment.task(points=2, driver=public.output)
def forward(rng, size):
    return rng.normal(size=size.n)


@assignment.task(points=2, driver=public.back, uses=["forward"])
def backward(rng, size):
    return rng.normal(size=size.n), rng.normal(size=size.n)


@assignment.task(points={"loss": 1, "gradient": 1})
def penalty(rng, size):
    return Args(rng.normal(size=(size.d, size.c)), reg=size.pick(0.3, 2.0))


@penalty.accept
def halved(W, reg=1.0):
    return 0.5 * reg * (W**2).sum(), reg * W


@assignment.task(points=2, target="Scaler.fit", driver=public.centre)
def fit(rng, size):
    return rng.normal(size=(size.n, size.d))


@assignment.task(points=2, target="Scaler.apply", driver=public.applied)
def apply(rng, size):
    return rng.normal(size=(size.n, size.d)), rng.normal(size=(size.m, size.d))


@apply.mistake("You centre each batch on its own mean.")
def own_mean(self, X):
    return X - X.mean(axis=0)


@assignment.task(points=2, mutates=["state"])
def step(rng, size):
    return Args(rng.normal(size=size.d), {"count": size.n}, rate=0.3)
""",
    "alternatives/powers.py": "def forward(x):\n    return x**2, x\n\n\ndef backward(upstream, x):\n    return 2 * x * upstream\n",
    "alternatives/tree/net/optim.py": "def step(w, state, rate=0.1):\n    state.update(count=state['count'] + 1)\n    return w * (1 - 2 * rate)\n",
    "lesson.md": "## Squares\n\n{{ task forward }}\n\n```python\nprint(forward(np.array([3.0]))[0], layers.rows([1]))\n```\n",
}

STARTED = {
    "stats.py": "import numpy as np\n\n\ndef spread(x):\n    total = 0.0\n    total = np.sum(np.abs(x - np.median(x, axis=0))) / len(x)\n    return total\n",
    "starter/stats.py": "import numpy as np\n\n\ndef spread(x):\n    total = 0.0\n    # Your code here.\n    return total\n",
    "rubric.py": """\
import stats

from autograder.authoring import Assignment

assignment = Assignment(stats, title="Stats", seed=0x5A17C3E9B2D04F68A1C7E3B5D9F20486, starter="starter")


@assignment.task(points=2)
def spread(rng, size):
    return rng.normal(size=(size.n, size.d))
""",
}

LABELS = np.random.default_rng(0).choice(["cat", "dog"], 60).tolist()


def table(header, *columns):
    return "".join(f"{','.join(map(str, row))}\n" for row in [header, *zip(*columns, strict=True)])


ANALYSIS = {
    "data/heights.txt": "1.62 1.71 1.55 1.93 1.80 1.77 1.69\n",
    "study.py": """\
import numpy as np

heights = np.loadtxt("data/heights.txt")

# The mean height, in feet.
# BEGIN SOLUTION
metres = heights.mean()
feet = metres / 0.3048
# END SOLUTION

inches = heights / 0.0254

# How many are over 67 inches?
# BEGIN SOLUTION
n_tall = np.count_nonzero(inches // 67)
# END SOLUTION
""",
    "public.py": "import numpy as np\n\n\ndef accuracy(predicted, truth):\n    return np.mean(np.asarray(predicted) == np.asarray(truth))\n",
    "rubric.py": f"""\
import public
import study

from autograder.authoring import Assignment, at_least

assignment = Assignment(study, title="Study", seed=0x5A17C3E9B2D04F68A1C7E3B5D9F20486, data=["data/heights.txt"])
feet = assignment.value("feet", points=2)
assignment.value("n_tall", points=2)
truth = dict(enumerate({LABELS}, 500))
assignment.predictions("guesses.csv", truth=truth, points=3, judge=at_least(0.9, public.accuracy), id_column="id", column="pet")


@feet.mistake("That is in metres.")
def metres():
    return study.heights.mean()
""",
    "guesses.csv": table(["id", "pet"], range(500, 560), LABELS),
    "lesson.md": "## Heights\n\n{{ task feet }}\n",
}


def write(folder, files, *edits):
    """Each edit is a path, a text in that file, and what replaces it. With no such text, it is appended."""
    files = dict(files)
    for path, old, new in edits:
        assert old in files.get(path, "")
        files[path] = files[path].replace(old, new) if old else files.get(path, "") + new
    return write_files(folder, files)
