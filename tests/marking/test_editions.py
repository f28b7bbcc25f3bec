"""Marks outlast a question's renaming and rewording, and never pass to another question."""

import pytest

from autograder.classroom.marking.editions import with_earlier_edition
from autograder.classroom.marking.store import read_marks
from autograder.key.model import Key
from autograder.key.questions import END_OF_ANSWER, END_OF_INSTRUCTIONS, Question
from tests.classroom.classes import RIGHT, grade_class, notebook, totals
from tests.marking.serving import LESSON, WITH_QUESTION, fetch, give, next_answer, serving, write_assignment
from tests.support import write_files

PROMPT = "Why divide by $n$?"
CLOSING = "## Well done\n\nHand in this notebook."


def question(name, prompt="", model=""):
    return Question(name, 1, prompt, ({"cell_type": "markdown", "source": model},))


def key_of(*questions):
    return Key("hw", "", "hw", (), questions=questions)


@pytest.mark.parametrize(
    ("before", "after", "former_names"),
    [
        ([("a", "Why?", "So.")], [("b", "Why?", "Thus.")], {"a": "b"}),
        ([("a", "Why?", "So.")], [("b", "How come?", "So.")], {"a": "b"}),
        ([("a", "Why?"), ("b", "How?")], [("d", "How?"), ("c", "Why?")], {"a": "c", "b": "d"}),
        ([("a", "Why?", "So.")], [("b", "What else?", "This.")], {}),
        ([("a",)], [("b",)], {}),
        ([("a", "Why?"), ("b", "Why?")], [("c", "Why?"), ("d", "Why?")], {}),
        ([("a", "Why?")], [("a", "How?"), ("b", "Why?")], {}),
    ],
)
def test_a_question_is_known_by_its_prompt_or_its_model_answer(before, after, former_names):
    earlier, key = (key_of(*(question(*fields) for fields in edition)) for edition in (before, after))
    assert with_earlier_edition(key, earlier).former_names == former_names


def test_every_edition_is_remembered_and_a_rerun_changes_nothing():
    editions = [("a", "One?", "So."), ("b", "Two?", "So."), ("c", "Three?", "So.")]
    first, second, third = (key_of(question(*fields)) for fields in editions)
    key = with_earlier_edition(third, with_earlier_edition(second, first))
    assert key.former_names == {"a": "c", "b": "c"} and key.questions[0].former_prompts == ("Two?", "One?")
    assert with_earlier_edition(third, key) == key and with_earlier_edition(first, first) == first
    assert with_earlier_edition(first, key).former_names == {"b": "a", "c": "a"}


def handed_in(*texts):
    return notebook(RIGHT, *({"cell_type": "markdown", "source": text} for text in texts))


def assignment(folder, name, prompt, closing):
    homework = write_assignment(folder, WITH_QUESTION.replace('"why"', f'"{name}"'))
    lesson = LESSON.replace("question why", f"question {name}").replace(PROMPT, prompt)
    return write_files(homework, {"lesson.md": f"{lesson}\n{closing}\n"})


def test_marks_outlast_renaming_and_rewording(tmp_path):
    label = Question("why", 4).label
    asked = f"{label}\n\n{PROMPT}\n\n{END_OF_INSTRUCTIONS}"
    files = {
        "whole.ipynb": handed_in(asked, "**Answer `why`:** The peak.", END_OF_ANSWER, CLOSING),
        "unmarked_prompt.ipynb": handed_in(f"{label}\n\n{PROMPT}\n\nBy the likelihood.", CLOSING),
        "blank.ipynb": handed_in(asked, "**Answer `why`:**", END_OF_ANSWER, CLOSING),
        "picture/stats.py": RIGHT,
        "picture/why.png": "a plot",
    }
    out = tmp_path / "out"
    grade_class(
        assignment(tmp_path / "1", "why", PROMPT, CLOSING), write_files(tmp_path / "class", files), out
    )
    with serving(out) as site:
        (link,) = site.links.values()
        give(link, next_answer(link), {"label": "Vague", "points": "1"})
        while (state := next_answer(link))["at"]:
            give(link, state, {"item": 3})
        edition = assignment(
            tmp_path / "2", "reason", "Explain the factor in front.", "## The end\n\nUpload it."
        )
        grade_class(edition, None, out)
        assert list(totals(out).values()) == [21] * 4
        page = fetch(f"{link}answers?task=reason")[1]
        assert "4 of 4 marked" in page and "Vague" in page
        assert fetch(f"{link}items?task=reason")[1].count('value="Correct"') == 1
    assert [list(marks) for marks in read_marks(out).values()] == [["reason"]] * 4
