#pragma once

#include <string_view>
#include <vector>

namespace tl::io {

struct ExportFormat {
    std::string_view title;
    /// The usual one, with its dot.
    std::string_view extension;
    bool holdsManyTensors;
};

/// The formats of a single file, in the order in which to offer them.
std::vector<ExportFormat> exportFormats();

} // namespace tl::io
