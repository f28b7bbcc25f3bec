"""Puts pieces of the grammar together. The same seed always gives the same program."""

import random
from enum import Enum, auto
from itertools import count
from string import Template
from typing import NamedTuple

from tests.differential import grammar
from tests.differential.programs import FORMS, TASKS, Program, cells_of


class Task(NamedTuple):
    parameters: str
    formula: str
    call: str


TOY = {
    "total": Task("X", "X.sum(axis=1)", "total(np.eye(2))"),
    "spread": Task("x", "np.var(x)", "spread(np.arange(4.0))"),
    "scale": Task("X, factor", "X * factor", "scale(np.eye(2), 0.5)"),
}


class Intent(Enum):
    RIGHT = auto()
    # The last function is wrong with every value that its setting ever has. An earlier one may be right.
    WRONG_FUNCTION = auto()
    # The setting is right at first, and made wrong above the function. No later experiment is to blame.
    WRONG_SETTING = auto()


# The first and the final value of a task's setting.
SETTINGS = {Intent.RIGHT: (5, 1), Intent.WRONG_FUNCTION: (5, 3), Intent.WRONG_SETTING: (1, 3)}


class Generated(NamedTuple):
    program: Program
    intents: dict[str, Intent]
    # If cells were moved, only running the notebook tells which tasks are right.
    is_shuffled: bool
    # The pieces that it is made of.
    pieces: list[grammar.Piece]


def generate(seed):
    return _Generator(seed).generate()


class _Generator:
    def __init__(self, seed):
        self.seed = seed
        self.rng = random.Random(seed)
        self.form = self.rng.choice(FORMS)
        self.numbers = count(1)
        self.files = {}
        self.pieces = []

    def generate(self):
        intents = dict.fromkeys(TASKS, Intent.RIGHT)
        if self.rng.random() < 0.45:
            intents[self.rng.choice(TASKS)] = self.rng.choice(
                [Intent.WRONG_FUNCTION] * 2 + [Intent.WRONG_SETTING]
            )
        blocks = self.interleave([self.work_on(task, intent) for task, intent in intents.items()])
        cells = ["import numpy as np", *self.group(blocks)]
        is_shuffled = self.form == "notebook" and self.rng.random() < 0.4
        if is_shuffled:
            for _ in range(self.rng.choice([1, 2, 3, len(cells)])):
                moved = cells.pop(self.rng.randrange(1, len(cells)))
                cells.insert(self.rng.randint(1, len(cells)), moved)
        program = Program(f"seed {self.seed}", self.form, cells, self.files)
        return Generated(program, intents, is_shuffled, self.pieces)

    def work_on(self, task, intent):
        """Return the blocks of code that make one task, in the order in which they must run."""
        parameters, formula, call = TOY[task]
        names = {"task": task, "parameters": parameters, "call": call}
        set_up, setting = self.setting(*SETTINGS[intent])
        definition, _ = self.use(grammar.DEFINITIONS, **names, answer=f"{formula} * {setting}")
        is_set_up_last = intent is not Intent.WRONG_SETTING and self.rng.random() < 0.35
        blocks = definition + set_up if is_set_up_last else set_up + definition
        if self.rng.random() < 0.5:
            blocks = self.draft(names, formula, is_right=intent is not Intent.RIGHT) + blocks
        for _ in range(self.rng.choice([0, 1, 1, 2])):
            blocks += self.use(grammar.EXPERIMENTS, **names)[0]
        return [self.commented(block, names) for block in blocks]

    def setting(self, first, final):
        """Return the blocks that make a setting, and the expression that reads it."""
        blocks, value = [], final
        if self.rng.random() < 0.4:
            blocks, value = self.use(grammar.SOURCES, first=first, final=value)
        for _ in range(self.rng.choice([0, 1, 1, 2, 3])):
            more, value = self.use(grammar.CARRIERS, first=first, final=value)
            blocks += more
        return blocks, value

    def draft(self, names, formula, is_right):
        """Return an earlier try at the task, which the final one replaces."""
        if not is_right and self.rng.random() < 0.3:
            return [f"def {names['task']}({names['parameters']}):\n    raise NotImplementedError"]
        blocks, _ = self.use(grammar.DEFINITIONS, **names, answer=formula if is_right else f"{formula} * 7")
        if self.rng.random() < 0.4:
            blocks += self.use(grammar.EXPERIMENTS, **names)[0]
        return blocks

    def use(self, table, **names):
        """Choose a piece and add its files. Return its blocks and its value."""
        piece = self.rng.choice([piece for piece in table.values() if self.form in piece.forms])
        self.pieces.append(piece)
        number = next(self.numbers)

        def fill(text):
            return Template(text).substitute(names, n=number)

        self.files.update({fill(path): fill(text) + "\n" for path, text in piece.files.items()})
        return cells_of(fill(piece.code)), fill(piece.value)

    def commented(self, block, names):
        if self.rng.random() > 0.2:
            return block
        comment = Template(self.rng.choice(grammar.COMMENTS)).substitute(names)
        return self.rng.choice([f"{comment}\n{block}", f"{block}  {comment}"])

    def interleave(self, sequences):
        """Return all the blocks, with each sequence's own order kept."""
        if self.rng.random() < 0.5:
            return [block for sequence in sequences for block in sequence]
        turns = [iterator for sequence in sequences for iterator in [iter(sequence)] * len(sequence)]
        self.rng.shuffle(turns)
        return [next(iterator) for iterator in turns]

    def group(self, blocks):
        """Return cells of one or more blocks each, so that set-up may share a cell with an experiment."""
        cells = [blocks[0]]
        for block in blocks[1:]:
            if self.rng.random() < 0.35:
                cells[-1] += "\n" + block
            else:
                cells.append(block)
        return cells
