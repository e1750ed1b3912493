#pragma once

#include "io/base/format.h"
#include "io/containers/compression/decoder.h"

#include <optional>

namespace tl::io {

/// A way in which a whole file of any format may be compressed.
struct Compression {
    bool (*matches)(std::string_view head);
    Codec codec;
    std::string_view name;
    Extension extension;
};

std::span<const Compression> knownCompressions();

std::optional<Compression> compressionOf(std::string_view head);

} // namespace tl::io
