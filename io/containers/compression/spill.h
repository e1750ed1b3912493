#pragma once

#include "io/base/file/descriptor.h"

#include <vector>

namespace tl::io {

/// Where the file of a `Spill` goes.
std::string temporaryFolder();

/// Holds decompressed or fetched bytes for random access: in memory if they are few, otherwise in a temporary file that
/// has no name and so cannot be left behind. Ranges that have been written may be read while later ones are written.
class Spill {
public:
    explicit Spill(std::uint64_t size);

    void write(std::uint64_t offset, std::span<const std::byte> bytes);
    void read(std::uint64_t offset, std::span<std::byte> out) const;
    /// What it counts as in the cache.
    std::size_t cost() const;

private:
    std::vector<std::byte> m_memory;
    Descriptor m_file;
};

} // namespace tl::io
