#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// What a format's reader is given. It adds what it finds to a `Checkpoint`, and throws only if the file as a
/// whole cannot be read: a bad tensor is added too, marked as damaged.
struct Input {
    SourcePtr bytes;
    /// The name for a tensor that has none in the file.
    std::string bareName;
    std::stop_token stop;
};

/// Reads an unsigned little-endian integer that fills `bytes`.
inline std::uint64_t littleEndian(std::string_view bytes)
{
    std::uint64_t value = 0;
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
        value = value << 8 | static_cast<unsigned char>(*byte);
    return value;
}

} // namespace tl::io
