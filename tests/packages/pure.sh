#!/usr/bin/env bash
# Tries the Python package as pip builds it. Usage: pure.sh FOLDER_OR_GIT_URL
# shellcheck source=tests/packages/common.sh
source "$(dirname "$0")/common.sh"

python3 -m venv venv
venv/bin/pip install --quiet "$1"
venv/bin/python -I -c 'import tensorloupe'
expect 'Tag: py3-none-any' venv/lib/python*/site-packages/tensorloupe-*.dist-info/WHEEL
[[ ! -e venv/bin/tensorloupe-cli ]] || fail "the pure package holds a program"
[[ $(venv/bin/pip freeze | wc -l) == 1 ]] || fail "the pure package has dependencies"
echo "The pure package installs."
