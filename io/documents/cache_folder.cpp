#include "io/documents/cache_folder.h"

#include "io/base/file/atomic_file.h"
#include "io/base/file/file_source.h"
#include "model/tensor/listing_key.h"

#include <fmt/core.h>
#include <zlib.h>

namespace tl::io {
namespace {

std::uint32_t checksumOf(std::string_view bytes)
{
    return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

} // namespace

std::filesystem::path CacheFolder::defaultFolder()
{
    const char* cache = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    if (cache != nullptr && *cache == '/')
        return std::filesystem::path(cache) / "tensorloupe/surveys";
    return home != nullptr ? std::filesystem::path(home) / ".cache/tensorloupe/surveys" : std::filesystem::path();
}

CacheFolder::CacheFolder(std::filesystem::path folder, std::uint64_t mostBytes)
    : m_folder(std::move(folder)), m_mostBytes(mostBytes)
{
}

std::filesystem::path CacheFolder::pathOf(const std::string& identity) const
{
    return m_folder / fmt::format("{:016x}.survey", std::hash<std::string>()(identity));
}

std::optional<std::string> CacheFolder::recall(const std::string& identity) const
try {
    if (m_folder.empty() || identity.empty())
        return std::nullopt;
    const SourcePtr file = fileSource(pathOf(identity));
    const std::string bytes = file->readText(0, std::min(file->size(), m_mostBytes));
    EntryReader reader(bytes);
    if (reader.next<std::uint32_t>() != checksumOf(std::string_view(bytes).substr(4)) ||
        reader.next<std::string>() != identity)
        return std::nullopt;
    std::error_code ignored;
    std::filesystem::last_write_time(pathOf(identity), std::filesystem::file_time_type::clock::now(), ignored);
    return reader.next<std::string>();
} catch (const Error&) {
    return std::nullopt;
}

void CacheFolder::store(const std::string& identity, const std::string& content) const
try {
    if (m_folder.empty() || identity.empty())
        return;
    EntryWriter write;
    write(identity);
    write(content);
    EntryWriter whole;
    whole(checksumOf(write.bytes));
    std::filesystem::create_directories(m_folder);
    writeWholeFile(pathOf(identity), whole.bytes + write.bytes, Overwrite::Replace);
    evict();
} catch (const std::runtime_error&) {
    return;
}

void CacheFolder::evict() const
{
    constexpr std::uint64_t blockBytes = 4096;
    std::vector<std::tuple<std::filesystem::file_time_type, std::uint64_t, std::filesystem::path>> entries;
    for (const auto& entry : std::filesystem::directory_iterator(m_folder)) {
        if (entry.path().extension() == ".survey")
            entries.emplace_back(entry.last_write_time(), std::max<std::uint64_t>(entry.file_size(), blockBytes),
                                 entry.path());
    }
    std::ranges::sort(entries, std::greater<>());
    std::uint64_t used = 0;
    for (const auto& [time, size, path] : entries) {
        used += size;
        if (used > m_mostBytes)
            std::filesystem::remove(path);
    }
}

std::string identityOfTensors(const TensorList& tensors)
{
    std::size_t layout = 0;
    for (const Tensor* tensor : tensors)
        layout = combinedKey(layout, listingKeyOf(*tensor));
    std::set<std::string> stamps;
    for (const SourcePtr& file : filesUnder(tensors))
        stamps.insert(file->stamp());
    std::string identity = fmt::format("{} {:x}", TL_VERSION, layout);
    for (const std::string& stamp : stamps)
        identity += " " + stamp;
    return stamps.empty() ? std::string() : identity;
}

} // namespace tl::io
