#include "io/export/format_list.h"

#include "io/export/formats.h"
#include "io/formats/numpy/reader.h"
#include "io/formats/safetensors/reader.h"
#include "io/formats/torch/reader.h"

#include <algorithm>

namespace tl::io {
namespace {

struct WritableFormat {
    std::string_view title;
    /// The usual one comes first.
    std::span<const Extension> extensions;
    bool holdsManyTensors;
    MakeWriter make;
};

// These two have no reader to declare them.
constexpr Extension csvExtension{".csv", Extension::Promise::Nothing};
constexpr Extension pngExtension{".png", Extension::Promise::Nothing};

constexpr std::array writableFormats{
    WritableFormat{"safetensors", safetensorsExtensions, true, safetensorsWriter},
    WritableFormat{"PyTorch", torchExtensions, true, torchWriter},
    WritableFormat{"NumPy archive", {&npzExtension, 1}, true, npzWriter},
    WritableFormat{"NumPy array", {&npyExtension, 1}, false, npyWriter},
    WritableFormat{"CSV", {&csvExtension, 1}, false, csvWriter},
    WritableFormat{"PNG", {&pngExtension, 1}, false, pngWriter},
};

} // namespace

std::vector<ExportFormat> exportFormats()
{
    std::vector<ExportFormat> list;
    list.reserve(writableFormats.size());
    for (const WritableFormat& format : writableFormats)
        list.push_back({format.title, format.extensions.front().text, format.holdsManyTensors});
    return list;
}

MakeWriter writerForExtension(std::string_view extension)
{
    for (const WritableFormat& format : writableFormats) {
        if (std::ranges::find(format.extensions, extension, &Extension::text) != format.extensions.end())
            return format.make;
    }
    return nullptr;
}

} // namespace tl::io
