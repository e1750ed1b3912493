#include "io/base/file/file_source.h"

#include "io/base/file/descriptor.h"
#include "io/base/file/file_identity.h"
#include "io/system/system.h"
#include "model/runtime/slow_reads.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tl::io {
namespace {

struct stat statusOf(const Descriptor& file)
{
    struct stat status{};
    if (::fstat(file.get(), &status) != 0)
        throw systemError("read");
    if (!S_ISREG(status.st_mode))
        throw Error("not a regular file");
    return status;
}

Descriptor openForReading(const std::string& path)
{
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file)
        throw systemError("open").within(path);
    return file;
}

class FileReader final : public ByteReader {
public:
    FileReader(const std::string& path, FileIdentity identity) : m_file(openForReading(path)), m_identity(identity) {}

    void read(std::uint64_t offset, std::span<std::byte> out) const override
    {
        readUnconfirmed(offset, out);
        requireUnchanged();
    }

    void readUnconfirmed(std::uint64_t offset, std::span<std::byte> out) const override
    {
        const ReadScope scope;
        if (m_file.read(offset, out) != out.size())
            throw Error(changed);
    }

    void requireUnchanged() const override
    {
        if (FileIdentity::of(statusOf(m_file)) != m_identity)
            throw Error(changed);
    }

    bool copyInto(int file, std::uint64_t fileOffset, std::uint64_t offset, std::size_t count) const override
    {
        return os::copyBetweenFiles(m_file.get(), offset, file, fileOffset, count) &&
               FileIdentity::of(statusOf(m_file)) == m_identity;
    }

private:
    static constexpr const char* changed = "the file has changed since it was opened; open it again";

    Descriptor m_file;
    FileIdentity m_identity;
};

class FileSource final : public ByteSource {
public:
    explicit FileSource(const std::string& path) : m_path(path)
    {
        const struct stat status = statusOf(openForReading(path));
        m_identity = FileIdentity::of(status);
        m_changed = os::changeTime(status);
    }

    /// Unlike the time of modification, that of the last change cannot be set back.
    std::string stamp() const override
    {
        return fmt::format("{}.{:x}.{:x}", m_identity.text(), m_changed.tv_sec, m_changed.tv_nsec);
    }

    std::uint64_t size() const override { return m_identity.size; }
    const std::string& file() const override { return m_path; }

    std::shared_ptr<const ByteReader> open() const override
    {
        return cache().get<FileReader>(
            {CacheKind::Reader}, [&] { return std::make_shared<FileReader>(m_path, m_identity); },
            [](const FileReader&) { return descriptorCost; });
    }

private:
    std::string m_path;
    FileIdentity m_identity;
    timespec m_changed{};
};

void collectFiles(const SourcePtr& source, std::set<const ByteSource*>& seen, std::vector<SourcePtr>& files)
{
    if (!source || !seen.insert(source.get()).second)
        return;
    if (dynamic_cast<const FileSource*>(source.get()) != nullptr)
        files.push_back(source);
    for (const SourcePtr& input : source->inputs())
        collectFiles(input, seen, files);
}

} // namespace

std::vector<SourcePtr> filesUnder(const TensorList& tensors)
{
    std::set<const ByteSource*> seen;
    std::vector<SourcePtr> files;
    for (const Tensor* tensor : tensors)
        collectFiles(tensor->source, seen, files);
    return files;
}

SourcePtr fileSource(const std::string& path)
{
    return std::make_shared<FileSource>(path);
}

} // namespace tl::io
