#pragma once

#include "io/base/file/descriptor.h"

#include <filesystem>
#include <vector>

namespace tl::io {

/// A folder that one export at a time writes to. Unless `keep` is called, the folders that it has made go again.
class OutputFolder {
public:
    /// Makes the folder if need be. Throws if another export holds it.
    explicit OutputFolder(const std::filesystem::path& folder);
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;
    ~OutputFolder();

    /// With any folders above it that are missing.
    void makeFolder(const std::filesystem::path& folder);
    void keep() { m_made.clear(); }

private:
    void removeWhatWasMade();

    /// Outermost first.
    std::vector<std::filesystem::path> m_made;
    /// The system releases its lock when the process ends, however that happens.
    Descriptor m_lock;
};

} // namespace tl::io
