#include "app/engine/parts/results_folder.h"

#include "app/engine/parts/input_files.h"
#include "io/base/file/atomic_file.h"
#include "io/base/file/file_source.h"
#include "io/wire/result_file.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/runtime/scheduler.h"

#include <filesystem>
#include <fmt/format.h>

namespace tl {
namespace {

constexpr std::string_view resultExtension = ".tlpart";

std::vector<ResultGroup> readResultFile(const std::string& path)
{
    const SourcePtr file = io::fileSource(path);
    if (file->size() > wire::mostResultFileBytes)
        throw Error("the limit for one is " + displayBytes(wire::mostResultFileBytes));
    return wire::parseResultFile(file->readText(0, file->size()));
}

} // namespace

ResultFile::ResultFile(const std::string& folder, std::string_view kind, std::uint64_t work, Part part)
    : m_path(std::filesystem::path(folder) /
             fmt::format("{}-{:08x}-{}-of-{}{}", kind, work >> 32, part.index(), part.count, resultExtension))
{
    // Other tasks are making it at the same time.
    std::error_code failure;
    std::filesystem::create_directories(folder, failure);
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
        throw Error("cannot make a folder for results there: " + failure.message(), folder);
    try {
        const io::AtomicFile trial(m_path, 0, io::Overwrite::Replace);
    } catch (const Error& error) {
        throw error.within(m_path);
    }
}

void ResultFile::write(const std::vector<ResultGroup>& groups) const
try {
    io::writeWholeFile(m_path, wire::resultFileOf(groups), io::Overwrite::Replace);
} catch (const Error& error) {
    throw error.within(m_path);
}

ResultsFolder::ResultsFolder(const std::string& folder, std::string_view kind, std::stop_token stop)
    : m_folder(folder), m_stop(std::move(stop))
{
    const std::filesystem::path path = io::withHomeExpanded(folder);
    try {
        for (const auto& entry : std::filesystem::directory_iterator(path)) {
            if (const std::string name = entry.path().filename();
                name.starts_with(kind) && name.ends_with(resultExtension))
                m_files.push_back({name});
        }
    } catch (const std::filesystem::filesystem_error& error) {
        m_warnings.push_back(folder + ": cannot list the results: " + error.code().message());
    }
    std::ranges::sort(m_files, naturalLess, &File::name);
    parallelFor(m_files.size(), m_stop, [&](std::uint64_t i) {
        try {
            m_files[i].groups = readResultFile(path / m_files[i].name);
        } catch (const Error& error) {
            m_files[i].fault = error.cause();
        }
    });
}

ResultsFolder::Records ResultsFolder::recordsFor(const std::vector<std::string>& paths)
try {
    Records records;
    const std::vector<InputFile> present = m_files.empty() ? std::vector<InputFile>() : describeInputs(paths, m_stop);
    for (File& file : m_files) {
        for (const ResultGroup& group : file.groups) {
            if (present.empty() || !haveSameNames(group.inputs, present))
                continue;
            const auto [recorded, changed] = std::ranges::mismatch(group.inputs, present, isSameInput);
            if (changed == present.end()) {
                file.isOfTheseInputs = true;
                for (const auto& [key, record] : group.records)
                    records.emplace(key, &record);
            } else if (recorded->path == changed->path) {
                file.fault = paths[static_cast<std::size_t>(changed - present.begin())] + " has changed";
            }
        }
    }
    return records;
} catch (const Error& error) {
    m_warnings.push_back(std::string(error.what()) + "; its results are ignored");
    return {};
}

ResultsUse ResultsFolder::use(const std::string& wanted) const
{
    ResultsUse use{.isComplete = m_taken == m_wanted, .warnings = m_warnings};
    std::map<std::string, std::vector<std::string>> namesByFault;
    for (const File& file : m_files) {
        if (!file.fault.empty())
            namesByFault["since " + file.fault].push_back(file.name);
        else if (!file.isOfTheseInputs && !file.groups.empty())
            namesByFault["since they are of other files"].push_back(file.name);
    }
    constexpr std::size_t mostNamed = 8;
    for (const auto& [fault, names] : namesByFault)
        use.warnings.push_back(
            fmt::format("{}: stale results are ignored, {}: {}", m_folder, fault, displayNames(names, mostNamed)));
    if (m_taken == 0 && m_wanted != 0 && std::ranges::any_of(m_files, &File::isOfTheseInputs))
        use.warnings.push_back(m_folder + ": its results were made with other options, or of other tensors");

    if (use.isComplete)
        use.summary = fmt::format("{} has the results of all {}", m_folder, wanted);
    else
        use.summary = fmt::format("{} has the results of {} of the {}; the rest are read here", m_folder,
                                  groupDigits(m_taken), wanted);
    return use;
}

} // namespace tl
