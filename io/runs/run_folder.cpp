#include "io/runs/run_folder.h"

#include "io/base/file_names.h"
#include "io/open/extensions.h"
#include "io/open/folder.h"
#include "io/open/open.h"
#include "io/pieces/piece_layout.h"
#include "io/runs/trainer_state.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include "model/tensor/shard_name.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

std::string lowerNameOf(const std::string& path)
{
    const fs::path whole(path.substr(0, path.find_last_not_of('/') + 1));
    return asciiLower(isNamedLikeTensors(whole) ? withoutExtension(whole.filename()) : whole.filename().string());
}

/// The number that the text starts with. `2.5k` is 2500.
std::optional<std::uint64_t> leadingStepOf(std::string_view text)
{
    const char* const end = text.data() + text.size();
    std::uint64_t whole = 0;
    if (std::from_chars(text.data(), end, whole).ec != std::errc())
        return std::nullopt;
    double thousands = 0;
    const std::string_view rest(std::from_chars(text.data(), end, thousands, std::chars_format::fixed).ptr, end);
    const bool hasSuffix =
        rest.starts_with('k') && (rest.size() == 1 || std::isalpha(static_cast<unsigned char>(rest[1])) == 0);
    return hasSuffix && whole < UINT32_MAX ? std::llround(1000 * thousands) : whole;
}

/// Steps come before epochs, since a name may have both.
std::optional<std::uint64_t> numberAfterStepWord(const std::string& name)
{
    for (const std::string_view word : {"steps", "step", "iteration", "iter", "checkpoint", "ckpt", "epoch"}) {
        for (std::size_t at = name.find(word); at != std::string::npos; at = name.find(word, at + 1)) {
            std::string_view rest = std::string_view(name).substr(at + word.size());
            rest.remove_prefix(rest.find_first_of("-_=") == 0 ? 1 : 0);
            if (const auto step = leadingStepOf(rest))
                return step;
        }
    }
    return std::nullopt;
}

std::optional<std::uint64_t> stepInOwnName(const std::string& path)
{
    const std::string name = lowerNameOf(path);
    if (const auto step = numberAfterStepWord(name))
        return step;
    // Otherwise the name must end with its only number, and not with a word such as `fp16`.
    const std::size_t start = name.find_first_of("0123456789");
    if (start == std::string::npos || (start > 0 && !mentions("-_=.", {name.substr(start - 1, 1)})))
        return std::nullopt;
    const std::string number = name.substr(start);
    return numbersInName("#", number) || numbersInName("#k", number) ? leadingStepOf(number) : std::nullopt;
}

/// Whether the file makes its folder one checkpoint, rather than being one itself.
bool isPartOfItsFolder(const fs::path& file)
{
    const std::string name = file.filename();
    const std::string stem = withoutShardNumber(withoutExtension(name));
    const bool isStandard = isNamedLikeTensors(name) && isStandardModelStem(stem) && !stepInOwnName(stem + ".pt");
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

/// Whether steps lie in the folder, or not far below it, as they do in `lightning_logs`.
bool leadsToSteps(const fs::path& folder, int levels)
try {
    if (levels == 0 || !isFolderAt(folder) || isNamedLikeAStep(folder))
        return false;
    const auto leadsOn = [&](const fs::path& inner) { return leadsToSteps(inner, levels - 1); };
    return !stepsIn(folder, false).empty() || std::ranges::any_of(entriesOfFolder(folder), leadsOn);
} catch (const Error&) {
    return false; // Opening it as a checkpoint says why it cannot be listed.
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
    if (isCheckpointItself && isNamedLikeAStep(folder) && stepsIn(folder).empty())
        return found.paths.push_back(folder);
    for (const fs::path& path : inside) {
        if (leadsToSteps(path, levels))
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

bool isNamedLikeAStep(const std::string& path)
{
    return numberAfterStepWord(lowerNameOf(path)).has_value();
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
