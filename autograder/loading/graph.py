"""Which statements of one file a name depends on, going by the names that they bind and read."""

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from autograder.loading.names import ANY_NAME
from autograder.loading.statements import Statement

# Given a name and the statements that bind it, returns those to follow.
Choose = Callable[[str, list[Statement]], Sequence[Statement]]


def _all(name: str, binders: list[Statement]) -> Sequence[Statement]:
    return binders


class NameGraph:
    def __init__(self, statements: Sequence[Statement], ineffective: Collection[Statement] = ()) -> None:
        """The `ineffective` statements failed or were undone. They count only where no other binds a name."""
        self.statements = statements
        binders: dict[str, list[Statement]] = defaultdict(list)
        for statement in statements:
            for name in statement.binds:
                binders[name].append(statement)
        self.binders = {
            name: [statement for statement in found if statement not in ineffective] or found
            for name, found in binders.items()
        }

    def needed_for(
        self, roots: Iterable[str], choose: Choose = _all, with_annotations: bool = True
    ) -> set[Statement]:
        """Return the statements that bind the `roots`, those that bind what these read, and so on."""
        needed: set[Statement] = set()
        seen = {*roots, ANY_NAME}
        pending = list(seen)
        while pending:
            name = pending.pop()
            for statement in choose(name, self.binders[name]) if name in self.binders else ():
                if statement not in needed:
                    needed.add(statement)
                    reads = statement.names.reads if with_annotations else statement.reads_outside_annotations
                    fresh = reads - seen
                    seen |= fresh
                    pending += fresh
        return needed

    def in_force(self, roots: Iterable[str], choose: Choose = _all) -> set[Statement]:
        """Return what `needed_for` does, less the statements whose values were replaced before any read."""
        needed: set[Statement] = set()
        # Each name, and whether it is read while loading, and so perhaps before it is replaced.
        seen: set[tuple[str, bool]] = set()
        pending = [(name, False) for name in (*roots, ANY_NAME)]
        while pending:
            name, is_early = need = pending.pop()
            if need in seen or name not in self.binders:
                continue
            seen.add(need)
            binders = choose(name, self.binders[name])
            for statement in binders if is_early else _since_last_fresh_value(name, binders):
                needed.add(statement)
                pending += [(read, True) for read in statement.names.reads_now]
                pending += [(read, is_early) for read in statement.names.reads_later]
        return needed

    def users_of(self, names: Iterable[str], not_through: Collection[str] = ()) -> set[str]:
        """Return these names, and the functions that read or assign them when called, however indirectly."""
        users = set(names)
        pending = list(users)
        while pending:
            for user in self._later_users.get(pending.pop(), ()):
                if user not in users and user not in not_through:
                    users.add(user)
                    pending.append(user)
        return users

    def source_of(self, name: str) -> str:
        binders = [statement for statement in self.binders.get(name, ()) if name in statement.names.binds]
        return binders[-1].text if binders else ""

    def last_binder(self, name: str) -> Statement | None:
        """Return the last statement that binds the name or assigns into it, unless a later `import *` may."""
        if name not in self.binders:
            return None
        last = self.binders[name][-1]
        later = self.statements[self.statements.index(last) + 1 :]
        return None if any(ANY_NAME in statement.binds for statement in later) else last

    @property
    def in_effect(self) -> list[Statement]:
        binding = {statement for binders in self.binders.values() for statement in binders}
        return [statement for statement in self.statements if statement in binding]

    @cached_property
    def _later_users(self) -> dict[str, list[str]]:
        users: dict[str, list[str]] = defaultdict(list)
        for statement in self.statements:
            for used in statement.names.reads_later | statement.names.binds_later:
                users[used] += statement.binds
        return users


def _since_last_fresh_value(name: str, binders: Sequence[Statement]) -> Sequence[Statement]:
    for position in range(len(binders) - 1, 0, -1):
        binder = binders[position]
        is_assignment = isinstance(binder.node, ast.Assign) and name not in binder.names.reads_now
        if name != ANY_NAME and (binder.defines or binder.is_import or is_assignment):
            return binders[position:]
    return binders
