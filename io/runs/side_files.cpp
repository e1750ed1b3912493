#include "io/runs/side_files.h"

#include "io/base/file_names.h"
#include "io/open/extensions.h"
#include "io/open/folder.h"
#include "io/open/member_files.h"
#include "io/runs/step_names.h"
#include "model/tensor/naming.h"

#include <algorithm>
#include <filesystem>

namespace tl::io {

bool holdsNoTensors(const std::string& path, const std::stop_token& stop)
{
    const auto isHarmless = [](const ArchiveEntry& entry) { return asHarmlessFile(entry).has_value(); };
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) {
        const FolderListing listing = listFolder(path, stop);
        return listing.unlisted.empty() && std::ranges::all_of(listing.archive.entries, isHarmless);
    }
    return std::filesystem::exists(path, ignored) &&
           isHarmless(entryOfFile(std::filesystem::path(path).filename(), path));
}

bool isForeignToRun(const std::string& path, const std::stop_token& stop)
{
    if (isNamedLikeAStep(path))
        return false;
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored))
        return !describeOtherFormatByName(path).empty();
    const auto isForeign = [](const ArchiveEntry& entry) {
        const bool mayHoldWeights =
            isNamedLikeTensors(entry.name) || isNamedLikeAnArchive(entry.name) || isDistributedPiece(entry.name);
        return !mayHoldWeights && !lowerExtensionOf(entry.name).empty();
    };
    return !stepInOwnName(path) && std::ranges::all_of(listFolder(path, stop).archive.entries, isForeign);
}

bool isBegunCheckpoint(const std::string& path, const std::vector<RunCandidate>& checkpoints)
{
    const std::string family = familyOfPath(path);
    const auto hasStep = [](const RunCandidate& candidate) { return candidate.namedStep.has_value(); };
    const auto isKin = [&](const RunCandidate& candidate) {
        return familyOfPath(candidate.planned.place.path) == family;
    };
    return std::ranges::none_of(checkpoints, hasStep) || std::ranges::any_of(checkpoints, isKin) ||
           mentions(family.substr(family.rfind('/') + 1), {"tmp", "temp", "incomplete", "partial"});
}

std::vector<std::string> dropLoneArrays(std::vector<RunCandidate>& candidates)
{
    const auto isArray = [](const RunCandidate& candidate) {
        return lowerExtensionOf(candidate.planned.place.path) == ".npy";
    };
    std::vector<std::string> paths;
    for (const RunCandidate& candidate : candidates) {
        if (isArray(candidate))
            paths.push_back(candidate.planned.place.path);
    }
    if (paths.size() == candidates.size())
        return {};
    std::erase_if(candidates, isArray);
    return paths;
}

} // namespace tl::io
