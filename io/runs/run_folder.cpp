#include "io/runs/run_folder.h"

#include "io/base/file_names.h"
#include "io/open/extensions.h"
#include "io/open/folder.h"
#include "io/open/open.h"
#include "io/pieces/piece_layout.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include "model/tensor/shard_name.h"

#include <algorithm>
#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

std::string lowerNameOf(const std::string& path)
{
    const fs::path whole(path.substr(0, path.find_last_not_of('/') + 1));
    return asciiLower(isNamedLikeTensors(whole) ? withoutExtension(whole.filename()) : whole.filename().string());
}

/// Steps come before epochs, since a name may have both.
std::optional<std::uint64_t> numberAfterStepWord(const std::string& name)
{
    for (const std::string word : {"step", "steps", "iter", "iteration", "checkpoint", "ckpt", "epoch"}) {
        for (const char* separator : {"", "-", "_", "="}) {
            if (const auto numbers = numbersInName("*" + word + separator + "#*", name))
                return numbers->front();
        }
    }
    return std::nullopt;
}

/// Whether the file makes its folder one checkpoint, rather than being one itself.
bool isPartOfItsFolder(const fs::path& file)
{
    const std::string name = file.filename();
    const std::string stem = withoutShardNumber(withoutExtension(name));
    const bool isStandard = isNamedLikeTensors(name) && isStandardModelStem(stem) && !stepInName(stem + ".pt");
    return isStandard || !unshardedPathOf(name).empty() || layoutClaiming(entryOfFile(name, file)) != nullptr;
}

std::vector<fs::directory_entry> entriesOfFolder(const fs::path& folder)
try {
    std::vector<fs::directory_entry> entries(fs::directory_iterator(folder), {});
    std::erase_if(entries, [](const fs::directory_entry& entry) { return isHiddenPath(entry.path().filename()); });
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

bool mayBeACheckpoint(const fs::path& path)
{
    return isFolderAt(path) || isNamedLikeTensors(path) || isNamedLikeAnArchive(path) ||
           (isNamedLikeAStep(path) && !isNamedLikeOtherContent(path));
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

void addCheckpointsIn(const fs::path& folder, const std::stop_token& stop, std::vector<std::string>& paths,
                      bool looksInside = true)
{
    bool isCheckpointItself = false;
    std::vector<std::string> inside;
    for (const fs::path& path : entriesOfFolder(folder)) {
        throwIfStopped(stop);
        if (looksInside && holdsCheckpoints(path) && !stepsIn(path, false).empty())
            addCheckpointsIn(path, stop, inside, false);
        else if (!isFolderAt(path) && isPartOfItsFolder(path))
            isCheckpointItself = true;
        else if (mayBeACheckpoint(path))
            inside.push_back(path);
    }
    // What lies beside one step's model is no other step.
    if (!isCheckpointItself || !isNamedLikeAStep(folder) || stepsIn(folder).size() > 1)
        std::ranges::move(inside, std::back_inserter(paths));
    if (isCheckpointItself)
        paths.push_back(folder);
}

} // namespace

std::optional<std::uint64_t> stepInName(const std::string& path)
{
    const std::string name = lowerNameOf(path);
    if (const auto step = numberAfterStepWord(name))
        return step;
    // Otherwise the name must end with its only number, and not with a word such as `fp16`.
    constexpr const char* digits = "0123456789";
    const std::size_t start = name.find_first_of(digits);
    const bool standsAlone =
        start == 0 || (start != std::string::npos && mentions("-_=.", {name.substr(start - 1, 1)}));
    const auto numbers = standsAlone ? numbersInName("#", name.substr(start)) : std::nullopt;
    return numbers ? std::optional<std::uint64_t>(numbers->front()) : std::nullopt;
}

bool isNamedLikeAStep(const std::string& path)
{
    return numberAfterStepWord(lowerNameOf(path)).has_value();
}

bool isRunFolder(const std::string& path, const std::stop_token& stop)
try {
    const std::vector<fs::path> steps = isFolderAt(path) ? stepsIn(path) : std::vector<fs::path>();
    if (steps.size() < 2)
        return false;
    if (fs::exists(steps.front() / "trainer_state.json"))
        return true;
    // A recorder names its dumps by step too.
    const CheckpointPtr first = openCheckpoint(steps.front(), stop);
    const auto isWeight = [](const Tensor& tensor) { return mentions(tensor.name, {"weight", "kernel"}); };
    return !first->pieces.empty() ||
           (first->metadata.child(orderKey) == nullptr && std::ranges::any_of(first->tensors, isWeight));
} catch (const std::runtime_error&) {
    return false; // Opening it as a folder says what is wrong.
}

CheckpointPaths checkpointPathsOf(const std::vector<std::string>& given, const std::stop_token& stop)
{
    CheckpointPaths found;
    for (const std::string& typed : given) {
        const std::string path = pathToOpen(typed);
        if (isFolderAt(path) && (given.size() == 1 || isRunFolder(path, stop))) {
            addCheckpointsIn(path, stop, found.paths);
            found.areInGivenOrder = false;
        } else {
            found.paths.push_back(path);
        }
    }
    return found;
}

} // namespace tl::io
