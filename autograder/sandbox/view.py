"""A private view of the file system, which holds only libraries, read-only, and the scratch folder.

Landlock stops code from opening a file, but not from learning its size or changing its mode. What is not in
the view does not exist for a host. The warm process builds it once, and each host makes it its root.
"""

import ctypes
import os
from collections.abc import Collection, Iterator

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_RDONLY, _MS_REMOUNT, _MS_BIND, _MS_REC, _MS_SLAVE = 0x1, 0x20, 0x1000, 0x4000, 0x80000
_MNT_DETACH = 2
# A remount must repeat these. They have the same values for statvfs(3) and mount(2).
_KEPT_FLAGS = os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC
_libc = ctypes.CDLL(None, use_errno=True)


def build_view(scratch: str, shown: Collection[str], secrets: Collection[str]) -> bool:
    """Mount the view over `scratch`, for this process alone. Return whether the kernel allowed it."""
    umask = os.umask(0o022)
    try:
        _enter_mount_namespace()
        os.chdir(scratch)  # From now on the working folder is the only way to the real one.
        _mount("tmpfs", scratch, 0, "tmpfs", "mode=755")
        for path in _outermost(shown):
            _show(scratch, path, secrets)
        os.makedirs(scratch + scratch, exist_ok=True)
        _make_read_only(scratch)
        _mount(".", scratch + scratch, _MS_BIND)
    except OSError:
        remove_view(scratch)
        return False
    finally:
        os.umask(umask)
    return True


def enter_view(scratch: str) -> None:
    os.chroot(scratch)
    os.chdir(scratch)


def remove_view(scratch: str) -> None:
    """Uncover the real scratch folder, if a view is over it."""
    _libc.umount2(os.fsencode(scratch), _MNT_DETACH)


def _enter_mount_namespace() -> None:
    uid, gid = os.geteuid(), os.getegid()
    if uid == 0:
        _check(_libc.unshare(_CLONE_NEWNS))
    else:
        _check(_libc.unshare(_CLONE_NEWNS | _CLONE_NEWUSER))
        settings = {"setgroups": "deny", "uid_map": f"{uid} {uid} 1", "gid_map": f"{gid} {gid} 1"}
        for name, setting in settings.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(setting)
    _mount("none", "/", _MS_REC | _MS_SLAVE)  # Or our mounts would spread to the rest of the machine.


def _outermost(paths: Collection[str]) -> Iterator[str]:
    """Yield the paths that exist, as written and as resolved, except those inside another."""
    spellings = {spelling for path in paths for spelling in (os.path.abspath(path), os.path.realpath(path))}
    existing = sorted(filter(os.path.exists, spellings))
    return (path for path in existing if not any(path.startswith(other + "/") for other in existing))


def _show(root: str, path: str, secrets: Collection[str]) -> None:
    real = os.path.realpath(path)
    _make_blank(root + path, like=real)
    _mount(real, root + path, _MS_BIND | _MS_REC)
    inside = [secret for secret in secrets if secret.startswith(real + "/")]
    for secret in _outermost(inside):
        cover = f"{root}/.covers/{os.urandom(8).hex()}"
        _make_blank(cover, like=secret)
        os.chmod(cover, 0)
        _mount(cover, root + path + secret.removeprefix(real), _MS_BIND)


def _make_blank(path: str, like: str) -> None:
    """Make an empty folder or file: only a folder can be mounted on a folder, and a file on a file."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.isdir(like):
        os.mkdir(path)
    else:
        open(path, "xb").close()


def _make_read_only(root: str) -> None:
    """Remount each mount under `root` in turn, as kernels before 5.12 have no call for a whole tree."""
    with open("/proc/self/mounts", "rb") as table:
        escaped = [line.split()[1] for line in table]
    for name in escaped:
        point = os.fsdecode(name.decode("unicode_escape").encode("latin-1"))
        if (point + "/").startswith(root + "/"):
            kept = os.statvfs(point).f_flag & _KEPT_FLAGS
            _mount("none", point, _MS_REMOUNT | _MS_BIND | _MS_RDONLY | kept)


def _mount(source: str, target: str, flags: int, kind: str = "", options: str = "") -> None:
    paths = os.fsencode(source), os.fsencode(target)
    _check(_libc.mount(*paths, kind.encode(), ctypes.c_ulong(flags), options.encode()))


def _check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
