#include "io/documents/scan_report.h"

#include "io/documents/html_page.h"
#include "model/core/display.h"
#include "model/tensor/plain_numbers.h"

#include <fmt/format.h>

namespace tl::io {
namespace {

std::vector<std::string> failuresOf(const ScanReport& report)
{
    std::vector<std::string> sentences;
    std::ranges::transform(report.survey.errors, std::back_inserter(sentences), &Error::what);
    std::ranges::copy(describeUnread(report.unread), std::back_inserter(sentences));
    return sentences;
}

std::vector<std::string> warningsOf(const Checkpoint& checkpoint)
{
    std::vector<std::string> sentences = checkpoint.warnings;
    if (checkpoint.listsQuantizedParts())
        sentences.emplace_back(
            "These are the stored codes and scales of quantized weights, and not their real values.");
    if (checkpoint.listsPieces())
        sentences.emplace_back("These are the pieces of several ranks, and not whole tensors.");
    if (std::string nans = describePlainNans(checkpoint.metadata); !nans.empty())
        sentences.push_back(std::move(nans));
    return sentences;
}

/// Their rows may lie far down a long table. Empty if there are none.
std::string nonFiniteNotice(const std::vector<Digest>& digests)
{
    const auto count = static_cast<std::uint64_t>(std::ranges::count_if(digests, [](const Digest& digest) {
        return digest.summary && digest.summary->finiteCount() != digest.summary->count;
    }));
    return count == 0 ? "" : fmt::format("<p class=bad>There is NaN or Inf in {}.</p>\n", counted(count, "tensor"));
}

/// Empty if there are none.
std::string findingsTable(const std::vector<Finding>& findings)
{
    if (findings.empty())
        return {};
    std::string html = "<table>\n<tr><th>Name<th>Problem<th class=n>Count<th class=n>First at\n";
    for (const Finding& finding : findings)
        html += fmt::format("<tr><td class=name>{}<td class=bad>{}<td class=n>{}<td class=n>{}\n",
                            htmlText(finding.name), titleOf(finding.kind), groupDigits(finding.count),
                            finding.firstIndex ? displayList(*finding.firstIndex) : "");
    return html + "</table>\n";
}

std::string badCountCell(std::uint64_t count)
{
    return fmt::format("<td class={}>{}", count == 0 ? "n" : "'n bad'", groupDigits(count));
}

std::string statisticsCells(const Summary& summary, std::span<const std::uint8_t> bars)
{
    std::string html = "<td>";
    if (!bars.empty())
        html += svgHistogram(bars.size(), Digest::sparklineHeight, svgBars(bars, Digest::sparklineHeight, "a"));
    if (const auto& finite = summary.finite)
        html += fmt::format("<td class=n>{}<td class=n>{}<td class=n>{}<td class=n>{}", displayNumber(finite->min),
                            displayNumber(finite->max), displayNumber(finite->mean), displayNumber(finite->std));
    else
        html += "<td colspan=4>";
    return html + "<td class=n>" + displayShare(summary.zeros, summary.count) + badCountCell(summary.nan) +
           badCountCell(summary.inf());
}

/// Empty if there are no digests.
std::string statisticsTable(const Checkpoint& checkpoint, const std::vector<Digest>& digests)
{
    if (digests.empty())
        return {};
    std::string html =
        "<table>\n<tr><th>Name<th>Type<th>Shape<th>Histogram<th class=n>Min<th class=n>Max<th class=n>Mean"
        "<th class=n>Std<th class=n>Zeros<th class=n>NaN<th class=n>Inf\n";
    for (const Digest& digest : digests) {
        const Tensor& tensor = checkpoint.tensors[digest.index];
        html += fmt::format("<tr><td class=name>{}<td class=status>{}<td class=status>{}", htmlText(tensor.name),
                            htmlText(tensor.typeName()), displayList(tensor.shape));
        if (digest.summary)
            html += statisticsCells(*digest.summary, digest.sparkline) + "\n";
        else
            html +=
                "<td colspan=8 class=bad>" + htmlText(digest.error.empty() ? tensor.unavailable : digest.error) + "\n";
    }
    return html +
           "</table>\n<p class=quiet>A histogram runs from the minimum to the maximum of the finite values. A bar's "
           "height is the square root of its count.</p>\n";
}

} // namespace

std::string scanHtml(const Checkpoint& checkpoint, const ScanReport& report)
{
    const std::string summary =
        fmt::format("<h1>{}</h1>\n<p class=quiet>{}</p>\n{}{}{}", htmlProse(report.headline),
                    htmlText(report.hostPrefix + checkpoint.path), nonFiniteNotice(report.survey.digests),
                    htmlList("Not read", failuresOf(report)), htmlList("Warnings", warningsOf(checkpoint)));
    return htmlPage("Tensorloupe scan", summary,
                    findingsTable(report.survey.findings) + statisticsTable(checkpoint, report.survey.digests));
}

} // namespace tl::io
