#include "app/engine/handlers.h"
#include "app/engine/parts/divided_scan.h"
#include "app/engine/subject_values.h"
#include "io/base/file/file_identity.h"
#include "io/base/file/output_policy.h"
#include "io/documents/survey_cache.h"
#include "io/open/config_tree.h"
#include "io/open/folder.h"
#include "io/open/open.h"
#include "io/open/snapshots.h"
#include "io/runs/run_folder.h"
#include "model/core/text.h"

#include <filesystem>
#include <unordered_set>

namespace tl {
namespace {

namespace fs = std::filesystem;

std::string absolutePathOf(const std::string& path)
{
    std::error_code ignored;
    return (fs::current_path(ignored) / io::withHomeExpanded(path)).string();
}

bool isListedBefore(const FolderEntry& a, const FolderEntry& b)
{
    return a.isFolder != b.isFolder ? a.isFolder : naturalLess(a.name, b.name);
}

std::uint64_t hashOfStamp(const std::string& path, const std::string& stamp)
{
    return std::hash<std::string>()(path + '\n' + stamp);
}

OpenedFile openWholeOrInPieces(const std::string& path, const requests::Open& request, const std::stop_token& stop)
{
    const auto scope = request.readsAllFiles ? io::FolderScope::AllFiles : io::FolderScope::Model;
    try {
        return {io::openCheckpoint(path, stop, scope, request.reading)};
    } catch (const Error& error) {
        if (!request.reading.consolidates || !request.reading.adapter.empty())
            throw;
        OpenedFile opened{io::openCheckpoint(path, stop, scope, {request.reading.weights})};
        if (opened.checkpoint->pieces.empty())
            throw;
        opened.whyNotConsolidated = error.cause();
        return opened;
    }
}

} // namespace

std::uint64_t stampOf(const std::vector<std::string>& paths, const std::stop_token& stop)
{
    std::uint64_t sum = 0;
    for (const std::string& path : paths)
        sum += hashOfStamp(path, io::stampOfPath(io::pathToOpen(path), stop));
    return sum;
}

OpenedFile handle(const requests::Open& request, const Work& work)
{
    const bool makesAbsolute = request.makesPathAbsolute && !io::modelMeantBy(request.path);
    const std::string path = makesAbsolute ? absolutePathOf(request.path) : request.path;
    const bool isRun = io::isRunFolder(io::pathToOpen(path), work.stop);
    if (isRun && request.yieldsToRun) {
        const auto unopened = std::make_shared<Checkpoint>();
        unopened->path = path;
        return {.checkpoint = unopened, .isRun = true};
    }
    OpenedFile opened = openWholeOrInPieces(path, request, work.stop);
    opened.isRun = isRun;
    for (const auto& [watched, stamp] : opened.checkpoint->stamps) {
        opened.watchedPaths.push_back(watched);
        opened.stamp += hashOfStamp(watched, stamp);
    }
    opened.hasChecksums = !opened.checkpoint->checksums.empty();
    opened.config = io::readConfigTree(*opened.checkpoint);
    if (request.recallsSurvey)
        opened.remembered = io::SurveyCache().recall(*opened.checkpoint);
    return opened;
}

FolderContents handle(const requests::ListFolder& request, const Work& work)
try {
    fs::path folder = fs::path(absolutePathOf(request.path)).lexically_normal();
    if (fs::is_regular_file(folder) || !folder.has_filename())
        folder = folder.parent_path();
    FolderContents contents{folder.string()};
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        throwIfStopped(work.stop);
        // A broken link is listed too, and says what is wrong with it when it is opened.
        std::error_code failure;
        const bool isFolder = entry.is_directory(failure);
        const io::FileIdentity file = io::FileIdentity::at(entry.path()).value_or(io::FileIdentity{});
        contents.entries.push_back({entry.path().filename().string(), isFolder, file.size,
                                    std::clamp<std::int64_t>(file.modifiedSeconds, 0, UINT32_MAX)});
    }
    std::ranges::sort(contents.entries, isListedBefore);
    return contents;
} catch (const fs::filesystem_error& error) {
    throw Error("cannot list it: " + error.code().message(), request.path);
}

std::monostate handle(const requests::Scan& request, const Work& work)
{
    const Checkpoint& file = *request.file;
    const TensorList measured = tensorsAt(file, request.tensors);
    TakenScan taken;
    if (!request.results.empty()) {
        taken = takeResults(DividedScan{.checkpoint = file, .tensors = allTensors(file), .verifiesChecksums = true},
                            request.results, work.stop);
        work.post({.resultsUse = taken.use});
    }
    Surveyor surveyor([&](const Survey& found) { work.post({found}); }, std::move(taken.known));
    if (measured.size() == file.tensors.size())
        io::SurveyCache().survey(file, surveyor, work.reducer, work.progress, work.stop);
    else
        surveyor.run(file, measured, allTensors(file), depthOfDigests, work.reducer, work.progress, work.stop);
    return {};
}

std::optional<BesideModelScan> handle(const requests::ScanBesideModel& request, const Work& work)
{
    const Checkpoint& model = *request.model;
    const CheckpointPtr whole = io::openCheckpoint(model.path, work.stop, io::FolderScope::AllFiles, model.reading);
    std::unordered_set<std::string_view> known;
    for (const Tensor& tensor : model.tensors)
        known.insert(tensor.name);
    TensorList others = allTensors(*whole);
    std::erase_if(others, [&](const Tensor* tensor) { return known.contains(tensor->name); });
    if (totalsOf(others).bytes > request.mostBytes)
        return std::nullopt;

    Surveyor surveyor;
    surveyor.run(*whole, others, others, depthOfChecks, work.reducer, work.progress, work.stop);
    BesideModelScan scanned{surveyor.all(), whole->unread};
    scanned.survey.digests.clear();
    std::unordered_set<std::string_view> reported;
    for (const Error& damage : model.damage)
        reported.insert(damage.what());
    std::ranges::copy_if(whole->damage, std::back_inserter(scanned.survey.errors),
                         [&](const Error& damage) { return !reported.contains(damage.what()); });
    sortFindings(scanned.survey.findings);
    return scanned;
}

} // namespace tl
