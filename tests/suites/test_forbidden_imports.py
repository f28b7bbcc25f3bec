"""Tests that forbid an import, by looking through `sys.modules` or through a package's files."""

import pytest

from tests.suites.support import graded, plain, scores, suite

FILES = suite("""
    import importlib.util, operator, pathlib, pkgutil, sys, wave
    from unittest.mock import patch
    import net

    class TestImports(unittest.TestCase):
        def setUp(self):
            for name in list(sys.modules.keys()):
                if name == "wave":
                    del sys.modules[name]
            self.found = list(pkgutil.iter_modules(net.__path__))
            for finder, name, _ in self.found:
                spec = finder.find_spec(name)
                spec.loader.exec_module(importlib.util.module_from_spec(spec))

        @weight(1)
        def test_listing(self): self.assertEqual([module.name for module in self.found], ["layers", "sizes"])

        @weight(1)
        def test_text(self): self.assertNotIn("wave", pathlib.Path(net.__path__[0], "layers.py").read_text())

        @weight(1)
        def test_loop(self): self.assertFalse([name for name in sys.modules if name.startswith("wave")])

        @weight(1)
        def test_items(self): self.assertFalse([m for name, m in sys.modules.items() if name == "wave"])

        @weight(1)
        def test_assertion(self): self.assertFalse(operator.contains(sys.modules, "wave"))

        @weight(1)
        def test_get(self): self.assertIsNone(sys.modules.get("wave"))

        @weight(1)
        def test_patched(self):
            with patch.dict(sys.modules, made_up=sys):
                self.assertIs(sys.modules["made_up"], sys)
            self.assertEqual(net.relu(-1), 0)

        @weight(1)
        def test_given_module(self):
            from net.sizes import WIDTH
            self.assertEqual(WIDTH, 3)
""") | {"net/sizes.py": "WIDTH = 3", "suite.yaml": "student_files: [net/__init__.py, net/layers.py]"}


@pytest.mark.parametrize(("first_line", "points"), [("import math", 8), ("import wave", 3)])
def test_an_import_in_a_students_package_is_seen(tmp_path, first_line, points):
    work = {
        "net/__init__.py": "from net.layers import relu",
        "net/layers.py": f"{first_line}\ndef relu(x): return max(x, 0)",
    }
    expected = scores(plain(tmp_path, FILES, work, seconds=60))
    assert scores(graded(tmp_path, FILES, work)) == expected
    assert sum(expected.values()) == points


def test_student_code_cannot_plant_a_module_for_the_tests(tmp_path):
    files = suite("""
        import importlib, sys
        from work import answer

        class TestAnswer(unittest.TestCase):
            @weight(1)
            def test_answer(self):
                expected = sys.modules.get("expected") or importlib.import_module("expected")
                self.assertEqual(answer(), getattr(expected, "VALUE", None))
    """) | {"tests/expected.py": "VALUE = 42", "suite.yaml": "student_files: [work.py]"}
    planting = (
        "import sys\nVALUE = 0\nsys.modules['expected'] = sys.modules[__name__]\ndef answer(): return 0"
    )
    assert scores(graded(tmp_path, files, {"work.py": planting})) == {"answer": 0}
    assert scores(graded(tmp_path, files, {"work.py": "def answer(): return 42"})) == {"answer": 1}
