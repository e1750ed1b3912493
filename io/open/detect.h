#pragma once

#include "io/base/input.h"

namespace tl::io {

/// Whether these first bytes are those of a format or a container that we read.
bool isKnownFormat(std::string_view head);

/// Reads one file of any format, which it tells by the content alone, with any records that were appended to it. The
/// result is not yet finished.
Checkpoint readAnyFormat(const Input& input);

} // namespace tl::io
