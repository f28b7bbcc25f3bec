import ast
from textwrap import indent

import pytest

from autograder.authoring.handed_out import StudentFile, marked_lines
from autograder.authoring.vocabulary import Excuse
from autograder.key.model import Check, Judge, Key, Task
from autograder.values.references import Target
from autograder.verify.mutants import identity, mutants_of
from autograder.verify.survivors import check_survivors

CHECK = Check("values", False, (1.0,), (), Judge())
KEY = Key(
    "hw",
    "",
    "m",
    (Task("f", Target("m", "f"), (), {}, (), (CHECK,), {}, None, (), 3, 512, False, None, None),),
)


def mutants_in(source):
    return mutants_of([StudentFile("m.py", source, "", marked_lines(source, "m.py"))], KEY)


def mutants(body, before=""):
    marked = indent(f"# BEGIN SOLUTION\n{body}\n# END SOLUTION\n", "    ")
    return mutants_in(f"{before}\ndef f(a, b: Literal[3] = 2):\n{marked}")


@pytest.mark.parametrize(
    ("code", "edited"),
    [
        ("a + b", {"a - b", "a", "b"}),
        ("a / b", {"a * b", "a"}),
        ("a @ b.T", {"a * b.T", "b"}),
        ("-a", {"a"}),
        ("a <= b", {"a >= b", "a < b"}),
        ("a and b", {"a or b", "a", "b"}),
        ("a[1:]", {"a[2:]", "a[0:]"}),
        ("np.sqrt(a)", {"a"}),
        ("a.copy()", {"a"}),
        ("a.astype(float)", {"a"}),
        ("max(a, b)", {"min(a, b)"}),
        ("a.argmin(axis=-1)", {"a.argmax(axis=-1)", "a.argmin(axis=0)", "a.argmin()"}),
        ("a.sum(keepdims=True)", {"a.mean(keepdims=True)", "a.sum()"}),
        ("a.softmax(dim=-1)", {"a.log_softmax(dim=-1)", "a", "a.softmax()", "a.softmax(dim=0)"}),
        ("torch.sqrt(a)", {"a"}),
        ("F.relu(a)", {"a"}),
        ("softmax(a)", set()),
        ("a.exp()", {"a"}),
        ("a.masked_fill(b, c)", {"a"}),
        ("a.view(-1)", set()),
        ("a.dropna().idxmax()", {"a", "a.dropna().idxmin()"}),
        ("a.any(axis='index')", {"a.all(axis='index')", "a.any()", "a.any(axis=1)"}),
        ("a[b] = b", {"pass"}),
        ("a -= b", {"a += b", "pass"}),
        ("a.reshape(-1)", set()),
        ("lstsq(a, b, rcond=None)", set()),
        ("raise ValueError(a + b)", set()),
    ],
)
def test_edits(code, edited):
    code = f"return {code}" if isinstance(ast.parse(code).body[0], ast.Expr) else code
    found = mutants(code)
    assert {mutant.change.partition(" -> ")[2] for mutant in found} == edited
    for mutant in found:
        assert mutant.diff.startswith(f"- {code}\n+ ")
        assert mutant.line == 4
        compile(mutant.source, "m.py", "exec")


def test_only_marked_code_that_a_task_reaches_is_mutated():
    before = (
        "def given(a):\n    return -a\n"
        "# BEGIN SOLUTION\nSCALE = 2\ndef used(a):\n    return -a\ndef unused(a):\n    return -a\n# END SOLUTION"
    )
    found = mutants("return given(used(SCALE))", before)
    assert [(m.function, m.change) for m in found] == [
        ("SCALE", "SCALE = 2 -> SCALE = 3"),
        ("used", "-a -> a"),
    ]


def test_a_method_is_named_with_its_class():
    source = "class f:\n    def go(self, a):\n        # BEGIN SOLUTION\n        return -a\n        # END SOLUTION\n"
    assert [(m.function, m.tasks) for m in mutants_in(source)] == [("f.go", ("f",))]


def test_repeated_code_needs_an_excuse_each():
    changes = [mutant.change for mutant in mutants("c = a.T\nreturn g(a.T, a.T)")]
    assert changes == [
        "a.T -> a in c = a.T",
        "a.T -> a in return g(a.T, a.T)",
        "a.T -> a in return g(a.T, a.T) #2",
    ]


def test_each_mutant_makes_one_edit_to_the_original():
    body = "c = (a - b).sum(axis=0) ** 2\nfor i in range(3):\n    c[i] += -a.T @ b\nreturn c / max(len(a), 1)"
    found = mutants(body)
    original = ast.unparse(ast.parse("def f(a, b: Literal[3] = 2):\n" + indent(body, "    "))).splitlines()
    assert len({mutant.source for mutant in found}) == len(found) > 15
    for mutant in found:
        assert sum(a != b for a, b in zip(mutant.source.splitlines(), original, strict=True)) == 1


def test_an_excuse_holds_on_every_version_of_python():
    assert identity("f", "(a, b) = (0, c) -> (a, b) = (1, c)") == identity(
        "f", "a, b = (0, c) -> a, b = (1, c)"
    )


@pytest.mark.parametrize(("code", "problems"), [("(a > b).astype(int)", 0), ("a.astype(int)", 1)])
def test_forgetting_to_cast_flags_needs_no_excuse(code, problems):
    survivors = [mutant for mutant in mutants(f"return {code}") if "astype" not in mutant.source]
    assert len(check_survivors(KEY, 1, survivors, []).problems) == problems
    excuses = [Excuse("f", survivors[0].change, "Types do not count.")]
    assert not check_survivors(KEY, 1, survivors, excuses).problems
