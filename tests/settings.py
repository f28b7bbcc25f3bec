"""Runs a command as on another kind of machine: `python tests/settings.py SETTING[,SETTING] COMMAND...`."""

import errno
import os
import sys

import pyseccomp

# The calls that such a machine refuses, and how.
_REFUSED = {
    "no-landlock": ((444, 445, 446), errno.ENOSYS),
    "no-namespaces": (("unshare",), errno.EPERM),
}

if __name__ == "__main__":
    settings, *command = sys.argv[1:]
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for setting in settings.split(","):
        calls, error = _REFUSED[setting]
        for call in calls:
            rules.add_rule(pyseccomp.ERRNO(error), call)
    rules.load()
    os.execvp(command[0], command)
