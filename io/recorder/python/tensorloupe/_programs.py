"""Finds the two programs, and runs the command line."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from ._trouble import TensorloupeError

COMMAND_LINE = "tensorloupe-cli"
WINDOW = "tensorloupe"

_HOW_TO_GET = {
    COMMAND_LINE: "Install Tensorloupe's platform wheel, which holds it, or put it on the PATH.",
    WINDOW: "The window is a separate download: install the .deb, or unpack its archive and put its bin on the PATH.",
}
_WHERE_TO_GET = "In a checkout of Tensorloupe, `./dev package` builds the packages, and docs/install.md explains them."
_SECONDS_TO_TIDY_UP = 2


def _installed_with_package(name: str) -> Iterator[Path]:
    """A notebook's kernel or `venv/bin/python` often runs without its environment's programs on the PATH."""
    from importlib import metadata  # It is slow to import, and the recorder has no use for it.

    site = Path(__file__).parent.parent
    for distribution in metadata.distributions(name="tensorloupe", path=[str(site)]):
        for file in distribution.files or ():
            if file.name == name:
                yield (site / file).resolve()
        yield site / "bin" / name  # `pip install --target` moves it here.


def find(name: str) -> str | None:
    """The program that came with this package goes before the one on the PATH, which may be of another version."""
    return next(filter(None, map(shutil.which, [*map(str, _installed_with_package(name)), name])), None)


def advice_on_missing(name: str) -> str:
    return f"{_HOW_TO_GET[name]} {_WHERE_TO_GET}"


def require(name: str) -> str:
    program = find(name)
    if program is None:
        raise TensorloupeError(f"the program {name} was not found. {advice_on_missing(name)}")
    return program


def run_command_line(arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """The program never outlives this call, even after Ctrl+C."""
    command = [require(COMMAND_LINE), *arguments]
    pipe = subprocess.PIPE
    try:
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace"
        )
    except (OSError, ValueError) as error:
        raise TensorloupeError(f"cannot start {command[0]}: {error}") from error
    with child:
        try:
            output, messages = child.communicate()
        except BaseException:
            _stop(child)
            raise
    return subprocess.CompletedProcess(command, child.returncode, output, messages)


def _stop(child: "subprocess.Popen[str]") -> None:
    child.terminate()
    try:
        child.wait(_SECONDS_TO_TIDY_UP)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
