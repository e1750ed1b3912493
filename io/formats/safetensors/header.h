#pragma once

#include "model/tensor/metadata.h"
#include "model/tensor/tensor.h"

#include <optional>

namespace tl::io {

inline constexpr std::string_view safetensorsMetadataKey = "__metadata__";

/// A tensor's entry as the header states it, not yet checked against anything.
struct HeaderEntry {
    std::string name;
    std::optional<std::string> dtype;
    std::optional<Shape> shape;
    std::optional<Shape> offsets;
    /// What is wrong with its form, if anything.
    std::string fault;
};

struct SafetensorsHeader {
    std::vector<HeaderEntry> entries;
    std::optional<MetadataNode> metadata;
    bool hasFloatSizes = false;
};

SafetensorsHeader parseSafetensorsHeader(std::string_view json);

} // namespace tl::io
