"""How large an upload may be. Only sizes of files that are read count, so data sets are free."""

from autograder.submission import Ungradable

MB = 1_000_000

FILE_BYTES = 64 * MB
READ_BYTES = 128 * MB
CODE_CHARACTERS = 20 * MB
CODE_LINES = 1_000_000
CODE_FILES = 5_000
CANDIDATES = 200
ENTRIES = 300_000
FOLDER_DEPTH = 50
# What is laid out for the student's code to find: its files and folders, and the length of one path.
TREE_ENTRIES = 10_000
PATH_BYTES = 800
ZIP_DEPTH = 4
ZIP_INDEX_BYTES = 48 * MB
INNER_ZIP_BYTES = 512 * MB
# Beyond its first few megabytes, no real zip shrinks this much when it is zipped again.
INNER_ZIP_RATIO = 100


class Allowance:
    """A limit on a sum over the whole upload."""

    def __init__(self, limit: int, what: str) -> None:
        self.limit, self.what, self.used = limit, what, 0

    def spend(self, amount: int) -> None:
        self.used += amount
        if self.used > self.limit:
            raise too_large(self.limit, self.what)


class CodeAllowance:
    """Code costs far more to read than a notebook's outputs do, so it has limits of its own."""

    def __init__(self) -> None:
        self.characters = Allowance(CODE_CHARACTERS, "characters of code")
        self.lines = Allowance(CODE_LINES, "lines of code")

    def spend(self, code: str) -> None:
        self.characters.spend(len(code))
        self.lines.spend(code.count("\n") + 1)


def too_large(limit: int, what: str) -> Ungradable:
    return Ungradable(f"The upload has more than {limit:,} {what}. Submit only your own code.")
