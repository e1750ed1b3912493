#!/usr/bin/env bash
# Tries the wheel in a new venv. Usage: wheel.sh PACKAGES
# shellcheck source=tests/packages/common.sh
source "$(dirname "$0")/common.sh"

python3 -m venv 'my venv'
prefix=$work/'my venv'
"$prefix/bin/pip" install --quiet --no-index "$1"/*.whl
try_command_line "$prefix/bin/tensorloupe-cli" "$prefix/share/tensorloupe/samples"

# The venv is not activated, so the package must find its program without the PATH.
PATH=/nowhere "$prefix/bin/python" -I - "$prefix"/share/tensorloupe/samples/{reference,port}.safetensors >answer.txt <<'END'
import sys, tensorloupe
print(tensorloupe.diff(*sys.argv[1:]).first_divergence)
END
expect layers.2.attention.context answer.txt

info=$(echo "$prefix"/lib/python*/site-packages/tensorloupe-*.dist-info)
expect_notices "$info/licenses/licences" ggml libhwy-dev
grep -q '^License-Expression: .*LGPL-2.1' "$info/METADATA" || fail "the metadata leaves out the licence of glibc"
sed -n 's/^License-File: //p' "$info/METADATA" | (cd "$info/licenses" && xargs ls >/dev/null)

"$prefix/bin/pip" uninstall --quiet --yes tensorloupe
[[ ! -e $prefix/bin/tensorloupe-cli ]] || fail "uninstalling leaves the program"
echo "The wheel works."
