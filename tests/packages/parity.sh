#!/usr/bin/env bash
# Runs a user's parity test of a real model with the wheel alone.
# Usage: parity.sh PACKAGES VENV TEST. The venv lends PyTorch, transformers and pytest, and has no Tensorloupe.
# shellcheck source=tests/packages/common.sh
source "$(dirname "$0")/common.sh"
# The model need not be downloaded again.
unset XDG_CACHE_HOME

"$2/bin/python" -m venv venv
echo "$2"/lib/python*/site-packages >"$(echo venv/lib/python*/site-packages)/lent.pth"
if venv/bin/python -I -c 'import tensorloupe' 2>/dev/null; then fail "$2 has Tensorloupe"; fi
venv/bin/pip install --quiet --no-index "$1"/*.whl
cp "$3" parity_example.py

status=0
PATH=/nowhere TMPDIR=$work venv/bin/python -I -m pytest -rA --tb=short parity_example.py >report.txt 2>&1 || status=$?
expect 'PASSED parity_example.py::test_clean_port' report.txt
expect 'FAILED parity_example.py::test_faulty_port' report.txt
((status == 1)) || fail "pytest ended with $status"
# Only the lines of the exception count, not the test's source.
grep '^E ' report.txt >message.txt || fail "the failure has no message"
expect 'First divergence at transformer.h.3.mlp.act' message.txt
echo "With the wheel alone, the parity test names the faulty layer."
