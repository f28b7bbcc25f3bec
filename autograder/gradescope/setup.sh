#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
umask 022

root=$(cd "${AUTOGRADER_ROOT:-/autograder}" && pwd)
python=$root/venv/bin/python

fail() {
    echo "setup.sh: $1 Choose the Ubuntu 22.04 base image." >&2
    exit 1
}

python3 -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 13))' ||
    fail "python3 must be Python 3.10 to 3.13."

missing=()
python3 -c 'import ensurepip, venv' 2>/dev/null || missing+=(python3-venv)
python3 -c 'import ctypes; ctypes.CDLL("libseccomp.so.2")' 2>/dev/null || missing+=(libseccomp2)
if ((${#missing[@]})); then
    command -v apt-get >/dev/null || fail "This image lacks ${missing[*]}, and has no apt-get."
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${missing[@]}"
    apt-get clean
fi

# Gradescope's own harness runs on the system's Python, so nothing is installed there.
python3 -m venv --clear "$root/venv"
install=("$python" -m pip install --no-cache-dir --disable-pip-version-check --prefer-binary)
if [[ -f $root/source/pytorch.txt ]]; then
    "${install[@]}" --no-deps --index-url "${PYTORCH_INDEX:-https://download.pytorch.org/whl/cpu}" \
        --requirement "$root/source/pytorch.txt"
    # So that no other package can have these replaced with builds for CUDA.
    "$python" -m pip freeze >"$root/venv/cpu-builds.txt"
    install+=(--constraint "$root/venv/cpu-builds.txt")
fi
"${install[@]}" --requirement "$root/source/requirements.txt"
# Each submission gets a fresh container, which would otherwise compile the engine again.
"$python" -m compileall -q "$root/source/autograder"

if [[ $root == /autograder ]]; then
    # Every run closes these. Searching for them is too slow to repeat.
    find / -xdev \( -type d -o -type f \) -perm -0002 -print0 >"$root/source/world-writable"
fi

cd "$root/source"
"$python" -m autograder.gradescope.selftest "$root"
