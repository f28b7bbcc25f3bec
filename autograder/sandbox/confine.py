"""Linux confinement: prepared once in the warm process, entered by each fork, and probed from inside."""

import _socket
import _thread
import contextlib
import ctypes
import os
import resource
import struct
import sys
from collections.abc import Iterator
from typing import Any

import landlock
from landlock.plumbing import get_restrict_self

from autograder.sandbox.quota import MAX_FILE_BYTES
from autograder.sandbox.view import build_view, enter_view

_SYSTEM = (
    *("/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64"),
    *("/etc/ld.so.cache", "/dev/urandom", "/usr/share/zoneinfo"),
)
# The view also needs the links by which Debian chooses among libraries.
_ONLY_IN_VIEW = (os.devnull, "/etc/alternatives")
WORLD_WRITABLE = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")
# A core limit of 1 byte, unlike 0, also stops a dump from being piped to a crash reporter.
_LIMITS = {resource.RLIMIT_FSIZE: MAX_FILE_BYTES, resource.RLIMIT_NOFILE: 256, resource.RLIMIT_CORE: 1}
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 4, 22, 38
_SIGKILL, _SECCOMP_MODE_FILTER = 9, 2
_MAX_THREADS = 256
# Stacks count as memory. At the usual 8 MB, a pool of idle threads would use up the limit.
_THREAD_STACK_BYTES = 2 * 2**20
_CAPABILITIES_V3, _NO_CAPABILITIES = struct.pack("Ii", 0x20080522, 0), bytes(24)
_libc = ctypes.CDLL(None, use_errno=True)
_prctl, _capset = _libc.prctl, _libc.capset
_prctl.argtypes = (ctypes.c_int, ctypes.c_ulong, ctypes.c_void_p, ctypes.c_ulong, ctypes.c_ulong)


class Confinement:
    def __init__(self, scratch: str, secrets: list[str], filters: tuple[bytes, bytes]) -> None:
        """`filters` are the seccomp programs for hosts without and with a view."""
        self.scratch = scratch
        self._warm_pid = os.getpid()
        self._uid = _throwaway_uid() if os.geteuid() == 0 else None
        if self._uid is not None:
            with contextlib.suppress(OSError):
                os.chown(scratch, self._uid, self._uid)
        folders = [os.path.realpath(folder) for folder in sys.path if os.path.isdir(folder)]
        # Conda's Python has time zones of its own.
        pythons_own = [os.path.join(sys.base_prefix, folder) for folder in ("lib", "share/zoneinfo")]
        libraries = [*filter(os.path.isdir, sys.path), *_SYSTEM, *pythons_own]
        # A wheel keeps its course inside site-packages, which under pyenv is inside the standard library.
        courses = [f"{folder}{sub}/autograder/course" for folder in folders for sub in ("", "/site-packages")]
        closed = [os.path.realpath(path) for path in (*secrets, *courses) if os.path.exists(path)]
        self._ruleset = _landlock_rules(libraries, scratch, closed)
        self.has_view = build_view(scratch, [*libraries, *_ONLY_IN_VIEW], closed)
        home = scratch
        if not self.has_view:
            os.chdir(scratch)
            if self._uid is not None:
                _import_through_descriptors(folders)
            # Unlike its path, this name works for a user who may not enter the folders above.
            home = _by_descriptor(scratch)
        _set_home(home)
        program = filters[self.has_view]
        self._program = ctypes.create_string_buffer(program, len(program))
        self._filter = struct.pack("HP", len(self._program) // 8, ctypes.addressof(self._program))
        _thread.stack_size(_THREAD_STACK_BYTES)
        self._restrict_self = get_restrict_self()

    @contextlib.contextmanager
    def home_outside_view(self) -> Iterator[None]:
        """Let the warm process write in the scratch folder, or a package would leave files in /tmp."""
        home = os.environ["HOME"]
        _set_home(self.scratch + home if self.has_view else home)
        yield
        _set_home(home)

    def enter(self) -> list[str]:
        """Apply every layer that works, and return the gaps left by those that do not."""
        gaps = []
        for kind, limit in _LIMITS.items():
            with contextlib.suppress(ValueError):  # It is lower already.
                resource.setrlimit(kind, (limit, limit))
        if self.has_view:
            enter_view(self.scratch)
        _prctl(_PR_SET_NO_NEW_PRIVS, 1, None, 0, 0)
        if self._ruleset is not None:
            ctypes.set_errno(0)  # The bindings take any errno for their own.
            self._restrict_self(self._ruleset._fd, 0)
            os.close(self._ruleset._fd)
        if self._uid is None:
            _capset(_CAPABILITIES_V3, _NO_CAPABILITIES)  # A user namespace came with all of them.
        else:
            try:
                os.setgroups([])
                os.setresgid(self._uid, self._uid, self._uid)
                os.setresuid(self._uid, self._uid, self._uid)
                resource.setrlimit(resource.RLIMIT_NPROC, (_MAX_THREADS, _MAX_THREADS))
            except OSError as error:
                gaps.append(f"it would run as root, since changing user failed ({error.strerror})")
        # The change of user clears both settings. The first lets the grader count this process's open files.
        _prctl(_PR_SET_DUMPABLE, 1, None, 0, 0)
        _prctl(_PR_SET_PDEATHSIG, _SIGKILL, None, 0, 0)
        if os.getppid() != self._warm_pid:
            os.kill(os.getpid(), _SIGKILL)  # It died too early for that signal to be sent.
        if not len(self._program):
            gaps.append("libseccomp is not installed (the package is libseccomp2 or libseccomp)")
        elif _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, self._filter, 0, 0) != 0:
            gaps.append("the kernel refused a seccomp filter")
        return gaps


def find_leaks(secrets: list[str]) -> list[str]:
    """Try what student code must not be able to do, and return what worked."""
    leaks = []
    # The descriptors of import folders are a second way in, which passes by any closed folder above them.
    fd_paths = [(path, os.readlink(path)) for path in sys.path if path.startswith("/proc/self/fd/")]
    for secret in secrets:
        detours = [f"{path}/{os.path.relpath(secret, real)}" for path, real in fd_paths]
        if any(map(_opens, [secret, *detours])):
            leaks.append(f"it can read {secret}")
            break
    if open_folders := [folder for folder in WORLD_WRITABLE if _can_write_in(folder)]:
        leaks.append(f"it can write in {', '.join(open_folders)}")
    with contextlib.suppress(OSError):
        _socket.socket().close()
        leaks.append("it can open sockets")
    with contextlib.suppress(OSError):
        os.kill(os.getppid(), 0)
        leaks.append("it can signal the grader")
    return leaks


def _set_home(folder: str) -> None:
    os.environ["HOME"] = os.environ["TMPDIR"] = folder


def _opens(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True


def _can_write_in(folder: str) -> bool:
    path = os.path.join(folder, f"autograder-{os.urandom(8).hex()}")
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:
        return False
    os.unlink(path)
    return True


def _landlock_rules(libraries: list[str], scratch: str, closed: list[str]) -> Any:
    try:
        ctypes.set_errno(0)
        ruleset = landlock.Ruleset()
    except (OSError, ValueError):
        return None
    access = landlock.FSAccess
    for root in {os.path.realpath(path) for path in libraries if os.path.exists(path)}:
        ruleset.allow(*_all_but(root, closed), rules=access.READ_FILE)
        if os.path.isdir(root):
            ruleset.allow(root, rules=access.READ_DIR)
    ruleset.allow(os.devnull, rules=access.READ_FILE | access.WRITE_FILE)
    ruleset.allow(scratch)
    return ruleset


def _all_but(root: str, closed: list[str]) -> Iterator[str]:
    """Yield the branches of `root` that hold nothing `closed`. Landlock can grant, but make no exception."""
    if root in closed:
        return
    inside = [path for path in closed if path.startswith(root + "/")]
    if not inside:
        yield root
        return
    for entry in os.scandir(root):
        if not entry.is_symlink():
            yield from _all_but(entry.path, inside)


def _throwaway_uid() -> int:
    """Return a user id that owns no files, and differs between concurrent runs."""
    ranges = [(0, 2**32)]
    with contextlib.suppress(OSError), open("/proc/self/uid_map") as lines:
        ranges = [(int(start), int(count)) for start, _, count in map(str.split, lines)]
    uid = 2_000_000_000 + os.getpid()
    # A rootless container maps only 65,536 ids.
    is_mapped = any(start <= uid < start + count for start, count in ranges)
    return uid if is_mapped else 50_000 + os.getpid() % 10_000


def _by_descriptor(folder: str) -> str:
    return f"/proc/self/fd/{os.open(folder, os.O_PATH)}" if os.path.isdir("/proc/self/fd") else folder


def _import_through_descriptors(folders: list[str]) -> None:
    """Keep imports working after root is dropped, even if Python lives under a closed home folder."""
    fd_paths = {folder: _by_descriptor(folder) for folder in folders}

    def reroute(path: str) -> str:
        real = os.path.realpath(path)
        folder = max((f for f in fd_paths if (real + "/").startswith(f + "/")), key=len, default=None)
        return fd_paths[folder] + real[len(folder) :] if folder else path

    sys.path[:] = fd_paths.values()
    for module in list(sys.modules.values()):
        if isinstance(search_path := vars(module).get("__path__"), list):
            search_path[:] = map(reroute, search_path)
    sys.path_importer_cache.clear()
