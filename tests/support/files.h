#pragma once

#include "tests/support/tensors.h"

#include <QTemporaryDir>

#include <map>

/// Files on disk, and their bytes put together without the product's writers.
namespace tl::test {

std::string fixture(const std::string& name);
/// A file or a folder that `make_training.py` has written.
std::string trainingFixture(const std::string& name);
std::string sample(const std::string& name);
std::string contentOf(const std::string& path);

class TempFolder {
public:
    std::string path(const std::string& name = {}) const;
    /// Makes any folders on the way, and returns the path.
    std::string write(const std::string& name, const std::string& bytes) const;
    /// As safetensors.
    std::string save(const std::string& name, const std::vector<Tensor>& tensors, bool recordOrder = false) const;
    /// A safetensors file of zeros, with these names and sizes in bytes, that takes no room on the disk.
    std::string writeHollow(const std::string& name, const std::map<std::string, std::uint64_t>& sizes,
                            DType dtype = DType::U8) const;
    /// Copies a folder here, and returns the path of the copy.
    std::string copyIn(const std::string& folder, const std::string& name) const;
    Names entries() const;

private:
    QTemporaryDir m_folder;
};

std::string littleEndianBytes(std::uint64_t value, std::size_t width);
std::string safetensorsBytes(const std::string& header, const std::string& data = {});
std::string zipBytes(const std::vector<std::pair<std::string, std::string>>& entries, bool deflate = false);
/// Opens one file's bytes from memory.
CheckpointPtr openBytes(const std::string& bytes);

} // namespace tl::test
