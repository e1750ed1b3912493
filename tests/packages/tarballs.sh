#!/usr/bin/env bash
# Tries the tarballs of the command line. Usage: tarballs.sh PACKAGES SAMPLES
# shellcheck source=tests/packages/common.sh
source "$(dirname "$0")/common.sh"

tar -xzf "$1"/tensorloupe-cli-*-"$(uname -m)".tar.gz --strip-components=1 --one-top-level=static
if ldd static/tensorloupe-cli &>/dev/null; then fail "the static command line loads libraries"; fi
try_command_line static/tensorloupe-cli "$2"
expect_notices static/licences ggml libhwy-dev

for tarball in "$1"/*-cuda.tar.gz; do
    [[ -f $tarball ]] || continue
    tar -xzf "$tarball" --strip-components=1 --one-top-level=cuda
    grep -aq cudaGetDevice cuda/tensorloupe-cli || fail "$tarball lacks CUDA"
    if ldd cuda/tensorloupe-cli | grep -Ev 'linux-vdso|ld-linux|lib[cm]\.so'; then fail "it needs more than glibc"; fi
    try_command_line cuda/tensorloupe-cli "$2"
done
echo "The tarballs work."
