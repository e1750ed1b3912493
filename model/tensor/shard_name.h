#pragma once

#include <optional>
#include <string>

namespace tl {

/// The parts of a name such as `model-00001-of-00002.safetensors`.
struct ShardName {
    /// `model-`
    std::string before;
    /// `-of-00002.safetensors`
    std::string after;
    int number = 0;
    int count = 0;
    /// How many the number is written with.
    std::size_t digits = 0;
};

/// Looks at the last part of the path only.
std::optional<ShardName> parseShardName(const std::string& path);

/// `model-00001-of-00002.fp16` gives `model.fp16`. Any other name stays as it is.
std::string withoutShardNumber(const std::string& path);

} // namespace tl
