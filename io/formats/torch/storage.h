#pragma once

#include "io/formats/pickle/pickle.h"
#include "io/formats/torch/torch_types.h"

#include <functional>
#include <map>

namespace tl::io {

/// How a pickle refers to a storage.
struct StorageId {
    TorchType type;
    std::string key;
    /// The size of the whole storage.
    std::uint64_t bytes = 0;
    /// The part that is meant. Only the legacy format can mean less than the whole.
    std::uint64_t viewOffset = 0;
    std::uint64_t viewBytes = 0;
};

/// Nothing if the id is not that of a storage. Throws if it is a malformed one.
std::optional<StorageId> storageIdOf(const pickle::Persistent& reference);

/// The size of each storage that a pickle refers to, by key.
std::map<std::string, StorageId> storagesOf(const pickle::Pickle& pickle);

/// Where a container keeps the storages.
struct StorageFinder {
    /// Throws if the storage is missing. The result is short if it is cut off.
    std::function<SourcePtr(const StorageId&)> find;
    bool bigEndian = false;
};

} // namespace tl::io
