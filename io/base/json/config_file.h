#pragma once

#include "model/tensor/byte_source.h"
#include "model/tensor/metadata.h"

namespace tl::io {

/// A JSON object as Python writes it, in which `Infinity` and `NaN` are leaves of the kind `Other`. Throws if it is
/// anything else, or beyond a limit.
MetadataNode parseConfig(const ByteSource& file);

} // namespace tl::io
