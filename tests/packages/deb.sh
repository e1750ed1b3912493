#!/usr/bin/env bash
# Tries the .deb, once it is installed. It needs desktop-file-utils and libglib2.0-bin.
# shellcheck source=tests/packages/common.sh
source "$(dirname "$0")/common.sh"
samples=/usr/share/tensorloupe/samples

try_command_line /usr/bin/tensorloupe-cli $samples
take_screenshot /usr/bin/tensorloupe $samples window.png
expect_no_cuda /usr/bin/tensorloupe

# The window copies one of these to a host that has no command line.
try_command_line /usr/lib/tensorloupe/tensorloupe-cli-static $samples
if grep -aq cudaGetDevice /usr/bin/tensorloupe-cli; then
    try_command_line /usr/lib/tensorloupe/tensorloupe-cli-cuda $samples
fi

desktop-file-validate /usr/share/applications/tensorloupe.desktop
gio info --attributes=standard::content-type $samples/port.safetensors >type.txt
expect application/x-safetensors type.txt
gio mime application/x-safetensors >opener.txt
expect tensorloupe.desktop opener.txt

# shellcheck source=resources/desktop/completion.bash
source /usr/share/bash-completion/completions/tensorloupe-cli
COMP_WORDS=(tensorloupe-cli diff --match) COMP_CWORD=2
_tensorloupe tensorloupe-cli || true
[[ ${COMPREPLY[*]} == --match-values ]] || fail "Bash completes --match to ${COMPREPLY[*]}"
echo "The .deb works."
