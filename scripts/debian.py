"""A throwaway Debian root. Its mounts exist only in private namespaces, which end with each command."""

import ast
import functools
import os
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

_CERTIFICATES = "/etc/rehearsal-certificates.pem"
_PROXIES = ("http_proxy", "https_proxy", "no_proxy")
_PIP = ("index-url", "trusted-host", "proxy", "default-timeout")
# Mounted only while a command runs, as Docker mounts /dev/shm, so setup.sh cannot find it.
LATE_MOUNT = "/mnt/late"
_ENTER = f"""
set -eu
root=$1; shift
for folder in /dev/shm {LATE_MOUNT}; do
    mkdir -p "$root$folder"
    mount -t tmpfs -o mode=1777 tmpfs "$root$folder"
done
mount -t proc proc "$root/proc"
exec "$@"
"""


def bootstrap(folder):
    """With Python, but no venv module or pip. DEBIAN_MIRROR stands in for debootstrap's own mirror."""
    packages = "--include=python3,ca-certificates"
    mirror = os.environ.get("DEBIAN_MIRROR", "").split()
    command = ["debootstrap", "--variant=minbase", packages, "bookworm", folder, *mirror]
    subprocess.run(
        ["unshare", "--mount", "--propagation=private", *command], check=True, stdout=subprocess.DEVNULL
    )


def copy(base, root):
    """With this machine's way to reach package registries."""
    subprocess.run(["cp", "--archive", "--one-file-system", base, root], check=True)
    certificates = _pip_setting("cert") or ssl.get_default_verify_paths().cafile
    for source, name in (
        (certificates, _CERTIFICATES),
        *((name, name) for name in ("/etc/hosts", "/etc/resolv.conf")),
    ):
        target = Path(f"{root}{name}")
        target.unlink(missing_ok=True)  # A link would lead out of the root.
        shutil.copyfile(source or root / "etc/ssl/certs/ca-certificates.crt", target)


def network_settings():
    pip = {f"PIP_{name.upper().replace('-', '_')}": _pip_setting(name) for name in _PIP}
    proxies = {name: os.environ.get(name) or os.environ.get(name.upper()) for name in _PROXIES}
    return {name: value for name, value in {**pip, **proxies, "PIP_CERT": _CERTIFICATES}.items() if value}


def run(root, script, settings, launcher=(), network=False):
    """Runs Bash as root, with no other process in sight. Whatever it starts ends with it."""
    namespaces = [
        "--mount",
        "--propagation=private",
        "--pid",
        "--fork",
        "--kill-child",
        *["--net"] * (not network),
    ]
    return subprocess.run(
        [
            shutil.which("unshare"),
            *namespaces,
            "sh",
            "-c",
            _ENTER,
            "sh",
            root,
            # It may forbid namespaces, so it comes after ours are made.
            *launcher,
            "chroot",
            root,
            "bash",
            "-c",
            script,
        ],
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", **settings},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def megabytes(folder):
    """Without apt's cache, which setup.sh empties and which would flatter what it adds."""
    return int(subprocess.check_output(["du", "-smx", "--exclude=var/cache/apt", folder]).split()[0])


def remove(folder):
    mounts = [Path(line.split()[1]) for line in Path("/proc/self/mounts").read_text().splitlines()]
    if any(mount.is_relative_to(folder.resolve()) for mount in mounts):
        sys.exit(f"Something is mounted in {folder}, so it was not removed.")
    subprocess.run(["rm", "-rf", "--one-file-system", folder], check=True)


def _pip_setting(name):
    for section in (":env:", "install", "global"):
        for line in _pip_settings():
            if line.startswith(f"{section}.{name}="):
                return ast.literal_eval(line.partition("=")[2])
    return None


@functools.cache
def _pip_settings():
    return subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True).splitlines()
