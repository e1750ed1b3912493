"""The HTML report, as headless Chromium lays it out."""

import numpy as np
import pytest
from browser import measurements_of

LONG_NAME = "encoder." + "averylongmodulename" * 40
# The report allows no script, so a page around it does the measuring.
FRAME = """<!DOCTYPE html>
<iframe src="report.html" style="width: {width}px; height: 900px" onload="measure(this.contentDocument)"></iframe>
<pre id="result"></pre>
<script>
function measure(page) {{
  const lines = (element) => {{
    const range = page.createRange();
    range.selectNodeContents(element);
    return range.getClientRects().length;
  }};
  const describe = (element) => ({{
    text: element.textContent.trim(), lines: lines(element), ...element.getBoundingClientRect().toJSON()
  }});
  const all = (selector) => [...page.querySelectorAll(selector)].map(describe);
  document.getElementById("result").textContent = JSON.stringify({{
    width: page.documentElement.clientWidth, scrollWidth: page.documentElement.scrollWidth,
    numbers: all("td.n"), chart: all("svg")[0], titles: all("svg text.axis"), items: all("li"),
    unbroken: [...page.querySelectorAll("p *")].filter((part) => getComputedStyle(part).whiteSpace == "nowrap")
      .map((part) => part.textContent)
  }});
}}
</script>
"""


@pytest.fixture(scope="module", params=[1000, 1400])
def layout(request, cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    values = np.random.default_rng(0).standard_normal((16, 32))
    names = ["embed", "layers.0", LONG_NAME, "head"]
    np.savez(folder / "a.npz", **dict.fromkeys(names, values), **{LONG_NAME + ".unpaired": values})
    errors = [1.23e-7, 3.45e-7, 0.01, 0.02]
    np.savez(folder / "b.npz", **{name: values * (1 + error) for name, error in zip(names, errors, strict=True)})
    cli("diff", folder / "a.npz", folder / "b.npz", "--limit", "haed=1", "--report", folder / "report.html", expect=1)
    (folder / "frame.html").write_text(FRAME.format(width=request.param))
    return measurements_of(folder / "frame.html")


def test_a_long_name_leaves_the_metrics_on_the_page(layout):
    assert layout["scrollWidth"] == layout["width"]
    assert len(layout["numbers"]) == 4 * 7
    assert max(cell["right"] for cell in layout["numbers"]) < layout["width"]


def test_each_number_is_on_one_line(layout):
    assert "1.23e-7" in [cell["text"] for cell in layout["numbers"]]
    assert {cell["lines"] for cell in layout["numbers"]} == {1}
    assert "1e-5" in layout["unbroken"]


def test_both_axes_have_a_title_within_the_chart(layout):
    assert [title["text"] for title in layout["titles"]] == ["Pair, in recorded order", "Relative L2 error"]
    chart = layout["chart"]
    for title in layout["titles"]:
        assert chart["left"] <= title["left"] < title["right"] <= chart["right"]
        assert chart["top"] <= title["top"] < title["bottom"] <= chart["bottom"]


def test_a_warning_stands_above_the_chart(layout):
    (warning,) = layout["items"]
    assert "haed" in warning["text"]
    assert warning["bottom"] <= layout["chart"]["top"]
