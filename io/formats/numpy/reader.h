#pragma once

#include "io/base/archive.h"
#include "io/base/format.h"

namespace tl::io {

inline constexpr std::string_view npySignature = "\x93NUMPY";

bool looksLikeNpy(std::string_view head);
std::uint64_t readNpy(const Input& input, Checkpoint& checkpoint);

bool isArrayEntry(const ArchiveEntry& entry);
/// Reads the entries that are arrays.
void readNpz(const Input& input, const Archive& archive, Checkpoint& checkpoint);

inline constexpr Extension npyExtension{".npy"};
inline constexpr Extension npzExtension{".npz"};
/// An .npz has the signature of any zip, whose reader hands it to `readNpz`.
inline constexpr std::array numpyExtensions{npyExtension, npzExtension};
inline constexpr Format numpyFormat{looksLikeNpy, readNpy, numpyExtensions};

} // namespace tl::io
