"""Fits the program's HTML report into the output of a notebook's cell, and adds to it."""

import html
from collections.abc import Sequence

_MOST_CHARACTERS = 3_000_000
_SCROLLING = "max-height: 58em; overflow: auto; padding-right: 1em"
_DETAILS = "<div class=details>"
_TOO_LONG = "<p class=quiet>The tables are too long for a notebook. The attribute <code>html</code> has them.</p></div>"


def with_notes(page: str, notes: Sequence[str]) -> str:
    items = "".join(f"<li>{html.escape(note)}\n" for note in notes)
    return page.replace(_DETAILS, f"<h2>About the runs</h2>\n<ul>\n{items}</ul>\n{_DETAILS}", 1) if notes else page


def notebook_html(page: str) -> str | None:
    """None if there is no report, so that the notebook shows the text."""
    report = page.partition("<body>")[2].rpartition("</body>")[0]
    if not report:
        return None
    if len(report) > _MOST_CHARACTERS:
        report = report.partition(_DETAILS)[0] + _TOO_LONG
    # Without these classes, a notebook would typeset a name with dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{_SCROLLING}">{report}</div>'
