"""Files of predictions, as real programs write them and as people then change them."""

import io
import itertools
import random

import numpy as np
import pytest

from autograder.intake import limits
from autograder.intake.find import read_upload
from autograder.intake.predictions import Missing, Unreadable, read_predictions
from autograder.submission import Expected, Submission, Ungradable
from tests.intake.uploads import module, zipped

NAME = "predictions.csv"
IDS = [3, 7, 12, 40, 41]
NUMBERS = [0.5, -1.25, 0.05, 30.0, 2.0]
CLASSES = [0, 1, 1, 0, 2]
ANIMALS = ["Cat", "Sea lion", "Émeu", "Cat", "Cat"]
LABELS = ("Cat", "Sea lion", "Émeu")


def read(content, ids=None, count=5, **form):
    content = content.encode() if isinstance(content, str) else content
    return read_predictions(Submission.of_files({}, {NAME: content}), NAME, ids, count, **form).tolist()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def savetxt(array, **options):
    buffer = io.BytesIO()
    np.savetxt(buffer, array, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("values", [NUMBERS, CLASSES, ANIMALS])
@pytest.mark.parametrize("with_ids", [False, True])
def test_what_pandas_writes(values, with_ids):
    pd = pytest.importorskip("pandas")
    draw = random.Random(0)
    for _ in range(60):
        frame = pd.DataFrame({"id": IDS, "label": values} if with_ids else {"label": values})
        if with_ids:
            frame = frame.sample(frac=1, random_state=draw.randrange(99)).reset_index(drop=True)
        separator, decimal = draw.choice([",.", ";.", ";,", "\t.", "\t,", ",,"])
        header, index = draw.random() < 0.7, draw.random() < 0.5
        text = frame.to_csv(
            sep=separator, decimal=decimal, header=header, index=index, quoting=draw.choice([0, 1])
        )
        text = draw.choice(["", "\n", "My predictions\n\n", "sep=;\n"]) + text + draw.choice(["", "\n\n"])
        text = text.replace("\n", draw.choice(["\n", "\r\n", "\r", "\r\r\n"]))
        content = text.encode(draw.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        form = draw.choice([{}, {"id_column": "id", "column": "label"}])
        labels = draw.choice([None, LABELS if values is ANIMALS else ()])
        assert read(content, IDS if with_ids else None, labels=labels, **form) == values, text


@pytest.mark.parametrize(
    "content",
    [
        "0\n1\n1\n0\n2",
        "0\n0\n1\n1\n0\n2\n",
        ",0\n0,0\n1,1\n2,1\n3,0\n4,2\n",
        "Unnamed: 0,y\n17,0\n3,1\n9,1\n2,0\n11,2\n",
        "Id,Category,\n1,0,\n2,1,\n,,\n3,1,\n4,0,\n5,2,\n",
        "False\nTRUE\n 1.0 \n0.0\n+2\n",
        "0,1,1,0,2",
        "0 1 1 0 2\n",
        "Predictions\n0;1;1;0;2\n",
        ",0,1,2,3,4\n0,0,1,1,0,2\n",
        savetxt(CLASSES),
        savetxt([CLASSES], delimiter=","),
        savetxt(CLASSES, header="label", fmt="%d"),
        npy(CLASSES),
        npy(np.array([CLASSES], "f4").T),
        npy([CLASSES]),
    ],
)
def test_rows_in_order(content):
    assert read(content) == CLASSES


@pytest.mark.parametrize("header", ["", "price\n"])
def test_one_column_with_decimal_commas(header):
    assert read(header + "0,5\n-1,25\n0,05\n30\n2\n") == NUMBERS


@pytest.mark.parametrize(
    "content",
    [
        "041,2\n007,1\n003,0\n012,1\n040,0\n",
        'label, id\n0, "3.0"\n1, 7.0\n1, 12\n0, 40\n2, 41\n',
        "Year,2027\nid,0\n3,0\n7,1\n12,1\n40,0\n41,2\n",
        "3,7,12,40,41\n0,1,1,0,2\n",
        savetxt(np.c_[IDS, CLASSES]),
        savetxt(np.c_[IDS, CLASSES], delimiter=",", header="id,label"),
        npy(np.c_[IDS, CLASSES]),
    ],
)
def test_rows_by_id(content):
    assert read(content, IDS) == CLASSES


def test_the_named_column_is_taken_from_among_others():
    text = "age,ID,Label,chance\n" + "".join(
        f"7,{id},{label},0.5\n" for id, label in zip(IDS, CLASSES, strict=True)
    )
    assert read(text, IDS, id_column="id", column="label") == CLASSES


def test_a_column_of_another_kind_is_not_a_candidate():
    assert read("y,remark\n1,easy\n0,hard\n", count=2, labels=()) == [1, 0]
    assert read("y,chance\ncat,0.9\ncat,0.6\n", count=2, labels=LABELS) == ["Cat", "Cat"]


def test_ids_that_differ_only_in_spelling_are_kept_apart():
    assert read("a,1\nA,2\n07,3\n7,4\n", ["07", "7", "A", "a"], 4) == [3, 4, 2, 1]


def test_labels_are_spelled_as_the_task_does_and_an_unknown_one_is_kept():
    assert read(" cat \nSEA LION\némeu\nDog\ncat\n", labels=LABELS) == [*LABELS, "Dog", "Cat"]


def ways_to_save(frame):
    """Yield the frame's predictions as text, with its ids and without."""
    for saved in (frame, frame.reset_index(drop=True), frame.reset_index()):
        for table in (saved, saved.drop(columns="id"), saved["y"], saved.set_index("id")):
            for header, index in itertools.product([True, False], repeat=2):
                yield table.to_csv(header=header, index=index)


@pytest.mark.parametrize("first_id", [0, 1, 100])
@pytest.mark.parametrize("form", [{}, {"id_column": "id", "column": "y"}])
def test_row_numbers_are_never_taken_for_ids(first_id, form):
    pd = pytest.importorskip("pandas")
    ids = list(range(first_id, first_id + 12))
    truth = [id + 0.5 for id in ids]
    in_order = pd.DataFrame({"id": ids, "y": truth})
    shuffled = in_order.sample(frac=1, random_state=0)
    as_handed_out = shuffled.reset_index(drop=True)
    for frame in (in_order, shuffled, as_handed_out, as_handed_out.sort_values("y", ascending=False)):
        for text in ways_to_save(frame):
            try:
                assert read(text, ids, 12, **form) == truth, text
            except Unreadable:
                assert "id" not in text.partition("\n")[0].split(","), text


@pytest.mark.parametrize(
    ("content", "ids", "message"),
    [
        ("", None, "is empty"),
        ("id,label\n", IDS, "holds only 'id,label'"),
        ("y\n1\n2\n3\n4\n", None, "has 4 predictions below its header, 'y' on line 1, but .* 5 rows"),
        ("1\n" * 6, None, "has 6 predictions"),
        ("1\n" * 9999, None, "has more than 10 predictions"),
        ("y\nnan\n2\n3\n4\n5\n", None, "'nan' on line 2, which is not a number"),
        ("1\n\n2\ntensor(3)\n4\n5\n", None, r"'tensor\(3\)' on line 4, which is not a number"),
        ("1\n2\n1e999\n4\n5\n", None, "'1e999' on line 3"),
        ('"1,234"\n2\n3\n4\n5\n', None, "'1,234' on line 1, where the comma could mark"),
        ("a,b\n" + "0.1,0.9\n" * 5, None, "2 columns that could be the predictions: 'a' and 'b'"),
        ("0,1\n1,0\n1,1\n0,0\n1,0\n", None, "2 columns .* If a comma is your decimal mark"),
        (",y\n0,1\n3,1\n1,0\n2,0\n4,1\n", None, "out of order: line 3 is numbered 3"),
        ("3,0\n7,1\n12,1\n", IDS, "lacks 2 of the test set's 5 ids: '40' and '41'"),
        ("3,0\n7,1\n12,1\n40,0\n41,2\n99,1\n", IDS, "id '99' on line 6, which is not in the test set"),
        ("3,0\n7,1\n12,1\n40,0\n7.0,2\n", IDS, "id '7.0' on both line 2 and line 5"),
        ("id,y\n3,\n7,1\n12,1\n40,0\n41,2\n", IDS, "no prediction on line 2"),
        ("id,y\n3,0\n7,1,5\n12,1\n40,0\n41,2\n", IDS, "extra cell, '5', on line 3"),
        ('id,y\n3,0\n7,"1\n12,1\n40,0\n41,2\n', IDS, "quotation mark on line 3"),
        ("0\n1\n1\n0\n2\n", IDS, "no column of the test set's ids"),
        (",0\n0,0\n1,1\n2,1\n3,0\n4,2\n", [1, 2, 3, 4, 5], "may not be the ids"),
        (",y\n0,0\n1,1\n2,1\n3,0\n4,2\n", range(5), "as pandas' index does.* titled id"),
        ('"","x"\n"1",0\n"2",1\n"3",1\n"4",0\n"5",2\n', [1, 2, 3, 4, 5], "may not be the ids"),
        ("a,b,y\n3,7,0\n7,3,1\n12,12,1\n40,40,0\n41,41,2\n", IDS, "2 columns that could be the ids"),
        (npy(np.array([{}] * 5)), None, "holds Python objects"),
        (npy(CLASSES)[:-3], None, "is damaged"),
        (npy(np.zeros((5, 2, 2))), None, "3-D array"),
        (zipped({"sheet.xml": b""}), None, "is a workbook"),
        (bytes(range(1, 9)) + b"\0", None, "is not text"),
    ],
)
def test_what_cannot_be_read_in_one_way_is_refused(content, ids, message):
    with pytest.raises(Unreadable, match=rf"^predictions\.csv .*{message}"):
        read(content, ids)


@pytest.mark.parametrize("piece", [",", "\r", '"', " ", "0", "1,", '"a,"', "\t\n"])
def test_a_huge_file_is_refused_briefly(piece):
    with pytest.raises(Unreadable) as refusal:
        read(piece * (limits.TABLE_CELLS + 2) + "x", IDS)
    assert len(str(refusal.value)) < 300


def test_a_long_cell_is_cut_before_it_is_compared():
    """Putting accents in order takes quadratic time."""
    assert read("cat\n" + "a" + "\u0301\u0316" * 30_000, count=2, labels=LABELS)[1][-3:] == "..."


def test_no_damage_raises_anything_else():
    draw = random.Random(1)
    pieces = [*',;\t "\n\n\n.-e01377', "id", "cat", "\r", "\x1f", "\x0c", "²", "1,5e0"]
    for _ in range(3000):
        text = "".join(draw.choices(pieces, k=draw.randrange(14)))
        try:
            found = read(text, draw.choice([None, [1, 7]]), 2, labels=draw.choice([None, (), ("cat",)]))
        except Unreadable:
            continue
        assert len(found) == 2, text


RIGHT, WRONG = b"0\n1\n1\n0\n2\n", b"0\n0\n0\n0\n0\n"
ONE_MODULE = Expected(answer_files=(NAME,))
PACKAGE = Expected(("net/knn.py",), answer_files=(NAME,))


def found_in(files, expected):
    submission = read_upload(files, "knn", ["vote"], expected=expected)
    return read_predictions(submission, NAME, None, 5).tolist()


@pytest.mark.parametrize("expected", [ONE_MODULE, PACKAGE])
@pytest.mark.parametrize("code", [{}, {"hw/knn.py": module()}])
@pytest.mark.parametrize(
    "files",
    [
        {"hw/out/predictions.csv": RIGHT},
        {"Predictions (1).CSV": RIGHT},
        {"hw/predictions.csv.txt": RIGHT},
        {"hw/predictions.tsv": RIGHT, "hw/predictions.xlsx": b""},
        {"hw/predictions.csv.npy": npy(CLASSES)},
        {"data/predictions.csv.zip": zipped({NAME: RIGHT})},
        {"hw/jd_predictions.csv": RIGHT, "hw/data/sample_predictions.csv": WRONG},
        {"hw/predictions.csv": RIGHT, "hw/predictions (1).csv": WRONG},
        {"hw/out/predictions (1).csv": RIGHT, "hw/old/predictions.csv": WRONG},
    ],
)
def test_the_file_is_found(files, code, expected):
    assert found_in(files | code, expected) == CLASSES


@pytest.mark.parametrize("expected", [ONE_MODULE, PACKAGE])
def test_why_no_file_is_read(expected, monkeypatch):
    code = {"knn.py": module()}
    with pytest.raises(Missing, match=r"no predictions\.csv"):
        found_in(code | {"sample_predictions.csv": RIGHT, "predictions.png": b""}, expected)
    with pytest.raises(Ungradable):
        found_in({"train.csv": RIGHT}, expected)
    with pytest.raises(Unreadable, match=r"^predictions \(1\).csv and predictions \(2\).csv hold different"):
        found_in(code | {"predictions (1).csv": RIGHT, "predictions (2).csv": WRONG}, expected)
    with pytest.raises(Unreadable, match=r"predictions\.xlsx is in a format"):
        found_in({"predictions.xlsx": b""}, expected)
    monkeypatch.setattr(limits, "DATA_FILE_BYTES", 5)
    with pytest.raises(Unreadable, match="over the limit"):
        found_in(code | {NAME: RIGHT}, expected)


@pytest.mark.parametrize("expected", [ONE_MODULE, PACKAGE])
def test_other_data_cannot_crowd_it_out(expected, monkeypatch):
    monkeypatch.setattr(limits, "DATA_FILES", 5)
    monkeypatch.setattr(limits, "DATA_BYTES", 12)
    crowd = {f"{number}.txt": b"123" for number in range(20)}
    assert found_in({"knn.py": module(), "a/b/predictions.csv": RIGHT} | crowd, expected) == CLASSES
