#pragma once

#include "io/formats/torch/storage.h"

namespace tl::io {

/// What `torch.save` wrote before version 1.6: five pickles, then the storages one after another.
class LegacyStream {
public:
    LegacyStream(const SourcePtr& file, const std::stop_token& stop);

    const pickle::Pickle& content() const { return m_content; }
    /// Throws if the storage is missing.
    SourcePtr find(const StorageId& id) const;
    /// At least this many bytes are missing from the end.
    std::uint64_t missingBytes() const { return m_missingBytes; }
    /// The offset after the last storage, or the size of the file if that is unknown.
    std::uint64_t end() const { return m_end; }

private:
    void locateStorages(const SourcePtr& file, const std::stop_token& stop);

    pickle::Pickle m_content;
    std::map<std::string, SourcePtr> m_storages;
    /// Why the storages that are not in `m_storages` could not be found.
    std::string m_fault = "it is missing from the file";
    std::uint64_t m_missingBytes = 0;
    std::uint64_t m_end;
};

bool looksLikeLegacyTorch(std::string_view head);

} // namespace tl::io
