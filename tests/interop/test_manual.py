"""Runs each page of the manual from top to bottom, as a reader who pastes its examples does."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME
from manual import PAGES, ROOT, anchors_of, blocks_of, exchanges_of, is_shown_by, prose_of

pytestmark = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)

# The statuses 1 and 3 are answers, such as that two files differ.
ACCEPT_ANSWERS = 'tensorloupe-cli() { command tensorloupe-cli "$@" || [[ $? == [13] ]]; }\n'


@pytest.fixture
def try_folder(tmp_path, temporary, monkeypatch):
    """The copy of the samples that the README asks for. There the window takes a picture of itself, and closes."""
    for name in ("io", "resources", "tests"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(shutil.copytree(ROOT / "resources/samples", tmp_path / "try"))
    window = tmp_path / "bin/tensorloupe"
    window.parent.mkdir()
    window.write_text(f'#!/bin/sh\nexec {shlex.quote(shutil.which("tensorloupe"))} --screenshot window.png "$@"\n')
    window.chmod(0o755)
    monkeypatch.setenv("PATH", f"{window.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", HF_HOME)  # The models stay where they have been downloaded.
    monkeypatch.setenv("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    monkeypatch.syspath_prepend(tmp_path / "try")


def bash(script):
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600)


def run_sh(block, _names):
    done = bash(ACCEPT_ANSWERS + block.code)
    assert done.returncode == 0, f"{block.place}\n{done.stdout}"
    assert not re.search("^warning: ", done.stdout, re.MULTILINE), f"{block.place}\n{done.stdout}"


def run_console(block, _names):
    for command, shown in exchanges_of(block):
        done = bash(command)
        assert is_shown_by(shown, done.stdout), f"{block.place}: {command} printed\n{done.stdout}"
        assert done.returncode == 0 or shown.strip(" .\n"), f"{block.place}: {command} failed\n{done.stdout}"


def run_python(block, names):
    exec(compile(block.code, block.place, "exec"), names)


def run_pycon(block, names):
    test = doctest.DocTestParser().get_doctest(block.code, names, block.place, None, None)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(test, clear_globs=False).failed == 0, block.place
    names.update(test.globs)


RUNNERS = {"sh": run_sh, "console": run_console, "python": run_python, "pycon": run_pycon}


def test_the_examples_work(page, try_folder):
    names = {"__name__": "__main__"}
    for block in blocks_of(page):
        if block.file:
            Path(block.file).write_text(block.code)
        elif not block.reason and block.language != "text":
            assert block.language in RUNNERS, f"{block.place}: save this block as a file, or say why it is not run"
            RUNNERS[block.language](block, names)


def test_the_examples_that_are_not_run_use_real_flags(page):
    for block in blocks_of(page):
        commands = r"\b(tensorloupe-cli \w+|tensorloupe) ([^#|\n]*)"
        for program, arguments in re.findall(commands, block.code.replace("\\\n", " ")) if block.reason else ():
            known = re.findall(r"--[\w-]+", subprocess.check_output([*program.split(), "--help"], text=True))
            assert set(re.findall(r"(?<!\S)--[\w-]+", arguments)) <= set(known), block.place


def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|<img src=")(?!https:)([^)"#]*)#?([^)"]*)', prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_an_example_comes_before_the_tables(page):
    assert re.search(r"^(```|\|)", page.read_text(), re.MULTILINE)[1] == "```"
