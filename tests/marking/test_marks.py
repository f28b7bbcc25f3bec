import math
import shutil
import sqlite3
from pathlib import Path

import pytest

from autograder.classroom.marking import forms
from autograder.classroom.marking.marks import Item, Mark
from autograder.classroom.marking.store import ConflictError, Seen, open_store, read_marks
from autograder.errors import AutograderError


def mark(*points, typed=None):
    items = tuple(Item(id, "task", "label", each, id) for id, each in enumerate(points))
    return Mark("digest", items, typed, "", "ta", "", 1)


@pytest.mark.parametrize(
    ("points", "computed", "score"),
    [
        ((), None, None),
        ((None,), None, None),
        ((None,), 3, None),
        ((0,), None, 0),
        ((math.inf,), None, 10),
        ((math.inf, -1), None, 9),
        ((2, 3), None, 5),
        ((8, 8), None, 10),
        ((-1, -2, None), None, 7),
        ((2, -5), None, 0),
        ((6,), 2, 6),
        ((6,), 8, 8),
        ((-1,), 8, 7),
    ],
)
def test_items_give_a_score(points, computed, score):
    assert mark(*points).score(10, computed) == score


def test_a_typed_score_wins_and_never_passes_the_maximum():
    assert mark(5, typed=0).score(10, 8) == 0
    assert mark(typed=10).score(6, None) == 6


def test_typed_credit_gives_way_to_a_mended_rubric_and_a_typed_cut_does_not(tmp_path):
    with open_store(tmp_path) as store:
        store.save("task", {"credited": Seen("x", 0, 2), "cut": Seen("x", 0, 8)}, "ta", points=5)
        marks = store.marks("task")
    assert [marks["credited"].score(10, computed) for computed in (0, 2, 10)] == [5, 5, 10]
    assert marks["cut"].score(10, 10) == 5


@pytest.mark.parametrize(
    ("typed", "points"),
    [("2", 2), (" +1,5 ", 1.5), ("−.5", -0.5), ("0", 0), ("-0", math.inf), ("Full", math.inf), ("", None)],
)
def test_points_are_read_as_typed(typed, points):
    assert forms.read_points(typed, 4) == points


@pytest.mark.parametrize("typed", ["nan", "inf", "1e0", "5", "-5", "two", "1_0", "1/2", "9" * 400])
def test_other_numbers_are_refused(typed):
    for read in (forms.read_points, forms.read_score):
        with pytest.raises(AutograderError, match="a number from"):
            read(typed, 4)


def test_editing_an_item_changes_marks_and_not_their_history(tmp_path):
    with open_store(tmp_path) as store:
        id = store.add_item("why", "Vague", 1, "ta1")
        store.save("why", {"a": Seen("x", 0), "b\udcff": Seen("x", 0)}, "ta1", [id])
        first = store.items()[id]
        store.edit_item(first._replace(points=2), "ta2")
        assert [marks["why"].score(4, None) for marks in store.by_student().values()] == [2, 2]
        assert store.history("why", "b\udcff")[0].score(4, None) == 1
        with pytest.raises(ConflictError, match="ta2 changed"):
            store.edit_item(first._replace(points=3), "ta1")
        store.edit_item(store.items()[id], "ta1", removed=True)
        assert store.by_student() == {}
        store.edit_item(store.edits()[-1].item, "ta1")
        assert len(store.by_student()) == 2


def test_a_group_is_marked_whole_or_not_at_all(tmp_path):
    with open_store(tmp_path) as store:
        store.save("why", {"b": Seen("x", 0)}, "ta1", points=1)
        with pytest.raises(ConflictError, match="ta1 marked"):
            store.save("why", {"a": Seen("x", 0), "b": Seen("x", 0)}, "ta2", points=2)
    assert {id: marks["why"].points for id, marks in read_marks(tmp_path).items()} == {"b": 1}


def test_stored_marks_of_format_1_open(tmp_path):
    shutil.copy(Path(__file__).with_name("format_1") / "marks.sqlite", tmp_path)
    marks = read_marks(tmp_path)
    assert marks["s1"]["why"].score(4, None) == 2.5
    assert marks["s1"]["why"].feedback == "Correct\nNo formula\nSee σ²."
    assert marks["s2"]["centre"].score(8, 0) == 5
    with open_store(tmp_path) as store:
        assert store.markers() == {"ta1": "0" * 32}
        assert [(mark.author, mark.score(4, None)) for mark in store.history("why", "s1")] == [
            ("ta2", 3),
            ("ta1", 4),
        ]


def test_a_later_format_and_a_damaged_file_are_refused_and_left_alone(tmp_path):
    path = tmp_path / "marks.sqlite"
    database = sqlite3.connect(path)
    database.execute("PRAGMA user_version = 2")
    database.close()
    with pytest.raises(AutograderError, match="format 2; upgrade"):
        read_marks(tmp_path)
    path.write_text("not a database")
    with pytest.raises(AutograderError, match="cannot be used"):
        read_marks(tmp_path)
    assert path.read_text() == "not a database"
