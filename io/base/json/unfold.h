#pragma once

#include "model/tensor/metadata.h"

namespace tl::io {

/// Gives each string that holds a JSON object or array that value's members as children.
MetadataNode unfoldJsonStrings(MetadataNode root);

} // namespace tl::io
