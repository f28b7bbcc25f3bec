"""The student's process. It answers requests until the grader hangs up, and never learns a verdict."""

import _signal  # type: ignore[import-not-found]
import _thread
import contextlib
import faulthandler
import functools
import gc
import marshal
import os
import site
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import IO, Any, NoReturn

from autograder import wire
from autograder.sandbox import calls
from autograder.sandbox.frames import read_frame, write_frame
from autograder.sandbox.modules import Importer, is_own

# As in Jupyter, where students try their code.
_RECURSION_LIMIT = 3000
_exit = os._exit


class _Watched(ModuleType):
    """A module that all tasks share. It notes a slip such as `np.random.seed = 0`."""

    patched = False

    def __setattr__(self, name: str, value: object) -> None:
        _Watched.patched |= name in vars(self)
        super().__setattr__(name, value)


class Host:
    """Each public method is a request, and yields its replies."""

    module: ModuleType

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._streams = requests, replies

    def probe(self, secrets: list[str]) -> Iterator[bytes]:
        from autograder.sandbox.confine import find_leaks

        yield wire.encode(find_leaks(secrets))

    def load(
        self, name: str, plan: Any, importable: list[str], public: bytes, random: bool
    ) -> Iterator[bytes]:
        calls.fix_randomness(random)
        for shared in ("builtins", "numpy", "numpy.linalg", *["numpy.random"] * random):
            sys.modules[shared].__class__ = _Watched
        self._public: dict[str, Any] = {"__name__": "public", "__file__": os.path.abspath("public.py")}
        exec(marshal.loads(public), self._public)
        importer = Importer(plan, importable)
        self.module = importer.load_main(name)
        _Watched.patched = False
        self._baseline = _thread._count(), _peak_megabytes(), os.getcwd()
        yield wire.encode((importer.failures, [name for name in vars(self.module) if isinstance(name, str)]))

    def run(self, task: str, driver: str | None, cases: Any, count_lines: bool) -> Iterator[bytes]:
        function = vars(self.module).get(task)
        if driver:
            function = functools.partial(self._public[driver], function)
        for arguments, limit in cases:
            observation = calls.observe(function, arguments, is_own, count_lines)  # type: ignore[arg-type]
            yield calls.encode_observation(observation, limit, is_own)
            if observation.error:
                break
        yield wire.encode(self._is_spoiled())

    def hand_over(self, modules: list[tuple[str, bytes]]) -> NoReturn:
        """To the `serve` of the last of these modules. They come compiled, as the engine is out of reach."""
        for name, code in modules:
            sys.modules[name] = ModuleType(name)
            exec(marshal.loads(code), vars(sys.modules[name]))
        sys.modules[name].serve(self.module, *self._streams)
        raise EOFError

    def _is_spoiled(self) -> bool:
        """Whether this task left something behind that could cost the next one."""
        threads, megabytes, folder = self._baseline
        try:
            return (
                _thread._count() > threads
                or _peak_megabytes() > megabytes + 64
                or os.getcwd() != folder
                or sys.getrecursionlimit() < _RECURSION_LIMIT
                or _Watched.patched
            )
        except Exception:
            return True


def _peak_megabytes() -> float:
    if sys.platform != "linux":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def limit_memory(megabytes: int) -> None:
    """Beyond what the interpreter has already. Only Linux enforces such a limit."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(FileNotFoundError, ValueError), open("/proc/self/statm", "rb") as sizes:
            limit = int(sizes.read().split()[0]) * resource.getpagesize() + megabytes * 2**20
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def take_streams() -> tuple[IO[bytes], IO[bytes], int]:
    """Moves requests, replies and last words off the standard streams, which students print to and close."""
    requests, replies, last_words = os.dup(0), os.dup(1), os.dup(2)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    os.close(nowhere)
    return open(requests, "rb"), open(replies, "wb"), last_words


def serve(requests: IO[bytes], replies: IO[bytes], last_words: int, gaps: Sequence[str] = ()) -> NoReturn:
    """The first reply lists the `gaps` in this process's confinement."""

    def exit_aloud(status: int) -> NoReturn:
        faulthandler.dump_traceback(last_words, all_threads=False)
        _exit(status)

    # However the process ends, it says where: even a loop inside NumPy or under a bare `except`.
    faulthandler.enable(last_words, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(_signal.SIGTERM, last_words, all_threads=False, chain=True)
    os._exit = exit_aloud
    site.setquit()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    gc.freeze()
    gc.enable()
    host = Host(requests, replies)
    try:
        write_frame(replies, wire.encode(gaps))
        while True:
            request, *arguments = wire.decode(read_frame(requests))
            for reply in getattr(host, request)(*arguments):
                write_frame(replies, reply)
    except BaseException as error:
        os.write(last_words, f"{type(error).__name__}: {error}".encode())
    finally:
        _exit(1)


def main() -> NoReturn:
    """The entry point where there is no warm process to fork from."""
    limit_memory(int(os.environ.pop("MEGABYTES")))
    serve(*take_streams())
