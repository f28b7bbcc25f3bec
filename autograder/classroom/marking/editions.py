"""Follows an assignment through its editions, so that renaming or rewording it costs no mark.

Students' files keep the names and the wording of the handout that they were given. So a class's key remembers
those of every edition that the class was graded with, and finds the same answers each time.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from autograder.key.model import Key, Task
from autograder.key.questions import Question

Named = TypeVar("Named", Question, Task)


def with_earlier_edition(key: Key, earlier: Key) -> Key:
    """Return the key with the former names and wordings that `earlier` had or remembered."""
    renamed = _renamed(earlier.tasks, key.tasks, [lambda task: task.target])
    renamed |= _renamed(earlier.questions, key.questions, [lambda question: question.prompt, _model_text])
    followed = {former: renamed.get(name, name) for former, name in earlier.former_names.items()} | renamed
    names = key.task_points
    former_names = {former: name for former, name in followed.items() if former not in names}
    if not key.questions:
        return replace(key, former_names=former_names)
    before = {renamed.get(question.name, question.name): question for question in earlier.questions}
    return replace(
        key,
        former_names=former_names,
        questions=tuple(_with_wording(one, before.get(one.name, one)) for one in key.questions),
        handout_prose=_joined(key.handout_prose, earlier.handout_prose),
        handout_code=_joined(key.handout_code, earlier.handout_code),
    )


def _renamed(
    before: Sequence[Named], after: Sequence[Named], traits: Iterable[Callable[[Named], Hashable]]
) -> dict[str, str]:
    """Return the new name of each that is gone, if one that is new has a trait of it. Earlier traits win."""
    renamed: dict[str, str] = {}
    kept: set[str] = {one.name for one in before} & {one.name for one in after}
    for trait in traits:
        settled = {*kept, *renamed, *renamed.values()}
        gone = _by_unique_trait([one for one in before if one.name not in settled], trait)
        new = _by_unique_trait([one for one in after if one.name not in settled], trait)
        renamed |= {name: new[shared] for shared, name in gone.items() if shared in new}
    return renamed


def _by_unique_trait(named: Sequence[Named], trait: Callable[[Named], Hashable]) -> dict[Hashable, str]:
    """Return the names by their traits. An empty trait, or one that several have, tells nothing."""
    traits = list(map(trait, named))
    return {own: one.name for own, one in zip(traits, named, strict=True) if own and traits.count(own) == 1}


def _model_text(question: Question) -> str:
    return "".join(cell["source"] for cell in question.model_answer)


def _with_wording(question: Question, earlier: Question) -> Question:
    prompts = _joined([question.prompt], [earlier.prompt, *earlier.former_prompts])
    starts = _joined(question.starts, [*earlier.starts, *earlier.former_starts])
    return question._replace(former_prompts=prompts[1:], former_starts=starts[len(question.starts) :])


def _joined(current: Sequence[str], earlier: Iterable[str]) -> tuple[str, ...]:
    """Return the current texts, and then the earlier ones that differ from them."""
    return (*current, *(text for text in dict.fromkeys(earlier) if text not in current))
