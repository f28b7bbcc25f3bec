"""Two students' code for each task, with the lines marked that hold what they share."""

from collections import defaultdict
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from autograder.classroom.pages.highlight import highlight
from autograder.classroom.similarity.listing import Excerpt
from autograder.classroom.similarity.profile import excerpts_in, fragments_in
from autograder.classroom.similarity.scores import Floats

# The evidence from which a line is marked faintly and strongly. A fragment that only the two have gives 1.
_FAINT, _STRONG = 0.55, 1.0
# A task is left out if it has less than this share of the evidence of the task with the most.
_MINOR_SHARE = 0.1
_MAX_LINES, _MAX_LINE_LENGTH = 400, 300


class MarkedExcerpt(NamedTuple):
    excerpt: Excerpt
    # On each line, up to the last that has a fragment.
    evidence: list[float]

    def html(self) -> Markup:
        rows = []
        lines = zip_longest(self.excerpt.text.split("\n"), self.evidence, fillvalue=0)
        for number, (text, evidence) in enumerate(lines, self.excerpt.first_line):
            if code := _line_html(text):
                mark = (
                    " class=strong" if evidence >= _STRONG else " class=faint" if evidence >= _FAINT else ""
                )
                rows.append(f"<div{mark}><i>{number}</i><span>{code}</span></div>")
        rest = "<div><i></i>[The rest is not shown.]</div>" if len(rows) > _MAX_LINES else ""
        return Markup("".join(rows[:_MAX_LINES]) + rest)


# One student's excerpts, by task.
Side = dict[str, list[MarkedExcerpt]]


class TaskView(NamedTuple):
    name: str
    evidence: float
    sides: tuple[list[MarkedExcerpt], list[MarkedExcerpt]]


def marked_excerpts(profile: str, by_fragment: Floats) -> Side:
    """Return a student's code, given the evidence of each of its fragments."""
    evidence = np.sqrt(np.bincount(fragments_in(profile).lines, by_fragment)).tolist()
    side: Side = defaultdict(list)
    start = 0
    for excerpt in excerpts_in(profile):
        end = start + excerpt.text.count("\n") + 1
        side[excerpt.task].append(MarkedExcerpt(excerpt, evidence[start:end]))
        start = end
    return side


def side_by_side(left: Side, right: Side) -> list[TaskView]:
    """Return the tasks in which the two share something, the one with the most evidence first."""
    views = []
    for task, excerpts in left.items():
        evidence = sum(sum(marked.evidence) for marked in excerpts)
        views.append(TaskView(task, evidence, (excerpts, right[task])))
    views.sort(key=lambda view: -view.evidence)
    return [view for view in views if view.evidence > _MINOR_SHARE * views[0].evidence]


# Pairs overlap, and many lines are everyone's.
@lru_cache(maxsize=20_000)
def _line_html(text: str) -> str:
    """Return "" for a blank line."""
    return str(highlight(text[:_MAX_LINE_LENGTH])) if text.strip() else ""
