#pragma once

#include "io/zip/zip_archive.h"

namespace tl::io {

bool isText(std::string_view head);
bool startsLikeJsonObject(std::string_view head);

/// Says what a file is that we do not read, and what to do about it, from its first bytes.
std::string describeImpostor(std::string_view head);

/// The same for a zip that is neither PyTorch's nor NumPy's.
std::string describeForeignZip(const ZipArchive& archive);

} // namespace tl::io
