# shellcheck shell=bash
# For the scripts beside this one. Each tries one package, in an empty folder and with empty settings.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export LC_ALL=C.UTF-8 XDG_CONFIG_HOME=$work/config XDG_CACHE_HOME=$work/cache XDG_RUNTIME_DIR=$work

fail() {
    echo "FAILED in ${0##*/}: $*" >&2
    exit 1
}

# expect TEXT FILE
expect() {
    grep -qF -- "$1" "$2" || fail "expected \"$1\" in $2, which holds:"$'\n'"$(head -c 4000 "$2")"
}

# try_command_line PROGRAM SAMPLES
try_command_line() {
    local status=0
    "$1" --version
    "$1" diff "$2"/{reference,port}.safetensors >answer.txt || status=$?
    ((status == 1)) || fail "$1 diff ended with $status"
    expect 'First divergence at layers.2.attention.context' answer.txt
    "$1" export "$2/reference.safetensors" -o copy.pt --force >/dev/null
    "$1" diff "$2/reference.safetensors" copy.pt --rule exact >/dev/null
}

# take_screenshot PROGRAM SAMPLES PICTURE. Qt only complains of a missing icon, font or plugin, and goes on.
take_screenshot() {
    "$1" "$2"/{reference,port}.safetensors --screenshot "$3" 2>complaints.txt || fail "$1 failed: $(<complaints.txt)"
    [[ ! -s complaints.txt ]] || fail "$1 complains: $(head complaints.txt)"
    [[ $(head -c 4 "$3" | tail -c 3) == PNG ]] || fail "$3 is no picture"
}

# QCustomPlot's licence does not let the window link CUDA.
expect_no_cuda() {
    if grep -al cudaGetDevice "$@"; then fail "the window holds CUDA"; fi
}

# expect_notices FOLDER NAMES
expect_notices() {
    local name text
    for name in "${@:2}"; do [[ -s $1/$name ]] || fail "$1 lacks $name"; done
    for text in Apache-2.0 LGPL-2.1; do [[ -s $1/common-licenses/$text ]] || fail "$1 lacks $text"; done
    expect glibc= "$1/SOURCES.txt"
}
