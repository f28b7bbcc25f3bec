"""Generated programs earn what they are worth under plain Python.

Set DIFFERENTIAL_PROGRAMS to try more of them, and DIFFERENTIAL_START to try others.
"""

import os
from collections import Counter
from dataclasses import replace
from itertools import count, islice

import pytest

from tests.differential import grammar
from tests.differential.generate import TOY, Intent, generate
from tests.differential.programs import FORMS, TASKS

PROGRAMS = int(os.environ.get("DIFFERENTIAL_PROGRAMS", 250))
START = int(os.environ.get("DIFFERENTIAL_START", 0))


def tasks_meant(generated, *intents):
    return {task for task, intent in generated.intents.items() if intent in intents}


@pytest.mark.parametrize("seed", range(START, START + PROGRAMS))
def test_the_grade_agrees_with_python(seed, python, assert_grade):
    generated = generate(seed)
    program = generated.program
    verdict = python(program)
    if not generated.is_shuffled:
        assert verdict.right == tasks_meant(generated, Intent.RIGHT), (
            f"The generator is at fault:\n{verdict}\n{program}"
        )
    # In a notebook an earlier definition may count, so nothing is sure to lose.
    wrong = set(TASKS) - verdict.right if program.form == "module" else ()
    assert_grade(program, full=verdict.right, zero=wrong)


@pytest.mark.parametrize("seed", range(START, START + PROGRAMS // 10))
def test_a_result_that_takes_a_functions_name_costs_nothing(seed, python, assert_grade):
    program = generate(seed).program
    right = python(program).right
    spoilers = [f"{task} = {TOY[task].call}" for task in sorted(right)]
    spoiled = replace(program, cells=[*program.cells, *spoilers])
    assert python(spoiled).right == set()
    assert_grade(spoiled, full=right)


@pytest.mark.parametrize("index", range(max(PROGRAMS // 80, 1)))
def test_the_grade_agrees_with_a_real_kernel(index, python, kernel, assert_grade):
    programs = (generate(seed).program for seed in count(START + 50 * index))
    # A kernel gives up a cell at its first error, where the grader carries on.
    program = next(each for each in programs if each.form == "notebook" and not python(each).errors)
    right = kernel(program)
    assert right == python(program).right, f"The two oracles disagree:\n{program}"
    assert_grade(program, full=right)


def test_both_right_and_wrong_programs_are_common(python):
    programs = [generate(seed).program for seed in range(80)]
    kinds = Counter((program.form, python(program).right == set(TASKS)) for program in programs)
    assert all(kinds[form, is_right] >= 10 for form in FORMS for is_right in (True, False)), kinds


def test_shuffled_notebooks_still_hold_right_tasks(python):
    shuffled = islice((each for each in map(generate, count()) if each.is_shuffled), 20)
    assert sum(len(python(each.program).right) for each in shuffled) >= 20


def test_the_default_seeds_use_every_piece():
    used = {piece.code for seed in range(250) for piece in generate(seed).pieces}
    tables = (grammar.SOURCES, grammar.CARRIERS, grammar.DEFINITIONS, grammar.EXPERIMENTS)
    assert [name for table in tables for name, piece in table.items() if piece.code not in used] == []


def test_a_seed_always_gives_the_same_program():
    assert generate(7) == generate(7) != generate(8)
