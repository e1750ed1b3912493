"""Results in a real Jupyter kernel, and that notebook with JupyterLab's style in headless Chromium."""

import re

import nbclient
import nbconvert
import nbformat
import numpy as np
import pytest
import tensorloupe
from browser import measurements_of
from manual import ROOT

HOSTILE_NAME = "$x$ <img src=x onerror=\"document.title='owned'\"></div></table>"
CELLS = [
    "import numpy as np, tensorloupe\nfrom IPython.display import HTML",
    f"tensorloupe.diff(*({str(ROOT / 'resources/samples')!r} + f'/{{s}}.safetensors' for s in ('reference', 'port')))",
    "tensorloupe.stats('distilbert/distilgpt2', include='*.h.0.*')",
    f"tensorloupe.check({{{HOSTILE_NAME!r}: np.array([1, np.nan])}})",
    "HTML('<table id=other><tr><td class=bad>another output</table>')",
]
MEASURE = """<pre id="result"></pre><script>
const box = (element) => element.getBoundingClientRect().toJSON();
const reports = [...document.querySelectorAll(".tensorloupe")].map((report) => {
  const all = (selector) => [...report.querySelectorAll(selector)];
  return {
    names: all("td.name").map((cell) => cell.textContent), images: all("img").length,
    alignments: [...new Set(all("td.name").map((cell) => getComputedStyle(cell).textAlign))],
    points: all("circle").map(box), divergences: all("circle.diverges").map(box), bars: all("svg path").map(box),
    isLeftToMathJax: report.closest(".tex2jax_ignore.mathjax_ignore") == null,
    isInItsOutput: report.closest(".jp-OutputArea-output") != null
  };
});
const other = getComputedStyle(document.querySelector("#other td"));
document.getElementById("result").textContent = JSON.stringify({reports, otherWeight: other.fontWeight});
</script>"""


@pytest.fixture(scope="module")
def notebook():
    cells = [nbformat.v4.new_code_cell(cell) for cell in CELLS]
    return nbclient.NotebookClient(nbformat.v4.new_notebook(cells=cells), kernel_name="python3", timeout=120).execute()


@pytest.fixture(scope="module")
def page(notebook, tmp_path_factory):
    exported, _ = nbconvert.HTMLExporter(template_name="lab").from_notebook_node(notebook)
    # The template's own scripts would fetch libraries from the internet.
    offline = re.sub(r"(?s)<script.*?</script>", "", exported)
    path = tmp_path_factory.mktemp("notebook") / "notebook.html"
    path.write_text(offline + MEASURE)
    return measurements_of(path)


def test_each_result_is_both_a_page_and_text(notebook):
    texts = ["First divergence at layers.2.attention.context", "13 tensors", "1 finding in 1 tensor"]
    for cell, text in zip(notebook.cells[1:4], texts, strict=True):
        (output,) = cell.outputs
        assert output.data["text/plain"].startswith(text)
        assert f"<h1>{text}" in output.data["text/html"]


def test_a_comparison_draws_its_errors_and_its_histograms(page):
    report = page["reports"][0]
    (divergence,) = report["divergences"]
    assert len(report["points"]) == 47
    assert all(divergence["top"] < point["top"] for point in report["points"][:28])
    assert [bars["width"] > 100 and bars["height"] > 50 for bars in report["bars"]] == [True] * 3


def test_statistics_draw_a_histogram_for_each_tensor(page):
    assert [bars["width"] > 50 and bars["height"] > 10 for bars in page["reports"][1]["bars"]] == [True] * 13


def test_a_name_stays_text(page):
    report = page["reports"][2]
    assert (report["names"], report["images"], report["isLeftToMathJax"]) == ([HOSTILE_NAME], 0, False)


def test_the_reports_and_the_notebook_leave_each_others_style_alone(page):
    assert [(each["alignments"], each["isInItsOutput"]) for each in page["reports"]] == [(["left"], True)] * 3
    assert page["otherWeight"] == "400"


def test_a_report_that_would_choke_a_notebook_keeps_its_verdict():
    result = tensorloupe.stats({str(index): np.arange(40) for index in range(8000)})
    shown = result._repr_html_()
    assert len(shown) < 10_000 < len(result.html)
    assert "<h1>8,000 tensors" in shown
    assert "too long for a notebook" in shown
    assert shown.count("<div") == shown.count("</div>")
