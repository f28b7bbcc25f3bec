"""How large an upload may be. Together, the limits keep reading one within 400 MB of memory."""

from autograder.submission import Undecided

MB = 1_000_000

# Files and folders, and the characters in one's name with its folders.
ENTRIES = 300_000
FOLDER_DEPTH = 50
NAME_CHARACTERS = 1024
ALL_NAMES_CHARACTERS = 12_000_000

# Modules and notebooks, with their outputs.
CODE_FILES = 5_000
FILE_BYTES = 64 * MB
READ_BYTES = 100 * MB
# The code in them, and the lists and objects in large notebooks.
CODE_BYTES = 8 * MB
CODE_LINES = 300_000
# How much longer the code may become when its magics are translated.
MAGIC_GROWTH = MB
JSON_STEPS = 5_000_000
CANDIDATES = 200
FAULTS_SHOWN = 8

DATA_FILES = 2_000
DATA_FILE_BYTES = 16 * MB
DATA_BYTES = 32 * MB
# Most uploads with a large file have a report or a video, and reading it takes longer than grading.
DOCUMENT_BYTES = MB // 4
# Files that may be an answer file are read before any other data.
ANSWER_FILES = 50
TABLE_CELLS = 3_000_000
TABLE_COLUMNS = 1_000
CELL_CHARACTERS = 200

ARCHIVES = 100
ARCHIVE_DEPTH = 4
ARCHIVE_ENTRIES = 150_000
INDEX_BYTES = 22 * MB
# Compressed tars, and archives within archives, are unpacked to be listed.
UNPACKED_BYTES = 512 * MB
# Beyond its first megabytes, no real archive shrinks this much.
UNPACKED_FREELY = 64 * MB
UNPACKED_RATIO = 100

# What is laid out for the student's code to find: its files and folders, and the length of one path.
TREE_ENTRIES = 10_000
PATH_BYTES = 800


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
        self.files = Allowance(CODE_FILES, "modules, notebooks and files that they write")
        self.bytes = Allowance(CODE_BYTES, "bytes of code")
        self.lines = Allowance(CODE_LINES, "lines of code")
        self.growth = growth_allowance()
        self.json_steps = Allowance(JSON_STEPS, "values in its notebooks")


def growth_allowance() -> Allowance:
    return Allowance(MAGIC_GROWTH, "characters of code that its magics stand for")


def too_large(limit: int, what: str) -> Undecided:
    return Undecided(f"The upload has more than {limit:,} {what}. Submit only your own code.")
