# shellcheck shell=bash
# Installs a missing program from Debian's packages, for the scripts that source this.

has() { command -v "$1" >/dev/null; }

fail() {
    echo "error: $*" >&2
    exit 1
}

from_apt() {
    has apt-get || fail "install $1, then run this again"
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" apt-get install -qq --no-install-recommends "$1" >&2
}

# PROGRAM PACKAGE
need() { has "$1" || from_apt "$2"; }
