"""Two students' code for each task, with the lines that hold what they share."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup

from autograder.classroom.pages.highlight import highlight
from autograder.classroom.similarity.profile import LINE_BITS, Excerpt, excerpts_in, fragments_in

# The weights from which a line is marked faintly and strongly. A fragment that only the two have weighs 1.
_FAINT, _STRONG = 0.3, 1.0
# A task is left out if it has less than this share of the weight of the task with the most.
_MINOR = 0.05
_MAX_LINES, _MAX_LINE_LENGTH = 400, 300

# Pairs overlap, and many lines are everyone's.
_highlighted = lru_cache(maxsize=20_000)(highlight)


class MarkedExcerpt(NamedTuple):
    excerpt: Excerpt
    # Of each line.
    weights: list[float]

    def html(self) -> Markup:
        rows = []
        for number, (text, weight) in enumerate(zip(self.excerpt.lines, self.weights, strict=True)):
            if text and text.strip():
                mark = " class=strong" if weight >= _STRONG else " class=faint" if weight >= _FAINT else ""
                code = _highlighted(text[:_MAX_LINE_LENGTH])
                rows.append(f"<div{mark}><i>{self.excerpt.first_line + number}</i><span>{code}</span></div>")
        rest = "<div><i></i>[The rest is not shown.]</div>" if len(rows) > _MAX_LINES else ""
        return Markup("".join(rows[:_MAX_LINES]) + rest)


class TaskView(NamedTuple):
    name: str
    weight: float
    sides: tuple[list[MarkedExcerpt], list[MarkedExcerpt]]


def side_by_side(first: str, second: str, evidence: Mapping[int, float]) -> list[TaskView]:
    """Return the tasks in which two profiles share something, the one with the most evidence first."""
    left, right = _marked(first, evidence), _marked(second, evidence)
    views = []
    for task in list(left):
        weight = sum(sum(marked.weights) for marked in left[task])
        views.append(TaskView(task, weight, (left[task], right[task])))
    views.sort(key=lambda view: -view.weight)
    return [view for view in views if view.weight > _MINOR * views[0].weight]


def _marked(profile: str, evidence: Mapping[int, float]) -> dict[str, list[MarkedExcerpt]]:
    excerpts = excerpts_in(profile)
    weights = [0.0] * sum(len(excerpt.lines) for excerpt in excerpts)
    for fragment in fragments_in(profile).tolist():
        if weight := evidence.get(fragment >> LINE_BITS):
            weights[fragment & ((1 << LINE_BITS) - 1)] += weight
    by_task = defaultdict(list)
    start = 0
    for excerpt in excerpts:
        by_task[excerpt.task].append(MarkedExcerpt(excerpt, weights[start : start + len(excerpt.lines)]))
        start += len(excerpt.lines)
    return by_task
