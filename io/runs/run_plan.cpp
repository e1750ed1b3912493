#include "io/runs/run_plan.h"

#include "io/base/file/file_source.h"
#include "io/documents/cache_folder.h"
#include "io/open/open.h"
#include "io/runs/run_folder.h"
#include "io/runs/saved_progress.h"
#include "io/runs/side_files.h"
#include "io/runs/step_names.h"
#include "io/runs/step_placing.h"
#include "io/runs/trainer_state.h"
#include "model/core/display.h"
#include "model/tensor/listing_key.h"
#include "model/training/followed_tensors.h"

#include <fmt/core.h>

#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostNamedInNotes = 4;
constexpr const char* unfinishedCause = "it has no weights, so its save may not have finished";

std::string nameInRun(const std::string& path)
{
    return withoutLastSlash(path).filename();
}

/// `optimizer.*`, unless tensors of that group are followed too.
std::string groupOrNameOf(const std::string& name, const TensorList& followed)
{
    const std::string group = name.substr(0, name.find('.') + 1);
    return group.empty() || followed.front()->name.starts_with(group) || followed.back()->name.starts_with(group)
               ? name
               : group + "*";
}

class RunPlanner {
public:
    RunPlanner(const RunRequest& request, std::stop_token stop)
        : m_request(request), m_stop(std::move(stop)), m_found(checkpointPathsOf(request.paths, m_stop))
    {
    }

    RunPlan plan()
    {
        inspectAll();
        skipUnfinished();
        if (m_candidates.empty() && m_plan.series.skipped.empty())
            throw Error(m_request.selection.include.empty() && m_request.selection.exclude.empty()
                            ? "there is no checkpoint with a model's weights"
                            : "no checkpoint has floats that are selected",
                        m_request.paths.front());
        placeCandidates(m_candidates, m_found.areInGivenOrder, m_plan);
        collectLosses();
        addNotes();
        return std::move(m_plan);
    }

private:
    void inspectAll()
    {
        std::vector<std::string> emptySteps;
        for (const std::string& path : m_found.paths) {
            try {
                if (holdsNoTensors(path, m_stop)) {
                    if (fs::is_directory(path) && stepInOwnName(path))
                        emptySteps.push_back(path);
                } else if (!m_found.areInGivenOrder && isForeignToRun(path, m_stop)) {
                    m_filesLeftOut.insert(nameInRun(path));
                } else {
                    inspect(path);
                }
            } catch (const Error& error) {
                m_plan.series.skipped.push_back(faultOfCheckpoint(error, path));
            }
        }
        for (const std::string& path : emptySteps) {
            if (m_found.areInGivenOrder || isBegunCheckpoint(path, m_candidates))
                m_plan.series.skipped.emplace_back(unfinishedCause, path);
            else
                m_withoutWeights.push_back(nameInRun(path));
        }
        if (!m_found.areInGivenOrder) {
            for (const std::string& path : dropLoneArrays(m_candidates))
                m_filesLeftOut.insert(nameInRun(path));
        }
        for (const std::string& path : m_found.hidden)
            m_plan.series.doubts.push_back(nameInRun(path) + " is hidden, and was not read");
    }

    /// Whether a name within a run's folder is that of something which is inspected by itself.
    bool isInspectedApart(const fs::path& folder, const std::string& name) const
    {
        return name.find('/') != std::string::npos || std::ranges::count(m_found.paths, (folder / name).string()) != 0;
    }

    std::optional<std::uint64_t> namedStepOf(const std::string& path) const
    {
        // The folder of a run with its final model may be named for anything.
        if (m_found.runFolders.contains(path))
            return std::nullopt;
        const std::optional<std::uint64_t> step = stepInName(path);
        return step || !m_found.areInGivenOrder ? step : stepInFoldersAbove(path, m_found.paths);
    }

    void inspect(const std::string& path)
    {
        const bool isRunFolder = m_found.runFolders.contains(path);
        const CheckpointPtr checkpoint = openRunCheckpoint(path, m_request, m_stop);
        if (!checkpoint->damage.empty())
            throw Error(checkpoint->damage.front());
        const TensorList tensors = followedTensors(*checkpoint, m_request.selection);
        for (const Tensor* tensor : tensors) {
            if (!tensor->unavailable.empty())
                throw Error(tensor->unavailable, {}, tensor->name);
        }
        for (const Unread& unread : m_request.selection.unreadOf(*checkpoint)) {
            if (unread.kind == Unread::Kind::Part)
                throw Error("not all of it can be read: " + unread.text());
            if (unread.kind == Unread::Kind::Array ? checkpoint->find(unread.name) == nullptr
                                                   : !isRunFolder || !isInspectedApart(path, unread.name))
                m_filesLeftOut.insert(unread.name);
        }
        if (tensors.empty() && isNamedLikeAStep(path) && fs::is_directory(path) &&
            m_request.selection.include.empty() && m_request.selection.exclude.empty())
            throw Error(unfinishedCause);
        if (tensors.empty() && !checkpoint->tensors.empty())
            m_withoutWeights.push_back(nameInRun(path));
        if (tensors.empty())
            return;
        noteTensorsLeftOut(*checkpoint, tensors);
        for (const std::string& warning : checkpoint->warnings)
            m_warnings.try_emplace(warning, nameInRun(path));
        for (const std::string& warning : m_request.selection.warningsOfIdlePatterns({checkpoint.get()}))
            m_warnings.try_emplace(warning, nameInRun(path));

        const SavedProgress saved = savedProgressOf(*checkpoint);
        RunCandidate candidate{
            {{.path = path, .loss = saved.loss}, identityOfTensors(tensors)}, saved.step, namedStepOf(path)};
        if (saved.hasBadLoss)
            m_withBadLoss.insert(path);
        PlannedCheckpoint& planned = candidate.planned;
        for (const Tensor* tensor : tensors) {
            planned.bytes += planned.tensorBytes.emplace_back(tensor->elementCount() * elementBytes(tensor->dtype));
            planned.listing = combinedKey(planned.listing, listingKeyOf(*tensor));
        }
        planned.files = checkpoint->files;
        takeTrainerState(candidate);
        m_candidates.push_back(std::move(candidate));
    }

    void noteTensorsLeftOut(const Checkpoint& checkpoint, const TensorList& followed)
    {
        for (const Tensor* tensor : m_request.selection.apply(checkpoint)) {
            if (!std::ranges::binary_search(followed, tensor) && !isInteger(tensor->dtype) &&
                tensor->dtype != DType::Bool)
                m_tensorsLeftOut.insert(groupOrNameOf(tensor->name, followed));
        }
    }

    void takeTrainerState(RunCandidate& candidate)
    try {
        const fs::path file = fs::path(folderOfCheckpoint(candidate.planned.place.path)) / trainerStateName;
        if (std::error_code ignored; !fs::exists(file, ignored))
            return;
        const TrainerState state = parseTrainerState(*fileSource(file));
        candidate.savedStep = state.step;
        candidate.hasTrainerState = true;
        for (const auto& [step, loss] : state.losses) {
            m_losses[step] = loss;
            if (step == state.step)
                candidate.planned.place.loss = loss;
        }
        if (state.firstBadLoss)
            m_firstBadLoss = std::min(*state.firstBadLoss, m_firstBadLoss.value_or(UINT64_MAX));
    } catch (const Error& error) {
        throw Error(std::string(trainerStateName) + ": " + error.cause());
    }

    /// The Trainer writes its state last, and some releases write under another name first.
    void skipUnfinished()
    {
        const bool isTrainerRun = std::ranges::any_of(m_candidates, &RunCandidate::hasTrainerState);
        std::erase_if(m_candidates, [&](const RunCandidate& candidate) {
            const std::string& path = candidate.planned.place.path;
            const bool lacksState = isTrainerRun && !candidate.hasTrainerState &&
                                    nameInRun(path).starts_with("checkpoint-") && fs::is_directory(path);
            const bool isUnfinished = lacksState || nameInRun(path).starts_with("tmp-checkpoint-");
            if (isUnfinished)
                m_plan.series.skipped.emplace_back(lacksState ? std::string("it has no ") + trainerStateName +
                                                                    ", so its save has not finished"
                                                              : "its save has not finished",
                                                   path);
            return isUnfinished;
        });
    }

    void collectLosses()
    {
        for (const PlannedCheckpoint& planned : m_plan.steps) {
            if (planned.place.loss)
                m_losses.try_emplace(planned.place.step, *planned.place.loss);
        }
        for (const auto& [step, loss] : m_losses)
            m_plan.series.losses.push_back({step, loss});
        std::vector<std::string>& doubts = m_plan.series.doubts;
        if (m_firstBadLoss)
            doubts.push_back(fmt::format("the loss logged at step {} is not finite, or is 0 as the Trainer logs a NaN",
                                         *m_firstBadLoss));
        const auto hasBadLoss = [this](const PlannedCheckpoint& planned) {
            return m_withBadLoss.contains(planned.place.path);
        };
        for (const std::vector<PlannedCheckpoint>* checkpoints : {&m_plan.steps, &m_plan.unplaced}) {
            if (const auto first = std::ranges::find_if(*checkpoints, hasBadLoss); first != checkpoints->end())
                return doubts.push_back("the loss saved in " + nameInRun(first->place.path) + " is NaN or infinite");
        }
    }

    void addNotes()
    {
        std::vector<std::string>& notes = m_plan.series.notes;
        const auto addList = [&](const std::string& text, const auto& names) {
            if (!names.empty())
                notes.push_back(text + ": " + displayNames(std::vector(names.begin(), names.end()), mostNamedInNotes));
        };
        addList("these hold nothing that is followed", m_withoutWeights);
        addList("only the model is followed, and not what lies beside it", m_filesLeftOut);
        addList("only the model is followed, and not these tensors", m_tensorsLeftOut);
        for (const auto& [warning, name] : m_warnings)
            notes.push_back(fmt::format("{}: {}", name, warning));
    }

    const RunRequest& m_request;
    std::stop_token m_stop;
    const CheckpointPaths m_found;
    RunPlan m_plan;
    std::vector<RunCandidate> m_candidates;
    std::map<std::uint64_t, double> m_losses;
    std::optional<std::uint64_t> m_firstBadLoss;
    std::set<std::string> m_withBadLoss;
    std::vector<std::string> m_withoutWeights;
    std::set<std::string> m_filesLeftOut;
    std::set<std::string> m_tensorsLeftOut;
    /// Each with the first checkpoint that gave it.
    std::map<std::string, std::string> m_warnings;
};

} // namespace

std::vector<PlannedInterval> RunPlan::intervals() const
{
    std::vector<PlannedInterval> all;
    all.reserve(steps.size() + unplaced.size());
    for (const PlannedCheckpoint& step : steps)
        all.push_back({all.empty() ? nullptr : all.back().now, &step});
    for (const PlannedCheckpoint& alone : unplaced)
        all.push_back({nullptr, &alone});
    return all;
}

RunPlan planRun(const RunRequest& request, const std::stop_token& stop)
{
    return RunPlanner(request, stop).plan();
}

CheckpointPtr openRunCheckpoint(const std::string& path, const RunRequest& request, const std::stop_token& stop)
{
    // Codes and scales say nothing of how far a weight has moved.
    Reading reading{QuantizedWeights::Dequantized, request.reading.consolidates};
    CheckpointPtr checkpoint = openCheckpoint(path, stop, FolderScope::Model, reading);
    if (!checkpoint->listsPieces() || checkpoint->format != "folder")
        return checkpoint;
    checkpoint.reset();
    reading.consolidates = true;
    return openCheckpoint(path, stop, FolderScope::Model, reading);
}

Error faultOfCheckpoint(const Error& error, const std::string& path)
{
    const std::string inside = fs::path(error.file()).lexically_relative(path);
    return Error(Error(error.cause(), error.file().empty() || inside == "." ? "" : inside, error.tensor()).what(),
                 path);
}

} // namespace tl::io
