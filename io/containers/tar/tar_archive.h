#pragma once

#include "io/base/archive.h"

#include <stop_token>

namespace tl::io {

bool looksLikeTar(std::string_view head);

/// Lists an archive without reading its content, which stays where it lies in the file.
Archive readTarArchive(const SourcePtr& file, const std::stop_token& stop);

} // namespace tl::io
