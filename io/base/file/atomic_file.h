#pragma once

#include "io/base/file/descriptor.h"
#include "io/base/file/output_policy.h"

namespace tl::io {

/// A file that appears under its name complete, or not at all. Until `commit` it has no name, so even a kill
/// leaves nothing behind; on file systems that cannot do that, it has a hidden temporary one. A file that it
/// replaces hands on its mode, and its owner where that is allowed.
class AtomicFile {
public:
    /// Reserves `size` bytes, so that a full disk shows at once.
    AtomicFile(std::string path, std::uint64_t size, Overwrite overwrite);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    /// Takes the mode and the owner of another file, if that exists.
    void takeAccessFrom(const std::string& path) const;
    void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
    int descriptor() const { return m_file.get(); }
    /// Lets the disk start on a finished range, so that little is left to wait for at the end.
    void startFlushing(std::uint64_t offset, std::uint64_t size) const;
    void sync() const;
    /// Gives up the descriptor, for which the file gets its hidden name.
    void close();
    void commit();

private:
    std::string m_path;
    std::string m_destination;
    Overwrite m_overwrite;
    std::string m_folder;
    std::string m_temporaryPath;
    bool m_isNamed = false;
    Descriptor m_file;
};

void writeWholeFile(const std::string& path, const std::string& content, Overwrite overwrite);

} // namespace tl::io
