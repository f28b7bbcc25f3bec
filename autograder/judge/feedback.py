"""Fills in the Result of a check that failed: the cause first, then the case that shows it."""

import zlib
from typing import Any

import numpy as np

from autograder.judge.answer_form import form_mismatch
from autograder.judge.check_run import CheckRun
from autograder.judge.compare import leaves
from autograder.judge.credits import Credit
from autograder.judge.diagnose import diagnose
from autograder.judge.examples import call_text, comparison_text, printed_text
from autograder.judge.mismatch import as_array, is_table
from autograder.judge.mistakes import named_mistake
from autograder.judge.shape_errors import diagnose_blank_form
from autograder.key.model import CheckKind
from autograder.loading.statements import Place
from autograder.report.model import Result
from autograder.sandbox.answers import Failure, Runner
from autograder.values.records import InColumn


def explain(result: Result, run: CheckRun, credit: Credit, runner: Runner, plain: CheckRun) -> Result:
    """Return the result with its cause. `plain` is the run of the task's first check."""
    if run.failure:
        return _explain_failure(result, run, credit, run.failure, plain)
    if run.check.kind is CheckKind.FORM:
        ((case, answer),) = run.pairs
        if mismatch := form_mismatch(run.task, answer.value, case.expected):
            finding = diagnose_blank_form(run, mismatch)
            return result._replace(diagnosis=finding.slug, message=finding.message, example=finding.forms)
    if run.wrong_cases(credit):
        return _explain_values(result, run, credit, runner, plain)
    if (index := run.changing_case) is not None:
        return result._replace(
            diagnosis="changed-arguments", message=_changes(run), example=_example(run, index)
        )
    index = run.looping_case or 0
    case, answer = run.pairs[index]
    message = "The values are right, but a Python loop runs over the examples. Use whole-array operations."
    where = answer.busiest or "The loop may be inside a function that you call, such as np.apply_along_axis."
    extra = answer.repeats - run.answers[1].repeats
    growth = f"With {case.added_rows} more rows one line ran at least {extra} more times."
    result = placed(result, answer.busiest)
    return result._replace(diagnosis="loop", message=f"{message}\n{where}", example=growth)


def placed(result: Result, place: Place | None) -> Result:
    """Return the result with the place of its fault, if that is known."""
    return result._replace(file=place.file, cell=place.cell, line=place.line) if place else result


def _explain_failure(
    result: Result, run: CheckRun, credit: Credit, failure: Failure, plain: CheckRun
) -> Result:
    index = len(run.answers) - 1
    functions = {task.name: task.target.name.rpartition(".")[2] for task in run.key.tasks}
    others = set(functions.values()) - {functions[run.task.name]}
    if failure.slug == "not-implemented" and index == 0 and failure.function not in others:
        failure = failure._replace(outcome="unattempted", slug=None)
    ran = failure.is_from_a_call
    example = _example(run, index, failure.detail if result.hidden else "") if ran else ""
    message = failure.explain(with_detail=not result.hidden)
    result = result._replace(
        outcome=failure.outcome, diagnosis=failure.slug, message=message, example=example
    )
    own_places = [place for place in failure.places if place.file not in run.key.given]
    if own_places and failure.outcome != "unattempted":
        result = placed(result, own_places[-1])
    # A slip that gives wrong values on the first cases may go on to crash on a later one.
    if index > 1 and run.check.kind is not CheckKind.LOOP_FREE:
        earlier = run.by_reference.before(index)
        if len(earlier.wrong_cases(credit)) > 1 and (name := named_mistake(earlier, credit, plain)):
            return result._replace(diagnosis=name, message=f"{run.task.hints[name]}\n{message}", named=True)
    return result


def _explain_values(result: Result, run: CheckRun, credit: Credit, runner: Runner, plain: CheckRun) -> Result:
    index = run.wrong_cases(credit)[0]
    if run.check.kind is CheckKind.LOOP_FREE:
        return result._replace(message="Loop-free code earns its points once its values are right.")
    if not credit.path and run.check.judge.parts:
        # Each part has its own judge, and only the one that failed can say why.
        run = run.by_parts()
        credit = next(part for part in run.credits if index in run.wrong_cases(part))
    detail = forms = ""
    if name := named_mistake(run, credit, plain):
        result = result._replace(diagnosis=name, message=run.task.hints[name], named=True)
    else:
        slug, message, detail, forms = diagnose(run, credit, runner, plain)
        if run.changing_case is not None:
            slug, message = slug or "changed-arguments", f"{message} {_changes(run)}"
        result = result._replace(diagnosis=slug, message=message, fingerprint=_fingerprint(run))
    comparison = comparison_text(run, index, credit, has_forms=bool(forms))
    return result._replace(example=_example(run, index, forms, comparison, detail))


def _changes(run: CheckRun) -> str:
    index = run.changing_case or 0
    changed = run.answers[index].changed
    names = [name for at, name in enumerate(run.task.parameters) if at in changed or name in changed]
    subject = f"its argument {' and '.join(f'`{name}`' for name in names)}" if names else "an argument"
    arguments = run.named_arguments(run.check.cases[index])
    if any(is_table(arguments.get(name)) for name in names):
        causes = "Assignment to a column and `inplace=True`"
    elif run.axis_keyword == "dim":
        causes = "Operators such as `-=`, assignment to an index and methods that end in `_`"
    else:
        causes = "Operators such as `-=` and assignment to an index"
    return f"Your code changed {subject}, which the caller still needs. {causes} work in place: use a copy."


def _example(run: CheckRun, index: int, *lines: str) -> str:
    call = call_text(run.key, run.task, run.check, run.check.cases[index])
    return "\n".join(filter(None, [call, *lines, printed_text(run.answers[index].printed)]))


def _text_of(path: Any, leaf: Any) -> str:
    """Return what counts toward a fingerprint of a leaf that is not numbers."""
    if path and isinstance(path[-1], InColumn):
        return f"{path[-1].label} {leaf.summary()}"
    return leaf if type(leaf) is str else type(leaf).__name__


def _fingerprint(run: CheckRun) -> str:
    """Return a digest of the answers, so coarse that one wrong formula has the same however it is written."""
    digest = 0
    for answer in run.answers:
        for path, leaf in leaves(answer.value, as_stored=True):
            array = as_array(leaf)
            if array is None:
                digest = zlib.crc32(_text_of(path, leaf).encode(errors="replace"), digest)
                continue
            with np.errstate(all="ignore"):
                values = array.real.astype(float).ravel()
                if not np.isfinite(values).all():
                    values = np.nan_to_num(values, nan=1e9, posinf=2e9, neginf=3e9)
                weights = np.sqrt(np.arange(2, values.size + 2))
                summary = (
                    f"{array.shape} {np.abs(values) @ weights:.4g} {np.maximum(values, 0) @ weights > 1e-9}"
                )
            digest = zlib.crc32(summary.encode(), digest)
    return f"{digest:08x}"
