#pragma once

#include "io/base/format.h"

namespace tl::io {

std::span<const Format> knownFormats();

/// The input for files on disk, each of which gets its own budget for unpacking.
Input folderInput(std::stop_token stop, const Reading& reading = {});

/// Whether these first bytes are those of a format or a container that we read.
bool isKnownFormat(std::string_view head);

/// Reads one file of any format, which it tells by the content alone, with any records that were appended to it. The
/// result is not yet finished.
Checkpoint readAnyFormat(const Input& input);

} // namespace tl::io
