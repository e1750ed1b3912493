#include "io/documents/survey_cache.h"

#include "io/base/file/atomic_file.h"
#include "io/base/file/file_source.h"
#include <algorithm>
#include <cstring>
#include <fmt/core.h>
#include <zlib.h>

namespace tl::io {
namespace {

/// Changes with the layout of an entry, or with what a scan finds.
constexpr int surveyVersion = 3;

std::uint32_t checksumOf(std::string_view bytes)
{
    return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

/// Plain values as they lie in memory, since an entry never leaves the machine and the build that wrote it.
class EntryWriter {
public:
    template <class T>
    void operator()(const T& value)
    {
        if constexpr (std::is_trivially_copyable_v<T>) {
            bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else {
            (*this)(value.size());
            bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(value[0]));
        }
    }

    std::string bytes;
};

class EntryReader {
public:
    explicit EntryReader(std::string_view bytes) : m_rest(bytes) {}

    template <class T>
    T next()
    {
        T value{};
        if constexpr (std::is_trivially_copyable_v<T>) {
            std::memcpy(static_cast<void*>(&value), take(sizeof value), sizeof value);
        } else {
            const auto count = next<std::size_t>();
            const char* first = take(std::min(count, m_rest.size() + 1) * sizeof(value[0]));
            value.resize(count);
            std::copy_n(first, count * sizeof(value[0]), reinterpret_cast<char*>(value.data()));
        }
        return value;
    }

private:
    const char* take(std::size_t count)
    {
        if (count > m_rest.size())
            throw Error("the entry is cut short");
        return std::exchange(m_rest, m_rest.substr(count)).data();
    }

    std::string_view m_rest;
};

void collectStamps(const SourcePtr& source, std::set<const ByteSource*>& seen, std::set<std::string>& stamps)
{
    if (!source || !seen.insert(source.get()).second)
        return;
    stamps.insert(source->stamp());
    for (const SourcePtr& input : source->inputs())
        collectStamps(input, seen, stamps);
}

/// Of the files as they were opened, whatever lies under their names by now.
std::string surveyIdentityOf(const Checkpoint& checkpoint)
{
    std::size_t layout = 0;
    std::set<const ByteSource*> seen;
    std::set<std::string> stamps;
    for (const Tensor& tensor : checkpoint.tensors) {
        layout = layout * 31 + std::hash<std::string>()(tensor.name) + tensor.byteCount();
        layout += tensor.quantized ? tensor.quantized->settingsHash : 0;
        collectStamps(tensor.source, seen, stamps);
    }
    stamps.erase("");
    std::string identity = fmt::format("{} {} {} {:x}", TL_VERSION, surveyVersion, sizeof(Summary), layout);
    for (const std::string& stamp : stamps)
        identity += " " + stamp;
    return stamps.empty() ? std::string() : identity;
}

} // namespace

std::filesystem::path SurveyCache::defaultFolder()
{
    const char* cache = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    if (cache != nullptr && *cache == '/')
        return std::filesystem::path(cache) / "tensorloupe/surveys";
    return home != nullptr ? std::filesystem::path(home) / ".cache/tensorloupe/surveys" : std::filesystem::path();
}

SurveyCache::SurveyCache(std::filesystem::path folder, std::uint64_t mostBytes)
    : m_folder(std::move(folder)), m_mostBytes(mostBytes)
{
}

void SurveyCache::survey(const Checkpoint& checkpoint, Surveyor& surveyor, Reducer& reducer, Progress& progress,
                         const std::stop_token& stop) const
{
    const TensorList tensors = allTensors(checkpoint);
    surveyor.run(checkpoint, tensors, tensors, true, reducer, progress, stop);
    const std::string identity = surveyIdentityOf(checkpoint);
    if (const Survey found = surveyor.all(); !m_folder.empty() && !identity.empty() && found.errors.empty())
        store(identity, found);
}

std::filesystem::path SurveyCache::pathOf(const std::string& identity) const
{
    return m_folder / fmt::format("{:016x}.survey", std::hash<std::string>()(identity));
}

std::optional<Survey> SurveyCache::recall(const Checkpoint& checkpoint) const
try {
    const std::string identity = surveyIdentityOf(checkpoint);
    const std::size_t tensors = checkpoint.tensors.size();
    if (m_folder.empty() || identity.empty())
        return std::nullopt;
    const SourcePtr file = fileSource(pathOf(identity));
    const std::string bytes = file->readText(0, std::min(file->size(), m_mostBytes));
    EntryReader reader(bytes);
    if (reader.next<std::uint32_t>() != checksumOf(std::string_view(bytes).substr(4)) ||
        reader.next<std::string>() != identity)
        return std::nullopt;
    Survey survey;
    for (std::size_t i = 0; i < tensors; ++i)
        survey.digests.push_back({reader.next<std::size_t>() % tensors,
                                  reader.next<std::optional<Summary>>(),
                                  reader.next<std::vector<std::uint8_t>>(),
                                  {},
                                  true});
    for (auto left = reader.next<std::size_t>(); left > 0; --left) {
        survey.findings.push_back({reader.next<std::string>(), reader.next<Finding::Kind>(),
                                   reader.next<std::uint64_t>(), reader.next<Shape>(), reader.next<std::size_t>()});
        if (!reader.next<bool>())
            survey.findings.back().firstIndex.reset();
    }
    std::error_code ignored;
    std::filesystem::last_write_time(pathOf(identity), std::filesystem::file_time_type::clock::now(), ignored);
    return survey;
} catch (const Error&) {
    return std::nullopt;
}

void SurveyCache::store(const std::string& identity, const Survey& survey) const
try {
    EntryWriter write;
    write(identity);
    for (const Digest& digest : survey.digests) {
        write(digest.index);
        write(digest.summary);
        write(digest.sparkline);
    }
    write(survey.findings.size());
    for (const Finding& finding : survey.findings) {
        write(finding.name);
        write(finding.kind);
        write(finding.count);
        write(finding.firstIndex.value_or(Shape()));
        write(finding.step);
        write(finding.firstIndex.has_value());
    }
    EntryWriter whole;
    whole(checksumOf(write.bytes));
    std::filesystem::create_directories(m_folder);
    writeWholeFile(pathOf(identity), whole.bytes + write.bytes, Overwrite::Replace);
    evict();
} catch (const std::runtime_error&) {
    return;
}

void SurveyCache::evict() const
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

} // namespace tl::io
