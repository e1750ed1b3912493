#include "io/runs/step_placing.h"

#include "io/runs/run_folder.h"
#include "model/core/display.h"

#include <fmt/core.h>

#include <filesystem>

namespace tl::io {
namespace {

constexpr std::size_t mostPathsNamed = 4;

using ChosenSteps = std::vector<std::optional<std::uint64_t>>;

std::size_t countDistinct(const std::vector<RunCandidate>& candidates,
                          std::optional<std::uint64_t> RunCandidate::* step)
{
    std::set<std::optional<std::uint64_t>> steps;
    for (const RunCandidate& candidate : candidates)
        steps.insert(candidate.*step);
    return steps.size() - steps.count(std::nullopt);
}

/// A step for each candidate, where there is one.
ChosenSteps chooseSteps(const std::vector<RunCandidate>& candidates, bool areInGivenOrder, Series& series)
{
    const std::size_t saved = countDistinct(candidates, &RunCandidate::savedStep);
    const std::size_t named = countDistinct(candidates, &RunCandidate::namedStep);
    // A `step` that is the same in every file is a setting.
    const bool trustsSaved = saved > 1 || (saved == 1 && named < 2);
    ChosenSteps steps;
    std::vector<std::string> namedAmongSaved;
    for (const RunCandidate& candidate : candidates) {
        steps.push_back(trustsSaved && candidate.savedStep ? candidate.savedStep : candidate.namedStep);
        if (trustsSaved && !candidate.savedStep && candidate.namedStep)
            namedAmongSaved.push_back(candidate.planned.place.path);
    }
    const std::size_t known = steps.size() - std::ranges::count(steps, std::optional<std::uint64_t>());
    const bool namesRepeat = !trustsSaved && named < known;
    if (known == 0 || (areInGivenOrder && steps.size() > 1 && (known < 2 || namesRepeat))) {
        series.notes.push_back(
            std::string("the checkpoints do not tell their steps, so they are numbered from 0 in the order ") +
            (areInGivenOrder ? "given" : "of their names"));
        for (std::size_t i = 0; i < steps.size(); ++i)
            steps[i] = i;
    } else if (!namedAmongSaved.empty()) {
        series.notes.push_back("the steps of these are taken from their names, and the others' from their files: " +
                               displayNames(namedAmongSaved, mostPathsNamed));
    }
    return steps;
}

/// They may be a run and its resumption, or two runs that have nothing to do with each other.
void doubtSeveralFolders(RunPlan& plan)
{
    std::set<std::string> folders;
    for (const PlannedCheckpoint& planned : plan.steps) {
        if (isNamedLikeAStep(planned.place.path))
            folders.insert(std::filesystem::path(planned.place.path).parent_path());
    }
    if (folders.size() > 1)
        plan.series.doubts.push_back("the checkpoints of several folders are taken as one run: " +
                                     displayNames(std::vector(folders.begin(), folders.end()), mostPathsNamed));
}

} // namespace

void placeCandidates(const std::vector<RunCandidate>& candidates, bool areInGivenOrder, RunPlan& plan)
{
    const ChosenSteps steps = chooseSteps(candidates, areInGivenOrder, plan.series);
    std::map<std::uint64_t, PlannedCheckpoint> placed;
    std::vector<std::string> stepless;
    // Of two at one step, such as `last.ckpt` and its original, the one that is named for it counts.
    for (const bool takesNamed : {true, false}) {
        for (std::size_t i = 0; i < steps.size(); ++i) {
            PlannedCheckpoint planned = candidates[i].planned;
            planned.place.step = steps[i].value_or(0);
            if (candidates[i].namedStep.has_value() != takesNamed ||
                (steps[i] && placed.try_emplace(planned.place.step, planned).second))
                continue;
            if (takesNamed)
                plan.series.skipped.emplace_back(
                    fmt::format("it shares step {} with {}, and is only searched for NaN and Inf; list "
                                "the checkpoints that are meant",
                                planned.place.step, placed.at(planned.place.step).place.path),
                    planned.place.path);
            else
                stepless.push_back(planned.place.path);
            plan.unplaced.push_back(std::move(planned));
        }
    }
    for (auto& [step, planned] : placed)
        plan.steps.push_back(std::move(planned));
    if (!stepless.empty())
        plan.series.notes.push_back(
            "the model in each of these has no step of its own, and is only searched for NaN and Inf: " +
            displayNames(stepless, mostPathsNamed));
    if (!areInGivenOrder)
        doubtSeveralFolders(plan);
}

} // namespace tl::io
