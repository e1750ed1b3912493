#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

/// What the HTML reports have in common.
namespace tl::io {

std::string htmlText(std::string_view text);
/// Text in which no browser breaks a number such as 1e-5 at its minus sign.
std::string htmlProse(std::string_view text);
/// Empty if there are no items.
std::string htmlList(std::string_view heading, const std::vector<std::string>& items);

/// An SVG path over the bars of a `sparkline`, for a picture that is one unit wide for each bar and `tallest` high.
std::string svgBars(std::span<const std::uint8_t> heights, std::uint8_t tallest, std::string_view cssClass);

/// The picture around such paths. It stretches to the size that the style gives it.
std::string svgHistogram(std::size_t bars, std::uint8_t tallest, std::string_view paths);

/// One page with no script that loads nothing else. The summary is short, while the details grow with the model.
std::string htmlPage(std::string_view title, std::string_view summary, std::string_view details);

} // namespace tl::io
