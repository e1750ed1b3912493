#include "io/documents/comparison_report.h"

#include "io/documents/document_file.h"
#include "io/documents/next_step.h"
#include "model/compare/divergence_groups.h"
#include "model/compare/precision.h"
#include "model/compare/quantization.h"
#include "model/compare/verdict_text.h"
#include "model/core/display.h"
#include "model/core/text.h"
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

std::string htmlText(std::string_view text)
{
    std::string html;
    for (const char c : printable(text))
        html += std::string_view("<>&\"'").find(c) != std::string_view::npos ? fmt::format("&#{};", static_cast<int>(c))
                                                                             : std::string(1, c);
    return html;
}

/// Text in which no browser breaks a number such as 1e-5 at its minus sign.
std::string htmlProse(std::string_view text)
{
    std::string html;
    for (std::size_t exponent = text.find("e-"); exponent != std::string_view::npos; exponent = text.find("e-")) {
        const std::size_t begin = text.substr(0, exponent).find_last_not_of("0123456789.") + 1;
        const std::size_t end = std::min(text.find_first_not_of("0123456789", exponent + 2), text.size());
        // A long run of digits in a name must still be able to break.
        constexpr std::size_t longestNumber = 24;
        const bool isNumber = begin < exponent && end > exponent + 2 && end - begin <= longestNumber;
        const std::string_view part = text.substr(begin, end - begin);
        html += htmlText(text.substr(0, begin));
        html += isNumber ? fmt::format("<span class=n>{}</span>", part) : std::string(part);
        text.remove_prefix(end);
    }
    return html + htmlText(text);
}

constexpr std::string_view pageStart = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tensorloupe comparison</title>
<style>
:root { color-scheme: light dark; --bad: #e0434f; --warn: #c98211; --good: #23995f; --line: #8884 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.4em; margin: 0 } p { margin: .4em 0 } .quiet { font-size: .9em; opacity: .7 } svg { width: 100%; margin: 1em 0 }
text { font-size: 12px; fill: currentColor; opacity: .7 } line { stroke: var(--line) }
table { border-collapse: collapse; width: 100%; font-size: .9em; font-variant-numeric: tabular-nums }
td, th { padding: .25em .6em; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line) }
th, .n, .status { white-space: nowrap } .n { text-align: right } .name, .notes { min-width: 7em }
h2 { font-size: 1em; margin: 1em 0 0; color: var(--warn) } ul { margin: .2em 0 }
circle { fill: currentColor } circle.close, circle.identical, circle.cast, circle.quantized { color: var(--good) }
.diverges, .unreadable { color: var(--bad); font-weight: 600 } .changed, .drift { color: var(--warn) }
.downstream, .negligible { opacity: .55 }
</style>
)";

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

/// Empty if there are no items.
std::string htmlList(std::string_view heading, const std::vector<std::string>& items)
{
    if (items.empty())
        return {};
    std::string html = fmt::format("<h2>{}</h2>\n<ul>\n", heading);
    for (const std::string& item : items)
        html += "<li>" + htmlProse(item) + "\n";
    return html + "</ul>\n";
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

std::string comparisonHtml(const Comparison& comparison, const std::string& hostPrefix)
{
    const VerdictText verdict = verdictText(comparison);
    std::string html =
        fmt::format("{}<h1>{}</h1>\n<p>{}</p>\n<p class=quiet>{}</p>\n<p class=quiet>A: {}<br>B: {}</p>\n", pageStart,
                    htmlProse(verdict.headline), htmlProse(verdict.cause), htmlProse(verdict.figures),
                    htmlText(hostPrefix + comparison.a->path), htmlText(hostPrefix + comparison.b->path));
    html += htmlNextStep(comparison) + htmlDivergences(comparison);
    html += htmlList("Not read", comparison.unread) + htmlList("Warnings", comparison.warnings);
    const std::string types = htmlTypes(comparison);
    html += types + errorChart(comparison) + "<table>\n<tr><th class=n>#<th>Name<th>Status";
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
    return html + "</table>\n<p class=quiet>Made by Tensorloupe " TL_VERSION ".</p></html>\n";
}

void saveBeside(const Comparison& comparison, const std::string& path, const std::string& text)
{
    saveDocument(path, text, comparison.inputFiles());
}

} // namespace tl::io
