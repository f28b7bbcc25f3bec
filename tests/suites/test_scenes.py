"""Modules that a test imports after it has set a seed or a variable are still run once, as in Python."""

import pytest

from tests.suites.support import graded, plain, scores, suite

SHAPES = "import os\nUNIT = os.environ.get('UNIT')\nclass Circle: pass\n"
MAKER = "import os\nUNIT = os.environ.get('UNIT')\ndef make(): return Circle()\n"
MODULES = {"shapes.py": SHAPES, "maker.py": f"from shapes import Circle\n{MAKER}"}
PACKAGE = {
    "art/__init__.py": "from .shapes import Circle\nfrom art.maker import make\nNAMES = sorted(['a'])\n",
    "art/shapes.py": SHAPES,
    "art/maker.py": f"from .shapes import Circle\n{MAKER}",
}
IMPORTS = [
    (MODULES, "import maker, shapes"),
    (MODULES, "import shapes, maker"),
    (PACKAGE, "import art\nfrom art import maker, shapes"),
    (PACKAGE, "import art.shapes as shapes, art.maker as maker"),
    (PACKAGE, "import art.maker as maker, art.shapes as shapes"),
    (PACKAGE | {"art/__init__.py": ""}, "import art.maker as maker, art.shapes as shapes"),
]
TESTS = """
class T(unittest.TestCase):
    @weight(1)
    def test_class(self): self.assertIsInstance(maker.make(), shapes.Circle)
    @weight(1)
    def test_variable(self): self.assertEqual([maker.UNIT, shapes.UNIT], ["cm", "cm"])
"""


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(("upload", "imports"), IMPORTS)
def test_each_module_runs_once_and_sees_the_scene(tmp_path, upload, imports, is_reversed):
    files = suite(f"import os\nos.environ['UNIT'] = 'cm'\n{imports}\n{TESTS}")
    files["suite.yaml"] = f"student_files: [{', '.join(sorted(upload, reverse=is_reversed))}]"
    for grader in (plain, graded):
        assert scores(grader(tmp_path, files, upload)) == {"class": 1, "variable": 1}


def test_settings_made_at_import_reach_every_host(tmp_path):
    files = suite("""
        import os, sys
        os.environ["UNIT"] = "cm"
        np.seterr(divide="raise")
        sys.setrecursionlimit(50_000)
        import m

        class T(unittest.TestCase):
            @weight(1)
            def test_before(self): self.assertEqual(m.settings(), ("cm", "raise", 50_000))
            @weight(1)
            def test_crash(self): m.crash()
            @weight(1)
            def test_later(self): self.assertEqual(m.settings(), ("cm", "raise", 50_000))
    """)
    source = """
import os, sys
import numpy as np
def settings(): return os.environ.get("UNIT"), np.geterr()["divide"], sys.getrecursionlimit()
def crash(): os._exit(0)
"""
    assert scores(graded(tmp_path, files, {"m.py": source})) == {"before": 1, "crash": 0, "later": 1}


def test_a_helper_finds_the_main_module_under_another_name(tmp_path):
    files = suite(f"import os\nos.environ['UNIT'] = 'cm'\nimport maker, shapes\n{TESTS}")
    files["suite.yaml"] = "student_files: [shapes.py, maker.py]"
    upload = {"shapes (1).py": SHAPES, "maker.py": MODULES["maker.py"]}
    assert scores(graded(tmp_path, files, upload)) == {"class": 1, "variable": 1}
