#pragma once

#include "model/layout/steps.h"

namespace tl {

/// More than any real layout needs. Each step adds a layer that every read goes through.
inline constexpr std::size_t mostLayoutSteps = 16;

/// Reads steps as in `slice(-1, 32:48) transpose`, with spaces or dots between them. Throws if they are not valid.
Steps parseSteps(std::string_view text);

std::string stepsText(const Steps& steps);

/// Whole numbers with commas between them, and with or without brackets around them.
std::vector<std::int64_t> parseNumberList(std::string_view text);

} // namespace tl
