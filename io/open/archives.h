#pragma once

#include "io/base/format.h"
#include "io/containers/tar/tar_archive.h"
#include "io/containers/zip/zip_archive.h"

namespace tl::io {

// Each reads the archive that the input starts with, and returns the offset after it.

/// PyTorch's own zip, a .pt2, an .npz, or a zip of checkpoints.
std::uint64_t readZip(const Input& input, Checkpoint& checkpoint);
/// A tar of checkpoints, such as a .nemo file.
std::uint64_t readTar(const Input& input, Checkpoint& checkpoint);

inline constexpr std::array zipExtensions{Extension{".zip", Extension::Promise::Archive}, Extension{".pt2"}};
inline constexpr Format zipFormat{looksLikeZip, readZip, zipExtensions};

inline constexpr std::array tarExtensions{
    Extension{".tar", Extension::Promise::Archive},
    Extension{".tgz", Extension::Promise::Archive},
    Extension{.text = ".txz", .promise = Extension::Promise::Archive, .isRare = true},
    Extension{".nemo"},
};
inline constexpr Format tarFormat{looksLikeTar, readTar, tarExtensions};

} // namespace tl::io
