#!/usr/bin/env bash
# Follows the README in a new clone, and uses what `cmake --install` makes of it.
# Usage: from_source.sh GIT_URL NEW_FOLDER
# shellcheck source=tests/packages/common.sh
source "$(dirname "$0")/common.sh"
# ./dev keeps its downloads and its compiler's cache where they always are.
unset XDG_CACHE_HOME

git clone --quiet "$1" "$2"
"$2/dev" run >answer.txt
expect 'First divergence' answer.txt
"$2/dev" test
cmake --install "$2/build" --prefix installed >/dev/null
rm -r "$2"
try_command_line installed/bin/tensorloupe-cli installed/share/tensorloupe/samples
take_screenshot installed/bin/tensorloupe installed/share/tensorloupe/samples window.png
echo "The README's commands work."
