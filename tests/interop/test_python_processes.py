"""How the Python package finds, starts and stops the two programs."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import tensorloupe
from tensorloupe import TensorloupeError, TensorloupeWarning


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def processes_of(program, mark):
    """The ids of the processes of this program that have `mark` in an argument."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            words = file.read_bytes().decode(errors="replace").split("\0")
            if Path(words[0]).name == program and any(str(mark) in word for word in words):
                found.append(int(file.parent.name))
    return found


def put_on_path(folder, name, script, monkeypatch):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def test_the_package_imports_no_other_library():
    script = "import sys, tensorloupe; tensorloupe.check([1.0]); assert not {'numpy', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_missing_program_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TensorloupeError, match=r"tensorloupe-cli was not found.*wheel.*\./dev package"):
        tensorloupe.check(np.ones(2))
    with pytest.raises(TensorloupeError, match=r"tensorloupe was not found.*separate download"):
        tensorloupe.show(np.ones(2))


def test_the_program_of_the_wheel_needs_no_path(tmp_path):
    site = tmp_path / "lib/site-packages"
    shutil.copytree(Path(tensorloupe.__file__).parent, site / "tensorloupe")
    (site / "tensorloupe-1.dist-info").mkdir()
    (site / "tensorloupe-1.dist-info/RECORD").write_text("../../bin/tensorloupe-cli,,\n")
    (tmp_path / "bin").mkdir()
    shutil.copy(shutil.which("tensorloupe-cli"), tmp_path / "bin")
    script = "import tensorloupe; assert tensorloupe.check([1.0]).ok"
    subprocess.run([sys.executable, "-c", script], env={"PYTHONPATH": str(site), "PATH": "/absent"}, check=True)


@pytest.mark.parametrize(
    ("script", "said"),
    [("kill -KILL $$", "ended by signal 9"), ("exit 0", "gave no answer"), ("echo '{'; exit 1", "gave no answer")],
)
def test_a_program_that_dies_is_no_all_clear(tmp_path, monkeypatch, script, said):
    put_on_path(tmp_path, "tensorloupe-cli", script, monkeypatch)
    with pytest.raises(TensorloupeError, match=said):
        tensorloupe.assert_close(np.ones(2), np.ones(2))


def test_an_interrupt_of_python_alone_stops_the_child(tmp_path, temporary):
    huge = tmp_path / "huge.npy"
    with huge.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (1 << 37,)})
        file.truncate(file.tell() + (4 << 37))  # It is sparse, and takes minutes to read.
    # A shell's background job starts with interrupts ignored.
    script = f"""import signal, tensorloupe
signal.signal(signal.SIGINT, signal.default_int_handler)
tensorloupe.stats({str(huge)!r})"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as python:
        wait_for(lambda: processes_of("tensorloupe-cli", huge))
        python.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in python.communicate(timeout=60)[1]
    assert processes_of("tensorloupe-cli", huge) == []
    assert list(temporary.iterdir()) == []


def test_the_window_outlives_python_and_then_its_dumps_go(tmp_path, temporary, monkeypatch, cli):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    for variable in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    script = "import tensorloupe; tensorloupe.show([1.0, 2.0], [1.0, 3.0], theme='dark')"
    subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, timeout=60)
    (window,) = wait_for(lambda: processes_of("tensorloupe", temporary))
    try:
        (folder,) = temporary.iterdir()
        assert cli("diff", folder / "a.safetensors", folder / "b.safetensors", expect=1)["pairs"][0]["max_abs"] == 1
    finally:
        os.kill(window, signal.SIGTERM)
    wait_for(lambda: not folder.exists())


def test_a_window_without_a_display_says_so(temporary, monkeypatch):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("tensorloupe._window._SECONDS_TO_FAIL", 60)  # The machine may be busy.
    with pytest.raises(TensorloupeError, match=r"^there is no display"):
        tensorloupe.show(np.ones(2))
    assert list(temporary.iterdir()) == []


def test_a_window_that_fails_later_gives_a_warning(tmp_path, temporary, monkeypatch):
    script = f"until test -e '{tmp_path}/go'; do sleep 0.05; done; echo 'error: the display is gone' >&2; exit 2"
    put_on_path(tmp_path, "tensorloupe", script, monkeypatch)
    with pytest.warns(TensorloupeWarning, match="the display is gone") as caught:
        tensorloupe.show(np.ones(2))
        (tmp_path / "go").touch()
        wait_for(lambda: len(caught))
