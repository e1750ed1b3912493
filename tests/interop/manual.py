"""Reads the fenced blocks of the manual.

A block of `sh`, `console`, `python` or `pycon` is run, and one of `text` is only shown. A comment on the line before a
block changes that: `<!-- file: NAME -->` saves the block for later ones, and `<!-- not run: REASON -->` passes over it.
"""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(
    r"^(?:<!-- (?:file: (?P<file>\S+)|not run: (?P<reason>.+?)) -->\n)?```(?P<language>\w*)\n(?P<code>(?s:.*?))^```$",
    re.MULTILINE,
)
# Rounding noise and the processor's name differ between machines.
_MACHINE_DEPENDENT = re.compile(r"\b\d(\.\d+)?e-0?[5-9]\b|on CPU \(.*?\)")


@dataclass
class Block:
    place: str
    language: str
    code: str
    file: str | None
    reason: str | None


def blocks_of(page):
    text = page.read_text()
    for match in _BLOCK.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        yield Block(f"{page.name}:{line}", **match.groupdict())


def prose_of(page):
    return _BLOCK.sub("", page.read_text())


def exchanges_of(block):
    """Each command of a `console` block, with the output that is shown under it."""
    for exchange in re.split(r"^\$ ", block.code, flags=re.MULTILINE)[1:]:
        yield re.split(r"(?<!\\)\n", exchange, maxsplit=1)


def is_shown_by(shown, printed):
    """In the manual, `...` stands for any text that is left out."""
    shown, printed = (" ".join(_MACHINE_DEPENDENT.sub("~", text).split()) for text in (shown, printed))
    return re.fullmatch(".*".join(re.escape(part.strip()) for part in shown.split("...")), printed) is not None


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
