"""Tests that ask which objects are alive agree with a plain run, or are refused."""

import pytest

from tests.suites.paragraphs import assert_all_pass, one_suite
from tests.suites.support import run

TOP = "import gc, weakref\nimport graph\nfrom graph import Node"
GRAPH = """
    LIVE = 0
    kept = []
    class Node:
        count = 0
        def __init__(self):
            global LIVE
            LIVE += 1
            Node.count += 1
        def __del__(self):
            global LIVE
            LIVE -= 1
            Node.count -= 1
        @property
        def alive(self): return Node.count
    def census(): return LIVE
    def rings(n):
        for _ in range(n):
            node = Node()
            node.next = node
    def keep(x):
        kept.append(x)
        return x
"""


def test_counts_that_are_certain(tmp_path):
    tests = """
        # dropped
        before, node = graph.LIVE, Node()
        self.assertEqual((graph.LIVE, Node.count), (before + 1, before + 1))
        del node
        self.assertEqual(graph.LIVE, before)

        # collected
        before = graph.LIVE
        graph.rings(5000)
        gc.collect()
        self.assertEqual((graph.LIVE, Node.count, graph.census()), (before, before, before))

        # own weak references
        class Own: pass
        own = Own()
        reference = weakref.ref(own)
        self.assertIsInstance(reference, weakref.ref)
        self.assertEqual(len(weakref.WeakKeyDictionary({own: 1})), 1)
        del own
        self.assertIsNone(reference())
    """
    assert_all_pass(tmp_path, TOP, tests, {"graph.py": GRAPH})


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("graph.rings(3); graph.LIVE", "reads LIVE"),
        ("graph.rings(5000); Node.count", "reads count"),
        ("graph.rings(3); graph.census()", "reads census"),
        ("graph.rings(3); Node().alive", "reads alive"),
        ("graph.rings(3); sys.modules['graph'].LIVE", "reads LIVE"),
        ("ring = [Node()]; ring.append(ring); del ring; graph.LIVE", "reads LIVE"),
        ("graph.keep(Node()); [x for x in gc.get_objects() if type(x) is Node]", "counts objects"),
        ("gc.get_referrers(graph.keep(Node()))", "counts objects"),
        ("sys.getrefcount(graph.keep(Node()))", "counts objects"),
        ("weakref.ref(graph.keep(Node()))", "weak reference"),
        ("weakref.proxy(graph.keep(np.ones(2)))", "weak reference"),
        ("weakref.finalize(graph.keep(Node()), print)", "weak reference"),
    ],
)
def test_what_would_differ_is_refused(tmp_path, body, cause):
    files = one_suite(TOP, f"# alive\n{body}") | {"suite.yaml": "student_files: [graph.py]"}
    done = run(tmp_path, files, {"graph.py": GRAPH})
    assert done.returncode and cause in " ".join(done.stderr.split())
