#include "io/runs/run_folder.h"

#include "io/base/file_names.h"
#include "io/open/extensions.h"
#include "io/open/folder.h"
#include "io/open/open.h"
#include "io/open/set_members.h"
#include "io/pieces/piece_layout.h"
#include "io/runs/step_names.h"
#include "io/runs/trainer_state.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include "model/tensor/shard_name.h"

#include <algorithm>
#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

/// Whether the file makes its folder one checkpoint, rather than being one itself.
bool isPartOfItsFolder(const fs::path& file)
{
    const std::string name = file.filename();
    const std::string stem = withoutShardNumber(withoutExtension(name));
    const bool isStandard = isNamedLikeTensors(name) && isStandardModelStem(stem) && !stepInOwnName(stem + ".pt");
    return isStandard || !unshardedPathOf(name).empty() || layoutClaiming(entryOfFile(name, file)) != nullptr;
}

std::vector<fs::directory_entry> entriesOfFolder(const fs::path& folder, bool areHidden = false)
try {
    std::vector<fs::directory_entry> entries(fs::directory_iterator(folder), {});
    std::erase_if(entries, [&](const fs::directory_entry& entry) {
        return isHiddenPath(entry.path().filename()) != areHidden || isResultFile(entry.path().native());
    });
    std::ranges::sort(entries, naturalLess, [](const fs::directory_entry& entry) { return entry.path().string(); });
    return entries;
} catch (const fs::filesystem_error& error) {
    throw Error("cannot list the folder: " + error.code().message(), folder);
}

bool isFolderAt(const fs::path& path)
{
    std::error_code ignored;
    return fs::is_directory(path, ignored);
}

bool holdsCheckpoints(const fs::path& path)
{
    return isFolderAt(path) && isOneOf(path.filename().string(), {"checkpoints", "checkpoint", "ckpt", "ckpts"});
}

/// Those in the folder, or else in one inside it such as `checkpoints`.
std::vector<fs::path> stepsIn(const fs::path& folder, bool looksInside = true)
{
    std::vector<fs::path> steps;
    const std::vector<fs::directory_entry> entries = entriesOfFolder(folder);
    for (const fs::path& path : entries) {
        if (isNamedLikeAStep(path) && (isFolderAt(path) || isNamedLikeTensors(path)))
            steps.push_back(path);
    }
    const auto inner = std::ranges::find_if(entries, holdsCheckpoints, &fs::directory_entry::path);
    return steps.empty() && looksInside && inner != entries.end() ? stepsIn(inner->path(), false) : steps;
}

/// Whether several of its entries have a step, even if only as a bare number.
bool holdsNumbered(const fs::path& folder)
{
    const auto isNumbered = [](const fs::path& path) {
        return stepInOwnName(path) && (isFolderAt(path) || (isNamedLikeTensors(path) && !isPartOfItsFolder(path)));
    };
    return std::ranges::count_if(entriesOfFolder(folder), isNumbered) > 1;
}

/// Whether steps lie in the folder, or not far below it, as they do in `lightning_logs`.
bool leadsToSteps(const fs::path& folder, int levels, bool takesBareNumbers)
try {
    if (levels == 0 || !isFolderAt(folder) || isNamedLikeAStep(folder))
        return false;
    const auto leadsOn = [&](const fs::path& inner) { return leadsToSteps(inner, levels - 1, takesBareNumbers); };
    return !stepsIn(folder, false).empty() || (takesBareNumbers && holdsNumbered(folder)) ||
           std::ranges::any_of(entriesOfFolder(folder), leadsOn);
} catch (const Error&) {
    return false; // Opening it as a checkpoint says why it cannot be listed.
}

/// Adds the hidden steps, and a tag that DeepSpeed's `latest` promises and that is not there.
void addAbsentSteps(const fs::path& folder, CheckpointPaths& found)
{
    for (const fs::path& path : entriesOfFolder(folder, true)) {
        if (isNamedLikeAStep(path) && !path.filename().string().starts_with("._"))
            found.hidden.push_back(path);
    }
    const std::string tag = tagInLatest(entryOfFile("latest", folder / "latest"));
    if (std::error_code ignored; isNamedLikeAStep(tag) && !mentions(tag, {"/"}) && !fs::exists(folder / tag, ignored))
        found.paths.push_back(folder / tag);
}

void addCheckpointsIn(const fs::path& folder, int levels, const std::stop_token& stop, CheckpointPaths& found)
{
    bool isCheckpointItself = false;
    std::vector<fs::path> inside;
    for (const fs::path& path : entriesOfFolder(folder)) {
        throwIfStopped(stop);
        if (!isFolderAt(path) && isPartOfItsFolder(path))
            isCheckpointItself = true;
        else
            inside.push_back(path);
    }
    // What lies beside one step's model is no other step.
    const auto isSameStep = [&](const fs::path& inner) { return stepInOwnName(inner) == stepInOwnName(folder); };
    if (isCheckpointItself && isNamedLikeAStep(folder) && std::ranges::all_of(stepsIn(folder), isSameStep))
        return found.paths.push_back(folder);
    addAbsentSteps(folder, found);
    const bool hasOwnSteps = !stepsIn(folder, false).empty() || holdsNumbered(folder);
    for (const fs::path& path : inside) {
        if (leadsToSteps(path, levels, !hasOwnSteps || holdsCheckpoints(path)))
            addCheckpointsIn(path, levels - 1, stop, found);
        else
            found.paths.push_back(path);
    }
    if (isCheckpointItself) {
        found.paths.push_back(folder);
        found.runFolders.insert(folder);
    }
}

/// Nothing if it does not open. A recorder names its dumps by step too.
std::optional<bool> isOfTraining(const fs::path& step, const std::stop_token& stop)
try {
    if (std::error_code ignored; fs::exists(step / trainerStateName, ignored))
        return true;
    const CheckpointPtr checkpoint = openCheckpoint(step, stop);
    const auto isTrained = [](const Tensor& tensor) {
        return mentions(tensor.name, {"weight", "kernel", "model.", "state_dict."});
    };
    return !checkpoint->pieces.empty() ||
           (checkpoint->metadata.child(orderKey) == nullptr && std::ranges::any_of(checkpoint->tensors, isTrained));
} catch (const Error&) {
    return std::nullopt;
}

} // namespace

std::string folderOfCheckpoint(const std::string& path)
{
    return !isFolderAt(path) && isPartOfItsFolder(path) ? fs::path(path).parent_path().string() : path;
}

std::optional<std::uint64_t> stepInName(const std::string& path)
{
    return stepInOwnName(folderOfCheckpoint(path));
}

bool isRunFolder(const std::string& path, const std::stop_token& stop)
try {
    const std::vector<fs::path> steps = isFolderAt(path) ? stepsIn(path) : std::vector<fs::path>();
    if (steps.size() < 2)
        return false;
    for (const fs::path& step : steps) {
        if (const std::optional<bool> answer = isOfTraining(step, stop))
            return *answer;
    }
    return false;
} catch (const Error&) {
    return false; // Opening it as a folder says what is wrong.
}

CheckpointPaths checkpointPathsOf(const std::vector<std::string>& given, const std::stop_token& stop)
{
    CheckpointPaths found;
    for (const std::string& typed : given) {
        const std::string path = pathToOpen(typed);
        if (isFolderAt(path) && (given.size() == 1 || isRunFolder(path, stop))) {
            constexpr int levelsSearched = 3;
            addCheckpointsIn(path, levelsSearched, stop, found);
            found.areInGivenOrder = false;
        } else {
            found.paths.push_back(path);
        }
    }
    return found;
}

} // namespace tl::io
