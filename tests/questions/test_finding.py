"""An answer is found wherever a student puts it, and what is not taken is named."""

import copy
import json
import random
import shutil

import nbformat
import pytest

from autograder.authoring.cache import cached_key
from autograder.intake.answer_cells import MAX_TEXT
from autograder.intake.pictures import pictures_in
from autograder.key.questions import END_OF_ANSWER, WRITE_HERE
from autograder.report.model import NO_ANSWER, WrittenAnswer
from tests.questions.asked import (
    ENCODED,
    EXAMPLE,
    PLOTTING,
    PNG,
    SOLUTION,
    WHY,
    answered_cells,
    answers_in,
    blank_cells,
    found_in,
    handout,
    markdown,
    notebook,
    plot,
    position,
    texts,
)

PICTURE = {"image/png": ENCODED}


def digests(answers):
    return {name: answer.digest for name, answer in answers.items()}


def stripped(cells):
    return [{name: value for name, value in cell.items() if name not in ("id", "metadata")} for cell in cells]


def answers_file(text=WHY):
    return handout()["answers.md"].decode().replace(WRITE_HERE, text)


def test_an_untouched_handout_has_no_answer_and_nothing_to_note():
    assert found_in(handout()) == ({"error_curve": NO_ANSWER, "why_small_k": NO_ANSWER}, [])


def test_an_answer_holds_only_the_students_own_work():
    answers, notes = found_in({**handout(), "neighbors.ipynb": notebook(answered_cells())})
    assert texts(answers["why_small_k"]) == [WHY] and not notes
    assert texts(answers["error_curve"]) == [f"ks = range(1, 41)\n{PLOTTING}"]
    assert pictures_in(answers["error_curve"].cells[0]) == [PICTURE]
    assert answers["why_small_k"].place == f"neighbors.ipynb, cell {position(answered_cells(), WHY) + 1}"
    assert all(WrittenAnswer(*json.loads(json.dumps(answer))) == answer for answer in answers.values())


@pytest.mark.parametrize("seed", range(20))
def test_cells_may_be_shuffled_copied_deleted_and_stripped(seed):
    rng = random.Random(seed)
    cells = [cell for cell in answered_cells() if "Answer `" in cell["source"] or rng.random() < 0.8]
    cells += copy.deepcopy(rng.sample(cells, 8)) + rng.sample(blank_cells(), 8)
    rng.shuffle(cells)
    assert digests(answers_in(stripped(cells))) == digests(answers_in(answered_cells()))


@pytest.mark.parametrize("lost", ["metadata", "its place", "both"])
def test_the_label_may_be_typed_over(lost):
    cells = answered_cells()
    answer = cells[position(cells, WHY)]
    answer["source"] = WHY
    if lost != "metadata":
        cells.insert(0, cells.pop(cells.index(answer)))
    found = answers_in(cells if lost == "its place" else stripped(cells))["why_small_k"]
    assert texts(found) == [WHY]
    assert ("under no question" in found.note) == (lost == "both")


def test_a_copy_of_another_answers_cell_belongs_to_the_question_above_it():
    cells = answered_cells()
    cells[position(cells, WHY)] = markdown(WHY, metadata={"answer_to": "error_curve"})
    assert digests(answers_in(cells)) == digests(answers_in(answered_cells()))


def test_added_cells_join_the_answer_and_those_far_from_it_are_named():
    cells = answered_cells()
    at = position(cells, WHY)
    cells[at + 1 : at + 2] = [markdown("## More"), markdown(""), markdown(END_OF_ANSWER), markdown("Later.")]
    cells.insert(at, markdown("First."))
    cells.append(markdown("Far away."))
    answers, notes = found_in({"neighbors.ipynb": notebook(cells)})
    assert texts(answers["why_small_k"]) == ["First.", WHY, "## More", "Later."]
    assert "under no question" in answers["why_small_k"].note
    assert f"neighbors.ipynb, cell {position(cells, 'Far away.') + 1}." in notes[0]


@pytest.mark.parametrize("after", ["test points?", "marked by staff)", "instructions -->"])
def test_an_answer_may_be_typed_into_the_question(after):
    cells = blank_cells()
    asked = cells[position(cells, "Question `why_small_k`")]
    asked["source"] = asked["source"].replace(after, f"{after}\n{WHY}")
    assert texts(answers_in(cells)["why_small_k"]) == [WHY]


def test_all_cells_may_be_merged_into_one():
    cells = answered_cells()
    merged = "\n\n".join(cell["source"] for cell in cells[position(cells, "Question `error_curve`") : -2])
    answers = answers_in([markdown(merged)])
    assert WHY in texts(answers["why_small_k"])[0] and PLOTTING in texts(answers["error_curve"])[0]


def test_mentioning_another_question_moves_nothing():
    cells = answered_cells()
    cells[position(cells, WHY)]["source"] += "\nQuestion `error_curve` shows this.\nAnswer error_curve too."
    assert texts(answers_in(cells)["why_small_k"])[0].endswith("too.")


def test_the_digest_changes_only_with_the_answer():
    def digest(*outputs, code=""):
        cells = answered_cells()
        cell = cells[position(cells, PLOTTING)]
        cell.update(outputs=list(outputs), execution_count=len(outputs), source=cell["source"] + code)
        return answers_in(cells)["error_curve"].digest

    warning = {"output_type": "stream", "name": "stderr", "text": "/tmp/ipykernel_7/1.py: a warning"}
    first = digest(plot(text="<Line2D at 0x7f0000000001>"))
    assert first == digest(warning, plot(ENCODED + "\n", "<Line2D at 0x7f0000000002>"), code="  \r\n\r\n")
    assert len({digest(plot()), digest(plot("AAAA")), digest(plot(), code="\npass"), digest()}) == 4


def test_a_lesson_that_is_reworded_later_changes_no_answer(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "overfitting")
    lesson = folder / "lesson.md"
    lesson.write_text(lesson.read_text().replace(" the ", " a ", 1).replace("Why is", "How is"))
    assert found_in(handout(), cached_key(folder)) == found_in(handout())
    lesson.write_text(lesson.read_text().replace(" the ", " a ").replace("(1, 41)", "(1, 31)"))
    for files in ({"neighbors.ipynb": notebook(answered_cells())}, {"answers.md": answers_file().encode()}):
        before, after = found_in(files).by_question, found_in(files, cached_key(folder)).by_question
        assert all(after[name].digest == answer.digest for name, answer in before.items() if answer.cells)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["answers.md", "hw/Answers (1).md.txt"])
def test_the_answers_file_needs_no_code_beside_it(name, encoding):
    text = answers_file("Déjà vu.\n\n$$\nk\n$$").replace("\n", "\r\n")
    answers = found_in({name: text.encode(encoding), "plots/Error-curve (2).PNG": PNG}).by_question
    assert texts(answers["why_small_k"]) == ["Déjà vu.\n\n$$\nk\n$$"]
    assert [pictures_in(cell) for cell in answers["error_curve"].cells] == [[PICTURE]]


@pytest.mark.parametrize(
    "link",
    [
        "![mine](figures/my%20sketch.png)",
        '<img width="300" src="my sketch.png">',
        "![](attachment:image.png)",
        f"![](data:image/png;base64,{ENCODED})",
    ],
)
def test_a_linked_picture_travels_with_the_answer(link):
    cell = markdown(f"Answer why_small_k: {link} ![](lost.png)", attachments={"image.png": PICTURE})
    answer = found_in({"a.ipynb": notebook([cell]), "my sketch.png": PNG}).by_question["why_small_k"]
    assert answer.cells[0]["attachments"] == {"picture-1": PICTURE}
    assert "lost.png" in answer.note


def test_every_current_file_is_shown_once():
    files = {
        "neighbors.ipynb": notebook(answered_cells()),
        "neighbors (1).ipynb": notebook(answered_cells()),
        "answers.md": answers_file("Second thoughts.").encode(),
        "old/answers.md": answers_file("A draft.").encode(),
    }
    answer = found_in(files).by_question["why_small_k"]
    assert texts(answer)[::2] == ["Second thoughts.", WHY] and len(answer.cells) == 3
    assert "old/answers.md" in answer.note


def test_a_notebook_may_be_exported_as_a_script():
    from nbconvert import PythonExporter

    script, _ = PythonExporter().from_notebook_node(nbformat.reads(notebook(answered_cells()), 4))
    answers = found_in({"neighbors.py": script.encode()}).by_question
    assert texts(answers["why_small_k"]) == [WHY] and PLOTTING in texts(answers["error_curve"])[0]


def test_a_module_may_answer_in_a_comment():
    module = SOLUTION.replace("def rmse", f"# Answer why_small_k: {WHY}\ndef rmse")
    assert texts(found_in({"neighbors.py": module.encode()}).by_question["why_small_k"]) == [WHY]


def test_what_could_not_be_searched_is_named():
    files = {"neighbors.py": SOLUTION.encode(), "report.pdf": b"%PDF-", "cut.ipynb": notebook([])[:-5]}
    answer = found_in(files).by_question["why_small_k"]
    assert not answer.cells and "report.pdf and cut.ipynb" in answer.note


@pytest.mark.parametrize("name", ["writeup.md", "answer.txt"])
def test_files_of_any_name_stand_in_for_blank_answers(name):
    answers = found_in({**handout(), name: WHY.encode(), "Figure_1.png": PNG}).by_question
    assert texts(answers["why_small_k"])[0] == WHY and "under no question" in answers["why_small_k"].note
    assert pictures_in(answers["error_curve"].cells[-1]) == [PICTURE]


@pytest.mark.parametrize("offset", [1, 2, -5])
def test_a_plot_in_another_cell_is_shown(offset):
    cells = answered_cells()
    at = position(cells, PLOTTING)
    cells[at]["outputs"] = []
    cells.insert(at + offset, {"cell_type": "code", "source": "def rmse(): ...\ndraw()", "outputs": [plot()]})
    assert pictures_in(answers_in(cells)["error_curve"].cells[-1]) == [PICTURE]


def test_a_caption_may_be_merged_with_the_next_question():
    cells = answered_cells()
    at = position(cells, END_OF_ANSWER)
    cells[at : at + 2] = [markdown(f"A caption.\n\n{END_OF_ANSWER}\n\n{cells[at + 1]['source']}")]
    assert texts(answers_in(cells)["error_curve"])[-1] == "A caption."


@pytest.mark.parametrize("text", ["See the PDF.", ""])
def test_answers_beside_different_reports_differ(text):
    uploads = ({"answers.md": answers_file(text).encode(), "hw.pdf": report} for report in (b"one", b"two"))
    one, two = (found_in(files).by_question["why_small_k"] for files in uploads)
    assert one.digest != two.digest and "hw.pdf" in one.note


def test_the_answer_to_a_renamed_question_is_still_shown_and_joins_no_other():
    text = answers_file().replace("`why_small_k`", "`old_name`")
    answers = found_in({"answers.md": text.encode(), "error_curve.png": PNG}).by_question
    assert texts(answers["why_small_k"]) == [WHY] and WHY not in texts(answers["error_curve"])


def test_a_file_of_endless_lines_is_named_and_not_searched():
    answer = found_in({"answers.md": b"Answer why_small_k: so\n" * 600_000}).by_question["why_small_k"]
    assert not answer.cells and "Not searched for answers: answers.md" in answer.note


def test_a_large_notebook_is_read_and_a_large_answer_is_cut_with_a_note():
    cells = answered_cells()
    cells[position(cells, WHY)].update(attachments={"a.png": PICTURE})
    cells[position(cells, WHY)]["source"] += "![](attachment:a.png)" + "word " * 300_000 + "The end."
    answers = answers_in(cells)
    [text] = texts(answers["why_small_k"])
    assert text.startswith(WHY) and text.endswith("The end.") and len(text) < MAX_TEXT + 10
    assert "too large" in answers["why_small_k"].note
    assert all(pictures_in(answer.cells[0]) == [PICTURE] for answer in answers.values())


@pytest.mark.parametrize(
    "junk", [None, 7, "text", [7, None], {"data": [], "text": {}}, [{"data": {"image/png": 7}}]]
)
def test_malformed_fields_cost_no_other_cell(junk):
    cells = answered_cells()
    odd = {"cell_type": "code", "source": "x = '\ud800'", "outputs": junk, "metadata": junk}
    cells[position(cells, WHY) + 1 : 0] = [junk, odd, markdown(junk, attachments=junk)]
    assert texts(answers_in(cells)["why_small_k"])[:2] == [WHY, "x = '?'"]
