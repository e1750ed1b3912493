#pragma once

#include "io/input.h"
#include "io/zip/zip_archive.h"

namespace tl::io {

inline constexpr std::string_view npySignature = "\x93NUMPY";

void readNpy(const Input& input, Checkpoint& checkpoint);

bool isNpz(const ZipArchive& archive);
void readNpz(const Input& input, const ZipArchive& archive, Checkpoint& checkpoint);

} // namespace tl::io
