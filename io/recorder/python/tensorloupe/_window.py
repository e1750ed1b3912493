"""Opens the window from Python."""

from __future__ import annotations

import subprocess
import tempfile
import threading
from typing import IO, TYPE_CHECKING

from ._options import ShowOptions, flags_of, require_known
from ._programs import WINDOW, require
from ._trouble import TensorloupeError, warn
from ._workspace import Workspace

if TYPE_CHECKING:
    from typing_extensions import Unpack

# A window that has no display or a bad option ends well within this time.
_SECONDS_TO_FAIL = 0.3
# The window may outlive Python, so a shell waits for it and then removes the dumps.
_RUN_AND_TIDY_UP = 'folder=$1; shift; trap : HUP INT TERM; "$@"; status=$?; rm -rf -- "$folder"; exit $status'


def show(a: object, b: object = None, **options: Unpack[ShowOptions]) -> None:
    """Opens the window on A, or on the comparison of B with A, and returns without waiting for it to close.

    Each may be whatever `diff` takes. The window gets a copy of what is in memory, which goes when it closes. The
    options are flags of the program `tensorloupe`.
    """
    require_known(options, ShowOptions)
    program = require(WINDOW)
    with Workspace() as workspace:
        paths = workspace.paths_of(a=a) if b is None else workspace.paths_of(a=a, b=b)
        command = ["/bin/sh", "-c", _RUN_AND_TIDY_UP, "sh", str(workspace.folder), program, *flags_of(options), "--"]
        # Unlike a pipe, a file can still be written when Python has ended.
        messages = tempfile.TemporaryFile()  # noqa: SIM115 - _failure_of closes it
        # In a session of its own, the window does not close on the next Ctrl+C in the terminal or the notebook.
        window = subprocess.Popen(
            [*command, *paths], stdin=subprocess.DEVNULL, stdout=messages, stderr=messages, start_new_session=True
        )
        workspace.is_kept = True
    try:
        window.wait(_SECONDS_TO_FAIL)
    except subprocess.TimeoutExpired:
        threading.Thread(target=_warn_if_it_fails, args=(window, messages), daemon=True).start()
        return
    if failure := _failure_of(window, messages):
        raise TensorloupeError(failure)


def _failure_of(window: subprocess.Popen[bytes], messages: IO[bytes]) -> str:
    """Waits for the window to end. Empty if it was simply closed."""
    with messages:
        if window.wait() == 0:
            return ""
        messages.seek(0)
        said = messages.read().decode(errors="replace").strip().removeprefix("error: ")
    return said or f"the window ended with status {window.returncode}"


def _warn_if_it_fails(window: subprocess.Popen[bytes], messages: IO[bytes]) -> None:
    if failure := _failure_of(window, messages):
        warn(failure)
