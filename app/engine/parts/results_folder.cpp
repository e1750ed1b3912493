#include "app/engine/parts/results_folder.h"

#include "app/engine/parts/input_files.h"
#include "io/base/file/atomic_file.h"
#include "io/base/file/file_source.h"
#include "io/base/file_names.h"
#include "io/wire/result_file.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/runtime/scheduler.h"

#include <filesystem>
#include <fmt/format.h>

namespace tl {
namespace {

/// How alike the least alike of some files are, and the position of that one.
std::pair<Likeness, std::size_t> leastAlike(std::span<const InputFile> recorded, std::span<const InputFile> present)
{
    std::pair least(Likeness::Same, std::size_t{0});
    for (std::size_t i = 0; i < present.size() && least.first != Likeness::Different; ++i)
        least = std::min(least, {likenessOf(recorded[i], present[i]), i});
    return least;
}

std::string shortPathOf(const InputFile& file)
{
    std::error_code ignored;
    const std::string relative =
        std::filesystem::path(file.path).lexically_relative(std::filesystem::current_path(ignored));
    return relative.empty() || relative.starts_with("..") ? file.path : relative;
}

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
             fmt::format("{}-{:08x}-{}-of-{}{}", kind, work >> 32, part.index(), part.count, io::resultExtension))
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

ResultsFolder::ResultsFolder(const std::string& folder, std::string_view kind, const std::stop_token& stop)
    : m_folder(folder)
{
    const std::filesystem::path path = io::withHomeExpanded(folder);
    try {
        for (const auto& entry : std::filesystem::directory_iterator(path)) {
            if (const std::string name = entry.path().filename();
                name.starts_with(kind) && name.ends_with(io::resultExtension))
                m_files.push_back({name});
        }
    } catch (const std::filesystem::filesystem_error& error) {
        m_warnings.push_back(folder + ": cannot list the results: " + error.code().message());
    }
    std::ranges::sort(m_files, naturalLess, &File::name);
    parallelFor(m_files.size(), stop, [&](std::uint64_t i) {
        try {
            m_files[i].groups = readResultFile(path / m_files[i].name);
        } catch (const Error& error) {
            m_files[i].fault = error.cause();
        }
    });
}

ResultsFolder::Records ResultsFolder::recordsFor(const std::function<std::vector<InputFile>()>& describe)
try {
    const std::vector<InputFile> present = m_files.empty() ? std::vector<InputFile>() : describe();
    std::map<Likeness, std::vector<std::pair<File*, const ResultGroup*>>> groups;
    for (File& file : m_files) {
        for (const ResultGroup& group : file.groups) {
            if (present.empty() || !haveSameNames(group.inputs, present))
                continue;
            const auto [likeness, least] = leastAlike(group.inputs, present);
            groups[likeness].emplace_back(&file, &group);
            if (likeness == Likeness::Different && group.inputs[least].path == present[least].path)
                file.fault = shortPathOf(present[least]) + " has changed";
        }
    }

    // Parts that ran on other machines may each have had a copy in the same place.
    Records records;
    for (const Likeness likeness : {Likeness::Same, Likeness::Copy}) {
        const bool hasOwn = !groups[Likeness::Same].empty();
        for (const auto& [file, group] : groups[likeness]) {
            const std::size_t least = leastAlike(group->inputs, present).second;
            const InputFile& recorded = group->inputs[least];
            if (likeness == Likeness::Copy && hasOwn && recorded.path != present[least].path)
                continue;
            if (likeness == Likeness::Copy && m_copyWarning.empty())
                m_copyWarning = fmt::format(
                    "{} is taken for a copy of {}:{}, since its size, its time and a sample of its bytes agree",
                    shortPathOf(present[least]), recorded.host, recorded.path);
            file->isOfTheseInputs = true;
            for (const auto& [key, record] : group->records)
                records.emplace(key, &record);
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
    if (!m_copyWarning.empty())
        use.warnings.push_back(m_copyWarning);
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
        use.summary = fmt::format("the folder {} has the results of all {}", m_folder, wanted);
    else if (m_taken == 0)
        use.summary = fmt::format("no results are taken from {}, so everything is read here", m_folder);
    else
        use.summary = fmt::format("the folder {} has the results of {} of the {}; the rest are read here", m_folder,
                                  groupDigits(m_taken), wanted);
    return use;
}

} // namespace tl
