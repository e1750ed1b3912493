#include "io/runs/run_plan.h"

#include "io/base/file/file_source.h"
#include "io/documents/cache_folder.h"
#include "io/open/extensions.h"
#include "io/open/folder.h"
#include "io/open/member_files.h"
#include "io/open/open.h"
#include "io/runs/run_folder.h"
#include "io/runs/saved_progress.h"
#include "io/runs/trainer_state.h"
#include "model/core/display.h"
#include "model/training/followed_tensors.h"

#include <fmt/core.h>

#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostNamedInNotes = 4;

struct RunCandidate {
    PlannedCheckpoint planned;
    std::optional<std::uint64_t> savedStep;
    bool hasTrainerState = false;
};

std::string nameInRun(const std::string& path)
{
    return fs::path(path.substr(0, path.find_last_not_of('/') + 1)).filename();
}

/// A folder of logs, a text file and the like are no part of the run, unless they are named as a step.
bool holdsNoTensors(const std::string& path, const std::stop_token& stop)
{
    std::error_code ignored;
    if (!fs::is_directory(path, ignored))
        return fs::exists(path, ignored) && isNamedLikeOtherContent(path);
    const auto isHarmless = [](const ArchiveEntry& entry) {
        return isNamedLikeOtherContent(entry.name) || asHarmlessFile(entry);
    };
    return !isNamedLikeAStep(path) && std::ranges::all_of(listFolder(path, stop).archive.entries, isHarmless);
}

class RunPlanner {
public:
    RunPlanner(const RunRequest& request, std::stop_token stop) : m_request(request), m_stop(std::move(stop)) {}

    RunPlan plan()
    {
        const CheckpointPaths found = checkpointPathsOf(m_request.paths, m_stop);
        for (const std::string& path : found.paths) {
            try {
                if (!holdsNoTensors(path, m_stop))
                    inspect(path);
            } catch (const Error& error) {
                m_plan.series.skipped.push_back(faultOfCheckpoint(error, path));
            }
        }
        skipUnfinished();
        if (m_candidates.empty() && m_plan.series.skipped.empty())
            throw Error(m_request.selection.include.empty() && m_request.selection.exclude.empty()
                            ? "there is no checkpoint with a model's weights"
                            : "no checkpoint has floats that are selected",
                        m_request.paths.front());
        place(found.areInGivenOrder);
        addNotes();
        return std::move(m_plan);
    }

private:
    void inspect(const std::string& path)
    {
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
            if (unread.kind != Unread::Kind::Array || checkpoint->find(unread.name) == nullptr)
                m_filesLeftOut.insert(unread.name);
        }
        if (tensors.empty() && isNamedLikeAStep(path) && fs::is_directory(path) &&
            m_request.selection.include.empty() && m_request.selection.exclude.empty())
            throw Error("it has no weights, so its save may not have finished");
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
        RunCandidate candidate{{{.path = path, .loss = saved.loss}, identityOfTensors(tensors)}, saved.step};
        for (const Tensor* tensor : tensors)
            candidate.planned.bytes += tensor->elementCount() * elementBytes(tensor->dtype);
        takeTrainerState(candidate);
        m_candidates.push_back(std::move(candidate));
    }

    void noteTensorsLeftOut(const Checkpoint& checkpoint, const TensorList& followed)
    {
        for (const Tensor* tensor : m_request.selection.apply(checkpoint)) {
            if (!std::ranges::binary_search(followed, tensor) && !isInteger(tensor->dtype) &&
                tensor->dtype != DType::Bool)
                m_tensorsLeftOut.insert(tensor->name);
        }
    }

    void takeTrainerState(RunCandidate& candidate)
    try {
        const fs::path file = fs::path(candidate.planned.place.path) / trainerStateName;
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

    /// A step for each candidate, where there is one.
    std::vector<std::optional<std::uint64_t>> chooseSteps(bool areInGivenOrder)
    {
        std::set<std::uint64_t> saved;
        std::set<std::uint64_t> named;
        for (const RunCandidate& candidate : m_candidates) {
            if (candidate.savedStep)
                saved.insert(*candidate.savedStep);
            if (const auto step = stepInName(candidate.planned.place.path))
                named.insert(*step);
        }
        // A `step` that is the same in every file is a setting.
        const bool trustsSaved = saved.size() > 1 || named.size() < 2;
        std::vector<std::optional<std::uint64_t>> steps;
        std::vector<std::string> namedAmongSaved;
        for (const RunCandidate& candidate : m_candidates) {
            const std::string& path = candidate.planned.place.path;
            const bool isSaved = trustsSaved && candidate.savedStep;
            // The name of the run's own folder says nothing of its final model.
            const bool isRunItself =
                m_candidates.size() > 1 && path == pathToOpen(m_request.paths.front()) && !areInGivenOrder;
            steps.push_back(isSaved || isRunItself ? candidate.savedStep : stepInName(path));
            if (!isSaved && steps.back() && trustsSaved && !saved.empty())
                namedAmongSaved.push_back(nameInRun(path));
        }
        const auto known = std::ranges::count_if(steps, [](const auto& step) { return step.has_value(); });
        if (known < std::ssize(steps) && (areInGivenOrder || known == 0)) {
            m_plan.series.notes.push_back(
                std::string("not every checkpoint has a step, so they are numbered from 0 in the order ") +
                (areInGivenOrder ? "given" : "of their names"));
            for (std::size_t i = 0; i < steps.size(); ++i)
                steps[i] = i;
        } else if (!namedAmongSaved.empty()) {
            m_plan.series.notes.push_back(
                "the steps of these are taken from their names, and the others' from their files: " +
                displayNames(namedAmongSaved, mostNamedInNotes));
        }
        return steps;
    }

    /// Of two at one step, such as `last.ckpt` and its original, the one that is named for it counts.
    void place(bool areInGivenOrder)
    {
        const std::vector<std::optional<std::uint64_t>> steps = chooseSteps(areInGivenOrder);
        std::map<std::uint64_t, PlannedCheckpoint> placed;
        for (const bool takesNamed : {true, false}) {
            for (std::size_t i = 0; i < steps.size(); ++i) {
                PlannedCheckpoint& planned = m_candidates[i].planned;
                if (isNamedLikeAStep(planned.place.path) != takesNamed)
                    continue;
                planned.place.step = steps[i].value_or(0);
                if (!steps[i] || !placed.try_emplace(planned.place.step, planned).second)
                    m_plan.unplaced.push_back(planned);
            }
        }
        for (auto& [step, planned] : placed) {
            if (planned.place.loss)
                m_losses.try_emplace(step, *planned.place.loss);
            m_plan.steps.push_back(std::move(planned));
        }
        for (const auto& [step, loss] : m_losses)
            m_plan.series.losses.push_back({step, loss});
    }

    void addNotes()
    {
        std::vector<std::string>& notes = m_plan.series.notes;
        const auto addList = [&](const std::string& text, const auto& names) {
            if (!names.empty())
                notes.push_back(text + ": " + displayNames(std::vector(names.begin(), names.end()), mostNamedInNotes));
        };
        if (m_firstBadLoss)
            notes.push_back(fmt::format("the loss logged at step {} is 0 or not finite; the Trainer logs a NaN as 0",
                                        *m_firstBadLoss));
        std::vector<std::string> unplaced;
        unplaced.reserve(m_plan.unplaced.size());
        for (const PlannedCheckpoint& planned : m_plan.unplaced)
            unplaced.push_back(planned.place.path);
        addList("these have no step of their own, and are only searched for NaN and Inf", unplaced);
        addList("these files hold nothing that is followed", m_withoutWeights);
        addList("only the model is followed, and not these files beside it", m_filesLeftOut);
        addList("only the model is followed, and not these tensors", m_tensorsLeftOut);
        for (const auto& [warning, name] : m_warnings)
            notes.push_back(fmt::format("{}: {}", name, warning));
    }

    const RunRequest& m_request;
    std::stop_token m_stop;
    RunPlan m_plan;
    std::vector<RunCandidate> m_candidates;
    std::map<std::uint64_t, double> m_losses;
    std::optional<std::uint64_t> m_firstBadLoss;
    std::vector<std::string> m_withoutWeights;
    std::set<std::string> m_filesLeftOut;
    std::set<std::string> m_tensorsLeftOut;
    /// Each with the first checkpoint that gave it.
    std::map<std::string, std::string> m_warnings;
};

} // namespace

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
