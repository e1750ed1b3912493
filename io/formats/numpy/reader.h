#pragma once

#include "io/base/archive.h"
#include "io/base/input.h"

namespace tl::io {

inline constexpr std::string_view npySignature = "\x93NUMPY";

std::uint64_t readNpy(const Input& input, Checkpoint& checkpoint);

bool isArrayEntry(const ArchiveEntry& entry);
/// Reads the entries that are arrays.
void readNpz(const Input& input, const Archive& archive, Checkpoint& checkpoint);

} // namespace tl::io
