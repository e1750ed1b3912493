#include "model/tensor/byte_source.h"

#include "model/core/arithmetic.h"
#include "model/core/display.h"

#include <algorithm>

namespace tl {
namespace {

void requireRange(const ByteSource& source, std::uint64_t offset, std::uint64_t count)
{
    const std::uint64_t end = checkedSum(offset, count);
    if (end > source.size())
        throw Error("truncated: at least " + counted(end - source.size(), "byte") + " missing", source.file());
}

class MemoryReader final : public ByteReader {
public:
    explicit MemoryReader(std::string bytes) : m_bytes(std::move(bytes)) {}

    void read(std::uint64_t offset, std::span<std::byte> out) const override
    {
        std::ranges::copy(std::as_bytes(std::span(m_bytes)).subspan(offset, out.size()), out.begin());
    }

private:
    std::string m_bytes;
};

class MemorySource final : public ByteSource {
public:
    MemorySource(std::string bytes, std::string file)
        : m_size(bytes.size()), m_reader(std::make_shared<MemoryReader>(std::move(bytes))), m_file(std::move(file))
    {
    }

    std::uint64_t size() const override { return m_size; }
    const std::string& file() const override { return m_file; }
    std::shared_ptr<const ByteReader> open() const override { return m_reader; }

private:
    std::uint64_t m_size;
    std::shared_ptr<const ByteReader> m_reader;
    std::string m_file;
};

class UnreadableSource final : public ByteSource {
public:
    explicit UnreadableSource(std::string file) : m_file(std::move(file)) {}

    std::uint64_t size() const override { return 0; }
    const std::string& file() const override { return m_file; }
    std::shared_ptr<const ByteReader> open() const override { throw Error("only its engine can read it", m_file); }

private:
    std::string m_file;
};

class SliceReader final : public ByteReader {
public:
    SliceReader(std::shared_ptr<const ByteReader> whole, std::uint64_t offset)
        : m_whole(std::move(whole)), m_offset(offset)
    {
    }

    void read(std::uint64_t offset, std::span<std::byte> out) const override { m_whole->read(m_offset + offset, out); }

    void readUnconfirmed(std::uint64_t offset, std::span<std::byte> out) const override
    {
        m_whole->readUnconfirmed(m_offset + offset, out);
    }

    void requireUnchanged() const override { m_whole->requireUnchanged(); }

    bool copyInto(int file, std::uint64_t fileOffset, std::uint64_t offset, std::size_t count) const override
    {
        return m_whole->copyInto(file, fileOffset, m_offset + offset, count);
    }

private:
    std::shared_ptr<const ByteReader> m_whole;
    std::uint64_t m_offset;
};

class SliceSource final : public ByteSource {
public:
    SliceSource(SourcePtr whole, std::uint64_t offset, std::uint64_t size)
        : m_whole(std::move(whole)), m_offset(offset), m_size(size)
    {
    }

    std::uint64_t size() const override { return m_size; }
    const std::string& file() const override { return m_whole->file(); }
    std::vector<SourcePtr> inputs() const override { return {m_whole}; }

    std::shared_ptr<const ByteReader> open() const override
    {
        return std::make_shared<SliceReader>(m_whole->open(), m_offset);
    }

private:
    SourcePtr m_whole;
    std::uint64_t m_offset;
    std::uint64_t m_size;
};

} // namespace

std::string ByteSource::readText(std::uint64_t offset, std::uint64_t count) const
{
    requireRange(*this, offset, count);
    std::string text(count, '\0');
    open()->read(offset, std::as_writable_bytes(std::span(text)));
    return text;
}

SourcePtr memorySource(std::string bytes, std::string file)
{
    return std::make_shared<MemorySource>(std::move(bytes), std::move(file));
}

SourcePtr unreadableSource(std::string file)
{
    return std::make_shared<UnreadableSource>(std::move(file));
}

SourcePtr sliceOf(SourcePtr whole, std::uint64_t offset, std::uint64_t size)
{
    requireRange(*whole, offset, size);
    return std::make_shared<SliceSource>(std::move(whole), offset, size);
}

} // namespace tl
