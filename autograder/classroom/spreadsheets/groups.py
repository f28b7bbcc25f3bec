"""Who is in which group, for the exports that do not say."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from autograder.classroom.exports.model import Export, Notice, Person
from autograder.classroom.spreadsheets.ids import check_id
from autograder.classroom.spreadsheets.table import columns_of, read_table
from autograder.errors import AutograderError
from autograder.intake.names import shown
from autograder.intake.spreadsheets import loose_id, squeezed

# By group and id, each member's name.
Groups = dict[str, dict[str, str]]

_TITLES = {"id": ("canvasuserid", "username", "id"), "group": ("groupname", "group"), "name": ("name",)}


def read_groups(*paths: Path) -> Groups:
    """Return the groups of all these files together."""
    groups: Groups = {}
    for path in paths:
        _add_groups(path, groups)
    return groups


def _add_groups(path: Path, groups: Groups) -> None:
    table = read_table(path, lambda row, _: columns_of(row.texts, _TITLES).keys() >= {"id", "group"})
    if not table:
        raise AutograderError(f"{path} needs a header row with the columns id and group.")
    columns = columns_of(table.header, _TITLES)
    canvas = columns_of(table.header, {"number": ("canvasgroupid",)})
    group_of = {id: group for group, members in groups.items() for id in members}
    for row in table.rows:
        id, group, name = (row.text(columns.get(title)) for title in _TITLES)
        # Canvas also lists the students who are in no group, and so have no group's number.
        is_ungrouped = not group and "number" in canvas and not row.text(canvas["number"])
        if row.texts == table.header or is_ungrouped:
            continue
        try:
            check_id(id)
            if not group:
                raise ValueError(
                    "the group is blank, as under merged cells; write it on every row, "
                    "and leave out students who are in none"
                )
            if group_of.setdefault(id.removeprefix("'"), group) != group:
                raise ValueError(f"an earlier line puts {shown(id)} in another group")
        except ValueError as problem:
            raise AutograderError(f"{path}, line {row.line}: {problem}.") from None
        groups.setdefault(group, {})[id.removeprefix("'")] = name


def with_members(export: Export, groups: Groups) -> Export:
    """Return the export with each group's submission given to those members who have none of their own."""
    if export.platform in ("Gradescope", "Moodle"):
        raise AutograderError(f"Leave out --groups: {export.platform}'s own files name each group's members.")
    # By the id that the export gives it, the group of each group's submission.
    found = dict(_group_handins(export, groups))
    alone = [handin for handin in export.handins if handin.people[0].id not in found]
    have_work = {loose_id(handin.people[0].id) for handin in alone}
    shared = []
    for handin in export.handins:
        if group := found.get(handin.people[0].id):
            members = groups[group].items()
            people = tuple(Person(id, name) for id, name in members if loose_id(id) not in have_work)
            have_work.update(loose_id(person.id) for person in people)
            shared.append(handin._replace(people=people or handin.people))
    cause = "No submission of this export bears this group's name."
    notices = [Notice(group, cause) for group in sorted(groups.keys() - found.values())]
    return Export(export.platform, alone + shared, export.notices + notices)


def _group_handins(export: Export, groups: Mapping[str, Mapping[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield the id and group of each group's submission. Canvas uses one member's id and the group's name."""
    group_of = {id: group for group, members in groups.items() for id in members}
    for id, name, _ in export.people:
        if export.platform != "Canvas":
            if id in groups:
                yield id, id
        elif id in group_of and squeezed(name) == squeezed(group_of[id]):
            yield id, group_of[id]
