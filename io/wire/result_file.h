#pragma once

#include "model/engine/part_results.h"

namespace tl::wire {

/// A result file is a line that names the build, a checksum, and the groups as the wire encodes them. Like the wire, it
/// is only for the build that wrote it.
std::string resultFileOf(const std::vector<ResultGroup>& groups);

/// Throws a cause that can follow "since".
std::vector<ResultGroup> parseResultFile(std::string_view bytes);

inline constexpr std::uint64_t mostResultFileBytes = std::uint64_t{2} << 30;

} // namespace tl::wire
