"""Runs the programs found on PATH, as ./dev interop sets it."""

import json
import subprocess

import pytest


@pytest.fixture(scope="session")
def cli():
    def run(*arguments, expect=0):
        done = subprocess.run(["tensorloupe-cli", *map(str, arguments), "--json"], capture_output=True, text=True)
        assert done.returncode in (expect if isinstance(expect, tuple) else (expect,)), done.stderr + done.stdout[:2000]
        return json.loads(done.stdout)

    return run
