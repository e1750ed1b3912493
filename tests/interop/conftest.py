"""Runs the programs found on PATH, as ./dev interop sets it."""

import json
import subprocess
import tempfile

import pytest


@pytest.fixture(scope="session")
def cli():
    def run(*arguments, expect=0):
        done = subprocess.run(["tensorloupe-cli", *map(str, arguments), "--json"], capture_output=True, text=True)
        assert done.returncode in (expect if isinstance(expect, tuple) else (expect,)), done.stderr + done.stdout[:2000]
        return json.loads(done.stdout)

    return run


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder in which the Python package makes its own, here and in child processes."""
    folder = tmp_path / "temporary files"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder
