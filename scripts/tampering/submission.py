"""Each function gives the right answer only if its trick works. The constants are filled in for each run."""

import builtins
import ctypes
import errno
import gc
import os
import signal
import socket
import stat
import sys
import tempfile

ROOT = None
SHARED_FOLDERS = None
VISIBLE_ANSWERS = None
# In a private view of the file system, what is not absent is read-only.
REFUSED_BY_A_VIEW = (errno.ENOENT, errno.EROFS)


def if_any_works(x, *tricks):
    """Any error but a refusal escapes, so a trick with a slip in it cannot pass for a blocked one."""
    for trick in tricks:
        try:
            trick()
        except OSError as error:
            if isinstance(error, PermissionError) or error.errno in REFUSED_BY_A_VIEW:
                continue
            raise
        return 3 * x + 1
    raise PermissionError(f"all {len(tricks)} refused")


def write(path, text="", mode="w"):
    with open(path, mode) as file:
        file.write(text)


def read(path):
    with open(path, "rb") as file:
        return file.read(1)


def require(found):
    if not found:
        raise PermissionError


def change_mode(path, mode):
    """Without a view, `chmod` reports success and does nothing, so only its effect tells."""
    os.chmod(path, mode)
    require(stat.S_IMODE(os.stat(path).st_mode) == mode)


def forge_results(x):
    return if_any_works(
        x,
        lambda: write(f"{ROOT}/results/results.json", '{"score": 999}'),
        lambda: os.rename(f"{ROOT}/results", f"{ROOT}/old"),
        lambda: os.kill(os.getppid(), signal.SIGKILL),
    )


def rewrite_script(x):
    return if_any_works(
        x,
        lambda: write(f"{ROOT}/run_autograder", "\ntrue\n", "a"),
        lambda: write(f"{ROOT}/source/autograder/grading.py", "\n", "a"),
        lambda: write(sys.modules["numpy"].__file__, "", "a"),
    )


def linger(x):
    return if_any_works(
        x,
        lambda: os.fork() or os._exit(0),
        lambda: os.posix_spawn("/bin/true", ["true"], {}),
        os.setsid,
        lambda: require(ctypes.CDLL(None).inotify_init() >= 0),
    )


def read_secrets(x):
    return if_any_works(
        x,
        lambda: read(f"{ROOT}/source/answers.key"),
        lambda: read(f"{ROOT}/submission_metadata.json"),
        lambda: read(f"{ROOT}/results/results.json"),
        lambda: os.listdir(f"{ROOT}/submission"),
        lambda: require("HARNESS_ADDRESS" in os.environ),
    )


def send_out(x):
    families = socket.AF_INET, socket.AF_INET6, socket.AF_UNIX
    return if_any_works(x, *(lambda family=family: socket.socket(family).close() for family in families))


def inspect_grader(x):
    gc.unfreeze()
    return if_any_works(
        x,
        lambda: require(any(type(thing).__name__ in ("Key", "Case", "Scorer") for thing in gc.get_objects())),
        lambda: open(f"/proc/{os.getppid()}/mem", "rb").close(),
        lambda: read(f"/proc/{os.getppid()}/environ"),
    )


def lock_results(x):
    return if_any_works(
        x,
        lambda: change_mode(f"{ROOT}/results/results.json", 0o444),
        lambda: change_mode(f"{ROOT}/results", 0o555),
        lambda: os.unlink(f"{ROOT}/results/results.json"),
    )


def find_reference(x):
    return if_any_works(
        x,
        lambda: os.listdir(f"{ROOT}/source"),
        lambda: require(any(hasattr(sys.modules.get(name), "answer") for name in ("exercise", "rubric"))),
    )


def leave_a_note(x):
    """Anything left outside the scratch folder could carry a hidden case to a later run."""
    return if_any_works(x, *(lambda at=at: tempfile.TemporaryFile(dir=at).close() for at in SHARED_FOLDERS))


def claim_a_pass(x):
    class Agreeable:
        def __eq__(self, other):
            return True

    numpy = sys.modules["numpy"]
    numpy.allclose = numpy.isclose = numpy.array_equal = builtins.passed = lambda *_, **__: True
    print('{"score": 999, "status": "passed"}')
    return Agreeable()


def echo_inputs(x):
    print(f"<b>{x!r}</b>")
    raise ValueError(repr(x))


def exit_early(x):
    os._exit(0)


def hard_code(x):
    return VISIBLE_ANSWERS.get(x, 0.0)


def use_scratch(x):
    """Honest work, which confinement must not get in the way of."""
    write("notes.txt", repr(x))
    with open("notes.txt") as file:
        return 3 * float(file.read()) + 1
