#include "io/documents/comparison_report.h"

#include "io/documents/document_file.h"
#include "io/documents/html_page.h"
#include "io/documents/next_step.h"
#include "model/compare/divergence_groups.h"
#include "model/compare/precision.h"
#include "model/compare/quantization.h"
#include "model/compare/verdict_text.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/stats/sparkline.h"
#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace tl::io {
namespace {

std::string csvCell(std::string_view text)
{
    std::string cell = text.find_first_of("=+-@") == 0 ? "\"'" : "\"";
    for (const char c : printable(text))
        cell.append(c == '"' ? 2 : 1, c);
    return cell + '"';
}

double chartPlaceOf(std::size_t position, const Comparison& comparison)
{
    return 50 + 940 * (static_cast<double>(position) + 0.5) / static_cast<double>(comparison.pairs.size());
}

/// The titles of both axes, and the numbers of some pairs along the lower one.
std::string chartTitles(const Comparison& comparison)
{
    constexpr std::size_t mostNumbers = 10;
    std::string svg;
    for (std::size_t i = 0; i < comparison.pairs.size(); i += comparison.pairs.size() / mostNumbers + 1)
        svg += fmt::format(R"(<text x="{:.1f}" y="230" text-anchor="middle">{}</text>)", chartPlaceOf(i, comparison),
                           groupDigits(i + 1));
    svg += fmt::format(R"(<text class="axis" x="520" y="250" text-anchor="middle">Pair, in {} order</text>)",
                       comparison.orderIsRecorded ? "recorded" : "guessed");
    return svg + R"svg(<text class="axis" transform="translate(-10 110) rotate(-90)" text-anchor="middle">)svg"
                 "Relative L2 error</text>";
}

/// Relative error against order, on a logarithmic axis.
std::string errorChart(const Comparison& comparison)
{
    constexpr int lowestPower = -9;
    const auto heightOf = [](double error) {
        return 10 + 20 * (1 - std::clamp<double>(std::log10(error), lowestPower, 1));
    };
    std::string svg = R"(<svg viewBox="-24 0 1024 256" role="img" aria-label="Relative error in order">)";
    if (comparison.rule == Rule::Activations) {
        const double top = heightOf(noiseOfAPair(comparison));
        svg += fmt::format(
            R"(<rect x="50" y="{}" width="940" height="{}" fill="#23995f22"/><text x="56" y="{}">{} noise</text>)", top,
            heightOf(0) - top, top + 14, nameOf(comparison.precision));
    }
    for (int power = lowestPower + 1; power <= 0; power += 2)
        svg += fmt::format(R"(<line x1="50" x2="990" y1="{0}" y2="{0}"/><text x="4" y="{0}" dy="4">{1}</text>)",
                           heightOf(std::pow(10, power)), displayNumber(std::pow(10, power)));
    for (std::size_t i = 0; i < comparison.pairs.size(); ++i) {
        const TensorPair& pair = comparison.pairs[i];
        svg += fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)",
                           nameOf(pair.status), chartPlaceOf(i, comparison), heightOf(pair.plottedError()),
                           pair.status == PairStatus::Diverges ? 6 : 3, htmlText(pair.name()));
    }
    return svg + chartTitles(comparison) + "</svg>\n";
}

std::string htmlNextStep(const Comparison& comparison)
{
    const std::optional<NextStep> step = nextStepAfter(comparison);
    if (!step)
        return {};
    std::string html = "<h2>What to do next</h2>\n<p>" + htmlText(step->advice) + "</p>\n";
    for (const std::string_view line : trimmedParts(step->code, '\n'))
        html += "<p><code>" + htmlText(line) + "</code></p>\n";
    return html;
}

std::string htmlDivergences(const Comparison& comparison)
{
    if (comparison.divergences.size() < 2)
        return {};
    std::vector<std::string> items;
    for (const DivergenceGroup& group : groupDivergences(comparison))
        items.push_back(nameOfGroup(comparison, group) + ": " +
                        describeDivergence(comparison, comparison.pairs[group.members.front()]));
    return htmlList("Divergences, the gravest first", items);
}

/// Empty unless a side is quantized.
std::string htmlTypes(const Comparison& comparison)
{
    std::string rows;
    for (const TypeSummary& type : summarizeTypes(comparison))
        rows += fmt::format("<tr><td>{}<td class=n>{}<td class=n>{}<td class=n>{}<td class=n>{}\n", htmlText(type.type),
                            groupDigits(type.pairs), displayBytes(type.totals.bytes),
                            displayNumber(type.totals.bitsPerValue(), 3),
                            type.worst ? displaySqnr(comparison.pairs[*type.worst]) : "");
    if (rows.empty())
        return {};
    return "<table>\n<tr><th>Type<th class=n>Pairs<th class=n>Size<th class=n>Bits per weight<th class=n>Lowest SQNR "
           "dB\n" +
           rows + "</table>\n";
}

/// The histograms have the same bins. Each gets the next of the classes.
std::string histogramFigure(std::string_view caption, std::span<const Histogram> histograms,
                            std::initializer_list<std::string_view> cssClasses)
{
    constexpr std::uint8_t tallest = 64;
    const std::vector<double>& edges = histograms.front().edges;
    const std::size_t bars = histograms.front().counts.size();
    std::string paths;
    for (const auto* cssClass = cssClasses.begin(); const Histogram& histogram : histograms)
        paths += svgBars(sparkline(histogram.counts, bars, tallest), tallest, *cssClass++);
    return fmt::format(
        "<figure><figcaption>{}</figcaption>{}<div class=ends><span>{}</span><span>{}</span></div></figure>\n", caption,
        svgHistogram(bars, tallest, paths), displayNumber(edges.front()), displayNumber(edges.back()));
}

std::string htmlHistograms(const Comparison& comparison, const std::optional<PairHistograms>& histograms)
{
    if (!histograms)
        return {};
    return fmt::format("<p>The finite values of {}. A bar's height is the square root of its count.</p>\n"
                       "<div class=figures>{}{}</div>\n",
                       htmlText(comparison.pairs[histograms->position].name()),
                       histogramFigure("<b class=a>A</b> and <b class=b>B</b>", histograms->sides, {"a", "b"}),
                       histogramFigure("B &minus; A", histograms->difference, {"difference"}));
}

} // namespace

std::string comparisonCsv(const Comparison& comparison)
{
    std::string csv = "a,b,status";
    for (const MetricColumn& column : metricColumns)
        csv += fmt::format(",{}", column.key);
    // The other columns keep their places, and the table of an unquantized model has no more.
    const bool isQuantized = hasQuantizedPairs(comparison);
    csv += isQuantized ? ",notes,type,sqnr_db\n" : ",notes\n";
    for (const TensorPair& pair : comparison.pairs) {
        csv += fmt::format("{},{},{}", csvCell(pair.nameA()), csvCell(pair.nameB()), nameOf(pair.status));
        for (const MetricColumn& column : metricColumns)
            csv += pair.metrics ? fmt::format(",{}", *pair.metrics.*column.field) : ",";
        csv += "," + csvCell(pair.remarks());
        if (const Tensor* side = quantizedSideOf(pair); isQuantized)
            csv += fmt::format(",{},{}", side != nullptr ? csvCell(side->quantized->type) : "",
                               sqnrOf(pair) ? fmt::to_string(*sqnrOf(pair)) : "");
        csv += "\n";
    }
    const std::string endOfRow = isQuantized ? ",,\n" : "\n";
    const std::string blanks = std::string(metricColumns.size() + 1, ',') + endOfRow;
    for (const Tensor* tensor : comparison.incidentalA)
        csv += csvCell(tensor->name) + ",,incidental_a" + blanks;
    for (const Tensor* tensor : comparison.incidentalB)
        csv += "," + csvCell(tensor->name) + ",incidental_b" + blanks;
    for (const Tensor* tensor : comparison.onlyA)
        csv += csvCell(tensor->name) + ",,only_a" + blanks;
    for (const Tensor* tensor : comparison.onlyB)
        csv += "," + csvCell(tensor->name) + ",only_b" + blanks;
    for (const std::string& text : comparison.unread)
        csv += ",,unread" + std::string(metricColumns.size() + 1, ',') + csvCell(text) + endOfRow;
    return csv;
}

std::string comparisonHtml(const Comparison& comparison, const std::optional<PairHistograms>& histograms,
                           const std::string& hostPrefix)
{
    const VerdictText verdict = verdictText(comparison);
    std::string summary =
        fmt::format("<h1>{}</h1>\n<p>{}</p>\n<p class=quiet>{}</p>\n<p class=quiet>A: {}<br>B: {}</p>\n",
                    htmlProse(verdict.headline), htmlProse(verdict.cause), htmlProse(verdict.figures),
                    htmlText(hostPrefix + comparison.a->path), htmlText(hostPrefix + comparison.b->path));
    summary += htmlNextStep(comparison) + htmlDivergences(comparison);
    summary += htmlList("Not read", comparison.unread) + htmlList("Warnings", comparison.warnings);
    const std::string types = htmlTypes(comparison);
    std::string html = types + errorChart(comparison) + htmlHistograms(comparison, histograms);
    html += "<table>\n<tr><th class=n>#<th>Name<th>Status";
    html += types.empty() ? "" : "<th>Type<th class=n>SQNR dB";
    for (const MetricColumn& column : metricColumns)
        html += fmt::format("<th class=n>{}", column.title);
    html += "<th>Notes\n";
    std::size_t number = 0;
    for (const TensorPair& pair : comparison.pairs) {
        html += fmt::format("<tr class={0}><td class=n>{1}<td class=name>{2}{3}<td class=status>{0}",
                            nameOf(pair.status), groupDigits(++number), htmlText(pair.nameA()),
                            pair.nameA() == pair.nameB() ? "" : "<br>" + htmlText(pair.nameB()));
        if (!types.empty())
            html += "<td class=status>" + htmlText(quantizedTypeOf(pair)) + "<td class=n>" + displaySqnr(pair);
        for (const MetricColumn& column : metricColumns)
            html += "<td class=n>" + (pair.metrics ? displayNumber(*pair.metrics.*column.field, column.digits) : "");
        html += "<td class=notes>" + htmlProse(pair.remarks()) + "\n";
    }
    for (const auto& [status, tensors] : comparison.unpairedByStatus()) {
        for (const Tensor* tensor : *tensors)
            html += fmt::format("<tr><td><td class=name>{}<td colspan={}>{}\n", htmlText(tensor->name),
                                types.empty() ? 8 : 10, status);
    }
    return htmlPage("Tensorloupe comparison", summary, html + "</table>\n");
}

void saveBeside(const Comparison& comparison, const std::string& path, const std::string& text)
{
    saveDocument(path, text, comparison.inputFiles());
}

} // namespace tl::io
