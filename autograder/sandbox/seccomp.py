"""The system calls that student code may make. All others fail, those of future kernels included."""

import contextlib
import errno
import os
import zlib
from pathlib import Path

from autograder.files import cache_folder, write_to_cache

# Absent on purpose: connections, signals, new processes, tracing, inotify, shared memory, links, xattr, and
# sendmsg, by which a file could be kept open where the quota does not see it.
_ALWAYS = """
    read write readv writev pread64 pwrite64 lseek close dup dup2 dup3
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents getdents64
    getcwd chdir fchdir umask mmap munmap mremap mprotect madvise brk mbind futex membarrier rseq
    set_robust_list set_tid_address sched_yield sched_getaffinity getcpu exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack alarm setitimer getitimer pause
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage getrlimit
    poll ppoll select pselect6 getrandom uname sysinfo getpid getppid gettid getuid geteuid getgid getegid
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate sendfile copy_file_range flock
    pipe pipe2 eventfd2 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    recvfrom getsockname getpeername getsockopt shutdown
""".split()  # noqa: SIM905
# Landlock does not govern these, so they are safe only in a view, where all else is read-only. Without one
# they succeed and do nothing, which lets shutil.copy and Path.touch work.
_METADATA = ("chmod", "fchmod", "fchmodat", "fchmodat2", "utime", "utimes", "futimesat", "utimensat")
# Scratch files need not survive a crash, and waiting for the disk counts against no time limit.
_FLUSHING = ("fsync", "fdatasync", "msync")
# A thread must share the table of open files, which is where the quota looks.
_CLONE_THREAD_AND_FILES = 0x10000 | 0x400
_AF_UNIX, _SOCK_STREAM, _SOCK_TYPE_MASK = 1, 1, 0xF
_TCGETS, _FIONBIO, _FIONCLEX, _FIOCLEX = 0x5401, 0x5421, 0x5450, 0x5451
# F_DUPFD to F_SETLKW, the three F_OFD locks, and F_DUPFD_CLOEXEC. F_SETOWN would be a way to send signals.
_FCNTL_COMMANDS = (*range(8), 36, 37, 38, 1030)


def compiled_filter(in_view: bool) -> bytes:
    """Return the BPF program, or nothing without libseccomp. It is cached because finding that is slow."""
    name = f"seccomp-{os.uname().machine}-{zlib.crc32(Path(__file__).read_bytes()):x}-{in_view:d}.bpf"
    try:
        return (cache_folder() / name).read_bytes()
    except OSError:
        program = _compile(in_view)
    if program:
        write_to_cache(name, program)
    return program


def _compile(in_view: bool) -> bytes:
    import tempfile

    try:
        import pyseccomp as lib
    except (ImportError, RuntimeError, OSError):
        return b""
    rules = lib.SyscallFilter(lib.ERRNO(errno.EPERM))
    with contextlib.suppress(OSError):  # From libseccomp 2.5: a search tree, which the kernel loads faster.
        rules.set_attr(lib.Attr.CTL_OPTIMIZE, 2)

    def add(action: int, call: str, *conditions: object) -> None:
        # An older libseccomp does not know the newest calls; they stay forbidden.
        if lib.resolve_syscall(lib.Arch.NATIVE, call) != -1:
            rules.add_rule(action, call, *conditions)

    def allow(call: str, *conditions: object) -> None:
        add(lib.ALLOW, call, *conditions)

    do_nothing = lib.ERRNO(0)
    for call in _ALWAYS:
        allow(call)
    for call in _FLUSHING:
        add(do_nothing, call)
    for call in _METADATA:
        add(lib.ALLOW if in_view else do_nothing, call)
    if in_view:
        allow("truncate")
    # shutil.copy2 takes this to mean that there are no extended attributes to copy.
    for call in ("listxattr", "llistxattr", "flistxattr"):
        add(lib.ERRNO(errno.ENOTSUP), call)
    for call, flags in (("open", 1), ("openat", 2)):
        # O_TRUNC empties even a file opened read-only.
        allow(call, lib.Arg(flags, lib.MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, os.O_RDONLY))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(call, lib.Arg(flags, lib.MASKED_EQ, os.O_ACCMODE, mode))
    for command in _FCNTL_COMMANDS:
        allow("fcntl", lib.Arg(1, lib.EQ, command))
    for command in (_TCGETS, _FIONBIO, _FIONCLEX, _FIOCLEX):
        allow("ioctl", lib.Arg(1, lib.EQ, command))
    # An event loop wakes itself through a pair of stream sockets, which can reach only each other.
    is_stream = lib.Arg(1, lib.MASKED_EQ, _SOCK_TYPE_MASK, _SOCK_STREAM)
    allow("socketpair", lib.Arg(0, lib.EQ, _AF_UNIX), is_stream)
    allow("sendto", lib.Arg(4, lib.EQ, 0))
    allow("close_range", lib.Arg(2, lib.EQ, 0))
    allow("prlimit64", lib.Arg(0, lib.EQ, 0), lib.Arg(2, lib.EQ, 0))
    allow("clone", lib.Arg(0, lib.MASKED_EQ, _CLONE_THREAD_AND_FILES, _CLONE_THREAD_AND_FILES))
    # A filter cannot read clone3's flags. On ENOSYS, the C library starts its threads with clone.
    add(lib.ERRNO(errno.ENOSYS), "clone3")
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
