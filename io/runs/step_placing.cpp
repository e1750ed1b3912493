#include "io/runs/step_placing.h"

#include "io/runs/step_names.h"
#include "model/core/display.h"

#include <fmt/core.h>

#include <filesystem>
#include <numeric>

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

/// Says which of two checkpoints at one step is the run's own, by how many others are named like each.
class Families {
public:
    explicit Families(const std::vector<RunCandidate>& candidates) : m_candidates(candidates)
    {
        for (const RunCandidate& candidate : candidates)
            ++m_sizes[familyOfPath(candidate.planned.place.path)];
    }

    /// Their positions. One that is named for its step goes before a `last.ckpt`, and a file before its `-state`.
    std::vector<std::size_t> inOrderOfClaim() const
    {
        std::vector<std::size_t> order(m_candidates.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater<>(), [this](std::size_t i) {
            const std::string family = familyOfPath(m_candidates[i].planned.place.path);
            return std::tuple(m_candidates[i].namedStep.has_value(), !family.ends_with(stateSuffix),
                              m_sizes.at(family));
        });
        return order;
    }

    /// Whether it is a one-off such as `best-checkpoint-15`, or what kohya saves to resume, and not a second model.
    bool isSideCopy(const std::string& path, const std::string& placed) const
    {
        const std::string family = familyOfPath(path);
        return (m_sizes.at(family) == 1 && m_sizes.at(familyOfPath(placed)) > 1) ||
               family == familyOfPath(placed) + stateSuffix;
    }

private:
    static constexpr const char* stateSuffix = "-state";

    const std::vector<RunCandidate>& m_candidates;
    std::map<std::string, std::size_t> m_sizes;
};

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
    const Families families(candidates);
    for (const std::size_t i : families.inOrderOfClaim()) {
        PlannedCheckpoint planned = candidates[i].planned;
        planned.place.step = steps[i].value_or(0);
        if (steps[i] && placed.try_emplace(planned.place.step, planned).second)
            continue;
        if (candidates[i].namedStep &&
            !families.isSideCopy(planned.place.path, placed.at(planned.place.step).place.path))
            plan.series.skipped.emplace_back(
                fmt::format("it shares step {} with {}, and is only searched for NaN and Inf; list "
                            "the checkpoints that are meant",
                            planned.place.step, placed.at(planned.place.step).place.path),
                planned.place.path);
        else
            stepless.push_back(planned.place.path);
        plan.unplaced.push_back(std::move(planned));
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
