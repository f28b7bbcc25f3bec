import gzip

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.authoring.cache import cached_key
from autograder.authoring.lesson import handout_code, parts_of
from autograder.errors import RubricError
from autograder.release.handout import handout_of
from autograder.release.lesson import cells_of
from tests.release.kit import RUBRIC, SOLUTION, write_assignment


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return cached_key(write_assignment(tmp_path_factory.mktemp("lesson")))


def test_without_a_lesson_each_stub_has_its_check(tmp_path):
    folder = write_assignment(tmp_path)
    (folder / "lesson.md").unlink()
    text = handout_of(folder).text
    notebook = nbformat.reads(text["softmax.ipynb"].decode(), 4)
    nbformat.validate(notebook)
    _, given_code, *pairs, last = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    assert "\n\n\n".join([given_code, *pairs[::2]]) + "\n" == text["softmax.py"].decode()
    assert [*pairs[1::2], last] == [
        'check("softmax")',
        'check("train_softmax")',
        'check("spread")',
        "check()",
    ]


def test_given_code_that_needs_a_task_comes_after_it(key):
    cells = [
        cell.text
        for cell in cells_of(
            "", {"softmax.py": f"{SOLUTION}\nvariance = spread\nSPREADS = [variance]\n"}, key
        )
    ]
    assert cells.index("variance = spread\nSPREADS = [variance]") > cells.index('check("spread")')


def test_only_python_fences_become_code():
    shown = "````markdown\n# Not a heading\n{{ task x }}\n```python\nx\n```\n````"
    parts = parts_of(f"One\n\n## Two\n{shown}\n``` Python \n# A comment\n```\n {{{{Task: spread}}}}\nThree")
    assert [part[:2] for part in parts] == [
        ("markdown", "One"),
        ("markdown", f"## Two\n{shown}"),
        ("code", "# A comment"),
        ("task", "spread"),
        ("markdown", "Three"),
    ]


@given(
    st.lists(st.sampled_from(["words", "# Heading", "", "$$x$$", "```python\ncode\n```", "~~~\nquote\n~~~"]))
)
def test_no_line_of_a_lesson_is_lost(pieces):
    lesson = "\n".join(pieces)
    assert (
        " ".join(part.text for part in parts_of(lesson)).split()
        == lesson.replace("```python", "").replace("```", "").split()
    )


@pytest.mark.parametrize(
    ("lesson", "cause"),
    [
        ("\n{{ task sprad }}", "line 2: there is no task 'sprad'"),
        ("{{ task spread }}\n{{ task spread }}", "line 2: spread is placed twice"),
        ("Text\n```python\nx = 1", "line 2: this ``` block never ends"),
        ("```python\n%time spread = spread([1])\n```", "rebinds spread"),
        ("```python\nfor check in []: pass\n```", "rebinds check"),
    ],
)
def test_a_faulty_lesson_is_refused(key, lesson, cause):
    with pytest.raises(RubricError, match=cause):
        cells_of(lesson, {"softmax.py": SOLUTION}, key)


def sources(notebook, kind):
    return [cell.source for cell in nbformat.reads(notebook.decode(), 4).cells if cell.cell_type == kind]


def code_for_the_key(folder):
    return handout_code(folder, "tiny", "softmax", ["softmax", "train_softmax", "spread"])


FORMS = [
    "# {} SOLUTION",
    "#{} SOLUTION (not for students)",
    "### {} SOLUTION ###",
    "<!-- {} SOLUTION -->",
    "<!--{}_SOLUTION-->",
    "{} SOLUTION",
    "**{} SOLUTION**",
    "__{} solution:__",
    "> *{} Solution*",
    "=== {} OF SOLUTION ===",
    "<b>{} SOLUTION</b>",
    '<span style="color:red">{} SOLUTION</span>',
    "[//]: # ({} SOLUTION)",
    "{{{{ {} solution }}}}",
    "% SOLUTION {}",
]
MARKED = """\
Why does it vary?
{0}
Because of secret one.

### Secret two
{1}
Try it.
```python
x = 1
{0}
x = "secret three"
{1}
def double(x):
    {0}
    return "secret four"
    {1}
```
{0}
```python
def spread(x):
    "secret five"
    return np.sum((x - x.mean()) ** 2) / (len(x) - 1)
```
{1}
{{{{ task spread }}}}
"""


@pytest.mark.parametrize("form", FORMS)
def test_marked_text_is_for_staff_alone(form):
    lesson = MARKED.format(form.format("BEGIN"), form.format("END"))
    stub = "    # TODO: replace the next line with your code.\n    raise NotImplementedError"
    assert [part[:2] for part in parts_of(lesson)] == [
        ("markdown", "Why does it vary?"),
        ("markdown", "Try it."),
        ("code", f"x = 1\ndef double(x):\n{stub}"),
        ("task", "spread"),
    ]
    assert parts_of(lesson, solved=True)[2][:2] == (
        "code",
        'x = 1\nx = "secret three"\ndef double(x):\n    return "secret four"',
    )


def test_marked_text_reaches_only_the_solved_copy(tmp_path):
    folder = write_assignment(tmp_path, {"lesson.md": MARKED.format("# BEGIN SOLUTION", "# END SOLUTION")})
    handout = handout_of(folder)
    assert not any(b"secret" in content.lower() for content in handout.text.values())
    assert handout.solutions["softmax.ipynb"].lower().count(b"secret") == 5
    code = sources(handout.text["softmax.ipynb"], "code")
    assert code_for_the_key(folder) == [
        cell for cell in code if cell not in handout.text["softmax.py"].decode()
    ]


@pytest.mark.parametrize(
    ("lesson", "cause"),
    [
        ("<!-- BEGIN SOLUTION -->\n```python\nsecret\n```", "line 1: unbalanced"),
        ("```python\nsecret\n```\n**END SOLUTION**", "line 4: unbalanced"),
        ("BEGIN SOLUTION\nBEGIN SOLUTION\nsecret\nEND SOLUTION", "line 2: unbalanced"),
        ("<!-- BEGIN SOLUTION --> secret <!-- END SOLUTION -->", "line of its own"),
        ("<!-- BEGIN SOLUTION -->\nsecret\n<!-- END SOLUTION --> Now go on.", "line 3: .* its own"),
        ("**Begin solution** secret **End solution**", "line of its own"),
        ("```python\nsecret = 1  # BEGIN SOLUTION\n# END SOLUTION\n```", "line of its own"),
        ("```python\nsecret = 'BEGIN SOLUTION'\n```", "line of its own"),
        ("```python\nsecret", "never ends"),
        (b"```python\nsecret\xff\n```", "not UTF-8"),
    ],
)
def test_an_unclear_lesson_is_refused_and_gives_the_key_no_experiment(tmp_path, lesson, cause):
    folder = write_assignment(tmp_path, {"lesson.md": lesson})
    with pytest.raises(RubricError, match=cause):
        handout_of(folder)
    checks = ['check("softmax")', 'check("train_softmax")', 'check("spread")', "check()"]
    assert code_for_the_key(folder)[1:] == checks


def test_prose_about_solutions_is_no_marker():
    lesson = (
        "## Solution\n\nThe end solution is sparse. Where does the solution end up? Start solutions at 0."
    )
    assert [part.text for part in parts_of(lesson)] == [lesson]


@pytest.mark.parametrize("form", ["# {} SOLUTION", "{} SOLUTION", "<!-- {} SOLUTION -->"])
def test_a_marked_part_of_a_docstring_is_removed(tmp_path, form):
    docstring = "\n    ".join(["One step.", form.format("BEGIN"), "A secret.", form.format("END"), ""])
    folder = write_assignment(tmp_path, {"softmax.py": SOLUTION.replace("One step.", docstring)})
    assert b'"""One step.\n    """' in handout_of(folder).text["softmax.py"]


BLOCK = "# BEGIN SOLUTION\nsecret = 1\n# END SOLUTION\n"
INLINE = "BEGIN SOLUTION secret END SOLUTION"


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"public.py": BLOCK}, "public.py"),
        ({"data/table.csv": BLOCK}, "data/table.csv"),
        ({"data/table.csv": gzip.compress(BLOCK.encode("utf-16"))}, "data/table.csv"),
        ({"softmax.py": SOLUTION.replace("One step.", INLINE)}, "softmax.py"),
        ({"rubric.py": RUBRIC.replace("Tiny <kit>", INLINE)}, "the title or a policy"),
        ({"rubric.py": RUBRIC.replace("You divided", INLINE)}, "a hint of spread"),
    ],
)
def test_marked_text_that_cannot_be_removed_is_refused(tmp_path, files, place):
    with pytest.raises(RubricError, match=f"{place} would give students marked text"):
        handout_of(write_assignment(tmp_path, files))
