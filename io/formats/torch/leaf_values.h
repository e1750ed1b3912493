#pragma once

#include "io/formats/pickle/arguments.h"
#include "model/tensor/metadata.h"

namespace tl::io {

/// A value that has no members worth listing, such as a number, a device or a NumPy scalar, as metadata without
/// a key. Nothing for containers and other objects.
std::optional<MetadataNode> leafOf(const pickle::Value& value, pickle::ByteStrings& byteStrings);

/// A dict key as it appears in a name: `weight`, `3`, `(0, 'a')`.
std::string keyText(const pickle::Value& key, pickle::ByteStrings& byteStrings);

} // namespace tl::io
