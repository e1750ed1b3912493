#include "io/formats/torch/legacy_stream.h"

#include "io/base/input.h"
#include "model/core/arithmetic.h"
#include "model/core/display.h"

namespace tl::io {
namespace {

constexpr std::string_view magicDigits = "119547037146038801333356";
constexpr std::string_view magicBytes = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr std::uint64_t countBytes = 8;

/// Skips the magic number, the format's version and a description of the machine.
std::uint64_t contentOffset(const SourcePtr& file, const std::stop_token& stop)
{
    const pickle::Pickle magic(file, 0, stop);
    if (const auto* number = magic.root().as<pickle::BigInt>(); number == nullptr || number->digits != magicDigits)
        throw Error("the PyTorch magic number is missing");
    return pickle::Pickle(file, pickle::Pickle(file, magic.end(), stop).end(), stop).end();
}

} // namespace

LegacyStream::LegacyStream(const SourcePtr& file, const std::stop_token& stop)
    : m_content(file, contentOffset(file, stop), stop), m_end(file->size())
{
    try {
        locateStorages(file, stop);
    } catch (const Error& error) {
        m_fault = error.cause();
    }
}

void LegacyStream::locateStorages(const SourcePtr& file, const std::stop_token& stop)
{
    // Only the references say how large an element is, and so where the next storage starts.
    const std::map<std::string, StorageId> ids = storagesOf(m_content);
    const pickle::Pickle keys(file, m_content.end(), stop);
    std::uint64_t offset = keys.end();
    for (const pickle::Value& key : keys.root().items()) {
        const auto id = ids.find(std::string(key.text()));
        if (id == ids.end())
            throw Error("it comes after a storage of unknown size");
        const std::uint64_t start = checkedSum(offset, countBytes);
        const std::uint64_t expected = id->second.bytes / elementBytes(id->second.type.dtype);
        if (start <= file->size()) {
            if (const std::uint64_t found = littleEndian(file->readText(offset, countBytes)); found != expected)
                throw Error::mismatch("the file is corrupt at or before it", counted(expected, "element"),
                                      groupDigits(found));
        }
        offset = checkedSum(start, id->second.bytes);
        const std::uint64_t presentStart = std::min(start, file->size());
        m_storages.emplace(id->first, sliceOf(file, presentStart, std::min(offset, file->size()) - presentStart));
        m_missingBytes = offset - std::min(offset, file->size());
    }
    m_end = std::min(offset, file->size());
}

SourcePtr LegacyStream::find(const StorageId& id) const
{
    const auto found = m_storages.find(id.key);
    if (found == m_storages.end())
        throw Error("storage '" + id.key + "': " + m_fault);
    return found->second;
}

bool looksLikeLegacyTorch(std::string_view head)
{
    head = head.substr(0, 32);
    return head.find(magicBytes) != std::string_view::npos ||
           (head.starts_with('L') && head.substr(1).starts_with(magicDigits));
}

} // namespace tl::io
