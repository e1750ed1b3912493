#pragma once

#include "io/base/archive.h"
#include "io/base/format.h"
#include "io/formats/torch/legacy_stream.h"
#include "io/formats/torch/object_walker.h"

namespace tl::io {

/// The folders of an archive that hold what `torch.save` writes since version 1.6, or TorchScript. Each has its final
/// slash, and none lies inside another.
std::vector<std::string> torchFoldersOf(const Archive& archive);

/// The main pickle, which PyTorch writes first. It can be read while the zip's directory still is.
struct EarlyPickle {
    std::uint64_t storedAt = 0;
    /// Null if the zip does not begin with one that can be read.
    std::unique_ptr<pickle::Pickle> content;
};

EarlyPickle readEarlyPickle(const Input& zip);

/// Reads one of those folders. Returns the entries in it that are not PyTorch's own, such as TorchScript's extra files,
/// by their paths within it.
Archive readTorchFolder(const Input& input, const Archive& archive, const std::string& folder, Checkpoint& checkpoint,
                        EarlyPickle early = {});

std::uint64_t readLegacyTorch(const Input& input, Checkpoint& checkpoint);
/// What `pickle.dump` and `joblib.dump` write.
std::uint64_t readPlainPickle(const Input& input, Checkpoint& checkpoint);

/// Gives `use` the pickle of a file from `torch.save` or `pickle.dump`. False if the file is neither.
bool withMainPickle(const Input& input, const std::function<void(const pickle::Pickle&, const StorageFinder&)>& use);

/// The newer form has the same extensions and the signature of any zip, whose reader hands it to `readTorchFolder`.
inline constexpr std::array torchExtensions{Extension{".pt"}, Extension{".pth"}, Extension{".ckpt"}, Extension{".bin"}};
inline constexpr Format legacyTorchFormat{looksLikeLegacyTorch, readLegacyTorch, torchExtensions};

inline constexpr std::array pickleExtensions{Extension{".pkl"}, Extension{.text = ".pickle", .isRare = true},
                                             Extension{".joblib"}};
inline constexpr Format pickleFormat{pickle::looksLikePickle, readPlainPickle, pickleExtensions};

} // namespace tl::io
