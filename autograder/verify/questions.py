"""Whether markers will have what they need for each question."""

from pathlib import Path

from autograder.authoring.model_answers import staff_key
from autograder.key.model import Key
from autograder.key.policies import counted
from autograder.key.questions import Question
from autograder.verify.model import Section


def check_questions(key: Key, folder: Path) -> list[Section]:
    if not key.questions:
        return []
    advice = [note for question in staff_key(folder).questions for note in _advice(question)]
    finding = f"{counted(len(key.questions), 'question')} for staff to mark, worth {key.manual_points:g}"
    return [Section("questions", finding, advice=advice)]


def _advice(question: Question) -> list[str]:
    place = f"{{{{ question {question.name} }}}}"
    advice = []
    if not question.prompt:
        advice.append(f"{question.name} has no prompt. In lesson.md, write it just above a line {place}.")
    if not question.model_answer:
        advice.append(
            f"{question.name} has no model answer. Write one just below {place}, between solution markers. "
            "Students get all text outside them."
        )
    outputs = (output for cell in question.model_answer for output in cell.get("outputs", ()))
    failures = [output["traceback"][0] for output in outputs if output["output_type"] == "error"]
    if failures:
        advice.append(f"Markers will not see what the model answer to {question.name} plots. {failures[0]}")
    return advice
