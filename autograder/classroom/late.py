"""Who handed in late, by the due date, the extensions and the export's times."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from autograder.classroom.exports.model import Notice
from autograder.classroom.grades import Lateness
from autograder.classroom.records import Extension, Memory, Student, Team, teams_of
from autograder.classroom.spreadsheets.ids import Ids, UnknownIdError
from autograder.classroom.times import NoZoneError, read_time, read_typed_time, with_fixed_offset
from autograder.errors import AutograderError
from autograder.key.policies import LatePenalty


class Deadlines:
    """Who was late, and by how much. With no due date, nobody was."""

    def __init__(self, memory: Memory, penalty: LatePenalty | None) -> None:
        # By id, for those who were late.
        self.late: dict[str, Lateness] = {}
        # The ids of those whose time of handing in is known.
        self.timed: set[str] = set()
        self.notices: list[Notice] = []
        self._memory = memory
        self.penalty = penalty
        if not memory.due:
            return
        try:
            self._due = read_typed_time(memory.due, memory.timezone)
        except ValueError as problem:
            raise AutograderError(f"--due: {problem}.") from None
        self._extensions = self._extensions_by_id()
        for members in teams_of(memory.students.values()):
            self._check_team(members)

    def _extensions_by_id(self) -> dict[str, list[Extension]]:
        ids = Ids(student.person for student in self._memory.students.values())
        found: dict[str, list[Extension]] = {}
        for text, extension in self._memory.extensions.items():
            try:
                found.setdefault(ids.find(text), []).append(extension)
            except UnknownIdError:
                self.notices.append(Notice(text, "They have an extension, but no submission has this id."))
            except ValueError as problem:
                raise AutograderError(f"--extensions: {problem}.") from None
        for id, due in self._memory.granted.items():
            try:
                read_time(due, self._memory.timezone)
            except ValueError as problem:
                self.notices.append(Notice(id, f"Their extension in Moodle does not count: {problem}."))
            else:
                found.setdefault(id, []).append(Extension(due))
        return found

    def _check_team(self, members: Team) -> None:
        """Note whether a team was late. It has the latest of its members' due dates, as on Gradescope."""
        ids = [member.person.id for member in members]
        extensions = [extension for id in ids for extension in self._extensions.get(id, ())]
        submitted = self._submitted(members[0], extensions)
        if not submitted:
            is_marked_on_time = members[0].late is False
            if not is_marked_on_time:
                cause = "No late penalty: it is not known when they handed in. --extensions can say."
                self.notices += [Notice(id, cause) for id in ids]
            return
        self.timed.update(ids)
        due = max([with_fixed_offset(self._due), *map(self._extended_due, extensions)])
        if submitted > due:
            self.late.update(dict.fromkeys(ids, Lateness(submitted, due, self.penalty)))

    def _extended_due(self, extension: Extension) -> datetime:
        start = read_time(extension.due, self._memory.timezone) if extension.due else self._due
        return with_fixed_offset(start + timedelta(days=extension.days)) + timedelta(hours=extension.hours)

    def _submitted(self, student: Student, extensions: Iterable[Extension]) -> datetime | None:
        """Return when the work came in, by staff's sheet or else the export, or None if neither says."""
        from_staff = [extension.submitted for extension in extensions if extension.submitted]
        try:
            times = [read_time(text, self._memory.timezone) for text in from_staff or [student.submitted]]
        except NoZoneError:
            raise AutograderError(
                f"This {self._memory.platform} export's times, such as {student.submitted}, have no time "
                "zone. Give the zone that the site shows times in, as in --timezone America/New_York."
            ) from None
        except ValueError:
            return None
        return max(map(with_fixed_offset, times))
