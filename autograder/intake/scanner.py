"""Tells where statements start. Unlike `tokenize`, it carries on through any error, alike on every Python."""

import re

_MARK = r"""\\.?|'''|\"\"\"|['"#()\[\]{}]"""


class Scanner:
    """Follows quotation marks, brackets and backslashes, a line at a time."""

    def __init__(self) -> None:
        self._marks = re.compile(_MARK)
        self.quote = ""
        self.depth = 0
        self.continued = False

    def starts_statement(self, line: str) -> bool:
        # A bracket left open by mistake ends where a new definition begins.
        if not self.quote and line.startswith(("def ", "class ", "import ")):
            self.depth = 0
        return not (self.quote or self.depth or self.continued)

    def feed(self, line: str) -> None:
        self.continued = False
        for match in self._marks.finditer(line):
            mark = match[0]
            if mark == "\\":
                self.continued = True
            elif self.quote:
                if mark.startswith(self.quote):
                    self.quote = ""
            elif mark == "#":
                break
            elif mark[0] in "'\"":
                self.quote = mark
            elif mark in "([{":
                self.depth += 1
            elif mark in ")]}":
                self.depth = max(0, self.depth - 1)
        if len(self.quote) == 1 and not self.continued:
            self.quote = ""
