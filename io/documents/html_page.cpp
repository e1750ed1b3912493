#include "io/documents/html_page.h"

#include "model/core/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace tl::io {
namespace {

// The Python package puts the body into a notebook, so these rules touch nothing outside the report. It takes the
// colour of its text from the page around it. The rules for cells are long in order to outweigh those of Jupyter.
constexpr std::string_view reportStyle = R"(<style>
.tensorloupe { --bad: #e0434f; --warn: #c98211; --good: #23995f; --line: #8884; font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
.tensorloupe h1 { font-size: 1.4em; font-weight: 700; line-height: 1.45; margin: 0 }
.tensorloupe h2 { font-size: 1em; font-weight: 700; margin: 1em 0 0; color: var(--warn) }
.tensorloupe p { margin: .4em 0 } .tensorloupe ul { margin: .2em 0 } .tensorloupe .quiet { font-size: .9em; opacity: .7 }
.tensorloupe svg { width: 100%; margin: 1em 0 } .tensorloupe line { stroke: var(--line) }
.tensorloupe text { font-size: 12px; fill: currentColor; opacity: .7 }
.tensorloupe table { border-collapse: collapse; table-layout: auto; width: 100%; margin: .6em 0; color: inherit; font-size: .9em; font-variant-numeric: tabular-nums }
.tensorloupe table tbody tr:nth-child(n) { background: none }
.tensorloupe .details tr :is(td, th) { padding: .25em .6em; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line) }
.tensorloupe th, .tensorloupe .n, .tensorloupe .status { white-space: nowrap } .tensorloupe .details tr .n { text-align: right }
.tensorloupe .name { min-width: 17em } .tensorloupe .notes { min-width: 7em } .tensorloupe circle { fill: currentColor }
.tensorloupe circle:is(.close, .identical, .cast, .quantized) { color: var(--good) }
.tensorloupe :is(.diverges, .unreadable, .bad) { color: var(--bad); font-weight: 600 }
.tensorloupe :is(.changed, .drift) { color: var(--warn) } .tensorloupe :is(.downstream, .negligible) { opacity: .55 }
.tensorloupe .a { fill: #4c8dde; color: #4c8dde } .tensorloupe figure path.a { opacity: .5 }
.tensorloupe .b { fill: none; stroke: #d9771a; stroke-width: 1.5; vector-effect: non-scaling-stroke; color: #d9771a }
.tensorloupe .difference { fill: #8889 }
.tensorloupe td svg { display: block; width: 7em; height: 1.4em; max-width: none; margin: 0 }
.tensorloupe .figures { display: flex; gap: 2em } .tensorloupe figure { flex: 1; margin: 0 0 1em; font-size: .9em }
.tensorloupe figure svg { display: block; overflow: visible; height: 6em; margin: .3em 0 0; border-bottom: 1px solid var(--line) }
.tensorloupe .ends { display: flex; justify-content: space-between; opacity: .7 }
</style>)";

} // namespace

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

std::string htmlList(std::string_view heading, const std::vector<std::string>& items)
{
    if (items.empty())
        return {};
    std::string html = fmt::format("<h2>{}</h2>\n<ul>\n", heading);
    for (const std::string& item : items)
        html += "<li>" + htmlProse(item) + "\n";
    return html + "</ul>\n";
}

std::string svgBars(std::span<const std::uint8_t> heights, std::uint8_t tallest, std::string_view cssClass)
{
    std::string outline = fmt::format("M0 {}", tallest);
    for (const std::uint8_t height : heights)
        outline += fmt::format("V{}h1", tallest - height);
    return fmt::format(R"(<path class="{}" d="{}V{}z"/>)", cssClass, outline, tallest);
}

std::string svgHistogram(std::size_t bars, std::uint8_t tallest, std::string_view paths)
{
    return fmt::format(
        R"(<svg viewBox="0 0 {} {}" preserveAspectRatio="none" role="img" aria-label="Histogram">{}</svg>)", bars,
        tallest, paths);
}

std::string htmlPage(std::string_view title, std::string_view summary, std::string_view details)
{
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>:root {{ color-scheme: light dark }} body {{ max-width: 72em; margin: 2em auto; padding: 0 1em }}</style>
<body><div class=tensorloupe>
{}
{}<div class=details>
{}<p class=quiet>Made by Tensorloupe {}.</p></div></div></body></html>
)",
                       htmlText(title), reportStyle, summary, details, TL_VERSION);
}

} // namespace tl::io
