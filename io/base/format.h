#pragma once

#include "io/base/input.h"

#include <array>

namespace tl::io {

/// An ending of a file's name. It never decides how the file is read, only what is said of one that does not open.
struct Extension {
    /// What a file of this name is expected to hold.
    enum class Promise : std::uint8_t { Tensors, Archive, Nothing };

    /// In lower case, with the dot.
    std::string_view text;
    Promise promise = Promise::Tensors;
    /// A rare one is left out of the Open dialog.
    bool isRare = false;
};

/// What a readable format declares of itself, beside its reader.
struct Format {
    bool (*matches)(std::string_view head);
    /// Returns the offset after what it has read.
    std::uint64_t (*read)(const Input&, Checkpoint&);
    std::span<const Extension> extensions;
};

} // namespace tl::io
