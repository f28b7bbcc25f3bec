"""What an audit found, and how it reads."""

from collections.abc import Sequence
from textwrap import indent
from typing import NamedTuple


class Section(NamedTuple):
    """The result of one part of an audit. `finding` is shown only if there are no `problems`."""

    topic: str
    finding: str
    problems: Sequence[str] = ()
    advice: Sequence[str] = ()


class Audit(NamedTuple):
    heading: str
    sections: Sequence[Section]
    # The rubric builds and its skeleton earns nothing, so it makes sense to try the handout.
    has_sound_skeleton: bool = False

    def with_section(self, section: Section) -> "Audit":
        return self._replace(sections=[*self.sections, section])

    @property
    def problems(self) -> list[str]:
        return [problem for section in self.sections for problem in section.problems]


def audit_text(audit: Audit) -> str:
    lines = [audit.heading]
    for topic, finding, problems, advice in audit.sections:
        mark, answer = ("✗", f"{len(problems)} to mend") if problems else ("✓", finding)
        lines.append(f"  {mark} {topic:13} {answer}")
        lines += ["    - " + indent(problem, " " * 6).lstrip() for problem in problems]
        lines += [f"    Note: {note}" for note in advice]
    return "\n".join(lines)
