"""What the grader and a host say to each other. Arguments and results are in the `wire` format.

The grader sends a `Request`. The host answers each call, and each timed step of loading, with a `Reply`.
A host trusts the grader, so requests are marshalled. Replies are only ever data.
"""

import marshal
import sys
from collections.abc import Iterable
from enum import IntEnum
from itertools import starmap
from typing import Any, NamedTuple

from autograder.values import wire
from autograder.values.references import Callback, Target

# Modules that are not the student's: an assignment's public.py, and the host's own operations.
PUBLIC = "<public>"
HOST = "<host>"
# Takes a file's path, or one of `SENT_ON_DEMAND`, and whether it is run as a script. Returns its steps.
READ_MODULE = Callback(0)
# The host's modules that few submissions need. Once confined, it cannot read the engine's files.
SENT_ON_DEMAND = frozenset(
    f"autograder.host.{name}"
    for name in (
        *("command_lines", "commands", "settings_magics", "substitutes", "timing"),
        *("quiet.artists", "quiet.captured", "quiet.plots"),
    )
)
FIRST_RELAYED = 1
MAX_QUESTION_BYTES = 2**23
MAX_TEXT = 1000
MAX_FRAMES = 6
# Counting is slow, and by this many lines the verdict is long settled.
MAX_LINES = 100_000
# Of a call's value, unless the call says otherwise.
MAX_VALUE_BYTES = 32 * 2**20

# A code object's file name, a line in it, and the function's name.
Frame = tuple[str, int, str]
# How a path in the scratch folder starts. A host may reach that folder by a descriptor.
SCRATCH_PATTERN = r'(?:[^"\n]{0,500}?autograder-[0-9a-f]{16}|/proc/self/fd/\d+)[/\\]'


class Request(IntEnum):
    # With the paths of some secrets, which the host tries to read.
    PROBE = 0
    # With a `Setup`, and the graded file's steps from `pack_steps`.
    LOAD = 1
    # With a list of series of calls. A series stops at its first error, and the host goes on to the next.
    RUN = 2
    # With a message that holds whether a callback raised and its value.
    ANSWER = 3
    # With a message that holds one call of a suite's, whose values both sides go on sharing.
    SHARE = 4


# Python has imported these before it looks in anyone's folder, so no file can hide them.
LOADED_AT_START = frozenset(
    {"abc", "codecs", "encodings", "genericpath", "io", "os", "posixpath", "site", "stat"}
).union(sys.builtin_module_names)


class Setup(NamedTuple):
    """What a host needs to know before it loads a submission."""

    # The module's name in the assignment, and the graded file's path in the scratch folder.
    module: str
    path: str
    # Whether the tree is a handout of several files, at whose top code runs and imports start.
    is_as_handout: bool
    # Such as "KNN.predict". Those that exist are listed in `Loaded.names`.
    methods: tuple[str, ...]
    is_notebook: bool
    # The paths of the student's modules.
    own_files: tuple[str, ...]
    # The assignment's packages, by their import names.
    importable: tuple[str, ...]
    public_code: bytes
    uses_randomness: bool
    # The names that graded code reaches. The host reports the steps that rebind their functions.
    watched: tuple[str, ...]
    # Those that must hold functions.
    called: tuple[str, ...]
    is_forgiving: bool
    # The text of each cell that runs, if a notebook reads `In`.
    inputs: tuple[str, ...] = ()
    # The modules whose code carries its file's real name, if any code may look at that.
    named_files: tuple[str, ...] = ()
    # Whether the code may ask for something that confinement refuses and `host.substitutes` supplies.
    needs_substitutes: bool = False


class Step(NamedTuple):
    """One top-level statement."""

    number: int
    # Marshalled, or None for a statement that cannot run.
    code: bytes | None
    # The function or class that it defines.
    defines: str | None
    # Whether it has a time limit of its own. Its reply's value is the CPU time that it took.
    is_timed: bool
    # Whether its error ends the import of its module, as the student's own `try` expects.
    is_fatal: bool = False
    # Its code's file name and that file's lines, for code that looks for its own source.
    page: tuple[str, list[str]] | None = None
    # If its code gives the value that ends a cell, that cell's number among those that run.
    output: int | None = None
    # That number for any step, if there are `Setup.inputs`.
    cell_count: int | None = None
    # For a suite: the names that it binds, whether it does no more, and whether Python would skip it.
    binds: tuple[str, ...] = ()
    only_binds: bool = False
    is_never_reached: bool = False


class Loaded(NamedTuple):
    """The value of the last reply to LOAD. Its numbers are those of steps."""

    errors: dict[int, Any]
    # These gave a watched name a new function.
    rebinding: list[int]
    # These gave a called function's name to something else. A forgiving load undoes that.
    shadowing: list[int]
    # A forgiving load ran these again, once a name that they lacked was bound.
    postponed: list[int]
    names: list[str]
    # Whether loading turned warnings into errors, or did anything else that a forgiving load undoes.
    is_strict: bool = False


class Mutation(NamedTuple):
    """The arguments that a call is meant to change. What it leaves in them is part of its answer."""

    # Each one's position, and its name for a case that passes it by keyword.
    arguments: tuple[tuple[int, str], ...]
    # Whether the returned value is part of the answer too.
    has_result: bool


class Call(NamedTuple):
    function: Target
    # A message that holds a tuple, and one that holds a dict, or nothing.
    arguments: bytes
    keywords: bytes = b""
    # Passed before the arguments, as a task's target is to its driver.
    targets: tuple[Target, ...] = ()
    max_bytes: int = MAX_VALUE_BYTES
    count_lines: bool = False
    mutation: Mutation | None = None
    # Each call of one of these is a callback, numbered from `FIRST_RELAYED`. Its value is the question.
    relayed: tuple[Target, ...] = ()


class Status(IntEnum):
    RETURNED = 0
    RAISED = 1
    # The value is a description of one that is past the limit.
    TOO_LARGE = 2
    # The value is the arguments and keywords for a callback. The host waits for an ANSWER.
    CALLBACK = 3
    # For a shared call. The value is the name of an `Obstacle`.
    CANNOT_CROSS = 4


class Error(NamedTuple):
    kind: str
    message: str
    # The student's own, with the innermost last.
    frames: list[Frame]
    # For a NameError or a ModuleNotFoundError.
    missing_name: str
    # Whether it comes of something that confinement refuses.
    was_refused: bool
    # Whether it comes of the loader or a stand-in. Student code could claim so, which earns no point.
    is_graders: bool = False


class Reply(NamedTuple):
    status: Status
    # A message of its own, so that the grader decodes it at the level that suits the call.
    value: bytes = b""
    error: Error | None = None
    callback: int | None = None
    # The positions, or the keywords, of the arguments that the call changed.
    changed: tuple[int | str, ...] = ()
    stdout: str = ""
    stderr: str = ""
    # Each one's built-in category, its text, and the student's line if there is one.
    warnings: tuple[tuple[str, str, Frame | None], ...] = ()
    # How often the most repeated line ran, in any frame, and the most repeated of the student's own.
    repeats: int = 0
    busiest: Frame | None = None
    # The call left something behind that could cost another. The host drops the rest of the request.
    is_spoiled: bool = False

    @property
    def is_bare(self) -> bool:
        """Whether it is just a value, as most are."""
        return self[2:] == _DEFAULTS[2:]


# A reply starts with one of these. A value is a message already, with its own checksum.
_JUST_A_VALUE, _ALL_FIELDS = b"v", b"r"
_DEFAULTS = Reply(Status.RETURNED)
_FIELD_TYPES = (
    int,
    bytes,
    tuple | None,
    int | None,
    tuple,
    str,
    str,
    tuple,
    int,
    tuple | None,
    bool,
)


def encode_request(kind: Request, *details: Any) -> bytes:
    return marshal.dumps((int(kind), *map(_as_tuples, details)))


def decode_request(message: bytes) -> tuple[int, list[Any]]:
    """Return the request's kind and details. Records, such as a `Call`, come as plain tuples."""
    kind, *details = marshal.loads(message)
    return kind, details


def unpack_call(fields: Any) -> Call:
    function, arguments, keywords, targets, max_bytes, count_lines, mutation, relayed = fields
    return Call(
        Target(*function),
        arguments,
        keywords,
        targets and tuple(starmap(Target, targets)),
        max_bytes,
        count_lines,
        mutation and Mutation(*mutation),
        relayed and tuple(starmap(Target, relayed)),
    )


def pack_steps(steps: Iterable[Step]) -> bytes:
    """Return the steps as bytes, in which a page that they share is written once."""
    return marshal.dumps([tuple(step) for step in steps])


def unpack_steps(packed: bytes) -> list[Step]:
    return [Step(*step) for step in marshal.loads(packed)]


def encode_reply(reply: Reply) -> bytes:
    if reply.is_bare and reply.status is Status.RETURNED:
        return _JUST_A_VALUE + reply.value
    error = reply.error and tuple(reply.error)
    return _ALL_FIELDS + wire.encode((int(reply.status), reply.value, error, *reply[3:]))


def decode_reply(message: bytes) -> Reply:
    """Return a Reply whose fields have the right types, whatever they hold, or raise `DamagedMessage`."""
    kind, body = message[:1], message[1:]
    if kind == _JUST_A_VALUE:
        return Reply(Status.RETURNED, body)
    fields: Any = wire.decode(body) if kind == _ALL_FIELDS else None
    if not _are_fields_of_a_reply(fields):
        raise wire.DamagedMessage("not a reply")
    return Reply(Status(fields[0]), *fields[1:])


def _are_fields_of_a_reply(fields: Any) -> bool:
    if type(fields) is not tuple or len(fields) != len(Reply._fields):
        return False
    return all(map(isinstance, fields, _FIELD_TYPES)) and 0 <= fields[0] < len(Status)


def _as_tuples(value: Any) -> Any:
    """Return the value with plain tuples for its records and lists, since `marshal` takes no subclass."""
    return tuple(map(_as_tuples, value)) if isinstance(value, tuple | list) else value
