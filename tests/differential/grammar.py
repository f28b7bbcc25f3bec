"""The pieces that programs are made of. In each, `$n` is a number that keeps its names apart from others'.

A task's answer is multiplied by a setting, so it is right when that is 1. A source gives a number, each
carrier passes it on in some way that students use, and a definition binds the task's name to a function
that uses it. A line of three dashes marks where a cell may end and other pieces may come between.
"""

from typing import NamedTuple

from tests.differential.programs import FORMS


class Piece(NamedTuple):
    code: str
    # The expression that gives the setting once the code has run.
    value: str = ""
    files: dict[str, str] = {}  # noqa: RUF012
    forms: tuple[str, ...] = FORMS


MODULE, NOTEBOOK = ("module",), ("notebook",)

# `$final` is a literal here.
SOURCES = {
    "literal": Piece("", "$final"),
    "text_file": Piece("with open('setting$n.txt') as file$n:\n    read$n = float(file$n.read())", "read$n", {"setting$n.txt": "$final"}),
    "csv_file": Piece("table$n = np.loadtxt('data/table$n.csv', delimiter=',')", "table$n[1]", {"data/table$n.csv": "7,$final"}),
    "json_file": Piece("import json\nfrom pathlib import Path", "json.loads(Path('config$n.json').read_text())['k']", {"config$n.json": '{"k": $final}'}),
    "file_beside_module": Piece("import os\nHERE$n = os.path.dirname(os.path.abspath(__file__))", "float(np.loadtxt(os.path.join(HERE$n, 'k$n.txt')))", {"k$n.txt": "$final"}, MODULE),
    "helper": Piece("import utils$n", "utils$n.K", {"utils$n.py": "K = $first\nK = $final"}),
    "helper_star": Piece("from consts$n import *", "STAR$n", {"consts$n.py": "STAR$n = $final"}),
    "helper_main_guard": Piece("from tools$n import K as k$n", "k$n", {"tools$n.py": "K = $final\nif __name__ == '__main__':\n    K = $first"}),
    "helper_on_path": Piece("import sys\nsys.path.append('src$n')\n---\nimport far$n", "far$n.K", {"src$n/far$n.py": "K = $final"}),
    "helper_by_name": Piece("import importlib\nnamed$n = importlib.import_module('by' + 'name$n')", "named$n.K", {"byname$n.py": "K = $final"}),
    "namespace_package": Piece("from lib$n.inner import get as get$n", "get$n()", {"lib$n/inner.py": "def get():\n    return $final"}),
    "package_absolute": Piece("import pkg$n", "pkg$n.K", {"pkg$n/__init__.py": "from pkg$n.core import K", "pkg$n/core.py": "import pkg$n.base\nK = pkg$n.base.B", "pkg$n/base.py": "B = $final"}),
    "package_relative": Piece("from pkg$n.sub import deep as deep$n", "deep$n.K", {"pkg$n/__init__.py": "from . import base", "pkg$n/base.py": "B = $final", "pkg$n/sub/__init__.py": "", "pkg$n/sub/deep.py": "from ..base import B as K"}),
    "package_data": Piece("import kit$n", "kit$n.K", {"kit$n/__init__.py": "from pathlib import Path\nK = float((Path(__file__).parent / 'k.txt').read_text())", "kit$n/k.txt": "$final"}),
}  # fmt: skip

# Each holds `$first` for a while, and ends up with the expression `$final`.
CARRIERS = {
    "constant": Piece("K$n = $final", "K$n"),
    "constant_again": Piece("K$n = $first\n---\nK$n = $final", "K$n"),
    "annotated": Piece("K$n: float = $first\n---\nK$n: float = $final", "K$n"),
    "augmented": Piece("K$n = $first\n---\nK$n += $final - $first", "K$n"),
    "unpacked": Piece("a$n, b$n = $final, $first\n---\na$n, b$n = b$n, a$n", "b$n"),
    "walrus": Piece("K$n = $first\n---\nprint(K$n := $final)", "K$n"),
    "was_a_function": Piece("def K$n():\n    return $first\n---\nK$n = $final", "K$n"),
    "was_a_constant": Piece("K$n = $first\n---\ndef K$n():\n    return $final", "K$n()"),
    "was_an_import": Piece("from math import e as K$n\n---\nK$n = $final", "K$n"),
    "deleted": Piece("K$n = $first\n---\ndel K$n\n---\ntry:\n    K$n\nexcept NameError:\n    K$n = $final", "K$n"),
    "temporary": Piece("tmp$n = $final\nK$n = tmp$n\n---\ntmp$n = $first\ndel tmp$n", "K$n"),
    "globals": Piece("K$n = $first\n---\nglobals()['K' + '$n'] = $final", "K$n"),
    "exec": Piece("K$n = $first\n---\nexec('K$n = %r' % float($final))", "K$n"),
    "global_setter": Piece("K$n = $first\ndef set$n(value):\n    global K$n\n    K$n = value\n---\nset$n($final)", "K$n"),
    "made_by_a_call": Piece("def setup$n():\n    global K$n\n    K$n = $final\n    return 'ok'\n---\nstatus$n = setup$n()", "K$n"),
    "counter": Piece("calls$n = 0\n---\ndef counted$n():\n    global calls$n\n    calls$n += 1\n    return $final", "counted$n()"),
    "lazy_global": Piece("cache$n = None\n---\ndef load$n():\n    global cache$n\n    if cache$n is None:\n        cache$n = $final\n    return cache$n", "load$n()"),
    "dict_item": Piece("config$n = {'k': $first}\n---\nconfig$n['k'] = $final", "config$n['k']"),
    "dict_update": Piece("config$n = dict(k=$first)\n---\nconfig$n.update(k=$final)", "config$n['k']"),
    "list_append": Piece("history$n = [$first]\n---\nhistory$n.append($final)", "history$n[-1]"),
    "list_pop": Piece("stack$n = [$final, $first]\n---\nprint(stack$n.pop())", "stack$n[-1]"),
    "alias": Piece("box$n = [$first]\nsame$n = box$n\n---\nsame$n[0] = $final", "box$n[0]"),
    "array_out": Piece("w$n = np.full(2, float($first))\n---\nnp.add(np.zeros(2), $final, out=w$n)", "w$n[0]"),
    "array_view": Piece("w$n = np.full(3, float($first))\nview$n = w$n[1:]\n---\nview$n.fill($final)", "w$n[2]"),
    "changed_by_callee": Piece("def put$n(target, value):\n    target[0] = value\nbox$n = [$first]\n---\nput$n(box$n, $final)", "box$n[0]"),
    "comprehension": Piece("seen$n = [$first]\n---\n[seen$n.append(v) for v in (0, $final)]", "seen$n[-1]"),
    "if": Piece("K$n = $first\n---\nif np.pi > 3:\n    K$n = $final\nelse:\n    K$n = $first", "K$n"),
    "if_not_taken": Piece("K$n = $final\nDEBUG$n = False\n---\nif DEBUG$n:\n    K$n = $first", "K$n"),
    "for": Piece("K$n = $first\n---\nfor K$n in (0, $final):\n    pass", "K$n"),
    "while": Piece("K$n, left$n = $first, 3\n---\nwhile left$n:\n    left$n -= 1\n    K$n = $final", "K$n"),
    "match": Piece("K$n = $first\n---\nmatch {'k': $final}:\n    case {'k': K$n}:\n        pass", "K$n"),
    "with": Piece("import contextlib\nK$n = $first\n---\nwith contextlib.nullcontext($final) as K$n:\n    print('set')", "K$n"),
    "try_missing": Piece("try:\n    import no_such_package\n    K$n = $first\nexcept ImportError:\n    K$n = $final", "K$n"),
    "try_plotting": Piece("try:\n    import matplotlib.pyplot as plt\n    K$n = $final\nexcept ImportError:\n    K$n = $first", "K$n"),
    "beside_a_plot": Piece("import matplotlib.pyplot as plt\nK$n = $first\n---\nfor v$n in (0, $final):\n    K$n = v$n\n    plt.rcParams['lines.linewidth'] = 2", "K$n"),
    "under_a_bar": Piece("from tqdm import tqdm\nK$n = $first\n---\nfor v$n in tqdm([0, $final]):\n    K$n = v$n", "K$n"),
    "guard_not_run": Piece("K$n = $final\n---\nif __name__ == '__main__':\n    K$n = $first", "K$n", forms=MODULE),
    "guard_run": Piece("K$n = $first\n---\nif __name__ == '__main__':\n    K$n = $final", "K$n", forms=NOTEBOOK),
    "closure": Piece("def make$n(k):\n    def get():\n        return k\n    return get\nget$n = make$n($first)\n---\nget$n = make$n($final)", "get$n()"),
    "nonlocal": Piece("def cell$n():\n    k = $first\n    def put(value):\n        nonlocal k\n        k = value\n    return put, lambda: k\nput$n, get$n = cell$n()\n---\nput$n($final)", "get$n()"),
    "partial_again": Piece("from functools import partial\ndef pick$n(k=$first):\n    return k\n---\npick$n = partial(pick$n, k=$final)", "pick$n()"),
    "default_argument": Piece("K$n = $final\ndef get$n(k=K$n):\n    return k\n---\nK$n = $first", "get$n()"),
    "function_attribute": Piece("def holder$n():\n    return holder$n.k\nholder$n.k = $first\n---\nholder$n.k = $final", "holder$n()"),
    "warm_cache": Piece("import functools\nK$n = $final\n@functools.cache\ndef get$n():\n    return K$n\n---\nget$n()\n---\nK$n = $first", "get$n()"),
    "generator": Piece("values$n = iter([$first, $final])\n---\nnext(values$n)\n---\nK$n = next(values$n)", "K$n"),
    "registry": Piece("RULES$n = {'k': lambda: $first}\ndef register$n(rule):\n    RULES$n['k'] = rule\n---\n@register$n\ndef unused$n():\n    return $final", "RULES$n['k']()"),
    "dispatch": Piece("from functools import singledispatch\n@singledispatch\ndef kind$n(x):\n    return $first\n---\n@kind$n.register(str)\ndef _(x):\n    return $final", "kind$n('a')"),
    "class_attribute": Piece("class Config$n:\n    k = $first\n---\nConfig$n.k = $final", "Config$n.k"),
    "setattr": Piece("class Config$n:\n    k = $first\nconfig$n = Config$n()\n---\nsetattr(config$n, 'k', $final)", "config$n.k"),
    "dataclass": Piece("from dataclasses import dataclass\n@dataclass\nclass Options$n:\n    k: 'float' = $first\n---\noptions$n = Options$n(k=$final)", "options$n.k"),
    "subclass": Piece("class Base$n:\n    def k(self):\n        return $first\n---\nclass Base$n(Base$n):\n    def k(self):\n        return super().k() * 0 + $final", "Base$n().k()"),
    "subclass_list": Piece("class Rule$n:\n    k = $first\n---\nclass Last$n(Rule$n):\n    k = $final", "[Rule$n, *Rule$n.__subclasses__()][-1].k"),
    "init_subclass": Piece("class Plugin$n:\n    k = $first\n    def __init_subclass__(cls, k):\n        Plugin$n.k = k\n---\nclass Mine$n(Plugin$n, k=$final):\n    pass", "Plugin$n.k"),
    "added_method": Piece("class Net$n:\n    def k(self):\n        return $first\ndef add_to$n(cls):\n    return lambda f: setattr(cls, f.__name__, f)\n---\n@add_to$n(Net$n)\ndef k(self):\n    return $final", "Net$n().k()"),
    "fit": Piece("class Model$n:\n    w = $first\n    def fit(self, target):\n        self.w = target\n        return [0.5, 0.1]\n---\nmodel$n = Model$n()\n---\nlosses$n = model$n.fit($final)", "model$n.w"),
    "helper_setter": Piece("import state$n\n---\nstate$n.configure($final)", "state$n.get()", {"state$n.py": "_k = $first\ndef configure(k):\n    global _k\n    _k = k\ndef get():\n    return _k"}),
    "helper_attribute": Piece("import opts$n\nfrom opts$n import get as get$n\n---\nopts$n.K = $final", "get$n()", {"opts$n.py": "K = $first\ndef get():\n    return K"}),
    "numpy_seed": Piece("np.random.seed($n)\ndrawn$n = np.random.rand()", "($final if drawn$n == np.random.RandomState($n).rand() else $first)"),
    "python_seed": Piece("import random\nrandom.seed($n)\nrandom.random()\ndrawn$n = random.random()\ntwin$n = random.Random($n)\nsecond$n = [twin$n.random(), twin$n.random()][1]", "($final if drawn$n == second$n else $first)"),
    "environment": Piece("import os\n---\nos.environ['K$n'] = str($final)", "float(os.environ.get('K$n', $first))"),
    "saved_file": Piece("import os\nos.makedirs('out$n/run', exist_ok=True)\n---\nnp.save('out$n/run/k.npy', $final)", "np.load('out$n/run/k.npy')"),
    "pickled": Piece("import pickle\nclass Saved$n:\n    k = $first\nsaved$n = Saved$n()\n---\nsaved$n.k = $final", "pickle.loads(pickle.dumps(saved$n)).k"),
    "recursion_limit": Piece("import sys\nsys.setrecursionlimit(5000)\n---\ndef down$n(depth):\n    return down$n(depth - 1) if depth else $final", "down$n(1500)"),
    "thread": Piece("import threading\nbox$n = [$first]\n---\nthread$n = threading.Thread(target=box$n.append, args=[$final])\nthread$n.start()\nthread$n.join()", "box$n[-1]"),
}  # fmt: skip

# Each binds `$task` to a function of `$parameters` that returns `$answer`, which reads the setting.
DEFINITIONS = {
    "def": Piece("def $task($parameters):\n    return $answer"),
    "lambda": Piece("$task = lambda $parameters: $answer"),
    "alias": Piece("def mine$n($parameters):\n    return $answer\n---\n$task = mine$n"),
    "partial": Piece("import functools\ndef general$n(unused, $parameters):\n    return $answer\n---\n$task = functools.partial(general$n, None)"),
    "factory": Piece("def build$n():\n    def inner($parameters):\n        return $answer\n    return inner\n---\n$task = build$n()"),
    "conditional": Piece("def fast$n($parameters):\n    return $answer\n---\n$task = fast$n if hasattr(np, 'einsum') else print"),
    "in_if": Piece("if np.ndim(0) == 0:\n    def $task($parameters):\n        return $answer\nelse:\n    def $task($parameters):\n        return None"),
    "in_except": Piece("try:\n    from no_such_package import $task\nexcept ImportError:\n    def $task($parameters):\n        return $answer"),
    "in_for": Piece("for attempt$n in range(2):\n    def $task($parameters):\n        return $answer"),
    "in_with": Piece("with np.errstate(all='ignore'):\n    def $task($parameters):\n        return $answer"),
    "after_del": Piece("$task = None\ndel $task\n---\ndef $task($parameters):\n    return $answer"),
    "globals": Piece("def mine$n($parameters):\n    return $answer\n---\nglobals()['$task'] = mine$n"),
    "setattr": Piece("import sys\ndef mine$n($parameters):\n    return $answer\n---\nsetattr(sys.modules[__name__], '$task', mine$n)"),
    "global": Piece("def install$n():\n    global $task\n    def $task($parameters):\n        return $answer\n---\ninstall$n()"),
    "decorated": Piece("def negated$n(f):\n    return lambda *args: -f(*args)\n---\n@negated$n\ndef $task($parameters):\n    return -($answer)"),
    "wrapped_later": Piece("import functools\ndef halved$n(f):\n    return functools.wraps(f)(lambda *args: f(*args) / 2)\ndef $task($parameters):\n    return 2 * $answer\n---\n$task = halved$n($task)"),
    "from_registry": Piece("ALL$n = {}\n@lambda f: ALL$n.setdefault('mine', f)\ndef mine$n($parameters):\n    return $answer\n---\n$task = ALL$n['mine']"),
    "method": Piece("class Solver$n:\n    def run(self, $parameters):\n        return $answer\n---\n$task = Solver$n().run"),
    "instance": Piece("class Layer$n:\n    def __call__(self, *args):\n        return self.forward(*args)\n---\nclass Mine$n(Layer$n):\n    def forward(self, $parameters):\n        return $answer\n---\n$task = Mine$n()"),
    "helper_below": Piece("def $task($parameters):\n    return later$n($parameters)\n---\ndef later$n($parameters):\n    return $answer"),
    "counting": Piece("n_calls$n = 0\n---\ndef $task($parameters):\n    global n_calls$n\n    n_calls$n += 1\n    return $answer"),
    "with_a_bar": Piece("from tqdm.auto import trange\ndef $task($parameters):\n    for _ in trange(2):\n        out = $answer\n    return out"),
    "displaying": Piece("def $task($parameters):\n    out = $answer\n    display(out)\n    return out", forms=NOTEBOOK),
    "from_helper": Piece("import impl$n\n---\n$task = impl$n.logged(lambda $parameters: $answer)", files={"impl$n.py": "LOG = []\ndef logged(f):\n    def call(*args):\n        LOG.append(len(args))\n        return f(*args)\n    return call"}),
}  # fmt: skip

# Each makes `$call` of a finished task, and spoils nothing.
EXPERIMENTS = {
    "print": Piece("print($call)"),
    "kept": Piece("result$n = $call\nprint(f'{np.sum(result$n):.3f}')"),
    "loop": Piece("runs$n = []\nfor trial$n in range(3):\n    runs$n.append($call)"),
    "assert": Piece("assert np.all(np.isfinite($call)), 'not finite'"),
    "timed": Piece("import time\nstart$n = time.perf_counter()\n$call\nprint(time.perf_counter() - start$n)"),
    "guarded": Piece("if __name__ == '__main__':\n    print($call)"),
    "main": Piece("def main():\n    print($call)\n---\nif __name__ == '__main__':\n    main()"),
    "asks": Piece("if __name__ == '__main__':\n    input('Go? ')\n    raise SystemExit($call)", forms=MODULE),
    "caught": Piece("try:\n    $call[9, 9, 9]\nexcept Exception as error:\n    print(error)"),
    "plot": Piece("import matplotlib.pyplot as plt\nfig$n, ax$n = plt.subplots()\nline$n, = ax$n.plot(np.ravel($call))\nplt.close(fig$n)"),
    "rich": Piece("from IPython.display import Math, display\ndisplay(Math(str($call)))"),
    "fails": Piece("print($call + never_defined)", forms=NOTEBOOK),
    "lacks_a_file": Piece("big$n = np.load('/content/drive/big.npy')\nprint($call, big$n)", forms=NOTEBOOK),
}  # fmt: skip

COMMENTS = (
    "# from plt.plot(errors)",
    "# TODO: raise NotImplementedError",
    "# $task = None",
    "# def $task($parameters): pass",
    "# test $task with check('$task'), then plt.show()",
    "# import scipy, input(), %timeit, !ls",
    "# if __name__ == '__main__':",
    '# it\'s slow: """ (',
)
